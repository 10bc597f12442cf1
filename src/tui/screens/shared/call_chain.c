#include "tui/screens/shared/call_chain.h"

#include "tui/screens/shared/detail.h"
#include "tui/screens/shared/hot_lines.h"
#include "util/text.h"

typedef VEC(const struct call *) call_list;

/* Lists the calls from `last` up to, but without, `above`. The innermost function comes first. */
static call_list list_chain(const struct call *above, const struct call *last,
                            enum call_order order)
{
    call_list list = {0};
    for (const struct call *call = last; call != above && call->name; call = call->parent)
        vec_push(&list, call);
    for (size_t i = 0; order == CALLS_BOTTOM_UP && i < list.count / 2; i++) {
        const struct call *const swapped = list.items[i];
        list.items[i] = list.items[list.count - 1 - i];
        list.items[list.count - 1 - i] = swapped;
    }
    return list;
}

/* Standard library wrappers would fill the line before it reached the program's own function. */
static void drop_wrappers(call_list *chain)
{
    /* In a wait for a mutex, "[held by ...]" comes before the innermost real function. */
    const size_t innermost = call_is_holder(chain->items[0]) ? 2 : 1;
    for (size_t i = chain->count; i-- > innermost;)
        if (call_is_library_wrapper(chain->items[i]))
            vec_remove(chain, i, 1);
}

static const char *location_of(const struct call *call)
{
    return call->place ? call->place : "";
}

const char *call_chain_location(const char *name, const char *location)
{
    const char *const colon = strrchr(location, ':'), *const bracket = strrchr(name, '(');
    const bool repeats_file =
        colon && bracket &&
        strcmp(bracket, scratch_printf("(%.*s)", (int)(colon - location), location)) == 0;
    return repeats_file ? scratch_printf("line %s", colon + 1) : location;
}

/* The call whose location is shown: the innermost that has a source line, or else the innermost. */
static const struct call *located_call(const call_list *chain)
{
    VEC_EACH (call, chain)
        if (strchr(location_of(*call), ':'))
            return *call;
    return chain->items[0];
}

/* Callers are cut shorter than the function itself, so that several of them fit. */
static const char *name_of(const call_list *chain, size_t index, int room)
{
    enum { CALLER_WIDTH = 32, LOCATION_WIDTH = 16 };
    if (call_is_holder(chain->items[index]))
        return chain->items[index]->name;
    const int width = index ? CALLER_WIDTH : MAX(room - LOCATION_WIDTH, CALLER_WIDTH);
    return scratch_own(text_shorten(scratch_own(text_printable(chain->items[index]->name)), width,
                                    glyphs->ellipsis));
}

/* What the call waits on, after a space; or nothing. */
static const char *wait_of(const struct call *call, int width)
{
    const char *const wait = scratch_own(text_printable(scratch_own(call_describe_wait(call))));
    return *wait ? scratch_printf(" %s", scratch_own(text_elide(wait, width, glyphs->ellipsis)))
                 : "";
}

/* An incomplete stack ends in a note in brackets, which a long line might not reach. Returns
 * that note, or null. */
static const struct call *truncation_note(const struct call *first, enum call_order order)
{
    const struct call *outermost = first;
    while (order == CALLS_BOTTOM_UP && outermost->first_child)
        outermost = outermost->first_child;
    return outermost->name[0] == '[' && !*location_of(outermost) ? outermost : NULL;
}

void call_chain_put(struct pen *pen, const struct call *first, const struct call *last,
                    enum call_order order)
{
    call_list chain = list_chain(first->parent, last, order);
    if (!chain.count)
        return;
    const struct call *const note = truncation_note(first, order);
    if (note && note != chain.items[0]) {
        chain.count -= *vec_last(&chain) == note;
        pen_put_right(pen, theme(ROLE_DIM), note->name);
        pen_put_right(pen, 0, " ");
    }
    drop_wrappers(&chain);
    const struct call *const located = located_call(&chain);
    const char *const place =
        call_chain_location(located->name, scratch_own(call_describe_location(located)));
    /* A wait for a CPU is not described, since every line would name the same competitor. */
    const bool is_starved = chain.items[0]->wait && wait_is_for_cpu(chain.items[0]->wait);
    const char *const wait = is_starved ? "" : wait_of(chain.items[0], pen_remaining(pen) / 2);
    const bool is_bottom_up = order == CALLS_BOTTOM_UP;
    const char *const between = is_bottom_up ? glyphs->called_by : glyphs->separator;
    const int ellipsis_width = display_width(between) + display_width(glyphs->ellipsis);

