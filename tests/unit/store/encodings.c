/* The stored forms of columns. Old files and the SQL views depend on the exact text. */
#include "store/format/encodings.h"

#include "support/harness.h"

SUITE(encodings);

static const char *owned(char *text)
{
    keep_until_teardown(text, free);
    return text;
}

Test(encodings, a_histogram_is_packed_unless_a_count_is_too_large)
{
    cr_assert_str_eq(owned(histogram_encode(&(histogram){0})), "#");
    struct bucket small[] = {bucket_of(1, 2), bucket_of(4, 33)};
    cr_assert_str_eq(owned(histogram_encode(&(histogram){small, 2, 0})), "#!\"#A");

    /* Each side of the limits of one, two and three bytes of UTF-8. */
    static const uint64_t counts[] = {95, 96, 2015, 2016, 55263, 55264, BUCKET_COUNT_MAX};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        struct bucket buckets[] = {bucket_of(3, 1), bucket_of(3000, counts[i])};
        const char *const stored = owned(histogram_encode(&(histogram){buckets, 2, 0}));
        histogram decoded = {0};
        assert_is(stored[0], counts[i] <= 55263 ? '#' : '{');
        cr_assert(histogram_decode(stored, &decoded));
        assert_is(decoded.count, 2);
        cr_assert_arr_eq(decoded.items, buckets, sizeof buckets);
        vec_free(&decoded);
    }
}

Test(encodings, a_malformed_histogram_is_refused)
{
    static const char *const texts[] = {
        "", "[1]", "#!", "#!\xc3", "#\x80!", "#\xed\x9f\xbf!", "{\"5\":1", "{\"9\":1,\"5\":1}"};
    histogram decoded = {0};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        cr_assert(!histogram_decode(texts[i], &decoded), "%s", texts[i]);
    vec_free(&decoded);
}

Test(encodings, warnings_come_back_and_unknown_codes_are_skipped)
{
    const uint32_t all = (uint32_t)((UINT64_C(1) << COLLECTOR_WARNINGS) - 1),
                   one = 1U << WARNING_UNMATCHED_END;
    cr_assert_null(warnings_encode(0));
    cr_assert_str_eq(owned(warnings_encode(one)), "unmatched_end");
    assert_is(warnings_decode(owned(warnings_encode(all))), all);
    assert_is(warnings_decode("from_a_later_release,unmatched_end,"), one);
}

Test(encodings, pairs_that_do_not_match_their_text_become_a_guess)
{
    static const char *const pairs[] = {"2+1,2+1", "2+6", "2+9", "2+1,", "x", NULL};
    cr_assert_null(metadata_decode(sql_text(NULL), sql_text("2+1")));
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        struct metadata *const metadata = metadata_decode(sql_text("a=1; b=2"), sql_text(pairs[i]));
        cr_assert_str_eq(metadata_text(metadata), "a=1; b=2");
        if (i < 2)
            cr_assert_str_eq(owned(pairs_encode(metadata)), pairs[i]);
        else
            cr_assert_null(pairs_encode(metadata));
        free(metadata);
    }
}

Test(encodings, arguments_come_back_with_their_quotes_and_spaces)
{
    static const char stored[] = "[\"a b\",\"\",\"\\\"\"]";
    strings argv = argv_decode(stored);
    assert_is(argv.count, 3);
    cr_assert_str_eq(argv.items[2], "\"");
    cr_assert_str_eq(owned(argv_encode(&argv)), stored);
    strings_free(&argv);
    assert_is(argv_decode("not JSON").count, 0);
}

Test(encodings, an_open_tasks_figure_is_stored_the_same_while_it_grows_with_the_clock)
{
    assert_is(open_figure_encode(90, 100), open_figure_encode(990, 1000));
    for (uint64_t figure = 0; figure <= 5; figure++)
        for (int64_t elapsed_ns = -1; elapsed_ns <= 5; elapsed_ns++)
            assert_is(open_figure_decode(open_figure_encode(figure, elapsed_ns), elapsed_ns),
                      figure);
    assert_is(open_figure_decode(INT64_MIN, 100), 0);
}
