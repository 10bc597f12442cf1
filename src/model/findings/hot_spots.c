#include "model/findings/hot_spots.h"

#include "model/data/pseudo.h"
#include "util/text.h"

enum { MAX_SPIN_DEPTH = 4, MAX_CALLERS = 2 };

/* The first few are spin locks, and the rest burn a CPU in some other wait. */
enum { SPIN_LOCK_NAMES = 6 };
static const char *const spin_names[] = {
    "spin_lock",      "spinlock",  "SpinLock",      "spin_mutex",    "test_and_set",
    "atomic_flag",    "spin_wait", "cpu_relax",     "_mm_pause",     "sched_yield",
    "pthread_mutex_", "lll_lock",  "barrier_wait",  "__kmp_wait",    "__kmp_yield",
    "_barrier_",      "kmp_flag",  "machine_pause", "stealing_loop", "atomic<bool>::"};

/* Whether one of the stack's innermost functions has one of the first `count` names in its own. */
static bool spins(const struct path *stack, size_t count)
{
    const struct path *path = stack;
    for (int depth = 0; depth < MAX_SPIN_DEPTH && path != stack->task; depth++) {
        for (size_t i = 0; i < count; i++)
            if (strstr(path->key.name, spin_names[i]))
                return true;
        path = path->key.parent;
    }
    return false;
}

bool stack_takes_spin_lock(const struct path *stack)
{
    return !function_is_in_pool_runtime(stack) && spins(stack, SPIN_LOCK_NAMES);
}

uint64_t stack_collecting_ns(const struct sampled_stack *stack, const void *context)
{
    (void)context;
    return pseudo_is_collecting(stack->path->key.name) ? totals_split(&stack->samples).cpu_ns : 0;
}

uint64_t stack_working_ns(const struct sampled_stack *stack, const void *context)
{
    (void)context;
    const uint64_t ns = totals_split(&stack->samples).cpu_ns;
    const bool works = ns && !pseudo_is_collecting(stack->path->key.name) &&
                       !function_is_in_pool_runtime(stack->path) &&
                       !spins(stack->path, LENGTH(spin_names));
    return works ? ns : 0;
}

static const char *name_of(struct site site)
{
    return site.function ? site.function->key.name : NULL;
}

void hot_spot_add(struct hot_spot *spot, const struct sampled_stack *stack, struct site site,
                  uint64_t ns)
{
    const double part = (double)ns / (double)stack->samples.sum_ns;
    spot->function = name_of(site);
    totals_add(&spot->samples,
               &(struct totals){(uint64_t)(part * (double)stack->samples.count + 0.5), ns,
                                .measures = {.measured_ns = ns}});
    vec_push(&spot->sites, (struct weighted_site){site, ns});
}

struct picked_stack {
    const struct sampled_stack *stack;
    struct site site;
    uint64_t ns;
};

hot_spots hot_spots_find(const struct rule_subject *subjects, size_t count, stack_selector *select,
                         const void *context)
{
    VEC(struct picked_stack) picked = {0};
    struct map clock_helpers = {0}, by_function = {0};
    for (size_t i = 0; i < count; i++) {
        VEC_EACH (stack, &subjects[i].stacks) {
            const uint64_t ns = select(stack, context);
            if (!ns)
                continue;
            const struct site site = stack_site(stack->path);
            vec_push(&picked, (struct picked_stack){stack, site, ns});
            if (site.clock_helper)
                MAP_GET(bool, &clock_helpers, site.clock_helper->key.name);
        }
    }
    VEC_EACH (each, &picked) {
        /* A sample in a clock helper's own code does not show what that function is. */
        const char *function = name_of(each->site);
        if (MAP_FIND(bool, &clock_helpers, function) && stack_caller(each->site.function))
            each->site.function = stack_caller(each->site.function);
        function = name_of(each->site);
        hot_spot_add(MAP_GET(struct hot_spot, &by_function, function), each->stack, each->site,
                     each->ns);
    }
    map_free(&clock_helpers);
    vec_free(&picked);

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

/* Names that begin alike, as dictFind and dictAdd do, are taken to be of one module. */
static bool begin_alike(const struct path *a, const struct path *b)
{
    enum { PREFIX_BYTES = 3 };
    return strncmp(a->key.name, b->key.name, PREFIX_BYTES) == 0;
}

/* At depth 1 this is the direct caller. Each further depth skips to a caller in another module. */
static const char *caller_of(struct site site, int depth)
{
    const struct path *function = site.function;
    for (int found = 0; function && found < depth;) {
        const struct path *const caller = stack_caller(function);
        found += !caller ||
                 (found ? !begin_alike(caller, function) : caller->key.name != function->key.name);
        function = caller;
    }
    /* A thread's first function, a lambda, and the task's own function add nothing. */
    const bool adds_nothing = !function || !stack_caller(function) ||
                              strstr(function->key.name, "lambda") ||
                              (function->task && function->task->key.name == function->key.name);
    return adds_nothing ? NULL : function->key.name;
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

/*
 * libc has a version of memset for each kind of CPU, such as __memset_avx2_unaligned_erms. That
 * suffix is left out, and so are the arguments of a template, which can fill a screen.
 */
static void append_callee(char **text, const char *name)
{
    const bool is_version = text_starts_with(name, "__mem") || text_starts_with(name, "__str");
    name += is_version ? strlen("__") : 0;
    xappendf(text, ", mostly calling %.*s", (int)strcspn(name, is_version ? "_" : "<"), name);
}

char *hot_spot_describe(const struct hot_spot *spot, bool with_callers)
{
    const char *const callee = majority(spot, callee_of, 0);
    const char *const line = majority(spot, line_of, 0);
    char *text = xstrcopy(spot->function);
    if (callee)
        append_callee(&text, callee);
    if (line)
        xappendf(&text, callee ? " at %s" : ", most at %s", line);
    for (int depth = 1; with_callers && depth <= MAX_CALLERS; depth++) {
        const char *const caller = majority(spot, caller_of, depth);
        if (!caller)
            break;
        xappendf(&text, depth == 1 ? ", under %s" : " < %s", caller);
    }
    return text;
}

bool hot_spot_is_under(const struct hot_spot *spot, const char *function)
{
    uint64_t ns = 0;
    VEC_EACH (each, &spot->sites) {
        const struct path *at = each->site.function;
        while (at && at->key.name != function)
            at = at->key.parent;
        ns += at ? each->ns : 0;
    }
    return ns > spot->samples.sum_ns / 2;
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
