/* The kinds of source. */
#pragma once

#include "cli/sources/source.h"

extern const struct source_operations live_source, launched_source, recorded_source;

/* The kind that the command line asks for. */
static inline const struct source_operations *source_kind(const struct options *options)
{
    if (options->operand_count)
        return &recorded_source;
    return options->launch || options->demo ? &launched_source : &live_source;
}
