/* Metadata calls: each finds the open task that it is about, and adds to its tags. */
#include <string.h>

#include "collector/base/allocator.h"
#include "collector/base/collector_state.h"
#include "collector/base/local_state.h"
#include "collector/core/api_call.h"
#include "collector/core/async_table.h"
#include "collector/core/id_cache.h"
#include "collector/core/name_table.h"
#include "collector/core/path_node.h"
#include "collector/core/record.h"
#include "collector/core/task_stack.h"
#include "collector/core/task_tags.h"
#include "collector/core/thread_slot.h"
#include "collector/core/value_text.h"
#include "collector/sources/itt/entry_points.h"
#include "collector/sources/itt/metadata.h"
#include "collector/sources/itt/runtimes/flow_graphs.h"
#include "collector/sources/itt/runtimes/openmp_imbalance.h"

/* LLVM's OpenMP describes its loops and barriers here, with a null id and no task of its own. */
#define OPENMP_DOMAIN "OMP Metadata"

/* Numbers, text or a format, by which of `data`, `text` and `arguments` is set. */
struct addition {
    const __itt_string_handle *key; /* or the format */
    __itt_metadata_type type;
    size_t count;
    const void *data;
    const char *text;
    va_list *arguments;
};

/* The value is printed into `printed`, which the piece then points into. */
static struct piece piece_of(const struct addition *addition, bool is_own,
                             struct value_text *printed)
{
    struct interned_name *const key = name_of_string(addition->key);
    value_text_begin(printed);
    if (addition->text)
        value_text_add(printed, addition->text,
                       addition->count ? strnlen(addition->text, addition->count)
                                       : strlen(addition->text));
    else if (addition->arguments)
        value_text_add_formatted(printed, key->text, addition->arguments);
    else
        value_text_add_numbers(printed, addition->type, addition->count, addition->data);
    value_text_end(printed);
    return (struct piece){addition->arguments ? NULL : key, printed->bytes, printed->length,
                          is_own};
}

/* Adds to the tags of a level or a flight, and makes them if need be. Gives the tag, or null. */
static struct task_tag *add_to(struct task_tags **tags, const struct path_node *task, bool is_first,
                               bool is_own, const struct addition *addition)
{
    /* Tags that come too late for the first piece would pass for all of them. */
    if (!*tags && (!is_first ||
                   !(*tags = tags_make(task->key.kind == KIND_TASK ? NEED_PATH : NEED_DETAIL)))) {
        tags_warn_lost(task);
        return NULL;
    }
    if (is_first)
        tags_clear(*tags);
    struct value_text printed;
    const struct piece piece = piece_of(addition, is_own, &printed);
    return tags_add(*tags, task, &piece);
}

static void add_to_level(struct thread_slot *slot, struct stack_entry *level, bool is_own,
                         const struct addition *addition)
{
    const bool is_first = !(level->flags & LEVEL_HAS_METADATA);
    struct task_tag *const tag = add_to(&level->tags, level->node, is_first, is_own, addition);
    level->flags |= LEVEL_HAS_METADATA;
    if (is_first && level->tags)
        stack_show_tags(&slot->stack, level);
    if (tag)
        tag_place(tag, &slot->tree, level->node);
    if (tag && tag->group && is_first)
        recent_groups_add(&slot->recent_groups, tag->group);
}

/*
 * Intel's static part forwards its first call without the variable arguments. That call can only be
 * about a task that began before the handshake, so for such a task one format is passed over.
 */
static bool may_lack_arguments(struct local_state *local, const struct addition *addition,
                               const struct path_node *node, uint64_t start)
{
    if (!addition->arguments)
        return false;
    const uint64_t handshake_ticks = local->handshake_ticks;
    local->handshake_ticks = 0;
    return handshake_ticks && (node->key.clock || start < handshake_ticks);
}

static bool add_to_stack(struct local_state *local, const struct interned_name *domain, uint64_t id,
                         const struct addition *addition)
{
    const struct task_stack *const stack = &local->slot->stack;
    struct stack_entry *level = stack->top;
    while (level > stack->levels && (id ? level->id != id : level->domain != domain))
        level--;
    if (level == stack->levels && !id && strcmp(domain->text, OPENMP_DOMAIN) != 0)
        level = stack->top;

    if (level->node && !may_lack_arguments(local, addition, level->node, level->start))
        add_to_level(local->slot, level, id || level->domain == domain, addition);
    return level > stack->levels;
}

