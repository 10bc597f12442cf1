# Real libraries' clients, each as a program and as a plugin.
AM_CXXFLAGS = -std=c++17 -fPIC -DTBB_USE_PROFILING_TOOLS=1

if HAVE_TBB
check_PROGRAMS += tests/clients/tbb tests/clients/tbb.so tests/clients/tbb-planted
check_PROGRAMS += tests/clients/tbb-grain
tests_clients_tbb_SOURCES = tests/clients/tbb.cpp tests/clients/no_leak_check.c
tests_clients_tbb_LDADD = -ltbb
tests_clients_tbb_so_SOURCES = tests/clients/tbb.cpp
tests_clients_tbb_so_LDFLAGS = $(AM_LDFLAGS) -shared
tests_clients_tbb_so_LDADD = -ltbb
tests_clients_tbb_planted_SOURCES = tests/clients/tbb_planted.cpp tests/clients/no_leak_check.c
tests_clients_tbb_planted_LDADD = -ltbb
tests_clients_tbb_grain_SOURCES = tests/clients/tbb_grain.cpp tests/clients/no_leak_check.c
tests_clients_tbb_grain_LDADD = -ltbb
endif

if HAVE_DNNL
check_PROGRAMS += tests/clients/onednn tests/clients/onednn.so
tests_clients_onednn_SOURCES = tests/clients/onednn.cpp
tests_clients_onednn_LDADD = -ldnnl
tests_clients_onednn_so_SOURCES = tests/clients/onednn.cpp
tests_clients_onednn_so_LDFLAGS = $(AM_LDFLAGS) -shared
tests_clients_onednn_so_LDADD = -ldnnl
endif

if HAVE_OPENMP
check_SCRIPTS += tests/clients/openmp tests/clients/openmp-planted
build_with_openmp = $(MKDIR_P) tests/clients && $(CLANG) -O1 -g -fopenmp $< -o $@
tests/clients/openmp: tests/clients/openmp.c
	$(AM_V_GEN)$(build_with_openmp)
tests/clients/openmp-planted: tests/clients/openmp_planted.c
	$(AM_V_GEN)$(build_with_openmp)
endif

EXTRA_DIST += \
	tests/clients/openmp.c tests/clients/openmp_planted.c \
	tests/clients/python_ittapi.py tests/clients/python_shutdown.py tests/clients/pytorch.py
CLEANFILES += tests/clients/openmp tests/clients/openmp-planted
