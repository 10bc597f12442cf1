/* Decides whether a result is complete, and if not, why. Every format and `diff` rely on this. */
#pragma once

#include "model/query/scope.h"

struct loss_reason {
    const char *code; /* of a warning or a problem, or "dropped" for uncounted tasks */
    uint64_t count;
    char *message;
};
typedef VEC(struct loss_reason) loss_reasons;

/* The optional parts of a result. Losing a part that it does not have leaves it complete. */
struct result_parts {
    bool stacks;
    const char *groups_by; /* a metadata key, or null */
};

bool completeness_is_loss(const char *code, struct result_parts parts);

/* The list is empty if the result is whole. A warning of several processes comes once. */
loss_reasons completeness_losses(const struct window *window, const struct scope *scope,
                                 struct result_parts parts);
void loss_reasons_free(loss_reasons *list);
