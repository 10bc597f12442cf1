viewer_sources += \
	src/symbols/code_maps.c src/symbols/code_maps.h src/symbols/demangle.c \
	src/symbols/demangle.h src/symbols/function_table.c src/symbols/function_table.h \
	src/symbols/image.c src/symbols/image.h src/symbols/module.c src/symbols/module.h \
	src/symbols/source_lines.c src/symbols/source_lines.h src/symbols/task_names.c \
	src/symbols/task_names.h
