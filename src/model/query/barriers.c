#include "model/query/barriers.h"

#define BARRIER_MARKER "$omp$barrier"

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

static void index_regions(struct barriers *barriers)
{
    barriers->is_indexed = true;
    MAP_EACH (const struct row, row, &barriers->table->by_path) {
        char *const place = place_of(row, "$omp$parallel", true);
        if (place)
            totals_add(map_get(&barriers->regions, place, strlen(place), sizeof(struct totals)),
                       &row->ended.totals);
        free(place);
    }
}

bool barriers_is_barrier(const struct path *path)
{
    return path->key.kind == KIND_FRAME && strstr(path->key.name, BARRIER_MARKER);
}

bool barriers_is_redundant(struct barriers *barriers, const struct row *row)
{
    char *const place = place_of(row, BARRIER_MARKER, false);
    if (!place)
        return false;
    if (!barriers->is_indexed)
        index_regions(barriers);
    const struct totals *const region = map_find(&barriers->regions, place, strlen(place));
    free(place);
    if (!region)
        return false;

    /* A poll can fall between the two frames of one pass, at either end of a window. */
    const struct totals *const own = &row->ended.totals;
    const uint64_t apart = MAX(own->count, region->count) - MIN(own->count, region->count);
    const double share = 0.001 + 2 * (double)apart / (double)MAX(region->count, 1);
    const uint64_t apart_ns = MAX(own->sum_ns, region->sum_ns) - MIN(own->sum_ns, region->sum_ns);
    return apart <= region->count / 100 && (double)apart_ns <= share * (double)region->sum_ns;
}

void barriers_free(struct barriers *barriers)
{
    map_free(&barriers->regions);
}
