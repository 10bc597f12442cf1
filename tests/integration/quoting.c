/* Words that itt-top quotes for a shell, read back by a real shell. */
#include <stdlib.h>

#include "support/harness.h"
#include "util/text.h"

SUITE(quoting);

Test(quoting, a_quoted_word_survives_a_shell)
{
    static const char word[] = "it's $HOME; `a` \"b\" \\ *\n";
    char *const quoted = text_shell_quote(word);
    keep_until_teardown(quoted, free);
    cr_assert_str_eq(run_ok("printf %%s %s", quoted), word);
}
