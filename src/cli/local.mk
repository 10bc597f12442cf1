cli_sources = \
	src/cli/diff.c src/cli/doctor.c src/cli/doctor.h src/cli/install.c src/cli/install.h \
	src/cli/launch.c src/cli/launch.h src/cli/list.c src/cli/main.c src/cli/options.c \
	src/cli/options.h src/cli/output.c src/cli/output.h src/cli/programs.c src/cli/record.c \
	src/cli/report.c src/cli/report.h src/cli/save.c src/cli/save.h \
	src/cli/source.c src/cli/source.h src/cli/watch.c

bashcompletiondir = $(datadir)/bash-completion/completions
zshcompletiondir = $(datadir)/zsh/site-functions

if VIEWER
dist_bashcompletion_DATA = src/cli/completion/itt-top.bash
dist_zshcompletion_DATA = src/cli/completion/_itt-top
endif
