/* Each argument is a scene, in which a task is slow for one reason. */
#include <dlfcn.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "../../programs/scheduler.h"
#include "scene.h"

enum { MS = 300, LONG = 1000000 };

static inline __attribute__((always_inline)) void inlined_sum(void)
{
    SPIN(LONG);
}

static STEP void crunch(void)
{
    FOR_CPU_MS(MS)
    inlined_sum();
}

static STEP void compute(void)
{
    ITT_FUNCTION();
    crunch();
}

static STEP void read_clock(void)
{
    ITT_FUNCTION();
    struct timespec now;
    FOR_CPU_MS(MS)
    for (int i = 0; i < LONG / 10; i++)
        clock_gettime(CLOCK_MONOTONIC, &now);
}

static STEP void nap(void)
{
    usleep(MS * 1000);
}

static STEP void rest(void)
{
    ITT_FUNCTION();
    nap();
}

static int pipe_ends[2];

static void *write_late(void *unused)
{
    nap();
    return write(pipe_ends[1], "", 1) == 1 ? unused : NULL;
}

static STEP void load_page(void)
{
    char page[4096];
    if (read(pipe_ends[0], page, sizeof page) != 1)
        abort();
}

static STEP void fetch(void)
{
    ITT_FUNCTION();
    if (pipe(pipe_ends) == 0)
        pthread_detach(start(write_late, NULL));
    load_page();
}

static pthread_mutex_t table = PTHREAD_MUTEX_INITIALIZER;

static STEP void lock_table(void)
{
    pthread_mutex_lock(&table);
    pthread_mutex_unlock(&table);
}

static STEP void *look_up(void *unused)
{
    ITT_FUNCTION();
    lock_table();
    return unused;
}

static STEP void contend(void)
{
    pthread_mutex_lock(&table);
    const pthread_t waiter = start(look_up, NULL);
    nap();
    pthread_mutex_unlock(&table);
    pthread_join(waiter, NULL);
}

static STEP void spin_left(void)
{
    SPIN(20000);
}

static STEP void spin_right(void)
{
    SPIN(20001);
}

static STEP void take_turns(void)
{
    FOR_CPU_MS(2L * MS)
    {
        {
            ITT_TASK("left");
            spin_left();
        }
        ITT_TASK("right");
        spin_right();
    }
}

static STEP void flood(void)
{
    ITT_FUNCTION();
    FOR_CPU_MS(MS)
    for (int i = 0; i < LONG; i++) {
        ITT_TASK("tiny");
    }
}

static STEP void work_then_flood(void)
{
    FOR_CPU_MS(2L * MS)
    {
        {
            ITT_TASK("work");
            SPIN(2 * LONG);
        }
        for (int i = 0; i < 10000; i++) {
            ITT_TASK("tiny");
        }
    }
}

static STEP void nap_briefly(void)
{
    usleep(5);
}

static STEP void nap_longer(void)
{
    usleep(2000);
}

static long wall_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* Writes to the file "longer_ms" how long the longer naps took. */
static STEP void two_naps(void)
{
    ITT_FUNCTION();
    long longer_ms = 0;
    for (const long until = wall_ms() + 5L * MS; wall_ms() < until;) {
        for (int i = 0; i < 100; i++)
            nap_briefly();
        longer_ms -= wall_ms();
        nap_longer();
        longer_ms += wall_ms();
    }
    FILE *const out = fopen("longer_ms", "w");
    fprintf(out, "%ld", longer_ms);
    fclose(out);
}

static STEP void *serve(void *unused)
{
    ITT_FUNCTION();
    FOR_CPU_MS(3)
    SPIN(LONG / 20);
    return unused;
}

static void short_threads(void)
{
    for (int i = 0; i < MS; i++)
        pthread_join(start(serve, NULL), NULL);
}

static void short_children(void)
{
    serve(NULL);
    for (int i = 0; i < MS; i++) {
        if (fork() == 0)
            _exit(serve(NULL) != NULL);
        wait(NULL);
    }
}

static void *echo(void *ends)
{
    for (char byte; read(((int *)ends)[0], &byte, 1) == 1 && write(pipe_ends[1], &byte, 1) == 1;)
        continue;
    return NULL;
}

static STEP void ping_pong(void)
{
    static int there[2];
    char byte = 0;
    if (pipe(there) != 0 || pipe(pipe_ends) != 0)
        abort();
    start(echo, there);
    ITT_FUNCTION();
    FOR_CPU_MS(4L * MS)
    if (write(there[1], &byte, 1) != 1 || read(pipe_ends[0], &byte, 1) != 1)
        abort();
}

static STEP void touch_pages(void)
{
    enum { SIZE = 1 << 20 };
    ITT_FUNCTION();
    FOR_CPU_MS(2L * MS)
    {
        volatile char *const pages =
            mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        for (int i = 0; i < SIZE; i += 4096)
            pages[i] = 1;
        munmap((char *)pages, SIZE);
    }
}

static _Atomic int is_held;

static void *hold_unmarked(void *unused)
{
    pthread_setname_np(pthread_self(), "silent");
    pthread_mutex_lock(&table);
    is_held = 1;
    nap();
    pthread_mutex_unlock(&table);
    return unused;
}

static void *hold_in_two_tasks(void *unused)
{
    __itt_thread_set_name("keeper");
    pthread_mutex_lock(&table);
    is_held = 1;
    {
        ITT_TASK("refill");
        nap();
    }
    ITT_TASK("check");
    nap();
    pthread_mutex_unlock(&table);
    return unused;
}

