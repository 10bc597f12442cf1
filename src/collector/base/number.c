#include "collector/base/number.h"

#include <ittnotify.h>

enum number_type number_type_of(int type)
{
    if (type == __itt_metadata_float || type == __itt_metadata_double)
        return NUMBER_REAL;
    if (type == __itt_metadata_s64 || type == __itt_metadata_s32 || type == __itt_metadata_s16)
        return NUMBER_SIGNED;
    return NUMBER_UNSIGNED;
}

union number number_read(int type, const void *array, unsigned long index)
{
    switch (type) {
    case __itt_metadata_u32:
        return (union number){.bits = ((const uint32_t *)array)[index]};
    case __itt_metadata_s32:
        return (union number){.bits = (uint64_t)((const int32_t *)array)[index]};
    case __itt_metadata_u16:
        return (union number){.bits = ((const uint16_t *)array)[index]};
    case __itt_metadata_s16:
        return (union number){.bits = (uint64_t)((const int16_t *)array)[index]};
    case __itt_metadata_float:
        return (union number){.real = ((const float *)array)[index]};
    case __itt_metadata_double:
        return (union number){.real = ((const double *)array)[index]};
    default:
        return (union number){.bits = ((const uint64_t *)array)[index]};
    }
}
