#include "cli/loop.h"

#include <poll.h>

#include "reader/system/timebase.h"
#include "segment/ticks.h"

void loop_add(struct loop *loop, struct waiter *waiter)
{
    vec_push(&loop->waiters, waiter);
}

void loop_remove(struct loop *loop, const struct waiter *waiter)
{
    for (size_t i = loop->waiters.count; i-- > 0;)
        if (loop->waiters.items[i] == waiter)
            vec_remove(&loop->waiters, i, 1);
}

void loop_turn(struct loop *loop)
{
    const size_t count = loop->waiters.count;
    struct pollfd *const polled = xzalloc(count, sizeof *polled);
    int64_t first_due_ns = TIME_MAX;
    for (size_t i = 0; i < count; i++) {
        const struct waiter *const waiter = loop->waiters.items[i];
        polled[i] = (struct pollfd){.fd = waiter->fd, .events = POLLIN};
        if (waiter->due_ns)
            first_due_ns = MIN(first_due_ns, waiter->due_ns);
    }
    const int64_t now_ns = timebase_now();
    const int64_t left_ns = MAX(first_due_ns - now_ns, 0);
    ppoll(polled, count, &(struct timespec){left_ns / NS_PER_SECOND, left_ns % NS_PER_SECOND},
          NULL);

    for (size_t i = 0; i < count; i++) {
        struct waiter *const waiter = loop->waiters.items[i];
        const bool is_due = waiter->due_ns && waiter->due_ns <= timebase_now();
        if (is_due)
            waiter->due_ns = 0;
        if (is_due || polled[i].revents)
            waiter->wake(waiter->context);
    }
    free(polled);
}

void loop_free(struct loop *loop)
{
    vec_free(&loop->waiters);
}