static void wait_for(void *(*holder)(void *))
{
    is_held = 0;
    const pthread_t thread = start(holder, NULL);
    while (!is_held)
        usleep(100);
    look_up(NULL);
    pthread_join(thread, NULL);
}

static void meet_holders(void)
{
    wait_for(hold_unmarked);
    wait_for(hold_in_two_tasks);
}

static STEP void descend(int depth)
{
    if (depth)
        descend(depth - 1);
    else
        crunch(), nap();
}

static STEP void deep(void)
{
    ITT_FUNCTION();
    descend(1000);
}

static STEP void with_untouched_buffer(void)
{
    volatile char buffer[20 << 10];
    buffer[0] = 0;
    crunch();
    crunch();
    buffer[1] = buffer[0];
}

static STEP void *use_fresh_stack(void *unused)
{
    ITT_FUNCTION();
    with_untouched_buffer();
    return unused;
}

static void large_buffer(void)
{
    ITT_FUNCTION();
    pthread_join(start(use_fresh_stack, NULL), NULL);
}

static STEP void copy_zeros(void)
{
    ITT_FUNCTION();
    static char zeros[1 << 22];
    const int fd = open("/dev/zero", O_RDONLY);
    FOR_CPU_MS(MS)
    if (syscall(SYS_read, fd, zeros, sizeof zeros) < 0)
        abort();
}

static STEP void starve(void)
{
    start_rivals(1);
    ITT_FUNCTION();
    crunch();
}

static STEP void *give_way(void *unused)
{
    ITT_FUNCTION();
    FOR_CPU_MS(2L * MS)
    sched_yield();
    return unused;
}

static void yield_in_turns(void)
{
    start_rivals(0);
    start(give_way, NULL);
    give_way(NULL);
}

static STEP void *stay_idle(void *unused)
{
    ITT_TASK("idle");
    pause();
    return unused;
}

static STEP void *work_late(void *unused)
{
    ITT_TASK("late");
    crunch();
    return unused;
}

static STEP void many_idle_threads(void)
{
    for (int i = 0; i < 100; i++)
        start(stay_idle, NULL);
    sleep(2);
    pthread_join(start(work_late, NULL), NULL);
}

static STEP void use_plugin(void)
{
    ITT_FUNCTION();
    nap();
    void (*const work)(void) = (void (*)(void))dlsym(dlopen("./late.so", RTLD_NOW), "late_work");
    FOR_CPU_MS(MS)
    work();
}

/* A loop that counts its argument down, and keeps no frame pointer. */
#ifdef __x86_64__
static const unsigned char count_down[] = {0x55, 0x31, 0xed, 0xff, 0xcf, 0x75, 0xfc, 0x5d, 0xc3};
#else
static const unsigned count_down[] = {0x71000400, 0x54ffffe1, 0xd65f03c0};
#endif

static char *generate(void)
{
    char *const code = mmap(NULL, sizeof count_down, PROT_READ | PROT_WRITE | PROT_EXEC,
                            MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, count_down, sizeof count_down);
    __builtin___clear_cache(code, code + sizeof count_down);
    return code;
}

static STEP void run_code(const char *code)
{
    FOR_CPU_MS(MS)
    ((void (*)(int))code)(2 * LONG);
}

static STEP void run_generated(void)
{
    ITT_FUNCTION();
    char path[64], *const code = generate();
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *const map = fopen(path, "w");
    fprintf(map, "nonsense\n0 ffffffffffffffff everything\n%lx 40 older\n%lx 40 jit \"\xff\"\n12",
            (unsigned long)code, (unsigned long)code);
    fclose(map);
    run_code(code);
    unlink(path);
}

/* Announces the code as Intel's JIT interface does, under one name and later under another. */
static STEP void run_announced(void)
{
    enum { LOAD = 13 };
    ITT_FUNCTION();
    void *const collector = dlopen(getenv("INTEL_LIBITTNOTIFY64"), RTLD_NOW);
    int (*const notify)(int, void *) = (int (*)(int, void *))dlsym(collector, "NotifyEvent");
    ((int (*)(void))dlsym(collector, "Initialize"))();
    struct {
        unsigned id;
        const char *name;
        char *code;
        unsigned size;
        void *rest[8];
    } load = {1000, "first_kernel", generate(), .size = sizeof count_down};
    notify(LOAD, &load);
    run_code(load.code);
    load.id++;
    load.name = "second_kernel";
    notify(LOAD, &load);
    run_code(load.code);
}

/* Waits until a test makes the file "go". */
static STEP void linger(void)
{
    ITT_FUNCTION();
    while (unlink("go") != 0)
        usleep(20000);
}

int main(int count, char **arguments)
{
#define SCENE(name)                       \
    if (strcmp(arguments[i], #name) == 0) \
    name()
    for (int i = 1; i < count; i++) {
        SCENE(compute);
        SCENE(read_clock);
        SCENE(rest);
        SCENE(fetch);
        SCENE(contend);
        SCENE(take_turns);
        SCENE(flood);
        SCENE(work_then_flood);
        SCENE(two_naps);
        SCENE(short_threads);
        SCENE(short_children);
        SCENE(ping_pong);
        SCENE(touch_pages);
        SCENE(meet_holders);
        SCENE(large_buffer);
        SCENE(yield_in_turns);
        SCENE(deep);
        SCENE(linger);
        SCENE(copy_zeros);
        SCENE(starve);
        SCENE(many_idle_threads);
        SCENE(use_plugin);
        SCENE(run_generated);
        SCENE(run_announced);
    }
}
