/* `fibers interleaved|nested|large_frame` begins and ends tasks from several places on one thread.
 */
#include <ittnotify.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

enum { FIBERS = 2, ROUNDS = 5, STACK_BYTES = 1 << 16, PAUSE_US = 500 };

static __itt_domain *domain;
static ucontext_t scheduler, fibers[FIBERS];

static void begin(const char *name)
{
    __itt_task_begin(domain, __itt_null, __itt_null, __itt_string_handle_create(name));
}

/* Each turn of a fiber either begins its task or ends it. */
static void run_fiber(int index)
{
    for (;;) {
        begin(index ? "second" : "first");
        swapcontext(&fibers[index], &scheduler);
        __itt_task_end(domain);
        swapcontext(&fibers[index], &scheduler);
    }
}

static void take_turns(const char *order)
{
    for (; *order; order++) {
        swapcontext(&scheduler, &fibers[*order - '0']);
        usleep(PAUSE_US);
    }
}

static __attribute__((noinline)) void begin_beneath_large_frame(void)
{
    volatile char buffer[STACK_BYTES];
    buffer[0] = 0;
    begin("second");
    usleep(PAUSE_US + (unsigned)buffer[0]);
}

static void make_fiber(int index)
{
    static char stacks[FIBERS][STACK_BYTES];
    getcontext(&fibers[index]);
    fibers[index].uc_stack = (stack_t){.ss_sp = stacks[index], .ss_size = STACK_BYTES};
    makecontext(&fibers[index], (void (*)(void))run_fiber, 1, index);
}

int main(int argc, char **argv)
{
    domain = __itt_domain_create("fibers");
    make_fiber(0);
    make_fiber(1);
    for (int round = 0; argc == 2 && round < ROUNDS; round++) {
        if (strcmp(argv[1], "large_frame") == 0) {
            begin("first");
            begin_beneath_large_frame();
            __itt_task_end(domain);
            usleep(PAUSE_US);
            __itt_task_end(domain);
        } else {
            take_turns(strcmp(argv[1], "nested") == 0 ? "0110" : "0101");
        }
    }
    return 0;
}
