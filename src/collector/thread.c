#include "collector/thread.h"

#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "collector/call.h"
#include "segment/textbox.h"

enum { KERNEL_NAME_BYTES = 16, CHECKS_PER_ATTACH = 2 };

/* A slot is allocated whole, so that it cannot run out of memory halfway. */
struct shared_slot {
    struct seg_thread thread;
    struct tree_shared_reserve tree;
    _Alignas(SEG_ALIGN) struct seg_open stack[STACK_FIRST_FRAMES];
};

static pthread_key_t exit_key;
static bool have_exit_key;

static bool is_gone(const struct thread *thread)
{
    return tgkill(getpid(), thread->tid, 0) != 0 && errno == ESRCH;
}

static void publish_name(struct thread *thread)
{
    char kernel_name[KERNEL_NAME_BYTES] = "";
    const char *name = thread->name;
    if (!name[0]) {
        prctl(PR_GET_NAME, kernel_name);
        name = kernel_name;
    }
    seg_textbox_write(&thread->shared->name, 0, name, strlen(name));
    if (thread->name[0])
        thread->shared->flags |= SEG_THREAD_NAMED;
}

static void mark_exited(struct thread *thread)
{
    thread->exited = true;
    thread->next_exited = NULL;
    *(live->oldest_exited ? &live->newest_exited->next_exited : &live->oldest_exited) = thread;
    live->newest_exited = thread;
    live->running_threads--;
    seg_store(thread->shared->end_ticks, ticks_now());
    seg_store(thread->shared->exit_order, ++live->header->exited_threads);
}

static void on_thread_exit(void *unused)
{
    (void)unused;
    struct call call;
    if (!call_enter(&call)) {
        /* The thread was unwound out of a call, by a signal handler. Its slot must still go. */
        call = (struct call){self_get(), errno};
        if (!call.self)
            return;
    }
    struct thread *const thread = call.self->thread;
    if (call.self->epoch == seg_own(live->epoch) && lock_take(&live->setup_lock)) {
        publish_name(thread);
        seg_store(thread->shared->cpu_ns, (uint64_t)clock_read_ns(CLOCK_THREAD_CPUTIME_ID));
        if (!thread->exited)
            mark_exited(thread);
        lock_release(&live->setup_lock);
    }
    call_leave(&call);
}

void threads_setup(void)
{
    have_exit_key = pthread_key_create(&exit_key, on_thread_exit) == 0;
}

/* A thread whose first call came after its destructors leaves without telling us. */
static void look_for_silent_exits(void)
{
    for (int i = 0; i < CHECKS_PER_ATTACH && live->slots; i++) {
        struct thread *const thread = live->next_to_check ? live->next_to_check : live->slots;
        live->next_to_check = thread->next_slot;
        if (!thread->exited && is_gone(thread))
            mark_exited(thread);
    }
}

/* Takes the oldest slot whose thread is gone and no longer has a row of its own. */
static struct thread *reuse_slot(void)
{
    struct thread *before = NULL;
    for (struct thread *thread = live->oldest_exited; thread; thread = thread->next_exited) {
        if (live->header->exited_threads - thread->shared->exit_order < LIMIT_EXITED_THREADS)
            return NULL;
        if (is_gone(thread)) {
            /* It is never the newest, which still has its row. */
            *(before ? &before->next_exited : &live->oldest_exited) = thread->next_exited;
            seg_store(thread->shared->serial, 0);
            stack_abandon(&thread->stack, seg_own(thread->shared->end_ticks));
            return thread;
        }
        before = thread;
    }
    return NULL;
}

static struct thread *make_slot(void)
{
    seg_offset offset = 0;
    struct shared_slot *const shared =
        name_publish(&name_other) ? memory_shared(sizeof *shared, NEED_VITAL, &offset) : NULL;
    struct thread *const thread = shared ? memory_private(sizeof *thread, NEED_VITAL) : NULL;
    if (!thread)
        return NULL;

    thread->shared = &shared->thread;
    tree_start(&thread->tree, &shared->thread.nodes, &thread->reserve, &shared->tree,
               offset + (seg_offset)offsetof(struct shared_slot, tree));
    stack_start(&thread->stack, &shared->thread.stack, shared->stack,
                offset + (seg_offset)offsetof(struct shared_slot, stack));
    rings_start(&thread->rings, shared->thread.rings);

