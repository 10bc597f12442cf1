/* A marked program, which says what it runs on and what it has inherited. */
#include <gnu/libc-version.h>
#include <ittscope.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* It has the symbol of a C++ function, for the demangler. */
__attribute__((noinline)) void refine(void) __asm__("_ZN4mesh6refineEv");

void refine(void)
{
    ITT_TASK("größe");
    usleep(10000);
}

int main(int argc, char **argv)
{
    FILE *const facts = argc > 1 ? fopen(argv[1], "w") : NULL;
    if (facts) {
        const char *const terminfo = getenv("TERMINFO_DIRS");
        fprintf(facts, "glibc %s, user %d, terminfo %s\n", gnu_get_libc_version(), (int)getuid(),
                terminfo ? terminfo : "unset");
        fclose(facts);
    }
    for (int i = 0; i < 200; i++)
        refine();
    return 0;
}
