#include "collector/sources/itt/runtimes/labels.h"

#include <string.h>

/* Threads may pass the limit together, but by far less than would fill the table. */
enum { PLACES = 4 * LIMIT_LABELS };

/* The hashes of the texts that were admitted. Two texts with one hash only count as one. */
static _Atomic uint32_t admitted[PLACES];
static _Atomic unsigned admitted_count;

static uint64_t hash_of(const char *bytes, size_t length)
{
    uint64_t hash = length;
    for (size_t at = 0; at < length; at += sizeof hash) {
        uint64_t word = 0;
        if (length - at >= sizeof word)
            memcpy(&word, bytes + at, sizeof word);
        else
            memcpy(&word, bytes + at, length - at);
        hash = hash_mix(hash, word);
    }
    return hash_mix(hash, 0);
}

static bool admit(uint64_t hash)
{
    const uint32_t mark = (uint32_t)(hash >> 32) | 1;
    for (size_t place = hash % PLACES;; place = (place + 1) % PLACES) {
        uint32_t found = seg_load(admitted[place]);
        if (!found) {
            if (admitted_count >= LIMIT_LABELS)
                return false;
            if (atomic_compare_exchange_strong(&admitted[place], &found, mark)) {
                admitted_count++;
                return true;
            }
        }
        if (found == mark)
            return true;
    }
}

struct interned_name *label_of_bytes(const char *bytes, size_t length)
{
    return admit(hash_of(bytes, length)) ? name_of_bytes(bytes, length, SEG_TEXT_PLAIN)
                                         : &name_other;
}
