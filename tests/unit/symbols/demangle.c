/* Symbols become the names that their authors wrote. */
#include "symbols/demangle.h"

#include <stdlib.h>

#include "support/harness.h"

static void check(const char *symbol, enum name_form form, const char *expected)
{
    char *const name = demangle(symbol, form);
    cr_assert_str_eq(name, expected);
    free(name);
}

Test(demangle, a_clone_has_the_name_of_its_function)
{
    check("scale.constprop.0", NAME_SHORT, "scale");
    check("check.cold", NAME_FULL, "check");
    check("parse.isra.0.cold", NAME_SHORT, "parse");
    check("_ZN4mesh6refineEi.part.0", NAME_FULL, "mesh::refine(int)");
}

Test(demangle, only_the_full_name_tells_apart_the_namesakes_of_a_whole_program)
{
    check("work.lto_priv.1.cold", NAME_SHORT, "work");
    check("work.lto_priv.1.cold", NAME_FULL, "work.lto_priv.1");
}

Test(demangle, other_dots_stay)
{
    check("main.partition", NAME_SHORT, "main.partition");
    check("main.part.func1", NAME_SHORT, "main.part.func1");
    check("solve._omp_fn.0", NAME_SHORT, "solve._omp_fn.0");
}

Test(demangle, a_fortran_procedure_is_named_with_its_module)
{
    check("__ocean_MOD_time_step", NAME_SHORT, "ocean::time_step");
    check("__ocean_MOD_advect.constprop.0", NAME_SHORT, "ocean::advect");
    check("_QMoceanPadvect", NAME_SHORT, "ocean::advect");
    check("ocean_mp_advect_", NAME_SHORT, "ocean::advect");
    check("bn_mp_add", NAME_SHORT, "bn_mp_add");
}
