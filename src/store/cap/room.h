/*
 * Makes room in a recording that has a cap. The oldest spans go first, and then old updates merge.
 * Once counts fill the file, a third of it is still lent to the newest spans.
 */
#pragma once

#include "store/checkpoint.h"
#include "store/detail.h"

struct room {
    struct encoder *encoder;
    struct checkpoints *checkpoints;
    struct detail_ledger *ledger;
};

/* As far as it can. Whether that was enough shows when they are committed. */
void room_make_for_counts(const struct room *room, const owned_updates *updates);

/* Returns how many bytes the spans may take. */
int64_t room_make_for_spans(const struct room *room, int64_t wanted_bytes);
