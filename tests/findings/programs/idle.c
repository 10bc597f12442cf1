/* Threads that only wait for work, in the same calls as those of waits.c. */
#include <poll.h>
#include <sys/epoll.h>

#include "waiting.h"

static struct job_queue jobs = EMPTY_QUEUE;

static STEP void *worker(void *unused)
{
    name_thread("worker");
    for (;;) {
        IN_TASK("wait for job", take_job(&jobs));
        IN_TASK("job", BURN_US(200));
    }
    return unused;
}

static STEP void *housekeeper(void *unused)
{
    name_thread("housekeeper");
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static pthread_cond_t is_stopping = PTHREAD_COND_INITIALIZER;
    pthread_mutex_lock(&mutex);
    for (;;) {
        const long due_us = wall_us() + 30000;
        const struct timespec due = {due_us / 1000000, due_us % 1000000 * 1000};
        IN_TASK("rest", pthread_cond_clockwait(&is_stopping, &mutex, CLOCK_MONOTONIC, &due));
        IN_TASK("sweep", BURN_US(100));
    }
    return unused;
}

static STEP void *cruncher(void *unused)
{
    name_thread("cruncher");
    for (;;)
        SPIN(1000000);
    return unused;
}

static STEP void *dispatcher(void *unused)
{
    name_thread("dispatcher");
    FOR_WALL_MS(SCENE_MS)
    {
        usleep(25000);
        put_job(&jobs);
    }
    return unused;
}

static void light_load(void)
{
    start(worker, NULL);
    start(worker, NULL);
    start(housekeeper, NULL);
    pthread_join(start(dispatcher, NULL), NULL);
}

static void beside_busy_thread(void)
{
    start(cruncher, NULL);
    light_load();
}

static struct connection direct, polled;

static STEP void *server(void *unused)
{
    name_thread("server");
    for (;;)
        IN_TASK("next request", receive_byte(direct.accepted));
    return unused;
}

static STEP void *event_loop(void *unused)
{
    name_thread("event-loop");
    const int epoll = epoll_create1(0);
    struct epoll_event event = {.events = EPOLLIN};
    epoll_ctl(epoll, EPOLL_CTL_ADD, polled.listener, &event);
    epoll_ctl(epoll, EPOLL_CTL_ADD, polled.accepted, &event);
    for (;;)
        IN_TASK("iteration", IN_TASK("poll", epoll_wait(epoll, &event, 1, -1));
                IN_TASK("handle", receive_byte(polled.accepted); BURN_US(200)));
    return unused;
}

static void requests(void)
{
    direct = connect_to_self();
    polled = connect_to_self();
    start(server, NULL);
    start(event_loop, NULL);
    FOR_WALL_MS(SCENE_MS)
    {
        usleep(20000);
        send_byte(direct.connected);
        send_byte(polled.connected);
    }
}

static STEP void *subscriber(void *unused)
{
    name_thread("subscriber");
    send_byte(direct.connected);
    for (;;)
        IN_TASK("next message", receive_byte(direct.connected));
    return unused;
}

static void subscription(void)
{
    direct = connect_to_self();
    start(subscriber, NULL);
    FOR_WALL_MS(2L * SCENE_MS)
    {
        usleep(20000);
        send_byte(direct.accepted);
    }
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
    const struct scene scenes[] = {SCENE(light_load), SCENE(beside_busy_thread), SCENE(requests),
                                   SCENE(subscription)};
    return PLAY(scenes);
}
