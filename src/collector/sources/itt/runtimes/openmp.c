#include "collector/sources/itt/runtimes/openmp.h"

#include <stdio.h>
#include <string.h>

#define WORK_MARK "$omp$work@"

/*
 * A worker's wait at the join barrier ends when the last thread arrives. The worker is then
 * "parked", and may sleep for good, so the master counts the wait in the worker's node. This is the
 * one exception to a slot having one writer. `parked_at` holds the barrier's address until the
 * master or the worker takes it by compare-and-swap, and the winner counts the wait. Only the
 * worker may write to its rings, so it adds the span when it wakes.
 */
enum { NOT_PARKED, BEING_RELEASED, RELEASED };

enum { WORK_NAME_BYTES = 512 };

uint32_t teams_flags_of(const char *type)
{
    if (strncmp(type, "OMP ", strlen("OMP ")) != 0)
        return 0;
    if (strcmp(type, "OMP Join Barrier") == 0)
        return SYNC_BARRIER | SYNC_JOIN;
    if (strcmp(type, "OMP Taskwait") == 0)
        return SYNC_BARRIER | SYNC_TASKWAIT;
    return strstr(type, "Barrier") ? SYNC_BARRIER : 0;
}

static struct interned_name *work_domain(void)
{
    return name_of_domain_text("OpenMP");
}

/* Turns ";a.c;solve;16;1;;" into "solve$omp$work@a.c:16", which is how OpenMP names its frames. */
static struct interned_name *work_name(const char *location)
{
    enum { BEFORE, FILE_NAME, FUNCTION, LINE, FIELDS };
    const char *fields[FIELDS];
    int lengths[FIELDS];
    for (int i = 0; i < FIELDS; i++) {
        fields[i] = location;
        lengths[i] = (int)strcspn(location, ";");
        location += lengths[i];
        if (*location++ != ';')
            return name_of_text("unknown" WORK_MARK "unknown:0");
    }
    char text[WORK_NAME_BYTES];
    snprintf(text, sizeof text, "%.*s" WORK_MARK "%.*s:%.*s", lengths[FUNCTION], fields[FUNCTION],
             lengths[FILE_NAME], fields[FILE_NAME], lengths[LINE], fields[LINE]);
    return name_of_text(text);
}

static struct openmp_team *team_of(const struct sync_call *sync)
{
    struct runtime_thread *const thread = sync->thread;
    return thread->own.team_count ? &thread->teams[thread->own.team_count - 1] : NULL;
}

/* Work is a task like any other, so this steps out of the collector to make the ordinary call. */
static void set_working(struct sync_call *sync, struct openmp_team *team, bool is_working)
{
    if (team->is_working == is_working)
        return;
    team->is_working = is_working;
    call_leave(&sync->call);
    if (is_working)
        nested_begin(&(struct task_begin){.domain = work_domain(), .name = team->work}, STAMP_NOW);
    else
        nested_end(work_domain(), STAMP_NOW);
    local_set_busy(sync->call.local, true);
}

static void enter_team(struct sync_call *sync, bool is_master)
{
    struct runtime_thread *const thread = sync->thread;
    struct interned_name *const work = seg_load(sync->object->work);
    if (!work || thread->own.team_count == MAX_TEAMS) {
        collector_warn(WARNING_LOCK_LIMIT);
        return;
    }
    struct openmp_team *const team = &thread->teams[thread->own.team_count++];
    *team = (struct openmp_team){.join = sync->address,
                                 .join_name = seg_load(sync->object->name),
                                 .join_type = seg_load(sync->object->type),
                                 .work = work,
                                 .is_master = is_master};
    set_working(sync, team, true);
}

bool teams_fork(struct sync_call *sync)
{
    struct runtime_thread *const thread = sync->thread;
    struct interned_name *const location = seg_load(sync->object->name);
    /*
     * A loop repeats one region, so the name is reused from the entry of the last team if it can.
     */
    const struct openmp_team *const last = &thread->teams[thread->own.team_count % MAX_TEAMS];
    seg_store(sync->object->work,
              last->join_name == location ? last->work : work_name(location->text));
    enter_team(sync, true);
    return true;
}

static void park_worker(struct runtime_thread *thread, uintptr_t join)
{
    while (!thread->is_listed)
        thread->is_listed = atomic_compare_exchange_weak(&collector_state->openmp_workers,
                                                         &thread->next_worker, thread);
    thread->own.is_parked = true;
    seg_store(thread->parked_at, join);
}

static void release_workers(uintptr_t join, uint64_t now)
{
    for (struct runtime_thread *worker = seg_load(collector_state->openmp_workers); worker;
         worker = worker->next_worker) {
        uintptr_t expected = join;
        if (seg_load_relaxed(worker->parked_at) != join ||
            !atomic_compare_exchange_strong(&worker->parked_at, &expected, BEING_RELEASED))
            continue;
        const struct lock_interval *const wait = &worker->own.barrier;
        interval_unpublish(wait);
        if (wait->node)
            record_without_span(wait->node, interval_duration(wait, now));
        worker->released_ticks = now;
        seg_store(worker->parked_at, RELEASED);
    }
}

void teams_catch_up(const struct sync_call *sync)
{
    struct runtime_thread *const thread = sync->thread;
    if (!thread->own.is_parked || seg_load(thread->parked_at) != RELEASED)
        return;
    const struct lock_interval *const wait = &thread->own.barrier;
    if (wait->node)
        rings_add_span(&sync->call.local->slot->rings, wait->start,
                       interval_duration(wait, thread->released_ticks),
                       wait->node->what | SEG_SPAN_UNNESTED, (struct span_links){0});
    thread->own.barrier.address = 0;
    thread->own.is_parked = false;
    thread->own.team_count--;
}

