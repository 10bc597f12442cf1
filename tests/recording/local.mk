suites += tests/recording.suite
tests_recording_suite_SOURCES = \
	tests/recording/damage.c tests/recording/record.c tests/recording/replay.c
tests_recording_suite_CPPFLAGS = $(test_cppflags)
tests_recording_suite_LDADD = $(test_libs)
EXTRA_DIST += \
	tests/fixtures/v1.db tests/fixtures/v1.json
include $(srcdir)/tests/release/local.mk
