viewer_sources += \
	src/symbols/symbols.c src/symbols/symbols.h
