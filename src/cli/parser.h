/* Reads the command line. One table of options gives the parser, its checks and --help. */
#pragma once

#include "cli/options.h"

/* Exits after --help, --version or a usage error. */
void options_parse(struct options *options, int argc, char **argv);
