/* Metadata: tags and their groups, pair lists, and the text of values. */
#include <stdio.h>

#include "collector/core/value_text.h"
#include "collector/fixture.h"
#include "segment/pairs.h"

TestSuite(tags, .init = fixture_start, .timeout = 60);

/* Tags the innermost task, and returns the group that it will count in. */
static const struct path_node *tag(const char *value)
{
    cr_assert(tagging_add(&(struct tag_request){
        .domain = domain, .key = name_of_text("key"), .text = value, .count = strlen(value)}));
    return local_get()->slot->stack.top->tags->all[0].group;
}

Test(tags, the_last_value_of_a_key_decides_the_group)
{
    begin("task");
    const struct path_node *const first = tag("first"), *const last = tag("last");
    run_for(9);
    end();
    assert_u64(count_of(first), 0);
    assert_u64(total_of(last), 9);
    cr_assert_eq(last->parent, node_of(NULL, KIND_TASK, "task"));
}

Test(tags, values_past_the_limit_share_one_group)
{
    const struct path_node *group = NULL;
    char value[16];
    for (int i = 0; i < LIMIT_VALUES + 5; i++) {
        snprintf(value, sizeof value, "%d", i);
        begin("task");
        group = tag(value);
        end();
    }
    cr_assert_str_eq(group->key.name->text, "(other)");
    assert_u64(count_of(group), 5);
    begin("task");
    cr_assert_str_eq(tag("0")->key.name->text, "0");
}

static void add_pair(struct pair_list *list, const char *key, size_t length, bool is_own_domain)
{
    char value[LIMIT_METADATA_BYTES];
    memset(value, 'v', sizeof value);
    pair_list_add(list, &(struct metadata_item){name_of_text(key), value, length, is_own_domain});
    list->bytes[list->length] = '\0';
}

static struct pair pair_at(const struct pair_list *list, int index)
{
    struct pair pair = {0};
    size_t at = 0;
    for (int i = 0; i <= index; i++)
        cr_assert(pairs_next(list->bytes, list->length, &at, &pair));
    return pair;
}

Test(tags, a_full_pair_list_marks_what_is_cut_and_what_is_missing)
{
    struct pair_list list = {0};
    add_pair(&list, "a", 300, true);
    add_pair(&list, "b", 300, true);
    add_pair(&list, "c", 1, true);
    cr_assert_not(pair_at(&list, 0).is_cut);
    cr_assert(pair_at(&list, 1).is_cut);
    cr_assert(pair_at(&list, 2).is_cut && !pair_at(&list, 2).key);
    cr_assert_leq(list.length, LIMIT_METADATA_BYTES);
}

Test(tags, pairs_of_other_domains_give_way_to_the_tasks_own)
{
    struct pair_list list = {0};
    add_pair(&list, "foreign", 400, false);
    add_pair(&list, "own", 200, true);
    cr_assert(pair_at(&list, 0).is_cut && !pair_at(&list, 0).key);
    cr_assert_str_eq(pair_at(&list, 1).key, "own");
    assert_u64(strlen(pair_at(&list, 1).value), 200);
}

static struct value_text printed_in_steps(const char *text, size_t length, size_t step)
{
    struct value_text value = {0};
    for (size_t at = 0; at < length; at += step)
        value_text_add(&value, text + at, step);
    value_text_end(&value);
    return value;
}

Test(tags, long_values_keep_both_ends_and_stay_different)
{
    char text[2000];
    memset(text, 'x', sizeof text);
    text[0] = '<';
    text[sizeof text - 1] = '>';
    const struct value_text whole = printed_in_steps(text, sizeof text, sizeof text);
    const struct value_text stepwise = printed_in_steps(text, sizeof text, 8);
    text[1000] = 'y';
    const struct value_text changed = printed_in_steps(text, sizeof text, sizeof text);

    cr_assert(whole.bytes[0] == '<' && whole.bytes[whole.length - 1] == '>');
    cr_assert(memmem(whole.bytes, whole.length, "[cut ", strlen("[cut ")));
    cr_assert_arr_eq(whole.bytes, stepwise.bytes, whole.length);
    cr_assert_arr_neq(whole.bytes, changed.bytes, whole.length);
}

Test(tags, numbers_print_with_the_digits_that_give_them_back)
{
    struct value_text value = {0};
    value_text_add_numbers(&value, SCALAR_S16, 2, (int16_t[]){-32768, 7});
    value_text_add(&value, " ", 1);
    value_text_add_numbers(&value, SCALAR_FLOAT, 1, (float[]){0.1F});
    cr_assert_str_eq(value.bytes, "-32768,7 0.1");
}
