/* Writes a comparison that has been judged. */
#pragma once

#include <stdio.h>

#include "model/query/comparison.h"

void write_diff_text(FILE *out, const struct comparison *comparison);
void write_diff_json(FILE *out, const struct comparison *comparison);
