/* The argument is a scene, in which the task "work" runs in code that is hard to unwind or name. */
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>

#include "scene.h"

enum { MS = 250, PAGE = 4096 };

#define INLINED static inline __attribute__((always_inline))

INLINED void burn(long ms)
{
    FOR_CPU_MS(ms)
    SPIN(500000);
}

static STEP void leaf(long ms)
{
    burn(ms);
}

static STEP void plain(void)
{
    ITT_TASK("work");
    leaf(MS);
}

static STEP void brief(void)
{
    ITT_TASK("work");
    leaf(15);
}

/* Nothing calls this. It is large, so that from address 0 it would cover the other functions. */
INLINED void padding(void)
{
    __asm__ volatile(".skip 65536");
}

void unused(void);
void unused(void)
{
    padding();
}

static void *run_plain(void *nothing)
{
    usleep(50000);
    plain();
    ITT_TASK("rest");
    usleep(MS * 1000);
    return nothing;
}

static void without_main(void)
{
    start(run_plain, NULL);
    pthread_exit(NULL);
}

static STEP void call_plugin(const char *path, const char *name, long ms)
{
    void *const library = dlopen(path, RTLD_NOW);
    void (*const work)(void) = (void (*)(void))dlsym(library, "late_work");
    {
        ITT_TASK(name);
        FOR_CPU_MS(ms)
        work();
    }
    dlclose(library);
}

static void swap_plugins(void)
{
    {
        ITT_TASK("start");
        usleep(100000);
    }
    /* Turns of one length could keep in step with the samples. */
    for (int i = 0; i < 160; i++) {
        call_plugin("./red.so", "red", 1 + random() % 5);
        call_plugin("./blue.so", "blue", 1 + random() % 5);
    }
}

static void from_memory(void)
{
    char path[32];
    const int fd = memfd_create("plugin", 0);
    sendfile(fd, open("red.so", O_RDONLY), NULL, 1 << 24);
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    call_plugin(path, "work", MS);
}

static void moved_text(void)
{
    extern char _init[], etext[];
    char *const first = _init - (uintptr_t)_init % PAGE;
    const size_t size = ((size_t)(etext - first) / PAGE + 1) * PAGE;
    void *const copy = mmap(NULL, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(memcpy(copy, first, size), size, PROT_READ | PROT_EXEC);
    mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, first);
    plain();
}

static STEP void rest(void)
{
    if (getenv("STAY"))
        stay_until_end_of_input();
    usleep(MS * 1000);
}

static STEP void on_signal(int number)
{
    (void)number;
    leaf(MS);
    rest();
}

static STEP void signalled(int flags)
{
    static char other_stack[1 << 16];
    sigaltstack(&(stack_t){.ss_sp = other_stack, .ss_size = sizeof other_stack}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = flags}, NULL);
    ITT_TASK("work");
    raise(SIGUSR1);
}

static void same_stack(void)
{
    signalled(0);
}

static void other_stack(void)
{
    signalled(SA_ONSTACK);
}

static STEP void large_frame(void)
{
    ITT_TASK("work");
    volatile char untouched[100000];
    untouched[0] = 0;
    leaf(MS);
    rest();
}

/* This returns, but leaves its callees' return addresses where the next frame will be. */
static STEP void finished(int depth)
{
    void (*volatile again)(int) = finished;
    if (depth)
        again(depth - 1);
}

static STEP void call(void (*function)(int), int argument)
{
    function(argument);
}

static STEP void variable_frame(int size)
{
    volatile char untouched[size];
    untouched[0] = 0;
    rest();
}

/* The seventh argument is pushed, so the frame is larger than its prologue made it. */
static STEP void fixed_frame(int ms)
{
    volatile char untouched[200];
    untouched[0] = 0;
    syscall(SYS_ppoll, NULL, 0, &(struct timespec){.tv_nsec = ms * 1000000L}, NULL, 0, 0);
}

static STEP void sleep_over_old_frames(void)
{
    {
        ITT_TASK("variable");
        call(finished, 20);
        call(variable_frame, 200);
    }
    ITT_TASK("fixed");
    call(finished, 20);
    call(fixed_frame, MS);
}

/* sub $120, %rsp; 1: dec %edi; jnz 1b; add $120, %rsp; ret */
static void (*generate(void))(int)
{
    static const char code[] = "\x48\x83\xec\x78\xff\xcf\x75\xfc\x48\x83\xc4\x78\xc3";
    void *const page =
        mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return (void (*)(int))memcpy(page, code, sizeof code);
}

static STEP void run_over_old_frames(void)
{
    void (*const code)(int) = generate();
    ITT_TASK("work");
    FOR_CPU_MS(MS)
    call(finished, 20), call(code, 2000000);
}

static void rewrite_perf_map(void)
{
    void (*const code)(int) = generate();
    char path[32];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    for (const char *const *name = (const char *[]){"one", "two", NULL}; *name; name++) {
        FILE *const map = fopen(path, "w");
        fprintf(map, "%p 20 %s\n", (void *)code, *name);
        fclose(map);
        {
            ITT_TASK(*name);
            FOR_CPU_MS(MS)
            code(2000000);
        }
        rest();
    }
    unlink(path);
}

int main(int count, char **arguments)
{
#define SCENE(name)                                    \
    if (count > 1 && strcmp(arguments[1], #name) == 0) \
    name()
    SCENE(plain);
    SCENE(brief);
    SCENE(without_main);
    SCENE(swap_plugins);
    SCENE(from_memory);
    SCENE(moved_text);
    SCENE(same_stack);
    SCENE(other_stack);
    SCENE(large_frame);
    SCENE(sleep_over_old_frames);
    SCENE(run_over_old_frames);
    SCENE(rewrite_perf_map);
}
