tui_sources = \
	src/tui/exit.h src/tui/input.c src/tui/input.h src/tui/keybar.c src/tui/keybar.h \
	src/tui/menus.c src/tui/menus.h src/tui/screens/activity.c src/tui/screens/activity.h \
	src/tui/screens/counters.c src/tui/screens/counters.h src/tui/screens/detail.c \
	src/tui/screens/detail.h src/tui/screens/domains.c src/tui/screens/domains.h \
	src/tui/screens/flame.c src/tui/screens/flame.h src/tui/screens/flame_bars.c \
	src/tui/screens/flame_bars.h src/tui/screens/functions.c src/tui/screens/functions.h \
	src/tui/screens/heading.c src/tui/screens/heading.h src/tui/screens/hot.c \
	src/tui/screens/hot.h src/tui/screens/lanes.c src/tui/screens/lanes.h \
	src/tui/screens/locks.c src/tui/screens/locks.h src/tui/screens/open.c \
	src/tui/screens/open.h src/tui/screens/output.c src/tui/screens/output.h \
	src/tui/screens/outside_row.c src/tui/screens/outside_row.h src/tui/screens/overview.c \
	src/tui/screens/overview.h src/tui/screens/preview.c src/tui/screens/preview.h \
	src/tui/screens/processes.c src/tui/screens/processes.h src/tui/screens/scale.c \
	src/tui/screens/scale.h src/tui/screens/slowest.c src/tui/screens/slowest.h \
	src/tui/screens/span_detail.c src/tui/screens/span_detail.h src/tui/screens/span_search.c \
	src/tui/screens/span_search.h src/tui/screens/steps.c src/tui/screens/steps.h \
	src/tui/screens/strip.c src/tui/screens/strip.h src/tui/screens/task_fields.c \
	src/tui/screens/task_fields.h src/tui/screens/tasks.c src/tui/screens/tasks.h \
	src/tui/screens/threads.c src/tui/screens/threads.h src/tui/screens/timeline.c \
	src/tui/screens/timeline.h src/tui/screens/tree.c src/tui/screens/tree.h \
	src/tui/screens/waterfall.c src/tui/screens/waterfall.h src/tui/screens/why.c \
	src/tui/screens/why.h src/tui/screens/why_summary.c src/tui/screens/why_summary.h \
	src/tui/status.c src/tui/status.h src/tui/tabs.c src/tui/tabs.h src/tui/tui.c \
	src/tui/tui.h src/tui/view/feed.h src/tui/view/label.c src/tui/view/label.h \
	src/tui/view/page.c src/tui/view/page.h src/tui/view/splits.c src/tui/view/splits.h \
	src/tui/view/states.c src/tui/view/states.h src/tui/view/time.c src/tui/view/time.h \
	src/tui/view/view.c src/tui/view/view.h src/tui/viewer.c src/tui/viewer.h \
	src/tui/welcome.c src/tui/welcome.h src/tui/widgets/dialog.c src/tui/widgets/dialog.h \
	src/tui/widgets/field.c src/tui/widgets/field.h src/tui/widgets/guides.c \
	src/tui/widgets/guides.h src/tui/widgets/keyboard.c src/tui/widgets/keyboard.h \
	src/tui/widgets/keys.c src/tui/widgets/keys.h src/tui/widgets/list.c \
	src/tui/widgets/list.h src/tui/widgets/list_draw.c src/tui/widgets/list_draw.h \
	src/tui/widgets/pen.c src/tui/widgets/pen.h src/tui/widgets/prompt.c \
	src/tui/widgets/prompt.h src/tui/widgets/theme.c src/tui/widgets/theme.h
