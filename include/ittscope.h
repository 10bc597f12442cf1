/*
 * Marks code in one line: tasks that end with their block, tags, and requests that cross threads.
 * See ittscope(3). It makes only standard ITT calls, through itt-top's ittnotify.h or Intel's.
 * Names that start with "itt_scope" or "ITT_SCOPE" are private.
 *
 *   ITT_TASK(name);                    a task until the block ends
 *   ITT_FUNCTION();                    the same, named by the function
 *   ITT_TAG(key, value);               text or a number, on the innermost task
 *   itt::request request(name);        in C++, a task that any thread may end
 *   ITT_REQUEST_BEGIN(request, name);  the same in C, on an itt_request, until ITT_REQUEST_END
 *   ITT_TASK_OF(request, name);        a task beneath a request, on any thread
 *   ITT_TAG_OF(request, key, value);   a tag on a request
 *
 * SPDX-License-Identifier: MIT
 */
#ifndef ITT_TOP_ITTSCOPE_H
#define ITT_TOP_ITTSCOPE_H

#ifndef ITT_DOMAIN
#define ITT_DOMAIN "app"
#endif

/* Intel's header and the code that C and C++ share here are written in C's style. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-function"
#ifdef __cplusplus
#pragma GCC diagnostic ignored "-Wold-style-cast"
#pragma GCC diagnostic ignored "-Wzero-as-null-pointer-constant"
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wuseless-cast"
#endif
#endif

#include <ittnotify.h>

/* A request that has begun. A copy refers to the same request, and a zeroed one to none. */
typedef struct itt_request {
    const __itt_domain *domain;
    __itt_id id;
} itt_request;

#ifndef INTEL_NO_ITTNOTIFY_API
#include "itt-top-scope.h"
#endif
#ifdef __cplusplus
#include "itt-top-scope-cxx.h"
#endif

#pragma GCC diagnostic pop

/* The macros name no global, not even __itt_null, since OpenMP's default(none) would refuse it. */
#define ITT_SCOPE_NO_PARENT itt_scope_id(itt_scope_no_request())

#define ITT_FUNCTION() ITT_SCOPE_TASK(__COUNTER__, ITT_SCOPE_NO_PARENT, 1, __func__)
#define ITT_TASK(name) \
    ITT_SCOPE_TASK(__COUNTER__, ITT_SCOPE_NO_PARENT, ITT_SCOPE_IS_LITERAL(name), name)

#ifdef INTEL_NO_ITTNOTIFY_API

/* Arguments are compiled but never evaluated, so that variables used only here raise no warning. */
#define ITT_SCOPE_SKIP(first, second, third) \
    do {                                     \
        if (0) {                             \
            (void)(first);                   \
            (void)(second);                  \
            (void)(third);                   \
        }                                    \
    } while (0)
#define ITT_SCOPE_TASK(number, parent, is_fixed, name) ITT_SCOPE_SKIP(0, name, 0)
#define ITT_TASK_OF(request, name) ITT_SCOPE_SKIP(request, name, 0)
#define ITT_TAG(key, ...) ITT_SCOPE_SKIP(0, key, (__VA_ARGS__))
#define ITT_TAG_OF(request, key, ...) ITT_SCOPE_SKIP(request, key, (__VA_ARGS__))
#define ITT_REQUEST_END(request) ITT_SCOPE_SKIP(request, 0, 0)
#define ITT_REQUEST_BEGIN(request, name) \
    do {                                 \
        ITT_SCOPE_SKIP(0, name, 0);      \
        itt_scope_clear(&(request));     \
    } while (0)

/* The program may copy the request, so it must hold a value. */
static __inline__ __attribute__((always_inline, unused)) void itt_scope_clear(itt_request *request)
{
    __builtin_memset(request, 0, sizeof *request);
}

#else

#define ITT_TASK_OF(request, name) \
    ITT_SCOPE_TASK(__COUNTER__, itt_scope_id(request), ITT_SCOPE_IS_LITERAL(name), name)

#define ITT_TAG(key, ...) \
    ITT_SCOPE_TAG(itt_scope_here(itt_scope_tag_site, ITT_DOMAIN), key, (__VA_ARGS__))
#define ITT_TAG_OF(request, key, ...) ITT_SCOPE_TAG(request, key, (__VA_ARGS__))

#define ITT_REQUEST_BEGIN(request, name)                                               \
    ((void)((request) = itt_scope_is_on()                                              \
                            ? itt_scope_request_begin(ITT_DOMAIN, ITT_SCOPE_NO_PARENT, \
                                                      ITT_SCOPE_TEXT(name))            \
                            : itt_scope_no_request()))
