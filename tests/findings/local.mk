# Each topic has a file of tests here, and a program of the same name with its scenes.
suites += tests/findings.suite
tests_findings_suite_SOURCES = tests/findings/support.c tests/findings/support.h
tests_findings_suite_CPPFLAGS = $(test_cppflags)
tests_findings_suite_LDADD = $(test_libs)

tests_findings_suite_SOURCES += tests/findings/code.c
findings_programs = tests/findings/code
tests_findings_suite_SOURCES += tests/findings/shapes.c
findings_programs += tests/findings/shapes
tests_findings_suite_SOURCES += tests/findings/instances.c
findings_programs += tests/findings/instances
tests_findings_suite_SOURCES += tests/findings/waits.c tests/findings/idle.c
findings_programs += tests/findings/waits tests/findings/idle

EXTRA_DIST += tests/findings/programs
check_SCRIPTS += $(findings_programs)
CLEANFILES += $(findings_programs)

$(findings_programs): tests/findings/%: tests/findings/programs/%.c \
		tests/findings/programs/planted.h tests/findings/programs/waiting.h \
		tests/stacks/programs/scene.h libitt-top-stub.a
	$(AM_V_GEN)cc -g -O2 -fno-optimize-sibling-calls -fno-ipa-icf -o $@ $(abspath $<) $(stacks_libs) \
		-D_GNU_SOURCE -I$(abs_srcdir)/include -I$(abs_srcdir)/src -I$(abs_srcdir)/tests -pthread \
		$(abs_srcdir)/src/stub/stub.c -ldl
