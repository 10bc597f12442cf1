/* Shortens long values that are much alike, such as oneDNN's descriptions, to how they differ. */
#include "util/map.h"
#include "util/text.h"

#define SEPARATORS " ,;&?/"

/* A longer word, such as oneDNN's shape, is taken apart at its underscores. */
enum { LONG_WORD_BYTES = 24, MAX_WORDS = 64, PLACES = 2 * MAX_WORDS };

struct word_range {
    const char *start;
    size_t length;
};

struct value_words {
    struct word_range words[MAX_WORDS];
    int count;
    uint64_t shown; /* a bit for each word */
    size_t class;   /* the same for values that the shown words do not tell apart */
};

typedef VEC(struct value_words) value_list;

static struct value_words take_apart(const char *text)
{
    struct value_words value = {0};
    const char *long_word_end = text;
    for (const char *at = long_word_end;
         *(at += strspn(at, SEPARATORS "_")) && value.count < MAX_WORDS;) {
        size_t length = strcspn(at, SEPARATORS);
        if (length > LONG_WORD_BYTES)
            long_word_end = at + length;
        if (at < long_word_end)
            length = strcspn(at, SEPARATORS "_");
        value.words[value.count++] = (struct word_range){at, length};
        at += length;
    }
    return value;
}

/*
 * The index of the word at a place, or -1. Places below MAX_WORDS count from the value's start, and
 * the rest from its end, since values differ in length.
 */
static int word_at(const struct value_words *value, int place)
{
    const int index = place < MAX_WORDS ? place : value->count - 1 - (place - MAX_WORDS);
    return index >= 0 && index < value->count ? index : -1;
}

/*
 * Counts the classes of equal values if the word at `place` is shown too, or with `alone`, only
 * that word. With `commits`, stores each value's new class.
 */
static size_t classify(value_list *values, int place, bool alone, bool commits)
{
    struct map classes = {0};
    bytes key = {0};
    VEC_EACH (value, values) {
        const int index = word_at(value, place);
        key.count = 0;
        vec_append(&key, &(size_t){alone ? 0 : value->class}, sizeof(size_t));
        if (index >= 0)
            vec_append(&key, value->words[index].start, value->words[index].length);
        size_t *const class = map_get(&classes, key.items, key.count, sizeof *class);
        *class = *class ? *class : map_count(&classes);
        value->class = commits ? *class : value->class;
    }
    const size_t count = map_count(&classes);
    map_free(&classes);
    vec_free(&key);
    return count;
}

/* Neighbouring words keep what was between them. Allocated. */
static char *label_of(const struct value_words *value, uint64_t shown, const char *ellipsis)
{
    bytes label = {0};
    for (int i = 0; i < value->count; i++) {
        const struct word_range *const word = &value->words[i];
        if (!(shown >> i & 1))
            continue;
        const char *const start =
            i && shown >> (i - 1) & 1 ? word[-1].start + word[-1].length : word->start;
        if (label.count && start == word->start) {
            vec_push(&label, ' ');
            vec_append(&label, ellipsis, strlen(ellipsis));
            vec_push(&label, ' ');
        }
        vec_append(&label, start, (size_t)(word->start - start) + word->length);
    }
    vec_push(&label, '\0');
    return label.items;
}

static uint64_t with_place(const struct value_words *value, int place)
{
    const int index = word_at(value, place);
    return value->shown | (index < 0 ? 0 : UINT64_C(1) << index);
}

static int widest_with(const value_list *values, int place, const char *ellipsis)
{
    int widest = 0;
    VEC_EACH (value, values) {
        char *const label = label_of(value, with_place(value, place), ellipsis);
        char *const printable = text_printable(label);
        widest = MAX(widest, text_width(printable));
        free(printable);
        free(label);
    }
    return widest;
}

static void show(value_list *values, int place)
{
    VEC_EACH (value, values)
        value->shown = with_place(value, place);
}

/* First the fewest words that tell all apart. Then others that vary and fit, from the end. */
static void choose_words(value_list *values, int width, const char *ellipsis)
{
    size_t variety[PLACES];
    for (int place = 0; place < PLACES; place++)
        variety[place] =
            word_at(values->items, place) < 0 ? 0 : classify(values, place, true, false);
    for (size_t classes = 1, before = 0; classes > before && classes < values->count;) {
        int best = -1;
        before = classes;
        for (int place = 0; place < PLACES; place++) {
            const size_t count = variety[place] > 1 ? classify(values, place, false, false) : 0;
            if (count > classes)
                best = place, classes = count;
        }
        if (best >= 0) {
            classify(values, best, false, true);
            show(values, best);
        }
    }
    for (int place = MAX_WORDS; place < PLACES; place++)
        if (variety[place] > 1 && widest_with(values, place, ellipsis) <= width)
            show(values, place);
}

static bool is_told_apart(const value_list *values, const struct value_words *value)
{
    VEC_EACH (other, values)
        if (other != value && other->class == value->class)
            return false;
    return true;
}

strings text_differences(const char *const *texts, size_t count, int width, const char *ellipsis)
{
    value_list values = {0};
    strings labels = {0};
    for (size_t i = 0; i < count; i++)
        vec_push(&values, take_apart(texts[i]));
    if (values.count > 1)
        choose_words(&values, width, ellipsis);
    VEC_EACH (value, &values) {
        char *const label = value->shown && is_told_apart(&values, value)
                                ? label_of(value, value->shown, ellipsis)
                                : xstrcopy(texts[labels.count]);
        vec_push(&labels, label);
    }
    vec_free(&values);
    return labels;
}
