/*
 * What the macros of ittscope.h call, in C and C++. Include <ittscope.h> instead.
 *
 * SPDX-License-Identifier: MIT
 */
#ifndef ITT_TOP_SCOPE_H
#define ITT_TOP_SCOPE_H

#include <string.h>

/* Marks may stand in a constexpr function, and do nothing while the compiler evaluates it. */
#if defined __cplusplus && __cplusplus >= 201402L && defined __has_builtin
#if __has_builtin(__builtin_is_constant_evaluated)
#define ITT_SCOPE_CONSTEXPR constexpr
#define ITT_SCOPE_IN_CONSTANT itt_scope_in_constant()
static constexpr bool itt_scope_in_constant() noexcept
{
    return __builtin_is_constant_evaluated();
}
#endif
#endif
#ifndef ITT_SCOPE_CONSTEXPR
#define ITT_SCOPE_CONSTEXPR
#define ITT_SCOPE_IN_CONSTANT 0
#endif

/*
 * The cached handles of one call site of a macro. Threads that race to fill the cache get the same
 * handle from the collector. Stores are releases and loads acquires, to publish the handle's
 * fields.
 */
struct itt_scope_site {
    __itt_domain *domain;
    __itt_string_handle *name;
};

static __inline__ int itt_scope_has_collector(void)
{
#ifndef ITT_TOP_ITTNOTIFY_H
    /* Intel's pointers are all set until a call without a handle has tried to load a collector. */
    static int has_tried;
    if (__itt_task_begin_ptr && !__atomic_load_n(&has_tried, __ATOMIC_ACQUIRE)) {
        (void)(__itt_get_timestamp());
        __atomic_store_n(&has_tried, 1, __ATOMIC_RELEASE);
    }
#endif
    return __builtin_expect(__itt_task_begin_ptr != NULL, 0) != 0;
}

static __inline__ ITT_SCOPE_CONSTEXPR int itt_scope_is_on(void)
{
    return !ITT_SCOPE_IN_CONSTANT && itt_scope_has_collector();
}

/*
 * Text that is not a literal, and the name of a request, cannot be cached at a call site. Their
 * handles go in a table indexed by the text's address, and a hit is checked against the text. An
 * entry is never replaced, so that threads do not keep writing to the table. A miss asks the
 * collector.
 */
#define ITT_SCOPE_DEFINE_FINDER(function, type, create, text_member, size)           \
    static __inline__ type *function(const char *text)                               \
    {                                                                                \
        static type *table[size];                                                    \
        type **const entry = &table[(uintptr_t)text % size];                         \
        type *const cached = __atomic_load_n(entry, __ATOMIC_ACQUIRE);               \
        type *created;                                                               \
        if (!text)                                                                   \
            return NULL;                                                             \
        if (cached && cached->text_member && strcmp(cached->text_member, text) == 0) \
            return cached;                                                           \
        created = create(text);                                                      \
        if (!cached)                                                                 \
            __atomic_store_n(entry, created, __ATOMIC_RELEASE);                      \
        return created;                                                              \
    }
ITT_SCOPE_DEFINE_FINDER(itt_scope_find_domain, __itt_domain, __itt_domain_create, nameA, 13)
ITT_SCOPE_DEFINE_FINDER(itt_scope_find_name, __itt_string_handle, __itt_string_handle_create, strA,
                        251)

static __inline__ __itt_string_handle *itt_scope_name(struct itt_scope_site *site, int is_fixed,
                                                      const char *text)
{
    __itt_string_handle *name = __atomic_load_n(&site->name, __ATOMIC_ACQUIRE);
    if (__builtin_expect(!name, 0)) {
        name = itt_scope_find_name(text);
        if (is_fixed)
            __atomic_store_n(&site->name, name, __ATOMIC_RELEASE);
    }
    return name;
}

static __inline__ ITT_SCOPE_CONSTEXPR itt_request itt_scope_no_request(void)
{
    const itt_request none = {NULL, {0, 0, 0}};
    return none;
}

/* Returns the site's domain with a null id, which ITT takes for the thread's innermost task. */
static __inline__ itt_request itt_scope_here(struct itt_scope_site *site, const char *domain_text)
{
    itt_request here = itt_scope_no_request();
    __itt_domain *domain = __atomic_load_n(&site->domain, __ATOMIC_ACQUIRE);
    if (__builtin_expect(!domain, 0)) {
        domain = itt_scope_find_domain(domain_text);
        __atomic_store_n(&site->domain, domain, __ATOMIC_RELEASE);
    }
    here.domain = domain;
    return here;
}

