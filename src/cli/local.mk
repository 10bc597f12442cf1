cli_sources = \
	src/cli/cmd_clean.c src/cli/cmd_diff.c src/cli/cmd_doctor.c src/cli/cmd_env.c \
	src/cli/cmd_list.c src/cli/cmd_record.c src/cli/cmd_report.c src/cli/cmd_watch.c \
	src/cli/doctor/diagnosis.h src/cli/doctor/examine_process.c \
	src/cli/doctor/examine_program.c src/cli/doctor/executable.c src/cli/doctor/executable.h \
	src/cli/main.c src/cli/options.c src/cli/options.h src/cli/output_file.c \
	src/cli/output_file.h src/cli/settings_file.c src/cli/settings_file.h src/cli/setup.c \
	src/cli/setup.h src/cli/sources/launch.c src/cli/sources/launch.h src/cli/sources/live.c \
	src/cli/sources/live.h src/cli/sources/signals.c src/cli/sources/signals.h \
	src/cli/sources/source.c src/cli/sources/source.h

bashcompletiondir = $(datadir)/bash-completion/completions
zshcompletiondir = $(datadir)/zsh/site-functions

if VIEWER
dist_bashcompletion_DATA = src/cli/completion/itt-top.bash
dist_zshcompletion_DATA = src/cli/completion/_itt-top
endif
