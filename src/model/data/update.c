#include "model/data/update.h"

#include <inttypes.h>

#include "util/text.h"

void sink_ignore_moment(void *context, int64_t time_ns)
{
    (void)context, (void)time_ns;
}

void sink_tell_problem(const struct sink *sink, const struct problem *problem)
{
    if (sink->problem)
        sink->problem(sink->context, problem);
}

struct change *update_add_change(struct update *update, uint32_t thread, const struct path *path,
                                 const struct stats *stats)
{
    const struct change change = {.path = path,
                                  .thread = thread,
                                  .totals = stats->totals,
                                  .min_ns = stats->min_ns,
                                  .max_ns = stats->max_ns,
                                  .first_bucket = update->buckets.count,
                                  .bucket_count = stats->histogram.count};
    vec_append(&update->buckets, stats->histogram.items, stats->histogram.count);
    return vec_push(&update->changes, change);
}

uint64_t update_ended_count(const struct update *update)
{
    uint64_t count = 0;
    VEC_EACH (change, &update->changes)
        if (!path_is_facet(change->path))
            count = amount_add(count, change->totals.count);
    return count;
}

struct span open_task_span(const struct open_task *task)
{
    const bool is_event = path_kind(task->path)->may_be_instant;
    const int64_t age_ns = is_event ? 0 : (int64_t)MIN(task->age_ns, (uint64_t)TIME_MAX);
    const int64_t end_ns = task->begin_ns + age_ns;
    return (struct span){task->path,
                         task->begin_ns,
                         end_ns,
                         task->metadata,
                         task->thread,
                         .id = task->id,
                         .parent_id = task->parent_id};
}

void update_clear(struct update *update)
{
    VEC_EACH (change, &update->changes)
        free(change->metadata);
    VEC_EACH (span, &update->spans)
        free(span->metadata);
    VEC_EACH (slow, &update->slow)
        slow_free(slow);
    update->slow.count = update->samples.count = 0;
    update->changes.count = update->buckets.count = update->batches.count = update->spans.count = 0;
    snapshot_free(&update->snapshot);
    update->snapshot = (struct snapshot){0};
}

void update_free(struct update *update)
{
    update_clear(update);
    vec_free(&update->changes);
    vec_free(&update->buckets);
    vec_free(&update->batches);
    vec_free(&update->spans);
    vec_free(&update->slow);
    vec_free(&update->samples);
}

#define DUPLICATE_ITEMS(vec)         \
    ((vec)->capacity = (vec)->count, \
     (vec)->items = xcopy((vec)->items, (vec)->count * VEC_ITEM_SIZE(vec)))

void snapshot_copy(struct snapshot *copy, const struct snapshot *snapshot)
{
    *copy = *snapshot;
    DUPLICATE_ITEMS(&copy->threads);
    DUPLICATE_ITEMS(&copy->open);
    DUPLICATE_ITEMS(&copy->counters);
    DUPLICATE_ITEMS(&copy->open_facets);
    VEC_EACH (task, &copy->open)
        task->metadata = metadata_copy(task->metadata);
}

void snapshot_free(struct snapshot *snapshot)
{
    vec_free(&snapshot->threads);
    VEC_EACH (task, &snapshot->open)
        free(task->metadata);
    vec_free(&snapshot->open);
    vec_free(&snapshot->open_facets);
    vec_free(&snapshot->counters);
}

const struct thread_state *snapshot_thread(const struct snapshot *snapshot, uint32_t id)
{
    const size_t at = vec_partition_point(thread, &snapshot->threads, thread->id < id);
    const bool is_found = at < snapshot->threads.count && snapshot->threads.items[at].id == id;
    return is_found ? &snapshot->threads.items[at] : NULL;
}

struct slow_instance slow_copy(const struct slow_instance *slow)
{
    struct slow_instance copy = *slow;
    copy.metadata = metadata_copy(slow->metadata);
    DUPLICATE_ITEMS(&copy.spans);
    return copy;
}

void slow_free(struct slow_instance *slow)
{
    free(slow->metadata);
    vec_free(&slow->spans);
}

void identity_copy(struct identity *copy, const struct identity *identity)
{
    *copy = *identity;
    copy->host = xstrcopy(identity->host);
    copy->name = xstrcopy(identity->name);
    copy->label = xstrcopy(identity->label);
    copy->domains = xstrcopy(identity->domains);
    copy->bad_settings = xstrcopy(identity->bad_settings);
    copy->argv = (strings){0};
    VEC_EACH (argument, &identity->argv)
        vec_push(&copy->argv, xstrcopy(*argument));
}

void identity_refresh(struct identity *copy, const struct identity *identity)
{
    if (identity->revision <= copy->revision)
        return;
    identity_free(copy);
    identity_copy(copy, identity);
}

void identity_free(struct identity *identity)
{
    free(identity->host);
    free(identity->name);
    free(identity->label);
    free(identity->domains);
    free(identity->bad_settings);
    strings_free(&identity->argv);
    *identity = (struct identity){0};
}

char *identity_command(const struct identity *identity)
{
    char *command = xstrcopy("");
    VEC_EACH (argument, &identity->argv) {
        char *const word = text_shell_quote(*argument);
        xappendf(&command, "%s%s", *command ? " " : "", word);
        free(word);
    }
    return command;
}

void thread_state_set_name(struct thread_state *thread, const char *name)
{
    char *const repaired = text_repair(name, SIZE_MAX);
    const size_t length = text_cut(repaired, strlen(repaired), sizeof thread->name - 1);
    memcpy(thread->name, repaired, length);
    thread->name[length] = '\0';
    free(repaired);
}

double counter_value(const struct counter *counter)
{
    if (counter->type == NUMBER_REAL)
        return counter->real;
    return counter->type == NUMBER_SIGNED ? (double)(int64_t)counter->bits : (double)counter->bits;
}

struct short_text counter_format(const struct counter *counter)
{
    if (counter->type == NUMBER_REAL)
        return format_short("%.6g", counter->real);
    return counter->type == NUMBER_SIGNED ? format_short("%" PRId64, (int64_t)counter->bits)
                                          : format_short("%" PRIu64, counter->bits);
}

const char *counter_type_name(enum number_type type)
{
    static const char *const names[] = {"unsigned", "signed", "real"};
    return names[type];
}

const char *process_state_name(enum process_state state)
{
    static const char *const names[PROCESS_STATES] = {"alive", "exited", "terminated"};
    return names[state];
}

const char *collection_name(enum collection collection)
{
    static const char *const names[] = {"on", "paused", "detached", "standby"};
    return names[collection];
}
