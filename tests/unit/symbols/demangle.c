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

#ifdef HAVE_RUST_DEMANGLE_CALLBACK
Test(demangle, only_the_full_name_of_a_rust_function_has_its_hash)
{
    static const char symbol[] = "_ZN4mesh15Grid$LT$f32$GT$6refine17h0123456789abcdefE";
    check(symbol, NAME_SHORT, "mesh::Grid<f32>::refine");
    check(symbol, NAME_FULL, "mesh::Grid<f32>::refine::h0123456789abcdef");
}
#endif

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
