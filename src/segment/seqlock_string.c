/* Writes and reads short text that changes, such as a thread's name. */
#include "segment/layout.h"

enum { WORD = sizeof(uint64_t) };

void seg_seqlock_string_write(struct seg_seqlock_string *string, uint64_t key, const char *text,
                              size_t length)
{
    const uint32_t version = seg_load_relaxed(string->version);

    /* Release: a reader that sees any new word also sees the odd version on its second load. */
    seg_store(string->version, version + 1);
    seg_store(string->key, key);
    seg_store(string->length, (uint32_t)length);
    for (size_t at = 0; at + WORD <= length; at += WORD) {
        uint64_t word;
        memcpy(&word, text + at, WORD);
        seg_store(string->words[at / WORD], word);
    }
    uint64_t last = 0;
    memcpy(&last, text + length / WORD * WORD, length % WORD);
    seg_store(string->words[length / WORD], last);
    seg_store(string->version, version + 2);
}

bool seg_seqlock_string_read(const struct seg_seqlock_string *string, uint64_t *key,
                             char text[LIMIT_METADATA_BYTES + 1])
{
    const uint32_t version = seg_load(string->version);

    *key = seg_load(string->key);
    const size_t claimed = seg_load(string->length);
    const size_t length = claimed < LIMIT_METADATA_BYTES ? claimed : LIMIT_METADATA_BYTES;
    for (size_t at = 0; at < length; at += WORD) {
        const uint64_t word = seg_load(string->words[at / WORD]);
        memcpy(text + at, &word, WORD);
    }
    memset(text + length, 0, LIMIT_METADATA_BYTES + 1 - length);
    return version != 0 && version % 2 == 0 && seg_load(string->version) == version;
}
