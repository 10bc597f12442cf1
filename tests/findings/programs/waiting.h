/* What the scenes about waits share: a queue of jobs, and connections on the loopback interface. */
#pragma once

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <semaphore.h>

#include "planted.h"

enum { SCENE_MS = 1500 };

/* Starts a task only in a marked scene. A static part makes no segment until its first call. */
static bool is_marked = true;
#define IN_TASK(name, ...)  \
    do {                    \
        if (is_marked) {    \
            ITT_TASK(name); \
            __VA_ARGS__;    \
        } else {            \
            __VA_ARGS__;    \
        }                   \
    } while (0)

struct job_queue {
    pthread_mutex_t mutex;
    pthread_cond_t has_job;
    int count;
};

#define EMPTY_QUEUE                                            \
    {                                                          \
        PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, 0 \
    }

static STEP void put_job(struct job_queue *queue)
{
    pthread_mutex_lock(&queue->mutex);
    queue->count++;
    pthread_mutex_unlock(&queue->mutex);
    pthread_cond_signal(&queue->has_job);
}

static STEP void take_job(struct job_queue *queue)
{
    pthread_mutex_lock(&queue->mutex);
    while (!queue->count)
        pthread_cond_wait(&queue->has_job, &queue->mutex);
    queue->count--;
    pthread_mutex_unlock(&queue->mutex);
}

struct connection {
    int listener, connected, accepted;
};

static inline struct connection connect_to_self(void)
{
    struct sockaddr_in address = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    struct connection made = {socket(AF_INET, SOCK_STREAM, 0), socket(AF_INET, SOCK_STREAM, 0), -1};
    if (bind(made.listener, (struct sockaddr *)&address, size) || listen(made.listener, 1) ||
        getsockname(made.listener, (struct sockaddr *)&address, &size) ||
        connect(made.connected, (struct sockaddr *)&address, size) ||
        (made.accepted = accept(made.listener, NULL, NULL)) < 0)
        abort();
    return made;
}

static inline void send_byte(int fd)
{
    if (write(fd, "x", 1) != 1)
        _exit(0);
}

static inline void receive_byte(int fd)
{
    if (read(fd, &(char){0}, 1) != 1)
        _exit(0);
}
