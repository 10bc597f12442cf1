/* Waits that hold up work. A scene whose name ends in "_unmarked" makes no ITT call. */
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/file.h>

#include "waiting.h"

static STEP void decoy_step(void)
{
    BURN_US(300);
}

static pthread_mutex_t table_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t table_rwlock = PTHREAD_RWLOCK_INITIALIZER;

static STEP void compact(void)
{
    BURN_US(30000);
}

static STEP void *janitor(void *uses_rwlock)
{
    name_thread("janitor");
    for (;; usleep(8000))
        IN_TASK("compact table", uses_rwlock ? pthread_rwlock_wrlock(&table_rwlock)
                                             : pthread_mutex_lock(&table_mutex);
                compact(); uses_rwlock ? pthread_rwlock_unlock(&table_rwlock)
                                       : pthread_mutex_unlock(&table_mutex));
    return NULL;
}

static STEP void look_up(bool uses_rwlock)
{
    uses_rwlock ? pthread_rwlock_rdlock(&table_rwlock) : pthread_mutex_lock(&table_mutex);
    uses_rwlock ? pthread_rwlock_unlock(&table_rwlock) : pthread_mutex_unlock(&table_mutex);
}

static void keep_looking_up(int ms, bool uses_rwlock)
{
    start(janitor, uses_rwlock ? "" : NULL);
    FOR_WALL_MS(ms)
    {
        IN_TASK("query", decoy_step(); look_up(uses_rwlock));
        usleep(3000);
    }
}

static void mutex(void)
{
    keep_looking_up(SCENE_MS, false);
}

static void rwlock(void)
{
    keep_looking_up(SCENE_MS, true);
}

static pthread_spinlock_t table_spin_lock;

static STEP void *spinning_janitor(void *unused)
{
    name_thread("janitor");
    for (;; usleep(8000))
        IN_TASK("compact table", pthread_spin_lock(&table_spin_lock); compact();
                pthread_spin_unlock(&table_spin_lock));
    return unused;
}

static STEP void count_hit(void)
{
    pthread_spin_lock(&table_spin_lock);
    pthread_spin_unlock(&table_spin_lock);
    SPIN(1);
}

static void spinning(void)
{
    pthread_spin_init(&table_spin_lock, PTHREAD_PROCESS_PRIVATE);
    start(spinning_janitor, NULL);
    FOR_WALL_MS(2L * SCENE_MS)
    {
        IN_TASK("query", decoy_step(); count_hit());
        usleep(3000);
    }
}

static STEP void *exporter(void *unused)
{
    name_thread("exporter");
    for (;; usleep(20000))
        IN_TASK("export", pthread_rwlock_rdlock(&table_rwlock); compact(); compact();
                pthread_rwlock_unlock(&table_rwlock));
    return unused;
}

static void long_reader(void)
{
    start(exporter, NULL);
    FOR_WALL_MS(2L * SCENE_MS)
    {
        IN_TASK("update", pthread_rwlock_wrlock(&table_rwlock);
                pthread_rwlock_unlock(&table_rwlock));
        usleep(3000);
    }
}

static struct job_queue batches = EMPTY_QUEUE;

static STEP void resize_image(void)
{
    BURN_US(15000);
}

static STEP void *loader(void *queue)
{
    name_thread("loader");
    for (;; put_job(queue))
        IN_TASK("resize", resize_image());
    return NULL;
}

static void train(void)
{
    FOR_WALL_MS(SCENE_MS)
    IN_TASK("train", take_job(&batches); decoy_step(); decoy_step());
}

static void producer(void)
{
    start(loader, &batches);
    train();
}

static int ready_batches;

static STEP void *signalling_loader(void *unused)
{
    name_thread("loader");
    for (;; eventfd_write(ready_batches, 1))
        IN_TASK("resize", resize_image());
    return unused;
}

static void event_counter(void)
{
    ready_batches = eventfd(0, EFD_SEMAPHORE);
    start(signalling_loader, NULL);
    FOR_WALL_MS(SCENE_MS)
    IN_TASK("train", eventfd_read(ready_batches, &(eventfd_t){0}); decoy_step(); decoy_step());
}

static STEP void pause_between_tries(void)
{
    for (int i = 0; i < 8; i++)
        poll(NULL, 0, 10);
}

static void poll_as_sleep(void)
{
    FOR_WALL_MS(SCENE_MS)
    IN_TASK("fetch", pause_between_tries());
}

