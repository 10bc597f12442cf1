/* Opens so many overlapped tasks, and then does nothing until its input ends: idle COUNT. */
#include <ittnotify.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    const __itt_domain *const domain = __itt_domain_create("server");
    __itt_string_handle *const name = __itt_string_handle_create("connection");
    for (unsigned long left = argc > 1 ? strtoul(argv[1], NULL, 10) : 0; left > 0; left--)
        __itt_task_begin_overlapped(domain, __itt_id_make(argv, left), __itt_null, name);
    while (getchar() != EOF)
        continue;
    return EXIT_SUCCESS;
}
