/* Before a ring loses spans, finds the kept and open tasks that they descend from. */
#pragma once

#include "collector/core/open_lists.h"
#include "collector/core/sheaves.h"
#include "collector/core/slow.h"

struct rescue {
    struct keeper keeper;
    struct sheaves sheaves;
    const struct open_list *stack; /* the slot's own */
    /* The slot has had spans beneath links, or with given times. Then every span needs a look. */
    bool has_unusual;
    bool has_loose; /* it has had spans that are no nested tasks */
};

void rescue_spans(struct rescue *rescue, const struct leaving *leaving);
