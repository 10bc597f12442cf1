#include "model/findings/suspects.h"

#include "model/data/pseudo.h"
#include "model/findings/hot_spots.h"

/* It is hashed, so it has no padding. */
struct suspect_key {
    const char *name; /* of the function; or of the task in which a lock was held */
    uint32_t is_wait, wait_type;
};

static uint64_t working_ns(const struct stack_sum *each)
{
    return stack_working_ns(&(struct sampled_stack){each->stack, .samples = each->samples}, NULL);
}

/* A thread that spins waits too. */
static uint64_t waiting_ns(const struct stack_sum *each)
{
    const struct split split = totals_split(&each->samples);
    return split.blocked_ns + split.cpu_ns - working_ns(each);
}

static struct suspect_key key_of_wait(const struct path *stack)
{
    const struct wait *const wait = stack_wait(stack);
    const struct path *const function = stack_site(stack).function;
    const char *const name = wait_has_holder(wait) ? (wait->detail ? wait->detail : wait->object)
                             : function            ? function->key.name
                                                   : NULL;
    return (struct suspect_key){name, true, wait->type};
}

static struct suspect *add_time(struct map *suspects, struct suspect_key key,
                                const struct stack_sum *each, uint64_t ns, bool is_slow)
{
    struct suspect *const suspect = is_slow && ns ? MAP_GET(struct suspect, suspects, key)
                                                  : MAP_FIND(struct suspect, suspects, key);
    if (!suspect)
        return NULL;
    *(is_slow ? &suspect->slow_ns : &suspect->usual_ns) += ns;
    if (is_slow && ns > suspect->heaviest_ns) {
        suspect->function = key.name;
        suspect->is_wait = key.is_wait;
        suspect->heaviest = *each;
        suspect->heaviest_ns = ns;
    }
    return suspect;
}

/* The innermost frame of that name. */
static const struct path *frame_named(const struct path *function, const char *name)
{
    while (function && path_is_facet(function) && function->key.name != name)
        function = function->key.parent;
    return function && path_is_facet(function) ? function : NULL;
}

static void add_functions(struct map *suspects, const struct stack_sum *each, bool is_slow)
{
    /* The function that set off Python's garbage collector is its victim. */
    const struct path *const innermost = pseudo_is_collecting(each->stack->key.name)
                                             ? each->stack
                                             : stack_site(each->stack).function;
    const uint64_t ns = working_ns(each), ready_ns = each->samples.measures.ready_ns;
    for (const struct path *frame = innermost; frame && (ns || ready_ns);
         frame = stack_caller(frame)) {
        if (frame_named(innermost, frame->key.name) != frame)
            continue;
        struct suspect *const suspect =
            add_time(suspects, (struct suspect_key){.name = frame->key.name}, each, ns, is_slow);
        if (!suspect)
            continue;
        *(is_slow ? &suspect->slow_ready_ns : &suspect->usual_ready_ns) += ready_ns;
        if (suspect->heaviest.stack == each->stack)
            suspect->depth = frame->depth;
    }
}

static void add_side(struct map *suspects, const struct sample_sums *sums, bool is_slow,
                     bool with_waits)
{
    VEC_EACH (each, &sums->stacks) {
        add_functions(suspects, each, is_slow);
        if (with_waits && waiting_ns(each) && key_of_wait(each->stack).name)
            add_time(suspects, key_of_wait(each->stack), each, waiting_ns(each), is_slow);
    }
}

struct map suspects_list(const struct sample_sums *slow, const struct sample_sums *usual,
                         bool with_waits)
{
    struct map suspects = {0};
    add_side(&suspects, slow, true, with_waits);
    add_side(&suspects, usual, false, with_waits);
    return suspects;
}

static char *describe_function(const struct suspect *suspect, const struct sample_sums *slow)
{
    if (pseudo_is_collecting(suspect->function))
        return xstrcopy("in garbage collection");
    struct hot_spot spot = {suspect->function, .samples.sum_ns = suspect->slow_ns};
    VEC_EACH (each, &slow->stacks) {
        const struct site site = stack_site(each->stack);
        const struct path *const frame = frame_named(site.function, suspect->function);
        if (frame)
            vec_push(&spot.sites, (struct weighted_site){frame == site.function
                                                             ? site
                                                             : (struct site){.function = frame},
                                                         working_ns(each)});
    }
    char *const place = hot_spot_describe(&spot, false), *const words = xprintf("in %s", place);
    free(place);
    vec_free(&spot.sites);
    return words;
}

/* Whether most of the suspect's time was a wait on the object of its heaviest stack. */
static bool has_one_object(const struct suspect *suspect, const struct sample_sums *slow)
{
    const struct suspect_key key = key_of_wait(suspect->heaviest.stack);
    uint64_t ns = 0;
    VEC_EACH (each, &slow->stacks)
        if (stack_wait(each->stack)->object == stack_wait(suspect->heaviest.stack)->object &&
            key_of_wait(each->stack).name == key.name)
            ns += waiting_ns(each);
    return ns > suspect->slow_ns / 2;
}

static const char *words_for(enum wait_type type)
{
    static const char *const words[WAIT_TYPES] = {
        [WAIT_ON_MUTEX] = "waiting for a mutex",
        [WAIT_ON_RWLOCK] = "waiting for a read-write lock",
        [WAIT_ON_GIL] = "waiting for the GIL",
        [WAIT_ON_CONDITION] = "waiting on a condition",
        [WAIT_ON_BARRIER] = "waiting at a barrier",
        [WAIT_ON_SLEEP] = "sleeping"};
    return words[type];
}

static char *describe_wait(const struct suspect *suspect, const struct sample_sums *slow)
{
    const struct path *const stack = suspect->heaviest.stack, *const callee =
                                                                  stack_site(stack).callee;
    const struct wait *const wait = stack_wait(stack);
    const bool is_one = has_one_object(suspect, slow);
    if (wait_has_holder(wait))
        return xprintf("%s that %s holds%s%s", words_for(wait->type),
                       is_one ? wait->object : "another thread", wait->detail ? " in " : "",
                       wait->detail ? wait->detail : "");
    if (words_for(wait->type))
        return xprintf("%s in %s", words_for(wait->type), suspect->function);
    if (!suspect->heaviest.samples.measures.blocked_ns)
        return xprintf("spinning in %s", suspect->function);

    char *const object = is_one ? wait_describe(wait) : NULL;
    char *const words =
        xprintf("waiting%s%s%s%s, in %s", callee ? " in " : "", callee ? callee->key.name : "",
                object ? " on " : "", object ? object : "", suspect->function);
    free(object);
    return words;
}

char *suspect_describe(const struct suspect *suspect, const struct sample_sums *slow)
{
    return suspect->is_wait ? describe_wait(suspect, slow) : describe_function(suspect, slow);
}
