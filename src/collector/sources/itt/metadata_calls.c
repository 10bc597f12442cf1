/* ITT's metadata calls. task_calls.c explains the prefixes call_, fast_ and standby_. */
#include "collector/core/standby_skip.h"
#include "collector/core/tagging_fast.h"
#include "collector/sources/itt/entry_points.h"
#include "collector/sources/itt/handles.h"
#include "collector/sources/itt/runtimes/flow_graphs.h"
#include "collector/sources/itt/runtimes/openmp.h"

/* LLVM's OpenMP describes its loops and barriers here, with numbers that belong to no task. */
#define OPENMP_DOMAIN "OMP Metadata"

static struct tag_request request_for(const __itt_domain *domain, const __itt_id *id,
                                      const __itt_string_handle *key)
{
    return (struct tag_request){
        .domain = name_of_domain(domain), .id = id_of(id), .key = name_of_string(key)};
}

void call_metadata_add(const __itt_domain *domain, __itt_id id, __itt_string_handle *key,
                       __itt_metadata_type type, size_t count, void *data)
{
    if (!data || !count || !type_is_number((int)type))
        return;
    struct tag_request request = request_for(domain, &id, key);
    request.numbers = data;
    request.count = count;
    request.type = scalar_type_of((int)type);
    request.needs_same_domain = strcmp(request.domain->text, OPENMP_DOMAIN) == 0;
    if (request.needs_same_domain)
        imbalance_note(&request);
    tagging_add(&request);
}

/* In ITT a length of zero means that the text ends at its terminator. */
NEVER_INLINE void call_metadata_str_add(const __itt_domain *domain, __itt_id id,
                                        __itt_string_handle *key, const char *data, size_t length)
{
    if (!data)
        return;
    struct tag_request request = request_for(domain, &id, key);
    request.text = data;
    request.count = length ? length : SIZE_MAX;
    if (request.id && is_graph_domain(request.domain))
        graphs_note_name(&request);
    tagging_add(&request);
}

void fast_metadata_str_add(const __itt_domain *domain, __itt_id id, __itt_string_handle *key,
                           const char *data, size_t length)
{
    struct interned_name *const known_domain = KNOWN_NAME(domain), *const name = KNOWN_NAME(key);
    if (likely(known_domain && name && data && id_is_null(&id)))
        tagging_add_text_fast(known_domain, name, data, length ? length : SIZE_MAX);
    else
        call_metadata_str_add(domain, id, key, data, length);
}

/* The names of a flow graph's parts come as metadata with ids, and are needed even in standby. */
static ALWAYS_INLINE bool skip_metadata(const __itt_domain *domain, const __itt_id *id)
{
    const struct interned_name *const known = KNOWN_NAME(domain);
    return (id_is_null(id) || !is_graph_domain(known)) && standby_skip_tag(known, id_of(id));
}

void standby_metadata_add(const __itt_domain *domain, __itt_id id, __itt_string_handle *key,
                          __itt_metadata_type type, size_t count, void *data)
{
    if (!skip_metadata(domain, &id))
        call_metadata_add(domain, id, key, type, count, data);
}

void standby_metadata_str_add(const __itt_domain *domain, __itt_id id, __itt_string_handle *key,
                              const char *data, size_t length)
{
    if (!skip_metadata(domain, &id))
        fast_metadata_str_add(domain, id, key, data, length);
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
        (tls_is_static() ? standby_metadata_str_add : call_metadata_str_add)(domain, __itt_null,
                                                                             key, data, length);
}

/*
 * If this call triggered the handshake, Intel's static part forwards it without its variable
 * arguments, and reading them would crash. We cannot recognise that call, but its task must have
 * begun before the handshake. So on that thread the arguments are left unread for such tasks
 * (`min_start`), until one formatted call reaches a counted task.
 */
static void add_formatted(const __itt_domain *domain, const __itt_id *id,
                          const __itt_string_handle *format, va_list *arguments)
{
    struct local_state *const local = local_get();
    if (!local)
        return;
    struct tag_request request = request_for(domain, id, format);
    request.arguments = arguments;
    request.min_start = local->handshake_ticks;
    if (tagging_add(&request))
        local->handshake_ticks = 0;
}

void call_formatted_metadata_add(const __itt_domain *domain, __itt_string_handle *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_formatted(domain, &__itt_null, format, &arguments);
    va_end(arguments);
}

void call_formatted_metadata_add_overlapped(const __itt_domain *domain, __itt_id id,
                                            __itt_string_handle *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!id_is_null(&id))
        add_formatted(domain, &id, format, &arguments);
    va_end(arguments);
}
