tui_sources = \
	src/tui/activity.c src/tui/activity.h src/tui/counters.c src/tui/detail.c src/tui/dialog.c \
	src/tui/domains.c src/tui/flame.c src/tui/frame.c src/tui/hot.c src/tui/input.c \
	src/tui/keys.c src/tui/keys.h src/tui/list.c src/tui/list.h src/tui/menus.c src/tui/open.c \
	src/tui/output.c src/tui/pen.c src/tui/pen.h src/tui/processes.c src/tui/tasks.c \
	src/tui/terminal.c src/tui/theme.c src/tui/theme.h src/tui/threads.c src/tui/time.c \
	src/tui/timeline.c src/tui/timeline_draw.c src/tui/tree.c src/tui/tui.h src/tui/view.c \
	src/tui/view.h
