FUZZ_FLAGS = -max_total_time=1200
fuzz_sources = \
	tests/fuzz/target.c tests/fuzz/examine.c tests/unit/reader/python/fake_python.c \
	$(viewer_sources) $(segment_sources) $(generated_sources)

tests/fuzz/segment-fuzzer: $(fuzz_sources)
	$(AM_V_GEN)$(MKDIR_P) tests/fuzz && $(CLANG) -g -O1 -fsanitize=fuzzer,address,undefined \
		-fno-sanitize-recover=all $(target_cppflags) $(VIEWER_CFLAGS) $(filter %.c,$^) \
		$(VIEWER_LIBS) -lm -o $@

if HAVE_INTEL
jit_seeder = tests/runtimes/generator
endif

fuzz: all tests/fuzz/segment-fuzzer tests/programs/script tests/runtimes/syncs $(jit_seeder)
	$(srcdir)/tests/fuzz/run $(FUZZ_FLAGS)

EXTRA_DIST += tests/fuzz/run tests/fuzz/seed.script tests/fuzz/target.c
CLEANFILES += tests/fuzz/segment-fuzzer
