/* Checks the value of an option, and puts it in its place. A bad one is a usage error. */
#pragma once

#include "cli/options.h"

struct option_info;
typedef void option_taker(struct options *options, const struct option_info *option,
                          const char *value);

struct option_info {
    char letter;
    const char *name, *argument; /* an optional argument is in brackets */
    unsigned commands;
    option_taker *take;
    size_t field; /* where `take` puts it, if it serves several options */
    const char *help;
};

option_taker take_flag, take_path, take_key, take_glob, take_time, take_count, take_rate, take_pids,
    take_column, take_format, take_color, take_percent, take_condition, take_size, take_time_of_day;
