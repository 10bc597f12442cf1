/* The typed numbers that programs pass by pointer, as the values of counters and of metadata. */
#pragma once

#include "segment/terms.h"

enum scalar_type {
    SCALAR_U64,
    SCALAR_S64,
    SCALAR_U32,
    SCALAR_S32,
    SCALAR_U16,
    SCALAR_S16,
    SCALAR_FLOAT,
    SCALAR_DOUBLE,
};

/* A number widened to 64 bits. scalar_number_type says how to read it. */
union scalar {
    uint64_t bits;
    double real;
};

static inline enum number_type scalar_number_type(enum scalar_type type)
{
    if (type == SCALAR_FLOAT || type == SCALAR_DOUBLE)
        return NUMBER_REAL;
    return type == SCALAR_S64 || type == SCALAR_S32 || type == SCALAR_S16 ? NUMBER_SIGNED
                                                                          : NUMBER_UNSIGNED;
}

static inline union scalar scalar_read(enum scalar_type type, const void *array, size_t index)
{
    switch (type) {
    case SCALAR_U32:
        return (union scalar){.bits = ((const uint32_t *)array)[index]};
    case SCALAR_S32:
        return (union scalar){.bits = (uint64_t)((const int32_t *)array)[index]};
    case SCALAR_U16:
        return (union scalar){.bits = ((const uint16_t *)array)[index]};
    case SCALAR_S16:
        return (union scalar){.bits = (uint64_t)((const int16_t *)array)[index]};
    case SCALAR_FLOAT:
        return (union scalar){.real = ((const float *)array)[index]};
    case SCALAR_DOUBLE:
        return (union scalar){.real = ((const double *)array)[index]};
    default:
        return (union scalar){.bits = ((const uint64_t *)array)[index]};
    }
}
