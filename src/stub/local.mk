pkginclude_HEADERS = \
	include/itt-top-compat.h include/itt-top-foreign.h include/itt-top-scope-cxx.h \
	include/itt-top-scope.h include/itt-top-table.h include/itt-top-types.h \
	include/ittnotify.h include/ittscope.h
man3_MANS = man/ittscope.3

lib_LIBRARIES = libitt-top-stub.a libitt-top-standby.a
libitt_top_stub_a_SOURCES = src/stub/handshake.h src/stub/stub.c
libitt_top_stub_a_CFLAGS = $(AM_CFLAGS) -fPIC
libitt_top_standby_a_SOURCES = $(libitt_top_stub_a_SOURCES)
libitt_top_standby_a_CFLAGS = $(libitt_top_stub_a_CFLAGS) -DCOLLECTOR_FOLDER='"$(pkglibdir)"'

# The standby stub holds a path that configure can change.
$(libitt_top_standby_a_OBJECTS): Makefile

pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = itt-top.pc itt-top-standby.pc
cmakedir = $(libdir)/cmake/itt-top
cmake_DATA = itt-top-config.cmake itt-top-config-version.cmake

# These files name every folder from where they are, so that an installed copy can be moved.
relocatable_files = itt-top-standby.pc $(cmake_DATA)
$(relocatable_files): %: $(srcdir)/src/stub/%.in Makefile
	$(AM_V_GEN)sed -e 's|[@]PACKAGE_VERSION@|$(PACKAGE_VERSION)|' \
		-e "s|[@]include_from_lib@|$$(realpath -ms --relative-to='$(libdir)' '$(pkgincludedir)')|" \
		$< >$@
EXTRA_DIST += \
	src/stub/itt-top-config-version.cmake.in src/stub/itt-top-config.cmake.in \
	src/stub/itt-top-standby.pc.in
CLEANFILES += $(relocatable_files)

uninstall-local: uninstall-cmakeDATA
	-rmdir '$(DESTDIR)$(cmakedir)'