/* Returns the domain in which to end the task. */
static __inline__ const __itt_domain *itt_scope_begin(struct itt_scope_site *site,
                                                      const char *domain_text, __itt_id parent,
                                                      int is_fixed, const char *text)
{
    const __itt_domain *const domain = itt_scope_here(site, domain_text).domain;
    __itt_string_handle *const name = itt_scope_name(site, is_fixed, text);
    __itt_task_begin(domain, __itt_null, parent, name);
    return domain;
}

static __inline__ ITT_SCOPE_CONSTEXPR void itt_scope_end(const __itt_domain *const *guard)
{
    const __itt_domain *const domain = *guard;
    if (domain)
        __itt_task_end(domain);
}

/* Requests. */

static __inline__ __itt_id itt_scope_id(itt_request request)
{
    return request.id;
}

static __inline__ itt_request itt_scope_request_begin(const char *domain_text, __itt_id parent,
                                                      const char *text)
{
    /* Each source file has a counter, and its address tells that file's ids from the others'. */
    static unsigned long begun;
    const __itt_domain *const domain = itt_scope_find_domain(domain_text);
    __itt_string_handle *const name = itt_scope_find_name(text);
    const itt_request request = {
        domain, __itt_id_make(&begun, __atomic_add_fetch(&begun, 1, __ATOMIC_RELAXED))};
    __itt_id_create(domain, request.id);
    __itt_task_begin_overlapped(domain, request.id, parent, name);
    return request;
}

static __inline__ void itt_scope_request_end(itt_request *request)
{
    const __itt_domain *const domain = request->domain;
    if (domain) {
        __itt_task_end_overlapped(domain, request->id);
        __itt_id_destroy(domain, request->id);
        *request = itt_scope_no_request();
    }
}

/* Tags. */

/* To ITT a length of zero means up to the terminator, which empty text may lack. */
static __inline__ void itt_scope_send_text(itt_request owner, __itt_string_handle *key,
                                           const char *text, size_t length)
{
    __itt_metadata_str_add(owner.domain, owner.id, key, length ? text : "", length);
}

static __inline__ void itt_scope_send_string(itt_request owner, __itt_string_handle *key,
                                             const char *text)
{
    if (text)
        itt_scope_send_text(owner, key, text, strlen(text));
}

#define ITT_SCOPE_DEFINE_SENDER(function, type, itt_type)                                    \
    static __inline__ void function(itt_request owner, __itt_string_handle *key, type value) \
    {                                                                                        \
        __itt_metadata_add(owner.domain, owner.id, key, itt_type, 1, &value);                \
    }
ITT_SCOPE_DEFINE_SENDER(itt_scope_send_signed, long long, __itt_metadata_s64)
ITT_SCOPE_DEFINE_SENDER(itt_scope_send_unsigned, unsigned long long, __itt_metadata_u64)
ITT_SCOPE_DEFINE_SENDER(itt_scope_send_float, float, __itt_metadata_float)
ITT_SCOPE_DEFINE_SENDER(itt_scope_send_double, double, __itt_metadata_double)

static __inline__ void itt_scope_send_long_double(itt_request owner, __itt_string_handle *key,
                                                  long double value)
{
    itt_scope_send_double(owner, key, (double)value);
}

#ifdef __SIZEOF_INT128__
#define ITT_SCOPE_WIDE_SENDERS \
    __int128_t:                \
    itt_scope_send_wide_signed, __uint128_t : itt_scope_send_wide_unsigned,

/* ITT has no 128-bit type, so such numbers are sent as decimal text. */
static __inline__ void itt_scope_send_digits(itt_request owner, __itt_string_handle *key,
                                             __uint128_t magnitude, int is_negative)
{
    char digits[40];
    size_t first = sizeof digits;
    do {
        digits[--first] = "0123456789"[magnitude % 10];
        magnitude /= 10;
    } while (magnitude);
    if (is_negative)
        digits[--first] = '-';
    itt_scope_send_text(owner, key, digits + first, sizeof digits - first);
}

static __inline__ void itt_scope_send_wide_unsigned(itt_request owner, __itt_string_handle *key,
                                                    __uint128_t value)
{
    itt_scope_send_digits(owner, key, value, 0);
}

static __inline__ void itt_scope_send_wide_signed(itt_request owner, __itt_string_handle *key,
                                                  __int128_t value)
{
    itt_scope_send_digits(owner, key, value < 0 ? -(__uint128_t)value : (__uint128_t)value,
                          value < 0);
}
#else
#define ITT_SCOPE_WIDE_SENDERS
#endif

#endif
