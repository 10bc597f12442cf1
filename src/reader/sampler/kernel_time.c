#include "reader/sampler/kernel_time.h"

/* The limit keeps what was learnt long ago from moving many samples now. */
enum { MAX_SURPLUS = 16 };

static struct kernel_surplus *surplus_of(struct kernel_time *time, struct task_at task)
{
    struct kernel_surplus *const surplus =
        MAP_GET(struct kernel_surplus, &time->surpluses, task.path);
    surplus->task = task;
    return surplus;
}

void kernel_time_note_error(struct kernel_time *time, struct task_at real, struct task_at inferred)
{
    if (real.path == inferred.path || surplus_of(time, real)->samples >= MAX_SURPLUS)
        return;
    surplus_of(time, real)->samples++;
    surplus_of(time, inferred)->samples--;
}

struct task_at kernel_time_choose_task(struct kernel_time *time, struct task_at inferred,
                                       int64_t now_ns)
{
    struct kernel_surplus *const from = surplus_of(time, inferred), *to = from;
    if (from->samples <= 0)
        return inferred;
    MAP_EACH (struct kernel_surplus, other, &time->surpluses)
        if (other->samples < to->samples)
            to = other;
    from->samples--;
    to->samples++;
    return to == from ? inferred
                      : (struct task_at){to->task.path, to->task.may_be_in_child, now_ns};
}
