#include "demo/compress.h"

enum { PAGE_BYTES = 1 << 16, LOOK_BACK = 512, CHECKSUM_PASSES = 6 };

/* This is slow on purpose: it tries every earlier position, and has no hash table. */
__attribute__((noinline)) size_t find_matches(const unsigned char *page, size_t size)
{
    size_t matched = 0;
    for (size_t at = LOOK_BACK; at < size; at++) {
        size_t longest = 0;
        for (size_t back = 1; back <= LOOK_BACK; back++) {
            size_t length = 0;
            while (at + length < size && page[at - back + length] == page[at + length])
                length++;
            longest = length > longest ? length : longest;
        }
        matched += longest;
    }
    return matched;
}

__attribute__((noinline)) uint32_t checksum(const unsigned char *page, size_t size)
{
    uint32_t sum = UINT32_MAX;
    for (size_t i = 0; i < CHECKSUM_PASSES * size; i++) {
        sum ^= page[i / CHECKSUM_PASSES];
        for (int bit = 0; bit < 8; bit++)
            sum = sum >> 1 ^ (sum & 1 ? 0xedb88320 : 0);
    }
    return sum;
}

size_t compress_page(size_t size)
{
    static _Thread_local unsigned char page[PAGE_BYTES];
    size = size < PAGE_BYTES ? size : PAGE_BYTES;
    uint64_t random_state = size;
    for (size_t i = 0; i < size; i++) {
        random_state = random_state * 6364136223846793005U + 1;
        page[i] = (unsigned char)(random_state >> 56);
    }
    return size - find_matches(page, size) / 8 + checksum(page, size) % 2;
}
