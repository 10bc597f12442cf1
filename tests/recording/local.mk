suites += tests/recording.suite
tests_recording_suite_SOURCES = \
	tests/recording/cap.c tests/recording/damage.c tests/recording/excerpt.c \
	tests/recording/flight.c tests/recording/programs.h tests/recording/record.c \
	tests/recording/replay.c tests/recording/seek.c tests/recording/sharing.c \
	tests/unit/model/fixture.c tests/unit/model/fixture.h
tests_recording_suite_CPPFLAGS = $(test_cppflags)
tests_recording_suite_LDADD = $(test_libs)
EXTRA_DIST += tests/fixtures/v1.db tests/fixtures/v1.json tests/fixtures/v2.db

check_PROGRAMS += tests/recording/programs/shop tests/recording/programs/long_run
tests_recording_programs_shop_LDADD = $(stub_libs)
tests_recording_programs_long_run_CPPFLAGS = $(test_cppflags)
tests_recording_programs_long_run_LDADD = $(viewer_libs)

EXTRA_DIST += tests/recording/bench.py
check_PROGRAMS += tests/recording/programs/idle
tests_recording_programs_idle_LDADD = $(stub_libs)

# `all` runs a second make, which under -j would build the same objects as these programs do.
bench-recording: all
	$(MAKE) tests/recording/programs/idle tests/recording/programs/long_run \
		tests/recording/programs/shop
	python3 -B $(srcdir)/tests/recording/bench.py $(BENCH_RECORDING_FLAGS)