static pid_t fork_helper(const char *name)
{
    const pid_t pid = fork();
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        name_thread(name);
    }
    return pid;
}

static void worker_process(void)
{
    int fds[2];
    if (pipe(fds) != 0)
        abort();
    if (fork_helper("loader") == 0)
        for (;; send_byte(fds[1]))
            IN_TASK("resize", resize_image());
    FOR_WALL_MS(SCENE_MS)
    IN_TASK("train", poll(&(struct pollfd){fds[0], POLLIN, 0}, 1, 5000); receive_byte(fds[0]);
            decoy_step());
}

/* A lock on the file stands for a slow disk, since a test's folder may be in memory. */
static STEP void *decoy_backup(void *unused)
{
    const int fd = open("wal.log", O_CREAT | O_RDWR, 0600);
    for (;; usleep(2000)) {
        flock(fd, LOCK_EX);
        usleep(30000);
        flock(fd, LOCK_UN);
    }
    return unused;
}

static STEP void write_log(int fd)
{
    flock(fd, LOCK_EX);
    flock(fd, LOCK_UN);
}

static void file(void)
{
    const int fd = open("wal.log", O_CREAT | O_RDWR, 0600);
    start(decoy_backup, NULL);
    FOR_WALL_MS(SCENE_MS)
    IN_TASK("save", decoy_step(); write_log(fd));
}

static STEP void *decoy_backend(void *fd)
{
    for (;; send_byte(*(int *)fd)) {
        receive_byte(*(int *)fd);
        usleep(20000);
    }
    return NULL;
}

static STEP void ask_backend(int fd)
{
    send_byte(fd);
    receive_byte(fd);
}

static void backend(void)
{
    static struct connection connection;
    connection = connect_to_self();
    start(decoy_backend, &connection.accepted);
    FOR_WALL_MS(SCENE_MS)
    IN_TASK("fetch", decoy_step(); ask_backend(connection.connected));
}

static STEP void run_tool(void)
{
    /* NOLINTNEXTLINE(cert-env33-c): the scene is about a child that a shell starts. */
    if (system("sleep 0.1; true") != 0)
        abort();
}

static void child(void)
{
    FOR_WALL_MS(SCENE_MS)
    IN_TASK("convert", decoy_step(); run_tool());
}

static STEP void try_again_later(useconds_t us)
{
    usleep(us);
}

static void sleeps(void)
{
    FOR_WALL_MS(SCENE_MS)
    IN_TASK("request", decoy_step(); IN_TASK("fetch", try_again_later(20000)));
}

static void short_sleeps(void)
{
    FOR_WALL_MS(SCENE_MS)
    IN_TASK("fetch", for (int i = 0; i < 50; i++) try_again_later(100));
}

static void use_one_cpu(void)
{
    cpu_set_t cpus = {0};
    CPU_SET((size_t)sched_getcpu(), &cpus);
    sched_setaffinity(0, sizeof cpus, &cpus);
}

static void render(void)
{
    FOR_WALL_MS(SCENE_MS)
    IN_TASK("render", SPIN(1000000));
}

static STEP void *hog(void *unused)
{
    name_thread("backup");
    for (;;)
        SPIN(1000000);
    return unused;
}

static void other_process(void)
{
    use_one_cpu();
    for (int i = 0; i < 2; i++)
        if (fork_helper("backup") == 0)
            hog(NULL);
    render();
}

static void many_threads(void)
{
    use_one_cpu();
    for (int i = 0; i < 5; i++)
        start(hog, NULL);
    render();
}

int main(int argc, char **argv)
{
    char *const suffix = argc > 1 ? strstr(argv[1], "_unmarked") : NULL;
    if (suffix)
        *suffix = '\0';
    is_marked = !suffix;
#define SCENE(name)             \
    {                           \
#name, name, !is_marked \
    }
    const struct scene scenes[] = {SCENE(mutex),          SCENE(rwlock),       SCENE(producer),
                                   SCENE(worker_process), SCENE(file),         SCENE(backend),
                                   SCENE(child),          SCENE(sleeps),       SCENE(short_sleeps),
                                   SCENE(other_process),  SCENE(many_threads), SCENE(event_counter),
                                   SCENE(poll_as_sleep),  SCENE(spinning),     SCENE(long_reader)};
    return PLAY(scenes);
}
