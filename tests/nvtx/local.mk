suites += tests/nvtx.suite
tests_nvtx_suite_SOURCES = tests/nvtx/headers.c tests/nvtx/python_package.c
tests_nvtx_suite_CPPFLAGS = $(test_cppflags)
tests_nvtx_suite_LDADD = $(test_libs)

EXTRA_DIST += tests/nvtx/programs/pipeline.py tests/nvtx/programs/scenes.py

if HAVE_NVTX
check_PROGRAMS += tests/nvtx/ranges tests/nvtx/collectives.so
tests_nvtx_ranges_SOURCES = tests/nvtx/programs/ranges.c
tests_nvtx_ranges_CPPFLAGS = $(AM_CPPFLAGS) $(nvtx_cppflags)
tests_nvtx_ranges_LDADD = $(stub_libs)

tests_nvtx_collectives_so_SOURCES = tests/nvtx/programs/collectives.cpp
tests_nvtx_collectives_so_CPPFLAGS = $(nvtx_cppflags)
tests_nvtx_collectives_so_LDFLAGS = $(AM_LDFLAGS) -shared
tests_nvtx_collectives_so_LDADD = -ldl
endif
