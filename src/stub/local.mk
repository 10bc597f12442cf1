pkginclude_HEADERS = include/ittnotify.h
pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = itt-top.pc

lib_LIBRARIES = libitt-top-stub.a
libitt_top_stub_a_SOURCES = src/stub/handshake.h src/stub/stub.c
libitt_top_stub_a_CFLAGS = $(AM_CFLAGS) -fPIC
