/* Parses durations and sizes as users write them. The collector links it, so it uses only libc. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* 40ns, 1.5us, 250ms, 5s, 2m, 1h or 7d. A bare number is seconds. */
bool parse_duration(const char *text, int64_t *ns);

/* 500M, 1.5GB or 64MiB, in either case. k is 1,000 and Ki is 1,024. A bare number is bytes. */
bool parse_size(const char *text, int64_t *size);