#define ITT_REQUEST_END(request) itt_scope_request_end(&(request))

/*
 * Only a literal's handle is cached at its call site. Being constant is not enough: in a loop that
 * the compiler unrolls, one site has a different constant each time.
 */
#define ITT_SCOPE_IS_LITERAL(name) (#name[0] == '"' && __builtin_constant_p(name))

/* The extra step expands __COUNTER__, which gives each task's variables their own names. */
#define ITT_SCOPE_TASK(number, parent, is_fixed, name) \
    ITT_SCOPE_NUMBERED_TASK(number, parent, is_fixed, name)
#define ITT_SCOPE_NUMBERED_TASK(number, parent, is_fixed, name)                                \
    ITT_SCOPE_SITE(itt_scope_site_##number);                                                   \
    ITT_SCOPE_GUARD(number, itt_scope_is_on()                                                  \
                                ? itt_scope_begin(itt_scope_site_##number, ITT_DOMAIN, parent, \
                                                  is_fixed, ITT_SCOPE_TEXT(name))              \
                                : itt_scope_no_request().domain)

/* clang-format off */
#define ITT_SCOPE_TAG(owner, key, value) \
    do { \
        if (itt_scope_is_on()) { \
            ITT_SCOPE_SITE(itt_scope_tag_site); \
            ITT_SCOPE_SENDER(value)(owner, ITT_SCOPE_KEY(key), value); \
        } \
    } while (0)
/* clang-format on */
#define ITT_SCOPE_KEY(key) \
    itt_scope_name(itt_scope_tag_site, ITT_SCOPE_IS_LITERAL(key), ITT_SCOPE_TEXT(key))

#define ITT_SCOPE_CLEANUP(number, begin)               \
    const __itt_domain *const itt_scope_guard_##number \
        __attribute__((cleanup(itt_scope_end), unused)) = (begin)

#ifdef __cplusplus

/*
 * The linker merges an inline function's statics by name, and a site's number differs from file to
 * file. A lambda is named by its place in the function, which does not.
 */
#define ITT_SCOPE_SITE(site)                                                  \
    itt_scope_site *const site =                                              \
        ITT_SCOPE_IN_CONSTANT ? nullptr : []() noexcept -> itt_scope_site * { \
        static itt_scope_site itt_scope_kept;                                 \
        return &itt_scope_kept;                                               \
    }()

#define ITT_SCOPE_TEXT(text) ::itt::scope_detail::terminated(text).c_str()
#define ITT_SCOPE_SENDER(value) ::itt::scope_detail::send

/* Before C++20, a constexpr function may hold no object that has a destructor. */
#if __cplusplus >= 201402L && !defined __cpp_constexpr_dynamic_alloc
#define ITT_SCOPE_GUARD ITT_SCOPE_CLEANUP
#else
#define ITT_SCOPE_GUARD(number, begin) \
    const ::itt::scope_detail::guard itt_scope_guard_##number(begin)
#endif

#else

#define ITT_SCOPE_SITE(site) static struct itt_scope_site site[1]
#define ITT_SCOPE_TEXT(text) (text)

/* clang-format off */
#define ITT_SCOPE_SENDER(value) \
    (__extension__ _Generic(value, \
        char *: itt_scope_send_string, \
        const char *: itt_scope_send_string, \
        float: itt_scope_send_float, \
        double: itt_scope_send_double, \
        unsigned long: itt_scope_send_unsigned, \
        unsigned long long: itt_scope_send_unsigned, \
        ITT_SCOPE_WIDE_SENDERS \
        default: __builtin_choose_expr(ITT_SCOPE_IS_REAL(value), itt_scope_send_long_double, \
                                       itt_scope_send_signed)))

/* A float is replaced first, since GCC would warn that it is promoted. */
#define ITT_SCOPE_IS_REAL(value) \
    (__builtin_classify_type(_Generic(value, float: 0.0, default: value)) == \
     __builtin_classify_type(0.0))

/*
 * A jump past a task's begin would leave its cleanup with garbage. Clang refuses such a jump. GCC
 * refuses only one into the scope of a variably modified type, so the guard declares one.
 */
#define ITT_SCOPE_GUARD(number, begin) \
    _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wvla\"") \
    typedef char (*itt_task_cannot_be_jumped_past_##number)[((void)0, 1)] __attribute__((unused)); \
    _Pragma("GCC diagnostic pop") \
    ITT_SCOPE_CLEANUP(number, begin)
/* clang-format on */

#endif
#endif
#endif
