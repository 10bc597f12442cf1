#include "model/data/slow.h"

struct slow_instance slow_copy(const struct slow_instance *slow)
{
    struct slow_instance copy = *slow;
    copy.metadata = metadata_copy(slow->metadata);
    copy.spans.items = xcopy(slow->spans.items, slow->spans.count * sizeof *slow->spans.items);
    copy.spans.capacity = slow->spans.count;
    return copy;
}

void slow_free(struct slow_instance *slow)
{
    free(slow->metadata);
    vec_free(&slow->spans);
}

size_t slow_bytes(const struct slow_instance *slow)
{
    return sizeof *slow + vec_bytes(&slow->spans) + metadata_size(slow->metadata);
}
