// Go runs a C function on another stack than that of its callers.
package main

/*
#include "scene.h"

static STEP void work_in_c(void)
{
    ITT_TASK("work");
    FOR_CPU_MS(250)
    SPIN(500000);
}
*/
import "C"

func main() { C.work_in_c() }
