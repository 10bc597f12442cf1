/*
 * Turns ITT's handles, ids, types and times into the core's.
 *
 * ITT reserves the field `extra2` of a domain or string handle for the collector, and there we keep
 * the interned name. A handle that the static part made before it loaded us has null there, until
 * we first see it. Its text is then copied, because the program may free the handle.
 */
#pragma once

#include <ittnotify.h>

#include "collector/core/api.h"
#include "collector/core/id_cache.h"

/* What the program is given for a name. Domains are interned apart, so no name needs both kinds. */
struct itt_handle {
    union {
        __itt_domain domain;
        __itt_string_handle string;
    };
    _Atomic int event;     /* the number of the event with this name, or zero */
    _Atomic bool is_early; /* some static part made its own handle for this name */
};

_Static_assert(sizeof(struct itt_handle) <= SEG_ALIGN, "a handle takes one cache line");

/* These make the handle on first use. It is never null, on which oneTBB and OpenMP would crash. */
struct itt_handle *domain_handle_of(struct interned_name *name);
struct itt_handle *string_handle_of(struct interned_name *name);

/*
 * Stores a permanent copy of `initial` in `*handle_ptr`, unless another thread has stored one.
 * Returns the copy that is there, or null without memory.
 */
void *handle_make(void *_Atomic *handle_ptr, const void *initial, size_t size);

/* The name of a domain or string handle. Null if the handle is null, or has not been seen yet. */
#define KNOWN_NAME(handle)                                                                         \
    (likely(handle) ? (struct interned_name *)__atomic_load_n(&(handle)->extra2, __ATOMIC_ACQUIRE) \
                    : NULL)

/* These intern the text of a handle that is seen for the first time, and cache it in `extra2`. */
struct interned_name *adopt_domain(const __itt_domain *handle);
struct interned_name *adopt_string(const __itt_string_handle *handle);

/* These accept any handle, even null, and never return null. */
static inline struct interned_name *name_of_domain(const __itt_domain *handle)
{
    struct interned_name *const known = KNOWN_NAME(handle);
    return likely(known) ? known : adopt_domain(handle);
}

static inline struct interned_name *name_of_string(const __itt_string_handle *handle)
{
    struct interned_name *const known = KNOWN_NAME(handle);
    return likely(known) ? known : adopt_string(handle);
}

/* Ids are passed by address, because clang copies a structure that is passed on by value. */
static ALWAYS_INLINE bool id_is_null(const __itt_id *id)
{
    return (id->d1 | id->d2 | id->d3) == 0;
}

/* The three products are independent, so that they run in parallel. */
static ALWAYS_INLINE uint64_t id_of(const __itt_id *id)
{
    return id_is_null(id)
               ? 0
               : id_from_hash(id->d1 * UINT64_C(0xc2b2ae3d27d4eb4f) + id->d2 * HASH_MULTIPLIER +
                              id->d3 * UINT64_C(0xd6e8feb86659fd93));
}

static inline bool type_is_number(int type)
{
    return type > __itt_metadata_unknown && type <= __itt_metadata_double;
}

/* `type` is an __itt_metadata_type. An unknown one is taken for unsigned 64 bits. */
static inline enum scalar_type scalar_type_of(int type)
{
    _Static_assert(__itt_metadata_double - __itt_metadata_u64 == SCALAR_DOUBLE, "the same order");
    return type_is_number(type) ? (enum scalar_type)(type - __itt_metadata_u64) : SCALAR_U64;
}

/* A time that the program passed: on one of its clock domains or, if that is null, in ticks. */
struct stamp stamp_given(const __itt_clock_domain *domain, __itt_timestamp time);
