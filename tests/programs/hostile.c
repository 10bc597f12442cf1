#include "programs/hostile.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MARKED_ERRNO = 4242, SMALL_STACK = 256 << 10 };

__itt_domain *domain;
_Atomic long begun;
long count;

void check(int condition, const char *what)
{
    if (!condition) {
        fprintf(stderr, "hostile: %s failed; errno is %d\n", what, errno);
        _exit(3);
    }
}

#define KEEPING_ERRNO(call)                            \
    do {                                               \
        const int before = errno;                      \
        errno = MARKED_ERRNO;                          \
        call;                                          \
        check(errno == MARKED_ERRNO, "keeping errno"); \
        errno = before;                                \
    } while (0)

void begin(const char *name)
{
    begun++;
    KEEPING_ERRNO(
        __itt_task_begin(domain, __itt_null, __itt_null, __itt_string_handle_create(name)));
}

void end(void)
{
    KEEPING_ERRNO(__itt_task_end(domain));
}

void task(const char *name)
{
    begin(name);
    end();
}

void named_tasks(long many)
{
    static _Atomic long last;
    for (long i = 0; i < many; i++) {
        char name[32];
        snprintf(name, sizeof name, "name %ld", ++last);
        task(name);
    }
}

void overlapped_begin(const char *name, unsigned long long id)
{
    begun++;
    KEEPING_ERRNO(__itt_task_begin_overlapped(domain, __itt_id_make(NULL, id), __itt_null,
                                              __itt_string_handle_create(name)));
}

void overlapped_end(unsigned long long id)
{
    KEEPING_ERRNO(__itt_task_end_overlapped(domain, __itt_id_make(NULL, id)));
}

pthread_t start_thread(void *(*function)(void *), void *argument)
{
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, SMALL_STACK);
    check(pthread_create(&thread, &attributes, function, argument) == 0, "pthread_create");
    pthread_attr_destroy(&attributes);
    return thread;
}

static const struct scenario *find(const char *name)
{
    const struct scenario *const lists[] = {load_scenarios, hazard_scenarios, exit_scenarios};
    for (size_t i = 0; i < sizeof lists / sizeof(struct scenario *); i++)
        for (const struct scenario *scenario = lists[i]; scenario->name; scenario++)
            if (strcmp(scenario->name, name) == 0)
                return scenario;
    return NULL;
}

int main(int argc, char **argv)
{
    check(argc > 1, "naming a scenario");
    const struct scenario *const scenario = find(argv[1]);
    check(scenario != NULL, "finding the scenario");

    count = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    KEEPING_ERRNO(domain = __itt_domain_create("hostile"));
    scenario->run();
    printf("%ld\n", begun);
    fflush(stdout);

    /* Each line of input runs it again, so that a test can see whether memory grows. */
    while (argc > 3 && getchar() == '\n') {
        scenario->run();
        printf("%ld\n", begun);
        fflush(stdout);
    }
    return 0;
}