static bool is_barrier(const struct sync_call *sync)
{
    return sync->object && object_is(sync->object, SYNC_BARRIER);
}

static void begin_wait(struct sync_call *sync, uintptr_t address, struct interned_name *type,
                       struct interned_name *name)
{
    struct path_node *const facet = lock_facet(&sync->call, KIND_LOCK_WAIT, type, name);
    interval_begin(&sync->call, &sync->thread->own.barrier, address, facet, ticks_now());
}

/* A wait at a barrier always counts. A search for an OpenMP task counts only if it takes long. */
static void end_wait(const struct sync_call *sync, uint64_t now, bool was_for_task)
{
    struct lock_interval *const wait = &sync->thread->own.barrier;
    interval_unpublish(wait);
    if (!was_for_task || interval_duration(wait, now) >= CERTAIN_WAIT_TICKS)
        interval_count_wait(&sync->call, wait, now);
    wait->address = 0;
}

bool teams_prepare(struct sync_call *sync)
{
    struct openmp_team *const team = team_of(sync);
    if (!team)
        return is_barrier(sync);
    /* The runtime's own spinning is a part of the wait that has begun. */
    if (sync->thread->own.barrier.address)
        return true;

    if (sync->address == team->join || sync->address == team->join_alias) {
        set_working(sync, team, false);
        begin_wait(sync, team->join, team->join_type, team->join_name);
        if (!team->is_master)
            park_worker(sync->thread, team->join);
        return true;
    }
    if (!is_barrier(sync))
        return false;
    /* If the program has a task open across the barrier, the work around that stays open too. */
    if (sync->call.local->slot->stack.top->domain == work_domain())
        set_working(sync, team, false);
    begin_wait(sync, sync->address, seg_load(sync->object->type), seg_load(sync->object->name));
    return true;
}

bool teams_cancel(struct sync_call *sync)
{
    struct runtime_thread *const thread = sync->thread;
    struct openmp_team *const team = team_of(sync);
    if (!team || !thread->own.barrier.address)
        return is_barrier(sync);

    uintptr_t expected = team->join;
    if (thread->own.is_parked &&
        !atomic_compare_exchange_strong(&thread->parked_at, &expected, NOT_PARKED))
        return true;
    thread->own.is_parked = false;
    /* After a worker arrives, the runtime may give the next barrier's address for this one. */
    if (thread->own.barrier.address == team->join)
        team->join_alias = sync->address;
    end_wait(sync, ticks_now(), true);
    set_working(sync, team, true);
    return true;
}

bool teams_acquired(struct sync_call *sync)
{
    struct runtime_thread *const thread = sync->thread;
    struct openmp_team *const team = team_of(sync);
    if (!team) {
        if (sync->object && object_is(sync->object, SYNC_JOIN))
            enter_team(sync, false);
    } else if (sync->address == thread->own.barrier.address && !thread->own.is_parked) {
        const uint64_t now = ticks_now();
        end_wait(sync, now, sync->object && object_is(sync->object, SYNC_TASKWAIT));
        if (sync->address == team->join) {
            release_workers(team->join, now);
            thread->own.team_count--;
        } else {
            set_working(sync, team, true);
        }
        return true;
    }
    return is_barrier(sync);
}

/*
 * A frame's imbalance is the time that a team's threads waited at barriers, in all. At each barrier
 * the master sends that time as metadata, in ticks. It then submits the barrier's frame, and after
 * the last barrier the region's frame, which gets the sum.
 */
void imbalance_note(const struct tag_request *request)
{
    enum { BEGIN, END, WAITED, IS_REDUCTION, NUMBERS };
    struct api_call call;
    if (request->type != SCALAR_U64 || request->count < NUMBERS ||
        strcmp(request->key->text, "omp_metadata_imbalance") != 0 || !call_enter(&call))
        return;
    struct runtime_thread *const thread = runtime_thread_of(&call);
    if (thread) {
        const uint64_t *const numbers = request->numbers;
        struct pending_imbalance *const pending = &thread->own.imbalance;
        if (!pending->of_region)
            pending->begin = numbers[BEGIN];
        /* The runtime subtracts readings from different CPUs, which can give less than zero. */
        pending->of_barrier = numbers[WAITED] <= INT64_MAX ? numbers[WAITED] : 0;
        pending->of_region = add_saturating(pending->of_region, pending->of_barrier);
        pending->last_begin = numbers[BEGIN];
    }
    call_leave(&call);
}

uint64_t imbalance_take(const struct interned_name *frame, uint64_t begin)
{
    struct api_call call;
    if (!call_enter(&call))
        return 0;
    const struct thread_slot *const slot = call_slot(&call);
    struct runtime_thread *const thread = slot && slot->runtimes ? runtime_thread_of(&call) : NULL;
    const struct pending_imbalance pending =
        thread ? thread->own.imbalance : (struct pending_imbalance){0};
    uint64_t ticks = 0;
    if (pending.of_region && strstr(frame->text, "$omp$barrier@")) {
        ticks = pending.of_barrier;
    } else if (pending.of_region && strstr(frame->text, "$omp$parallel")) {
        thread->own.imbalance = (struct pending_imbalance){0};
        /* Barriers from before this region began belong to a region that had no frame. */
        if (pending.last_begin >= begin)
            ticks = pending.begin >= begin ? pending.of_region : pending.of_barrier;
    }
    call_leave(&call);
    return ticks;
}
