viewer_sources += \
	src/symbols/demangle.c src/symbols/demangle.h src/symbols/functions.c \
	src/symbols/functions.h src/symbols/image.c src/symbols/image.h src/symbols/lines.c \
	src/symbols/lines.h src/symbols/maps.c src/symbols/maps.h src/symbols/module.c \
	src/symbols/module.h src/symbols/symbols.c src/symbols/symbols.h
