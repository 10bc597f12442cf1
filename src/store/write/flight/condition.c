#include "store/write/flight/condition.h"

#include "util/parse.h"

bool conditions_add(condition_list *list, const char *text)
{
    /* Use the last ">", since the name of a C++ function may contain one too. */
    const char *const sign = strrchr(text, '>');
    struct condition condition = {text, .warning = warning_with_code(text)};
    if (sign) {
        int length = (int)(sign - text);
        while (length > 0 && text[length - 1] == ' ')
            length--;
        int64_t limit_ns;
        if (!length || !parse_duration(sign + 1 + strspn(sign + 1, " "), &limit_ns))
            return false;
        condition.glob = xprintf("%.*s", length, text);
        condition.limit_ns = (uint64_t)limit_ns;
    } else if (condition.warning == WARNINGS) {
        return false;
    }
    vec_push(list, condition);
    return true;
}

void conditions_free(condition_list *list)
{
    VEC_EACH (condition, list)
        free(condition->glob);
    vec_free(list);
}

bool condition_matches(const struct condition *condition, const struct path *path)
{
    return condition->glob && !path_is_facet(path) && !path_kind(path)->is_instant &&
           (glob_matches(condition->glob, path->key.name) ||
            glob_matches(condition->glob, path->title));
}
