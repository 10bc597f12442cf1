suites += tests/stacks.suite
tests_stacks_suite_SOURCES = \
	tests/stacks/causes.c tests/stacks/holders.c \
	tests/stacks/interrupt.c tests/stacks/names.c tests/stacks/sampler.c tests/stacks/support.c \
	tests/stacks/support.h tests/stacks/symbols.c tests/stacks/truth.c tests/stacks/unmarked.c \
	tests/stacks/untrusted.c tests/stacks/unwinding.c
tests_stacks_suite_CPPFLAGS = $(test_cppflags)
tests_stacks_suite_LDADD = $(test_libs)

# A test that is about a compiler flag builds its program itself; see build() in support.c.
EXTRA_DIST += tests/stacks/programs
stacks_programs = tests/stacks/causes tests/stacks/frames tests/stacks/measured tests/stacks/refuse \
	tests/stacks/unmarked tests/stacks/waits
check_SCRIPTS += $(stacks_programs)
CLEANFILES += $(stacks_programs)
if SANITIZERS
stacks_libs = -Wl,--no-as-needed -lasan -lubsan
endif

# They depend on the stub library so that a change to the stub or its headers rebuilds them.
$(stacks_programs): tests/stacks/%: tests/stacks/programs/%.c tests/stacks/programs/scene.h \
		tests/programs/scheduler.h libitt-top-stub.a
	$(AM_V_GEN)cc -g -O2 -fno-optimize-sibling-calls -o $@ $(abspath $<) $(stacks_libs) -D_GNU_SOURCE \
		-I$(abs_srcdir)/include -I$(abs_srcdir)/src -pthread $(abs_srcdir)/src/stub/stub.c -ldl