    thread->next_slot = live->slots;
    live->slots = thread;
    shared->thread.next = seg_own(live->header->threads);
    seg_store(live->header->threads, offset);
    return thread;
}

static void occupy(struct thread *thread, const struct self *self)
{
    struct seg_thread *const shared = thread->shared;

    thread->exited = false;
    thread->tid = gettid();
    pthread_getcpuclockid(pthread_self(), &thread->cpu_clock);
    thread->tree.serial = ++live->last_serial ? live->last_serial : ++live->last_serial;
    /* After a fork, `self` still points at the slot that this thread had in the parent. */
    thread->name[0] = '\0';
    if (self->thread)
        memcpy(thread->name, self->thread->name, sizeof thread->name);
    live->running_threads++;

    for (int tier = 0; tier < TIERS; tier++)
        seg_store(shared->rings[tier].first, seg_own(shared->rings[tier].head));
    seg_store(shared->tid, thread->tid);
    seg_store(shared->flags, self->ignored ? SEG_THREAD_IGNORED : 0U);
    seg_store(shared->start_ticks, ticks_now());
    seg_store(shared->exit_order, 0);
    seg_store(shared->cpu_ns, 0);
    publish_name(thread);
    seg_store(shared->serial, thread->tree.serial);
}

static struct thread *take_slot(const struct self *self)
{
    if (!lock_take(&live->setup_lock))
        return NULL;

    struct thread *thread = NULL;
    look_for_silent_exits();
    if (live->running_threads < LIMIT_THREADS &&
        ((thread = reuse_slot()) || (thread = make_slot())))
        occupy(thread, self);
    clock_publish_rate();
    lock_release(&live->setup_lock);
    return thread;
}

struct thread *thread_attach(struct self *self)
{
    enum { RETRY_AFTER_CALLS = 1024 };

    /* A thread that was refused asks again now and then, between tasks. */
    if (!process_open() || (self->lost_depth && !self->thread) ||
        (self->refusals && self->refusals++ % RETRY_AFTER_CALLS))
        return NULL;

    struct thread *const thread = take_slot(self);
    self->refusals = !thread;
    if (!thread) {
        /* Tasks that were open at a fork are forgotten, but their ends must still balance. */
        if (self->thread)
            self->lost_depth += (uint64_t)(self->thread->stack.top - self->thread->stack.frames);
        self->thread = NULL;
        return NULL;
    }
    const struct thread *const in_parent = self->thread;
    self->thread = thread;
    self->epoch = seg_own(live->epoch);
    if (in_parent)
        self->lost_depth += stack_inherit(thread, &in_parent->stack);
    self_update_fast_epoch(self);
    if (have_exit_key)
        pthread_setspecific(exit_key, thread);
    return thread;
}

enum warning threads_shortage(void)
{
    return live->running_threads >= LIMIT_THREADS ? WARNING_THREAD_LIMIT : WARNING_MEMORY_LIMIT;
}

void threads_note_cpu_times(void)
{
    for (struct thread *thread = live->slots; thread; thread = thread->next_slot)
        if (!thread->exited)
            seg_store(thread->shared->cpu_ns, (uint64_t)clock_read_ns(thread->cpu_clock));
}

static void set_name(const char *name, size_t length)
{
    struct call call;
    if (!call_enter(&call))
        return;
    struct thread *const thread = call_thread(&call);
    if (thread) {
        length = text_cut(name, length, LIMIT_THREAD_NAME_BYTES);
        memcpy(thread->name, name, length);
        thread->name[length] = '\0';
        publish_name(thread);
    }
    call_leave(&call);
}

void call_thread_set_name(const char *name)
{
    if (name)
        set_name(name, strlen(name));
}

int call_thr_name_set(const char *name, int length)
{
    if (name && length > 0)
        set_name(name, strnlen(name, (size_t)length));
    return 0;
}

void call_thread_ignore(void)
{
    struct call call;
    if (!call_enter(&call))
        return;
    call.self->ignored = true;
    self_update_fast_epoch(call.self);
    struct thread *const thread = call_thread(&call);
    if (thread)
        thread->shared->flags |= SEG_THREAD_IGNORED;
    call_leave(&call);
}

void call_thr_ignore(void)
{
    call_thread_ignore();
}
