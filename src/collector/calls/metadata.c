/* Metadata calls: each finds the open task that it is about, and adds to its text. */
#include <string.h>

#include "collector/base/live.h"
#include "collector/base/local.h"
#include "collector/base/memory.h"
#include "collector/calls/call.h"
#include "collector/calls/list.h"
#include "collector/calls/runtimes/graphs.h"
#include "collector/calls/runtimes/imbalance.h"
#include "collector/state/flights.h"
#include "collector/state/ids.h"
#include "collector/state/metadata.h"
#include "collector/state/names.h"
#include "collector/state/node.h"
#include "collector/state/record.h"
#include "collector/state/slot.h"
#include "collector/state/stack.h"

#define SEPARATOR "; "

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

static void append(struct metadata *metadata, const struct addition *addition)
{
    const struct name *const key = name_of_string(addition->key);
    if (addition->arguments) {
        metadata_add_formatted(metadata, key->text, addition->arguments);
        return;
    }
    metadata_add_text(metadata, key->text, key->length);
    metadata_add_text(metadata, "=", 1);
    if (addition->text)
        metadata_add_text(
            metadata, addition->text,
            strnlen(addition->text, addition->count ? addition->count : sizeof metadata->text));
    else
        metadata_add_numbers(metadata, addition->type, addition->count, addition->data);
}

/* Cuts what other domains added since the task's own last did, as far as is needed to make room. */
static __attribute__((noinline)) void append_over_foreign(struct metadata *metadata,
                                                          const struct addition *addition)
{
    struct metadata own = {0};
    metadata_add_text(&own, SEPARATOR, strlen(SEPARATOR));
    append(&own, addition);
    const size_t kept =
        text_cut(metadata->text, metadata->length, LIMIT_METADATA_BYTES - own.length);
    metadata->length = kept > metadata->own_length ? kept : metadata->own_length;
    const size_t skipped = metadata->length ? 0 : strlen(SEPARATOR);
    metadata_add_text(metadata, own.text + skipped, own.length - skipped);
}

/* Adds to a task's metadata, making it if need be. It stays null for want of memory. */
static void add_to(struct metadata **kept, bool is_first, bool is_own,
                   const struct addition *addition)
{
    if (!*kept && !(*kept = memory_private(sizeof **kept, NEED_DETAIL)))
        return;

    struct metadata *const metadata = *kept;
    if (is_first)
        metadata->length = metadata->own_length = 0;
    if (is_own && metadata->own_length < metadata->length) {
        append_over_foreign(metadata, addition);
    } else {
        if (!is_first)
            metadata_add_text(metadata, SEPARATOR, strlen(SEPARATOR));
        append(metadata, addition);
    }
    if (is_own)
        metadata->own_length = metadata->length;
}

/*
 * Intel's static part forwards its first call without the variable arguments. That call can only be
 * about a task that began before the handshake, so for such a task one format is passed over.
 */
static bool may_lack_arguments(struct local *local, const struct addition *addition,
                               const struct node *node, uint64_t start)
{
    if (!addition->arguments)
        return false;
    const uint64_t handshake_ticks = local->handshake_ticks;
    local->handshake_ticks = 0;
    return handshake_ticks && (node->key.clock || start < handshake_ticks);
}

static bool add_to_stack(struct local *local, const struct name *domain, uint64_t id,
                         const struct addition *addition)
{
    const struct stack *const stack = &local->slot->stack;
    struct level *level = stack->top;
    while (level > stack->levels && (id ? level->id != id : level->domain != domain))
        level--;
    if (level == stack->levels && !id && strcmp(domain->text, OPENMP_DOMAIN) != 0)
        level = stack->top;

    if (level->node && !may_lack_arguments(local, addition, level->node, level->start)) {
        add_to(&level->metadata, !(level->flags & LEVEL_HAS_METADATA),
               id || level->domain == domain, addition);
        level->flags |= LEVEL_HAS_METADATA;
    }
    return level > stack->levels;
}

static bool add_to_flight(struct local *local, const struct flight_key *key,
                          const struct addition *addition)
{
    struct flight_place place;
    enum warning cause;
    if (!seg_load(live->flights) || !flights_lock(&place, key, &cause))
        return false;

    struct flight *const flight = *place.oldest ? (*place.oldest)->youngest : NULL;
    struct instance *const instance = flight ? &flight->instance : NULL;
    if (instance && instance->node &&
        !may_lack_arguments(local, addition, instance->node, instance->start)) {
        add_to(&flight->metadata, !instance->metadata, true, addition);
        instance->metadata = metadata_or_refused(flight->metadata);
    }
    flights_unlock(&place);
    return flight != NULL;
}

/* Some metadata is a runtime's way of describing itself. */
static void tell_runtimes(const struct call *call, const struct name *domain, const __itt_id *id,
                          const struct addition *addition)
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
    struct call call;
    if (!(addition->data || addition->text || addition->arguments) || !call_enter(&call))
        return;

    const struct name *const domain = name_of_domain(handle);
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

void call_metadata_str_add(const __itt_domain *domain, __itt_id id, __itt_string_handle *key,
                           const char *data, size_t length)
{
    add(domain, &id, &(struct addition){.key = key, .count = length, .text = data});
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
