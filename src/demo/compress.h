/* Real CPU work for the demo, so that sampled stacks have functions to show. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* These two are exported, so that they keep their names in a stripped program. */
size_t find_matches(const unsigned char *page, size_t size);
uint32_t checksum(const unsigned char *page, size_t size);

/* The result depends on all of the work, so that the compiler cannot remove any. */
size_t compress_page(size_t size);
