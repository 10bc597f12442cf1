/*
 * Finds redundant OpenMP barrier rows. LLVM's runtime reports a frame for each parallel region and
 * another for its barrier, which by default is just as long. Screens hide the second.
 */
#include "model/query/row.h"

/*
 * "f@a.c:16" for both "f$omp$parallel:4@a.c:16:1" and "f$omp$barrier@a.c:16". Allocated; null
 * unless the row is a frame with that marker.
 */
static char *region_key_of(const struct row *row, const char *marker, bool has_column)
{
    const char *const name = row->path->key.name;
    const char *const kind = row->path->key.kind == KIND_FRAME ? strstr(name, marker) : NULL;
    const char *const file = kind ? strchr(kind, '@') : NULL;
    const char *const end = !file ? NULL : has_column ? strrchr(file, ':') : strchr(file, '\0');
    return end ? xprintf("%.*s%.*s", (int)(kind - name), name, (int)(end - file), file) : NULL;
}

/*
 * Whether a barrier's totals match its region's. A poll can fall between the two frames, so a small
 * difference is allowed.
 */
static bool matches_region(const struct totals *barrier, const struct totals *region)
{
    const uint64_t count_gap =
        MAX(barrier->count, region->count) - MIN(barrier->count, region->count);
    const double tolerance = 0.001 + 2 * (double)count_gap / (double)MAX(region->count, 1);
    const uint64_t gap_ns =
        MAX(barrier->sum_ns, region->sum_ns) - MIN(barrier->sum_ns, region->sum_ns);
    return count_gap <= region->count / 100 && (double)gap_ns <= tolerance * (double)region->sum_ns;
}

void barriers_mark_redundant(struct table *table)
{
    struct map regions = {0}; /* struct totals, by region_key_of */
    MAP_EACH (const struct row, row, &table->by_path) {
        char *const region_key = region_key_of(row, "$omp$parallel", true);
        if (region_key)
            totals_add(map_get(&regions, region_key, strlen(region_key), sizeof(struct totals)),
                       &row->ended.totals);
        free(region_key);
    }
    MAP_EACH (struct row, row, &table->by_path) {
        char *const region_key = region_key_of(row, "$omp$barrier", false);
        const struct totals *const region =
            region_key ? map_find(&regions, region_key, strlen(region_key)) : NULL;
        row->is_redundant_barrier = region && matches_region(&row->ended.totals, region);
        free(region_key);
    }
    map_free(&regions);
}
