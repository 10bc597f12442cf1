#include <stdlib.h>

#include "support/harness.h"
#include "util/parse.h"
#include "util/text.h"
#include "util/units.h"

SUITE(text);

static const char *kept(char *allocated)
{
    keep_until_teardown(allocated, free);
    return allocated;
}

Test(text, repair_keeps_utf8_and_spells_out_the_rest)
{
    cr_assert_str_eq(kept(text_repair("añ中😀", SIZE_MAX)), "añ中😀");
    cr_assert_str_eq(
        kept(text_repair("\xe9t\xc0\x80\xed\xa0\x80\xf4\x90\x80\x80\xe4\xb8", SIZE_MAX)),
        "\\xe9t\\xc0\\x80\\xed\\xa0\\x80\\xf4\\x90\\x80\\x80\\xe4\\xb8");
}

Test(text, a_shortened_name_always_fits)
{
    static const char *const names[] = {
        "void cv::hal::opt_AVX2::gemm32f<float, std::vector<int>>(const float*, size_t) [with T = "
        "int]",
        "日本語のとても長いタスクの名前",
        "e\u0301e\u0301e\u0301e\u0301e\u0301e\u0301e\u0301e\u0301e\u0301e\u0301", "a::(<[::)"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        for (int width = 0; width < 100; width++)
            assert_between(text_width(kept(text_shorten(names[i], width, "…"))), 0, width);
    assert_has(kept(text_shorten(names[0], 36, "…")), "gemm32f");
}

Test(text, names_that_differ_are_shortened_so_that_they_still_do)
{
    static char names[][80] = {
        "GET /api/v2/organizations/{organization}/invoices/{id}/attachments/latest",
        "GET /api/v2/organizations/{organization}/payments/{id}/attachments/latest",
        "GET /api/v3/organizations/{organization}/payments/{id}/attachments/latest",
        "storage::engine::detail::Table::insert(std::vector<Row> const&, int)",
        "storage::engine::detail::Table::insert(std::vector<Key> const&, int)",
        "日本語のとても長いタスクの甲の名前はここまで続きます",
        "日本語のとても長いタスクの乙の名前はここまで続きます"};
    strings all = {0};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        vec_push(&all, names[i]);
    for (int width = 14; width < 50; width++) {
        const char *fitted[COUNT_OF(names)];
        for (size_t i = 0; i < all.count; i++) {
            fitted[i] = kept(text_fit_distinct(names[i], &all, width, "…", text_shorten));
            assert_between(text_width(fitted[i]), 1, width);
            for (size_t j = 0; j < i; j++)
                cr_assert_str_neq(fitted[i], fitted[j]);
        }
    }
    assert_has(kept(text_fit_distinct(names[0], &all, 36, "…", text_shorten)), "invoices");
    vec_free(&all);
}

Test(text, long_values_are_cut_to_the_words_that_tell_them_apart)
{
    static const char *const values[] = {
        "cpu,matmul,jit:avx2,src_f32,64x128,fast", "cpu,matmul,jit:avx2,src_f32,64x256,fast",
        "cpu,eltwise,jit:avx2,src_f32,64x256,fast", "cpu,reorder,jit:avx2,src_f32,64x256,fast",
        "cpu;reorder;jit:avx2;src_f32;64x256;fast"};
    strings labels = text_differences(values, COUNT_OF(values), 20, "..");
    cr_assert_str_eq(labels.items[0], "matmul .. 64x128");
    cr_assert_str_eq(labels.items[1], "matmul .. 64x256");
    cr_assert_str_eq(labels.items[2], "eltwise .. 64x256");
    cr_assert_str_eq(labels.items[3], values[3], "no word tells it from the next");
    strings_free(&labels);

    labels = text_differences(values, 1, 20, "..");
    cr_assert_str_eq(labels.items[0], values[0]);
    strings_free(&labels);
}

Test(text, times_are_read_and_written)
{
    int64_t ns = 0;
    cr_assert(parse_duration("1.5", &ns) && ns == 1500000000);
    cr_assert(parse_duration("250ms", &ns) && ns == 250000000);
    cr_assert(parse_duration("2m", &ns) && ns == 120000000000);
    cr_assert(parse_duration("1.5us", &ns) && ns == 1500);
    cr_assert(parse_duration("40ns", &ns) && ns == 40);
    static const char *const bad[] = {"", "s", "-1", "1e3", "0x10", "5 s", "1.2.3", "99999999999h"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        cr_assert(!parse_duration(bad[i], &ns), "%s", bad[i]);

    cr_assert_str_eq(text("%s", format_duration(999499).text), "999µs");
    cr_assert_str_eq(text("%s", format_duration(999500).text), "1.00ms");
    cr_assert_str_eq(text("%s", format_quantity(31e6).text), "31.0M");
}

Test(text, sizes_are_decimal_unless_they_say_otherwise)
{
    int64_t size = 0;
    cr_assert(parse_size("256000", &size) && size == 256000);
    cr_assert(parse_size("256k", &size) && size == 256000);
    cr_assert(parse_size("1.5mb", &size) && size == 1500000);
    cr_assert(parse_size("1.5MiB", &size) && size == 3 << 19);
    cr_assert(parse_size("2Gi", &size) && size == INT64_C(2) << 30);
    static const char *const bad[] = {"", ".", "k", "-1", "1e3", "5i", "5MM", "1,5M", "9999999T"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        cr_assert(!parse_size(bad[i], &size), "%s", bad[i]);
}
