#include "model/findings/hot_spots.h"

#include "model/data/pseudo.h"

enum { MAX_SPIN_DEPTH = 4, MAX_CALLERS = 2 };

/* Parts of the names, or the modules, of functions that burn a CPU while they wait. */
static bool is_spin(const struct path *function)
{
    static const char *const parts[] = {
        "spin_lock", "spinlock",      "SpinLock",     "spin_mutex",   "spin_wait",
        "cpu_relax", "_mm_pause",     "sched_yield",  "test_and_set", "pthread_mutex_",
        "lll_lock",  "barrier_wait",  "__kmp_wait",   "__kmp_yield",  "_barrier_",
        "kmp_flag",  "machine_pause", "stealing_loop"};
    for (size_t i = 0; i < LENGTH(parts); i++)
        if (strstr(function->key.name, parts[i]))
            return true;
    return false;
}

static bool is_in_stripped_pool_runtime(const struct path *function)
{
    static const char *const modules[] = {"libgomp", "libomp", "libiomp", "libtbb."};
    for (size_t i = 0; i < LENGTH(modules); i++)
        if (strncmp(function->key.domain, modules[i], strlen(modules[i])) == 0)
            return true;
    return false;
}

uint64_t stack_working_ns(const struct sampled_stack *stack, const void *context)
{
    (void)context;
    const uint64_t ns = totals_split(&stack->samples).cpu_ns;
    if (!ns || pseudo_is_collecting(stack->path->key.name) ||
        is_in_stripped_pool_runtime(stack->path))
        return 0;
    const struct path *path = stack->path;
    for (int depth = 0; depth < MAX_SPIN_DEPTH && path != stack->path->task; depth++) {
        if (is_spin(path))
            return 0;
        path = path->key.parent;
    }
    return ns;
}

static void add_stack(struct map *by_function, const struct sampled_stack *stack, uint64_t ns)
{
    const struct site site = stack_site(stack->path);
    const char *const function = site.function ? site.function->key.name : NULL;
    const double part = (double)ns / (double)stack->samples.sum_ns;
    struct hot_spot *const spot = MAP_GET(struct hot_spot, by_function, function);
    spot->function = function;
    totals_add(&spot->samples,
               &(struct totals){(uint64_t)(part * (double)stack->samples.count + 0.5), ns,
                                .measures = {.measured_ns = ns}});
    vec_push(&spot->sites, (struct weighted_site){site, ns});
}

hot_spots hot_spots_find(const struct rule_subject *subjects, size_t count, stack_selector *select,
                         const void *context)
{
    struct map by_function = {0};
    for (size_t i = 0; i < count; i++) {
        VEC_EACH (stack, &subjects[i].stacks) {
            const uint64_t ns = select(stack, context);
            if (ns)
                add_stack(&by_function, stack, ns);
        }
    }
    hot_spots spots = {0};
    MAP_EACH (const struct hot_spot, spot, &by_function)
        vec_push(&spots, *spot);
    map_free(&by_function);
    vec_sort_by(spot, &spots, DESCENDING(spot->samples.sum_ns));
    return spots;
}

void hot_spots_free(hot_spots *spots)
{
    VEC_EACH (spot, spots)
        vec_free(&spot->sites);
    vec_free(spots);
}

/* Gives an interned text, or null. */
typedef const char *site_property(struct site site, int depth);

static const char *line_of(struct site site, int depth)
{
    (void)depth;
    return function_line(site.function);
}

static const char *callee_of(struct site site, int depth)
{
    (void)depth;
    return site.callee ? site.callee->key.name : NULL;
}

static const char *caller_of(struct site site, int depth)
{
    const struct path *function = site.function;
    while (function && depth > 0) {
        const struct path *const caller = stack_caller(function);
        depth -= !caller || caller->key.name != function->key.name;
        function = caller;
    }
    return function ? function->key.name : NULL;
}

/* The value that the property has for more than half of the spot's time, or null. */
static const char *majority(const struct hot_spot *spot, site_property *property, int depth)
{
    struct map sums = {0};
    const char *found = NULL;
    VEC_EACH (each, &spot->sites) {
        const char *const value = property(each->site, depth);
        if ((*MAP_GET(uint64_t, &sums, value) += each->ns) > spot->samples.sum_ns / 2)
            found = value;
    }
    map_free(&sums);
    return found;
}

char *hot_spot_describe(const struct hot_spot *spot, bool with_callers)
{
    const char *const callee = majority(spot, callee_of, 0), *const line =
                                                                 majority(spot, line_of, 0);
    char *text = callee ? xprintf("%s, mostly calling %s", spot->function, callee)
                        : xstrcopy(spot->function);
    if (line)
        xappendf(&text, callee ? " at %s" : ", most at %s", line);
    for (int depth = 1; with_callers && depth <= MAX_CALLERS; depth++) {
        const char *const caller = majority(spot, caller_of, depth);
        if (!caller || strcmp(caller, "main") == 0)
            break;
        xappendf(&text, depth == 1 ? ", under %s" : " < %s", caller);
    }
    return text;
}

const char *subject_main_function(const struct rule_subject *subject)
{
    hot_spots spots = hot_spots_find(subject, 1, stack_working_ns, NULL);
    const bool has_majority =
        spots.count && spots.items[0].samples.sum_ns > totals_split(&subject->sampled).cpu_ns / 2;
    const char *const function = has_majority ? spots.items[0].function : NULL;
    hot_spots_free(&spots);
    return function;
}
