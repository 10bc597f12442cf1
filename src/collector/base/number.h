/* The typed numbers that counters and metadata pass by pointer. */
#pragma once

#include "segment/terms.h"

union number {
    uint64_t bits;
    double real;
};

/* `type` is an __itt_metadata_type; an unknown one is taken for unsigned 64 bits. */
enum number_type number_type_of(int type);

/* Widens element `index` of an array to 64 bits. */
union number number_read(int type, const void *array, unsigned long index);
