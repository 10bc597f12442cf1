/* Shortens long values that are much alike, such as oneDNN's descriptions, to how they differ. */
#include "util/map.h"
#include "util/text.h"
#include "util/units.h"

#define SEPARATORS " ,;&?/"

/* A longer word, such as oneDNN's shape, is taken apart at its underscores. */
enum { LONG_WORD_BYTES = 24, MAX_WORDS = 64, POSITIONS = 2 * MAX_WORDS };

struct word_range {
    const char *start;
    size_t length;
};

struct value_words {
    struct word_range words[MAX_WORDS];
    int count;
};

/* Positions below MAX_WORDS count words from a value's start, and the rest from its end. */
struct position_set {
    bool has[POSITIONS];
};

typedef VEC(struct value_words) value_list;

static struct value_words split_into_words(const char *text)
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

/* A value's label: its words at the shown positions, with an ellipsis for each gap. Allocated. */
static char *label_of(const struct value_words *value, const struct position_set *shown,
                      const char *ellipsis)
{
    bytes label = {0};
    bool was_shown = false;
    for (int i = 0; i < value->count; i++) {
        const struct word_range *const word = &value->words[i];
        const bool is_shown = shown->has[i] || shown->has[MAX_WORDS + value->count - 1 - i];
        const char *const start = was_shown ? word[-1].start + word[-1].length : word->start;
        if (is_shown && !was_shown && label.count)
            vec_append(&label, format_short(" %s ", ellipsis).text, strlen(ellipsis) + 2);
        if (is_shown)
            vec_append(&label, start, (size_t)(word->start - start) + word->length);
        was_shown = is_shown;
    }
    vec_push(&label, '\0');
    return label.items;
}

/* How many different labels there would be if the word at `position` were shown too. */
static size_t count_labels(const value_list *values, struct position_set shown, int position)
{
    shown.has[position] = true;
    struct map labels = {0};
    VEC_EACH (value, values) {
        char *const label = label_of(value, &shown, "");
        map_get(&labels, label, strlen(label), 0);
        free(label);
    }
    const size_t count = map_count(&labels);
    map_free(&labels);
    return count;
}

static bool fits_with(const value_list *values, struct position_set shown, int position, int width,
                      const char *ellipsis)
{
    shown.has[position] = true;
    bool fits = true;
    for (size_t i = 0; fits && i < values->count; i++) {
        char *const label = label_of(&values->items[i], &shown, ellipsis);
        char *const printable = text_printable(label);
        fits = text_width(printable) <= width;
        free(printable);
        free(label);
    }
    return fits;
}

/* Picks the fewest words that tell all values apart, then from the end others that vary and fit. */
static struct position_set choose_positions(const value_list *values, int width,
                                            const char *ellipsis)
{
    struct position_set shown = {0}, varied = {0};
    for (int position = 0; values->count > 1 && position < POSITIONS; position++)
        varied.has[position] = position % MAX_WORDS < values->items[0].count &&
                               count_labels(values, shown, position) > 1;
    for (size_t most_labels = 1; most_labels < values->count;) {
        int best = -1;
        for (int position = 0; position < POSITIONS; position++) {
            const size_t count = varied.has[position] ? count_labels(values, shown, position) : 0;
            best = count > most_labels ? position : best;
            most_labels = MAX(most_labels, count);
        }
        if (best < 0)
            break;
        shown.has[best] = true;
    }
    for (int position = MAX_WORDS; position < POSITIONS; position++)
        shown.has[position] |=
            varied.has[position] && fits_with(values, shown, position, width, ellipsis);
    return shown;
}

strings text_differences(const char *const *texts, size_t count, int width, const char *ellipsis)
{
    value_list values = {0};
    for (size_t i = 0; i < count; i++)
        vec_push(&values, split_into_words(texts[i]));
    const struct position_set shown = choose_positions(&values, width, ellipsis);
    strings labels = {0}, results = {0};
    VEC_EACH (value, &values)
        vec_push(&labels, label_of(value, &shown, ellipsis));
    for (size_t i = 0; i < count; i++) {
        size_t equal = 0;
        VEC_EACH (other, &labels)
            equal += strcmp(*other, labels.items[i]) == 0;
        vec_push(&results, xstrcopy(*labels.items[i] && equal == 1 ? labels.items[i] : texts[i]));
    }
    strings_free(&labels);
    vec_free(&values);
    return results;
}
