tui_sources = \
	src/tui/input.c src/tui/input.h src/tui/keybar.c src/tui/keybar.h src/tui/menus.c \
	src/tui/menus.h src/tui/screens/counters_screen.c src/tui/screens/domains_screen.c \
	src/tui/screens/findings_screen.c src/tui/screens/flame_screen.c \
	src/tui/screens/functions_screen.c src/tui/screens/hot_screen.c \
	src/tui/screens/locks_screen.c src/tui/screens/open_screen.c \
	src/tui/screens/output_screen.c src/tui/screens/overview_screen.c \
	src/tui/screens/processes_screen.c src/tui/screens/screens.h \
	src/tui/screens/shared/activity_fields.c src/tui/screens/shared/activity_fields.h \
	src/tui/screens/shared/call_chain.c src/tui/screens/shared/call_chain.h \
	src/tui/screens/shared/detail.c src/tui/screens/shared/detail.h \
	src/tui/screens/shared/finding_lines.c src/tui/screens/shared/finding_lines.h \
	src/tui/screens/shared/hot_lines.c src/tui/screens/shared/hot_lines.h \
	src/tui/screens/shared/lanes.c src/tui/screens/shared/lanes.h \
	src/tui/screens/shared/preview.c src/tui/screens/shared/preview.h \
	src/tui/screens/shared/task_fields.c src/tui/screens/shared/task_fields.h \
	src/tui/screens/shared/task_list.c src/tui/screens/shared/task_list.h \
	src/tui/screens/shared/timeline_scale.c src/tui/screens/shared/timeline_scale.h \
	src/tui/screens/shared/waterfall_steps.c src/tui/screens/shared/waterfall_steps.h \
	src/tui/screens/shared/why_list.c src/tui/screens/shared/why_list.h \
	src/tui/screens/slowest_screen.c src/tui/screens/threads_screen.c \
	src/tui/screens/timeline_screen.c src/tui/screens/tree_screen.c \
	src/tui/screens/waterfall_screen.c src/tui/screens/welcome_screen.c \
	src/tui/screens/why_screen.c src/tui/status.c src/tui/status.h src/tui/tabs.c \
	src/tui/tabs.h src/tui/tui.c src/tui/tui.h src/tui/view/feed.h src/tui/view/idle_marks.c \
	src/tui/view/idle_marks.h src/tui/view/label.c src/tui/view/label.h src/tui/view/page.c \
	src/tui/view/page.h src/tui/view/recent_findings.c src/tui/view/recent_findings.h \
	src/tui/view/settings.c src/tui/view/settings.h src/tui/view/state_bar.c \
	src/tui/view/state_bar.h src/tui/view/time_control.c src/tui/view/time_control.h \
	src/tui/view/view.c src/tui/view/view.h src/tui/viewer.c src/tui/viewer.h \
	src/tui/widgets/dialog.c src/tui/widgets/dialog.h src/tui/widgets/field.h \
	src/tui/widgets/guides.c src/tui/widgets/guides.h src/tui/widgets/keymap.c \
	src/tui/widgets/keymap.h src/tui/widgets/list.c src/tui/widgets/list.h \
	src/tui/widgets/pen.c src/tui/widgets/pen.h src/tui/widgets/prompt.c \
	src/tui/widgets/prompt.h src/tui/widgets/scratch.c src/tui/widgets/scratch.h \
	src/tui/widgets/theme.c src/tui/widgets/theme.h