    /* Take as many names as fit, from the innermost outwards. */
    VEC(const char *) names = {0};
    for (int room = pen_remaining(pen) - display_width(wait); names.count < chain.count;) {
        const struct call *const call = chain.items[names.count];
        const char *const name = name_of(&chain, names.count, room);
        room -= display_width(name) + (names.count ? display_width(between) : 0) +
                (call == located ? display_width(place) + 1 : 0);
        if (names.count &&
            room < (is_bottom_up || names.count + 1 == chain.count ? 0 : ellipsis_width))
            break;
        vec_push(&names, name);
    }
    if (!is_bottom_up && names.count < chain.count)
        pen_printf(pen, theme(ROLE_DIM), "%s%s", glyphs->ellipsis, between);
    for (size_t i = 0; i < names.count; i++) {
        const size_t at = is_bottom_up ? i : names.count - 1 - i;
        pen_put(pen, theme(ROLE_DIM), i ? between : "");
        pen_shorten(pen, at ? 0 : theme(call_is_holder(chain.items[0]) ? ROLE_WARNING : ROLE_BOLD),
                    names.items[at], 0);
        pen_put(pen, theme(ROLE_WARNING), at ? "" : wait);
        if (chain.items[at] == located && *place)
            pen_printf(pen, theme(ROLE_DIM), " %s", place);
    }
    if (is_bottom_up && names.count < chain.count && pen_remaining(pen) >= ellipsis_width)
        pen_printf(pen, theme(ROLE_DIM), "%s%s", between, glyphs->ellipsis);
    vec_free(&names);
    vec_free(&chain);
}

const char *call_chain_names(const struct call *first, const struct call *last)
{
    char *names = xstrcopy("");
    for (const struct call *call = last; call != first->parent; call = call->parent)
        xappendf(&names, "%s ", call->name);
    return scratch_own(names);
}

void call_chain_draw_stack(struct rect rect, const struct call *call, enum call_order order)
{
    enum { MIN_COLUMN_WIDTH = 38, GAP = 2 };
    const struct call *end = call;
    while (end->first_child &&
           (order == CALLS_BOTTOM_UP || end->first_child->total.sum_ns > end->self.sum_ns))
        end = end->first_child;
    call_list stack = list_chain(NULL, end, order);

    /* A function of libc has no lines, so those of its caller are shown. */
    const struct call *located = call;
    while (order == CALLS_BOTTOM_UP && located != end &&
           (!strchr(location_of(located), ':') || call_is_library_wrapper(located)))
        located = located->first_child;

    const char *const wait = stack.count ? wait_of(stack.items[0], rect.width / 2) : "";
    const char *const subtitle =
        scratch_printf("%s sample%s; its heaviest stack, innermost first%s%s",
                       format_count(call->total.count).text, plural(call->total.count),
                       *wait ? ", waits" : "", wait);
    rect = detail_title(rect, call->name, subtitle);
    const int lines =
        hot_lines_draw((struct rect){rect.y, rect.x, rect.height / 2, rect.width}, located);
    rect = rect_below(rect, lines + (lines && rect.height - lines > (int)stack.count));
    const int height = MAX(rect.height, 1), count = (int)MIN(stack.count, INT16_MAX);
    const int column_total =
        CLAMP((count + height - 1) / height, 1, MAX(rect.width / MIN_COLUMN_WIDTH, 1));
    for (int i = 0; i < MIN(count, column_total * height); i++) {
        const struct call *const function = stack.items[i];
        struct pen pen =
            pen_at((struct rect){rect.y, rect.x + i / height * (rect.width / column_total),
                                 rect.height, rect.width / column_total - GAP},
                   i % height);
        if (i == column_total * height - 1 && i < count - 1) {
            pen_printf(&pen, theme(ROLE_DIM), "%d more; d makes room", count - i);
            break;
        }
        const char *const location = call_chain_location(function->name, location_of(function));
        pen_shorten(&pen, function == call ? theme(ROLE_BOLD) : 0, function->name,
                    MIN(display_width(location) + 1, pen_remaining(&pen) / 2));
        pen_printf(&pen, theme(ROLE_DIM), " %s", location);
    }
    vec_free(&stack);
}
