/*
 * Finds redundant OpenMP barrier rows. LLVM's runtime reports a frame for each parallel region and
 * another for its barrier, which by default is just as long. Screens hide the second.
 */
#include "model/query/row.h"

/*
 * "f@a.c:16" for both "f$omp$parallel:4@a.c:16:1" and "f$omp$barrier@a.c:16". Allocated; null
 * unless the row is a frame with that marker.
 */
static char *place_of(const struct row *row, const char *marker, bool has_column)
{
    const char *const name = row->path->key.name;
    const char *const kind = row->path->key.kind == KIND_FRAME ? strstr(name, marker) : NULL;
    const char *const file = kind ? strchr(kind, '@') : NULL;
    const char *const end = !file ? NULL : has_column ? strrchr(file, ':') : strchr(file, '\0');
    return end ? xprintf("%.*s%.*s", (int)(kind - name), name, (int)(end - file), file) : NULL;
}

/* A poll can fall between the two frames of one pass, at either end of a window. */
static bool repeats(const struct totals *own, const struct totals *region)
{
    const uint64_t apart = MAX(own->count, region->count) - MIN(own->count, region->count);
    const double share = 0.001 + 2 * (double)apart / (double)MAX(region->count, 1);
    const uint64_t apart_ns = MAX(own->sum_ns, region->sum_ns) - MIN(own->sum_ns, region->sum_ns);
    return apart <= region->count / 100 && (double)apart_ns <= share * (double)region->sum_ns;
}

void barriers_mark_redundant(struct table *table)
{
    struct map regions = {0}; /* struct totals, by place */
    MAP_EACH (const struct row, row, &table->by_path) {
        char *const place = place_of(row, "$omp$parallel", true);
        if (place)
            totals_add(map_get(&regions, place, strlen(place), sizeof(struct totals)),
                       &row->ended.totals);
        free(place);
    }
    MAP_EACH (struct row, row, &table->by_path) {
        char *const place = place_of(row, "$omp$barrier", false);
        const struct totals *const region = place ? map_find(&regions, place, strlen(place)) : NULL;
        row->is_redundant_barrier = region && repeats(&row->ended.totals, region);
        free(place);
    }
    map_free(&regions);
}
