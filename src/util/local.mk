viewer_sources += \
	src/util/alloc.c src/util/alloc.h src/util/complain.c src/util/complain.h \
	src/util/differences.c src/util/map.c src/util/map.h src/util/parse.c src/util/parse.h \
	src/util/proc_maps.c src/util/proc_maps.h src/util/shorten.c src/util/syscalls.h \
	src/util/text.c src/util/text.h src/util/units.c src/util/units.h src/util/vec.c \
	src/util/vec.h src/util/wall_clock.c src/util/wall_clock.h
