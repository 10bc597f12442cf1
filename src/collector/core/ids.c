#include "collector/core/ids.h"

#include "collector/base/memory.h"

struct id_cache *ids_get_cache(void)
{
    struct id_cache *cache = seg_load(live->ids);
    if (likely(cache))
        return cache;
    struct id_cache *const fresh = memory_private(sizeof *fresh, NEED_DETAIL);
    return !fresh || atomic_compare_exchange_strong(&live->ids, &cache, fresh) ? fresh : cache;
}
