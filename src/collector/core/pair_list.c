#include "collector/core/pair_list.h"

#include "segment/pairs.h"

/* Room is always kept for the empty pair which says that some are missing. */
enum { EMPTY_PAIR_BYTES = 2, ROOM_BYTES = LIMIT_METADATA_BYTES - EMPTY_PAIR_BYTES };

static void put_text(struct pair_list *list, const char *text, size_t length)
{
    memcpy(list->bytes + list->length, text, length);
    list->length += length;
    list->bytes[list->length++] = '\0';
}

static void put_pair(struct pair_list *list, const struct new_pair *pair, size_t value_length)
{
    list->bytes[list->length++] = (char)(PAIR_PRESENT | (pair->key ? PAIR_HAS_KEY : 0) |
                                         (value_length < pair->value_length ? PAIR_IS_CUT : 0));
    if (pair->key)
        put_text(list, pair->key, pair->key_length);
    put_text(list, pair->value, value_length);
}

static void mark_missing(struct pair_list *list)
{
    const bool is_marked = list->length && list->missing_length == list->length;
    if (is_marked || list->length > ROOM_BYTES)
        return;
    list->bytes[list->length++] = PAIR_PRESENT | PAIR_IS_CUT;
    list->bytes[list->length++] = '\0';
    list->missing_length = list->length;
}

/* Drops as many of the last pairs of other domains as it takes to free `needed` bytes. */
static void make_room(struct pair_list *list, size_t needed)
{
    size_t kept = list->own_length;
    struct pair unused;
    list->bytes[list->length] = '\0';
    for (size_t at = kept; pairs_next(list->bytes, list->length, &at, &unused) &&
                           at + EMPTY_PAIR_BYTES + needed <= ROOM_BYTES;)
        kept = at;
    list->length = kept;
    list->missing_length = list->missing_length <= kept ? list->missing_length : 0;
    mark_missing(list);
}

void pair_list_add(struct pair_list *list, const struct new_pair *pair)
{
    const size_t overhead = EMPTY_PAIR_BYTES + (pair->key ? pair->key_length + 1 : 0);
    if (pair->is_own && list->own_length < list->length &&
        list->length + overhead + pair->value_length > ROOM_BYTES)
        make_room(list, overhead + pair->value_length);

    if (list->length + overhead <= ROOM_BYTES)
        put_pair(list, pair,
                 text_cut(pair->value, pair->value_length, ROOM_BYTES - list->length - overhead));
    else
        mark_missing(list);
    if (pair->is_own)
        list->own_length = list->length;
}
