/* Turns changes into rows and back, for callers that know a path only by the id of its row. */
#pragma once

#include "store/input.h"
#include "store/sums.h"
#include "store/writer.h"

/* The row borrows the change's metadata. Its path is left to the caller. */
union change_row change_to_row(const struct update *update, const struct change *change);
void change_row_free(union change_row *row);

/* Appends to the update's changes. The path is left null. */
struct change *change_from_row(struct input *input, const union change_row *row,
                               struct update *update);

void sums_add_row(struct sums *sums, struct input *input, const union change_row *row,
                  bool is_facet);
/* Adds the changes of a sample. */
void sums_add_sample(struct sums *sums, struct input *input, int64_t sample);
/* Free the row, which borrows the sum's metadata. */
union change_row sum_to_row(const struct sum *sum);

/* Moves the sums of threads that a sample does not list to EXITED_THREADS. */
void sums_fold_threads(struct sums *sums, struct writer *writer, int64_t sample);

static inline enum recording_table change_table(bool is_facet)
{
    return is_facet ? TABLE_FACET_CHANGE : TABLE_CHANGE;
}
