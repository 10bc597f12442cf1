cli_sources = \
	src/cli/clean.c src/cli/diff.c src/cli/doctor/command.c src/cli/doctor/diagnosis.h \
	src/cli/doctor/executable.c src/cli/doctor/executable.h src/cli/doctor/loading.c \
	src/cli/doctor/loading.h src/cli/doctor/process.c src/cli/doctor/process.h \
	src/cli/doctor/program.c src/cli/doctor/program.h src/cli/environment.c src/cli/list.c \
	src/cli/loop.c src/cli/loop.h src/cli/main.c src/cli/options.c src/cli/options.h \
	src/cli/output.c src/cli/output.h src/cli/parser.c src/cli/parser.h src/cli/record.c \
	src/cli/report.c src/cli/save.c src/cli/save.h src/cli/setup.c src/cli/setup.h \
	src/cli/signals.c src/cli/signals.h src/cli/sources/kinds.h src/cli/sources/launch.c \
	src/cli/sources/launch.h src/cli/sources/launched.c src/cli/sources/live.c \
	src/cli/sources/polling.c src/cli/sources/polling.h src/cli/sources/range.c \
	src/cli/sources/range.h src/cli/sources/recorded.c src/cli/sources/source.c \
	src/cli/sources/source.h src/cli/values.c src/cli/values.h src/cli/watch.c

bashcompletiondir = $(datadir)/bash-completion/completions
zshcompletiondir = $(datadir)/zsh/site-functions

if VIEWER
dist_bashcompletion_DATA = src/cli/completion/itt-top.bash
dist_zshcompletion_DATA = src/cli/completion/_itt-top
endif
