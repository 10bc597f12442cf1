#include "collector/sources/itt/handles.h"

#include "collector/sources/itt/entry_points.h"

#define EVENT_DOMAIN "(events)"

/* ITT's __itt_err. */
enum { BAD_EVENT = -1 };

/* These are handed out past a limit, and when memory has run out. */
static struct itt_handle other_domain = {
    .domain = {.flags = 1, .nameA = "(other)", .extra2 = &overflow_name}};
static struct itt_handle other_string = {.string = {.strA = "(other)", .extra2 = &overflow_name}};

/* The name of each event, by its number. */
static struct interned_name *_Atomic events[LIMIT_NAMES + 1];
static _Atomic int last_event;

void *handle_make(void *_Atomic *handle_ptr, const void *initial, size_t size)
{
    void *const fresh = memory_permanent(size), *first = NULL;
    if (!fresh)
        return NULL;
    memcpy(fresh, initial, size);
    return atomic_compare_exchange_strong(handle_ptr, &first, fresh) ? fresh : first;
}

struct itt_handle *domain_handle_of(struct interned_name *name)
{
    struct itt_handle *handle = seg_load(name->handle);
    if (unlikely(!handle) && name != &overflow_name)
        handle = handle_make(
            &name->handle,
            &(struct itt_handle){.domain = {.flags = 1, .nameA = name->text, .extra2 = name}},
            sizeof *handle);
    return handle ? handle : &other_domain;
}

struct itt_handle *string_handle_of(struct interned_name *name)
{
    struct itt_handle *handle = seg_load(name->handle);
    if (unlikely(!handle) && name != &overflow_name)
        handle = handle_make(&name->handle,
                             &(struct itt_handle){.string = {.strA = name->text, .extra2 = name}},
                             sizeof *handle);
    return handle ? handle : &other_string;
}

struct interned_name *adopt_domain(const __itt_domain *handle)
{
    struct interned_name *const name = name_of_domain_text(handle ? handle->nameA : NULL);
    if (handle)
        __atomic_store_n((void **)(uintptr_t)&handle->extra2, name, __ATOMIC_RELEASE);
    return name;
}

struct interned_name *adopt_string(const __itt_string_handle *handle)
{
    struct interned_name *const name = name_of_text(handle ? handle->strA : NULL);
    if (handle)
        __atomic_store_n((void **)(uintptr_t)&handle->extra2, name, __ATOMIC_RELEASE);
    return name;
}

__itt_domain *call_domain_create(const char *text)
{
    return &domain_handle_of(name_of_domain_text(text))->domain;
}

__itt_string_handle *call_string_handle_create(const char *text)
{
    return &string_handle_of(name_of_text(text))->string;
}

/* Event zero is "(other)". */
__itt_event call_event_create(const char *text, int length)
{
    struct interned_name *const name =
        text && length > 0 ? name_of_bytes(text, strnlen(text, (size_t)length), SEG_TEXT_PLAIN)
                           : name_of_text(NULL);
    struct itt_handle *const handle = string_handle_of(name);
    int event = handle->event;
    if (event || handle == &other_string || last_event >= LIMIT_NAMES)
        return event;

    const int fresh = ++last_event;
    if (fresh > LIMIT_NAMES)
        return 0;
    seg_store(events[fresh], name);
    return atomic_compare_exchange_strong(&handle->event, &event, fresh) ? fresh : event;
}

static int pass_event(__itt_event event,
                      void (*action)(struct interned_name *domain, struct interned_name *name))
{
    if (event < 0 || event > LIMIT_NAMES)
        return BAD_EVENT;
    struct interned_name *const name = event ? seg_load(events[event]) : &overflow_name;
    if (name)
        action(name_of_domain_text(EVENT_DOMAIN), name);
    return name ? 0 : BAD_EVENT;
}

int call_event_start(__itt_event event)
{
    return pass_event(event, event_start);
}

int call_event_end(__itt_event event)
{
    return pass_event(event, event_end);
}
