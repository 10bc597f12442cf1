/* Shortens the long values of a row's groups to the words that tell them apart, for a width. */
#pragma once

#include "model/query/row.h"

/* Replaces the labels of the groups that have one. The catalog keeps the new texts. */
void differences_label(struct row *row, struct catalog *catalog, int width);
