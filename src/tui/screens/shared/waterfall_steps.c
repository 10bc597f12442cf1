#include "tui/screens/shared/waterfall_steps.h"

#include <math.h>
#include <stdlib.h>

#include "tui/view/label.h"

static uint64_t length_ns(const struct waterfall_step *step)
{
    return (uint64_t)(step->span.end_ns - step->span.begin_ns);
}

static struct field_value value_took(const struct waterfall_step *step)
{
    struct field_value value = value_duration(length_ns(step));
    value.style = step->is_culprit ? theme(ROLE_WARNING) : 0;
    return value;
}

static const char *name_thread(const struct waterfall_step *step)
{
    return label_of_past_thread(step->process, step->span.thread, step->span.thread_name);
}

FIELD_GETTER(get_name, struct waterfall_step, step, value_text(step->span.path->title, 0))
FIELD_GETTER(get_thread, struct waterfall_step, step, value_text(name_thread(step), 0))
FIELD_GETTER(get_start, struct waterfall_step, step,
             value_duration((uint64_t)(step->span.begin_ns - step->whole.from_ns)))
FIELD_GETTER(get_took, struct waterfall_step, step, value_took(step))
FIELD_GETTER(get_usual, struct waterfall_step, step,
             step->usual_ns ? value_duration(step->usual_ns) : value_unknown())

static void draw_name(const void *context, const void *data, struct pen *pen)
{
    const struct waterfall_step *const step = data;
    (void)context;
    guides_put(pen, &step->guides, NULL);
    label_put_name(pen, step->span.path, BADGE_NONE, false);
}

/* The bar is solid for as long as the task usually takes, and shaded for the excess. */
static void draw_bar(const void *context, const void *data, struct pen *pen)
{
    const struct waterfall_step *const step = data;
    const double cells_per_ns =
        pen_remaining(pen) / (double)MAX(step->whole.to_ns - step->whole.from_ns, 1);
    const double start = (double)(step->span.begin_ns - step->whole.from_ns) * cells_per_ns;
    const double cells = (double)length_ns(step) * cells_per_ns;
    const int first = MIN((int)lround(start), pen_remaining(pen) - 1),
              width = (int)lround(start + cells) - first;
    const int solid =
        step->usual_ns ? (int)lround(fmin((double)step->usual_ns * cells_per_ns, width)) : width;
    const attr_t color = theme_name_bar(step->span.path->key.name);
    (void)context;

    pen_reserve(pen, first);
    pen->highlight = pen->highlight ? theme(ROLE_SELECTED_BAR) : 0;
    if (width < 1 || cells < 0.5) {
        pen_put(pen, color, glyphs->thin_bar);
        return;
    }
    pen_repeat(pen, color, glyphs->bar_whole, solid);
    /* The excess of the part that is to blame borrows the orange of the ready state. */
    pen_repeat(pen, step->is_culprit ? theme(ROLE_READY) : color,
               glyphs->shades[step->is_culprit ? 2 : 1], width - solid);
}

void steps_fill_list(struct list *list, const struct retained_instance *instance,
                     const struct waterfall *waterfall)
{
    const struct slow_instance *const slow = instance->slow;
    struct period whole = {slow->begin_ns, slow->end_ns};
    const struct path *const culprit = culprit_of(waterfall, slow).path;
    VEC(struct waterfall_step) steps = {0};
    int name_width = 0, thread_width = 0;

    vec_push(&steps, (struct waterfall_step){.span = {slow->path, slow->thread_name, slow->begin_ns,
                                                      slow->end_ns, 0, slow->thread},
                                             .usual_ns = waterfall->usual_ns});
    VEC_EACH (part, &waterfall->parts) {
        vec_push(&steps, (struct waterfall_step){
                             {part->depth, 0}, *part->span, .usual_ns = part->usual_ns});
        whole = (struct period){MIN(whole.from_ns, part->span->begin_ns),
                                MAX(whole.to_ns, part->span->end_ns)};
    }
    guides_connect(steps.items, steps.count, sizeof *steps.items);
    VEC_EACH (step, &steps) {
        step->process = instance->process;
        step->whole = whole;
        step->is_culprit =
            step->span.path->merged == culprit &&
            (uint64_t)(step->span.end_ns - step->span.begin_ns) > step->usual_ns * 5 / 4;
        name_width = MAX(name_width,
                         2 + 2 * (int)step->guides.depth + display_width(step->span.path->title));
        thread_width = MAX(thread_width, display_width(name_thread(step)));
        list_add(list, step, (uint64_t)step->span.begin_ns, step->span.path->id);
    }
    list->storage = steps.items;

    /* In order: title, help, minimum width, rank (low ones get room first), is_text, stretches. */
    const struct field fields[] = {
        {"PART", "The instance, and the tasks nested in it or linked to it",
         CLAMP(name_width, 8, COLS / 3), 0, true, .get = get_name, .draw = draw_name},
        {"THREAD", "The thread that it ran on", CLAMP(thread_width, 6, MAX(COLS / 6, 8)), 3, true,
         .get = get_thread},
        {"START", "How long after the first part it began", 6, 5, .get = get_start},
        {"WHEN", "Solid for as long as it usually takes, and shaded beyond", MAX(COLS * 3 / 10, 10),
         0, true, true, .draw = draw_bar},
        {"TOOK", "Its duration", 6, 1, .get = get_took},
        {"USUALLY", "The median duration of its task", 7, 2, .get = get_usual},
    };
    vec_append(&list->fields, fields, LENGTH(fields));
}

struct short_text steps_describe_duration(const struct slow_instance *slow,
                                          const struct waterfall *waterfall)
{
    const double times = (double)slow_duration_ns(slow) / (double)MAX(waterfall->usual_ns, 1);
    const struct short_text duration = format_duration(slow_duration_ns(slow));
    if (!waterfall->usual_ns || times < 1.15)
        return duration;
    return format_short(
        "%s, %s times the usual", duration.text,
        (times < 9.95 ? format_short("%.1f", times) : format_count((uint64_t)llround(times))).text);
}
