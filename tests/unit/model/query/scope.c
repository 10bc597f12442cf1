#include "unit/model/fixture.h"

MODEL_SUITE(scope);

static const char *accepted(const struct scope *scope)
{
    static const char *const names[] = {"poll", "poll_fast", "work"};
    const char *all = "";
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (scope_has_name(scope, "d", names[i]))
            all = text("%s%s ", all, names[i]);
    return all;
}

Test(scope, a_filter_takes_the_patterns_of_the_task_option)
{
    const char *patterns[] = {"!poll", "!p*", "w*k", "!"};
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        const struct filter option = {.tasks = {&patterns[i], 1, 1}};
        cr_assert_str_eq(accepted(&(struct scope){.text = patterns[i]}),
                         accepted(&(struct scope){.filter = &option}));
    }
    cr_assert_str_eq(accepted(&(struct scope){.text = "!poll"}), "poll_fast work ");
    cr_assert_str_eq(accepted(&(struct scope){.text = "OLL"}), "poll poll_fast ");
}
