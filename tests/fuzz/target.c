/* The libFuzzer entry point. `make fuzz` builds and runs it. */
#include <stdint.h>

#include "fuzz/examine.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    examine_segment(data, size);
    return 0;
}
