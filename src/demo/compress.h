/* Real computing for the demo, so that sampled stacks have functions to find. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* These two are exported, so that they keep their names in a stripped program. */
size_t find_matches(const unsigned char *page, size_t size);
uint32_t checksum(const unsigned char *page, size_t size);

/* Returns a compressed size that depends on all the work, so that none of it can be optimised away.
 */
size_t compress_page(size_t size);
