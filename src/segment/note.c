#include "segment/note.h"

#include <string.h>

enum { WORD = sizeof(uint64_t) };

void seg_note_write(struct seg_note *note, uint64_t tag, const char *text, size_t length)
{
    const uint64_t version = seg_own(note->version);

    /* Release: a reader that sees any new word also sees the odd version when it looks again. */
    seg_store(note->version, version + 1);
    seg_store(note->tag, tag);
    for (size_t at = 0; at <= length; at += WORD) {
        uint64_t word = 0;
        memcpy(&word, text + at, length - at < WORD ? length - at : WORD);
        seg_store(note->words[at / WORD], word);
    }
    seg_store(note->version, version + 2);
}

bool seg_note_read(const struct seg_note *note, uint64_t *tag, char text[LIMIT_NOTE_BYTES + 1])
{
    const uint64_t version = seg_load(note->version);

    *tag = seg_load(note->tag);
    for (size_t at = 0; at < LIMIT_NOTE_BYTES; at += WORD) {
        const uint64_t word = seg_load(note->words[at / WORD]);
        memcpy(text + at, &word, WORD);
        if (memchr(text + at, '\0', WORD))
            break;
    }
    text[LIMIT_NOTE_BYTES] = '\0';
    return version != 0 && version % 2 == 0 && seg_load(note->version) == version;
}
