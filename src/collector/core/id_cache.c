#include "collector/core/id_cache.h"

#include "collector/base/allocator.h"

struct id_cache *ids_get_cache(void)
{
    struct id_cache *cache = seg_load(collector->ids);
    if (likely(cache))
        return cache;
    struct id_cache *const fresh = memory_private(sizeof *fresh, NEED_DETAIL);
    return !fresh || atomic_compare_exchange_strong(&collector->ids, &cache, fresh) ? fresh : cache;
}
