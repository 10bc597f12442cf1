suites += tests/screen.suite
tests_screen_suite_SOURCES = \
	tests/screen/command.c tests/screen/diagnosis.c tests/screen/export.c \
	tests/screen/first_screen.c tests/screen/groups.c tests/screen/keys.c tests/screen/layout.c tests/screen/looks.c \
	tests/screen/mouse.c tests/screen/pane.c tests/screen/pane.h tests/screen/processes.c \
	tests/screen/runtimes.c tests/screen/scene.c tests/screen/scene.h tests/screen/screens.c \
	tests/screen/sequences.c tests/screen/server.c tests/screen/settings.c \
	tests/screen/spikes.c tests/screen/terminal.c tests/screen/time.c \
	tests/screen/timeline.c tests/screen/why.c tests/unit/store/recordings.c \
	tests/runtimes/common.c tests/stacks/support.c tests/unit/model/fixture.c \
	tests/unit/tui/expect.c
tests_screen_suite_CPPFLAGS = $(test_cppflags)
tests_screen_suite_LDADD = $(test_libs)