static bool add_to_flight(struct local_state *local, const struct flight_key *key,
                          const struct addition *addition)
{
    struct flight_place place;
    enum warning cause;
    if (!seg_load(collector->flights) || !flights_lock(&place, key, &cause))
        return false;

    const struct flight *const oldest = flights_oldest(&place);
    struct flight *const flight = oldest ? stripe_flight(place.stripe, oldest->youngest) : NULL;
    struct task_instance *const instance = flight ? &flight->instance : NULL;
    if (instance && instance->node &&
        !may_lack_arguments(local, addition, instance->node, instance->start)) {
        add_to(&flight->tags, instance->node, !instance->tags, true, addition);
        instance->tags = flight->tags ? flight->tags : &tags_refused;
        if (flight->tags) {
            seg_store(*flight->shown_metadata, flight->tags->offset);
            seg_store(flight->shown->what, seg_own(flight->shown->what) | SEG_OPEN_HAS_METADATA);
        }
    }
    flights_unlock(&place);
    return flight != NULL;
}

/* Some metadata is a runtime's way of describing itself. */
static void tell_runtimes(const struct api_call *call, const struct interned_name *domain,
                          const __itt_id *id, const struct addition *addition)
{
    if (addition->data && strcmp(domain->text, OPENMP_DOMAIN) == 0)
        imbalance_note(call, name_of_string(addition->key), addition->type, addition->count,
                       addition->data);
    if (addition->text && !id_is_null(id) && graphs_use(domain))
        graphs_note_name(id, name_of_string(addition->key), addition->text, addition->count);
}

/* A null id means the thread's current task. */
static void add(const __itt_domain *handle, const __itt_id *id, const struct addition *addition)
{
    struct api_call call;
    if (!(addition->data || addition->text || addition->arguments) || !call_enter(&call))
        return;

    const struct interned_name *const domain = name_of_domain(handle);
    const uint64_t hash = id_hash(id);
    tell_runtimes(&call, domain, id, addition);
    if (call_slot(&call) && !domain->hidden && !call.local->lost_depth &&
        !add_to_stack(call.local, domain, hash, addition) && hash &&
        !add_to_flight(call.local, &(struct flight_key){domain, *id, KIND_OVERLAPPED}, addition))
        add_to_flight(call.local, &(struct flight_key){domain, *id, KIND_REGION}, addition);
    call_leave(&call);
}

void call_metadata_add(const __itt_domain *domain, __itt_id id, __itt_string_handle *key,
                       __itt_metadata_type type, size_t count, void *data)
{
    if (count > 0 && type > __itt_metadata_unknown && type <= __itt_metadata_double)
        add(domain, &id,
            &(struct addition){.key = key, .type = type, .count = count, .data = data});
}

void metadata_add_string(const __itt_domain *domain, const __itt_id *id,
                         const __itt_string_handle *key, const char *text, size_t count)
{
    add(domain, id, &(struct addition){.key = key, .count = count, .text = text});
}

static bool means_current_task(__itt_scope scope)
{
    return scope == __itt_scope_task || scope == __itt_scope_unknown;
}

void call_metadata_add_with_scope(const __itt_domain *domain, __itt_scope scope,
                                  __itt_string_handle *key, __itt_metadata_type type, size_t count,
                                  void *data)
{
    if (means_current_task(scope))
        call_metadata_add(domain, __itt_null, key, type, count, data);
}

void call_metadata_str_add_with_scope(const __itt_domain *domain, __itt_scope scope,
                                      __itt_string_handle *key, const char *data, size_t length)
{
    if (means_current_task(scope))
        call_metadata_str_add(domain, __itt_null, key, data, length);
}

void call_formatted_metadata_add(const __itt_domain *domain, __itt_string_handle *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add(domain, &__itt_null, &(struct addition){.key = format, .arguments = &arguments});
    va_end(arguments);
}

void call_formatted_metadata_add_overlapped(const __itt_domain *domain, __itt_id id,
                                            __itt_string_handle *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!id_is_null(&id))
        add(domain, &id, &(struct addition){.key = format, .arguments = &arguments});
    va_end(arguments);
}
