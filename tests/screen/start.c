#include "support/harness.h"

SUITE(start);

Test(start, without_a_terminal_it_prints_the_report)
{
    assert_has(run_ok("itt-top -- script 'begin d work; end d'"), "work  [d]");
}
