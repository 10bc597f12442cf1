/* Metadata calls: each finds the open task that it is about, and adds to that task's note. */
#include <string.h>

#include "collector/call.h"
#include "collector/flights.h"
#include "collector/format.h"
#include "collector/ids.h"

/* Numbers, text or a format, by which of `data`, `text` and `arguments` is set. */
struct metadata {
    const __itt_string_handle *key; /* or the format */
    __itt_metadata_type type;
    size_t count;
    const void *data;
    const char *text;
    va_list *arguments;
};

/* Adds to a task's note, making it if need be. Returns the note, or null for want of memory. */
static struct note *add_to(struct note **kept, bool is_first, const struct metadata *metadata)
{
    if (!*kept && !(*kept = memory_private(sizeof **kept, NEED_DETAIL)))
        return NULL;

    struct note *const note = *kept;
    const struct name *const key = name_of_string(metadata->key);
    if (is_first)
        note->length = 0;
    else
        note_add_text(note, "; ", 2);

    if (metadata->arguments) {
        note_add_formatted(note, key->text, metadata->arguments);
        return note;
    }
    note_add_text(note, key->text, key->length);
    note_add_text(note, "=", 1);
    if (metadata->text)
        note_add_text(
            note, metadata->text,
            strnlen(metadata->text, metadata->count ? metadata->count : sizeof note->text));
    else
        note_add_numbers(note, metadata->type, metadata->count, metadata->data);
    return note;
}

/*
 * Intel's static part forwards its first call without the variable arguments. That call can only be
 * about a task that began before the handshake, so for such a task one format is passed over.
 */
static bool may_lack_arguments(struct self *self, const struct metadata *metadata,
                               const struct node *node, uint64_t start)
{
    if (!metadata->arguments)
        return false;
    const uint64_t handshake_ticks = self->handshake_ticks;
    self->handshake_ticks = 0;
    return handshake_ticks && (node->key.clock || start < handshake_ticks);
}

static bool add_to_stack(struct self *self, const struct name *domain, uint64_t id,
                         const struct metadata *metadata)
{
    const struct stack *const stack = &self->thread->stack;
    struct frame *frame = stack->top;
    while (frame > stack->frames && (id ? frame->id != id : frame->domain != domain))
        frame--;
    if (frame == stack->frames && !id)
        frame = stack->top;

    if (frame->node && !may_lack_arguments(self, metadata, frame->node, frame->start) &&
        add_to(&frame->note, !(frame->flags & FRAME_NOTED), metadata))
        frame->flags |= FRAME_NOTED;
    return frame > stack->frames;
}

static bool add_to_flight(struct self *self, const struct flight_key *key,
                          const struct metadata *metadata)
{
    struct flight_place place;
    enum warning cause;
    if (!seg_load(live->flights) || !flights_lock(&place, key, &cause))
        return false;

    struct flight *const flight = *place.oldest ? (*place.oldest)->youngest : NULL;
    struct instance *const instance = flight ? &flight->instance : NULL;
    if (instance && instance->node &&
        !may_lack_arguments(self, metadata, instance->node, instance->start))
        instance->note = add_to(&flight->note, !instance->note, metadata);
    flights_unlock(&place);
    return flight != NULL;
}

/* A null id means the thread's current task. */
static void add(const __itt_domain *handle, const __itt_id *id, const struct metadata *metadata)
{
    struct call call;
    if (!(metadata->data || metadata->text || metadata->arguments) || !call_enter(&call))
        return;

    const struct name *const domain = name_of_domain(handle);
    const uint64_t hash = id_hash(id);
    if (call_thread(&call) && !domain->hidden && !call.self->lost_depth &&
        !add_to_stack(call.self, domain, hash, metadata) && hash &&
        !add_to_flight(call.self, &(struct flight_key){domain, *id, KIND_OVERLAPPED}, metadata))
        add_to_flight(call.self, &(struct flight_key){domain, *id, KIND_REGION}, metadata);
    call_leave(&call);
}

void call_metadata_add(const __itt_domain *domain, __itt_id id, __itt_string_handle *key,
                       __itt_metadata_type type, size_t count, void *data)
{
    if (type > __itt_metadata_unknown && type <= __itt_metadata_double)
        add(domain, &id,
            &(struct metadata){.key = key, .type = type, .count = count, .data = data});
}

void call_metadata_str_add(const __itt_domain *domain, __itt_id id, __itt_string_handle *key,
                           const char *data, size_t length)
{
    add(domain, &id, &(struct metadata){.key = key, .count = length, .text = data});
}

void call_metadata_add_with_scope(const __itt_domain *domain, __itt_scope scope,
                                  __itt_string_handle *key, __itt_metadata_type type, size_t count,
                                  void *data)
{
    if (scope == __itt_scope_task)
        call_metadata_add(domain, __itt_null, key, type, count, data);
}

void call_metadata_str_add_with_scope(const __itt_domain *domain, __itt_scope scope,
                                      __itt_string_handle *key, const char *data, size_t length)
{
    if (scope == __itt_scope_task)
        call_metadata_str_add(domain, __itt_null, key, data, length);
}

void call_formatted_metadata_add(const __itt_domain *domain, __itt_string_handle *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add(domain, &__itt_null, &(struct metadata){.key = format, .arguments = &arguments});
    va_end(arguments);
}

void call_formatted_metadata_add_overlapped(const __itt_domain *domain, __itt_id id,
                                            __itt_string_handle *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!id_is_null(&id))
        add(domain, &id, &(struct metadata){.key = format, .arguments = &arguments});
    va_end(arguments);
}
