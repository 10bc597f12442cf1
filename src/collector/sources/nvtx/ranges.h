/*
 * NVTX's ranges and marks. A range that is pushed is a nested task, and one that is started is an
 * overlapped task. These take any domain handle and any attributes, even null.
 */
#pragma once

#include "collector/sources/nvtx/names.h"

/* Both return how many ranges of the domain enclose this one, or -1 if it was dropped or absent. */
int nvtx_push(const struct nvtx_entry *domain, const struct nvtx_attributes *attributes);
int nvtx_pop(const struct nvtx_entry *domain);

/* The id is never zero. It includes the domain, since a program may end a range without that. */
uint64_t nvtx_start(const struct nvtx_entry *domain, const struct nvtx_attributes *attributes);
void nvtx_end(uint64_t range);

void nvtx_mark(const struct nvtx_entry *domain, const struct nvtx_attributes *attributes);
