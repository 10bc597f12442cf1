#include "reader/sampler/python_samples.h"

#include <errno.h>
#include <stdio.h>
#include <sys/syscall.h>

#include "reader/python/mixed_stack.h"
#include "reader/sampler/refusals.h"
#include "reader/system/timebase.h"

enum {
    /* A reading that follows a sample this closely stands for it, if the thread has not slept. */
    PROMPT_NS = NS_PER_MS / 2,
    READINGS = 32,
    MAX_LIST_AGE_NS = 1000 * NS_PER_MS,
    /* A thread that is not in the list has it made again, but later by this much each time. */
    LIST_BACKOFF_NS = 10 * NS_PER_MS,
};

struct python_process {
    const struct elf_module *module; /* the interpreter's; it is only compared */
    uint64_t bias;
    bool is_readable;
    char *problem; /* says that its version is not supported; or null */
    struct python_runtime runtime;
    int64_t listed_ns;
    struct python_stack blocked; /* of the thread last seen blocked */
    bool has_blocked;
};

struct python_reading {
    struct python_stack stack;
    int64_t time_ns;
    const struct path *task; /* it is only compared */
    bool is_sound, was_awake;
};

/* The last readings of a thread while it ran. */
struct python_history {
    struct python_reading readings[READINGS];
    size_t count;
    int64_t newest_ns;
    bool has_sought_name;
    int64_t backoff_ns; /* zero unless the thread had no Python state when last read */
};

void python_free_thread(struct sampled_thread *thread)
{
    for (size_t i = 0; thread->python && i < READINGS; i++)
        vec_free(&thread->python->readings[i].stack.frames);
    free(thread->python);
    thread->python = NULL;
}

void python_free_process(struct sampled_process *process)
{
    struct python_process *const python = process->python;
    if (!python)
        return;
    MAP_EACH (struct sampled_thread, thread, &process->threads) {
        python_free_thread(thread);
        *thread->row->python_name = '\0';
    }
    runtime_close(&python->runtime);
    vec_free(&python->blocked.frames);
    free(python->problem);
    free(python);
    process->python = NULL;
}

static uint64_t address_of(const struct loaded_code *code, const char *symbol)
{
    const uint64_t address = image_find_symbol(&code->module->image, symbol);
    return address ? address + code->bias : 0;
}

/* Returns whether the stack shows an interpreter that is new. */
static bool discover(struct sampled_process *process, const struct call_chain *chain,
                     int64_t time_ns)
{
    const size_t call =
        mixed_find_evaluator(&(struct native_stack){&process->space, chain, .time_ns = time_ns});
    if (call == chain->count)
        return false;
    const struct loaded_code *const code =
        space_find_code(&process->space, chain->addresses[call], time_ns);
    if (process->python && process->python->module == code->module &&
        process->python->bias == code->bias)
        return false;

    python_free_process(process);
    struct python_process *const python = process->python = xzalloc(1, sizeof *python);
    python->module = code->module;
    python->bias = code->bias;
    const struct python_symbols symbols = {address_of(code, "_PyRuntime"),
                                           address_of(code, "Py_Version"),
                                           address_of(code, "PyCode_Type")};
    /* The process may well have ended since the sample. */
    if (!process_memory_read(process->access.pid, symbols.code_type, &(char){0}, 1)) {
        if (errno == EPERM || errno == ENOSYS)
            refusals_add(process, REFUSED_PYTHON, errno);
        return true;
    }
    char *const unsupported = runtime_open(&python->runtime, process->access.pid, symbols);
    if (unsupported)
        python->problem =
            xprintf("Stacks show the interpreter's C functions and no Python ones, as "
                    "a process runs %s. itt-top reads CPython 3.%d to 3.%d with a GIL.",
                    unsupported, PYTHON_OLDEST, PYTHON_NEWEST);
    python->is_readable = !unsupported;
    free(unsupported);
    return true;
}

bool python_is_readable(const struct sampled_process *process)
{
    return process->python && process->python->is_readable;
}

const char *python_problem(const struct sampled_process *process)
{
    return process->python ? process->python->problem : NULL;
}

/* A row keeps its name when Python forgets it, as the thread ends. */
static void name_row(const struct sampled_thread *thread, const char *name)
{
    char *const own = thread->row->python_name;
    if (!name && !*own && thread->id.tid == thread->process->space.inner_pid)
        name = "MainThread";
    if (name)
        snprintf(own, sizeof thread->row->python_name, "%s", name);
}

static void list_threads(const struct sampled_process *process, int64_t max_age_ns)
{
    struct python_process *const python = process->python;
    const int64_t now_ns = timebase_now();
    if (now_ns - python->listed_ns < max_age_ns)
        return;
    python->listed_ns = now_ns;
    runtime_list_threads(&python->runtime);
    MAP_EACH (const struct sampled_thread, thread, &process->threads) {
        const struct python_thread *const known =
            MAP_FIND(struct python_thread, &python->runtime.threads, thread->id.tid);
        if (known)
            name_row(thread, known->name);
    }
}

static struct python_history *history_of(struct sampled_thread *thread)
{
    if (!thread->python)
        thread->python = xzalloc(1, sizeof *thread->python);
    return thread->python;
}

static bool read_stack(struct sampled_thread *thread, struct python_stack *stack)
{
    struct python_process *const python = thread->process->python;
    struct python_history *const history = history_of(thread);
    if (!runtime_thread(&python->runtime, thread->id.tid))
        list_threads(thread->process, history->backoff_ns);
    else if (!*thread->row->python_name && !history->has_sought_name)
        list_threads(thread->process, 0);
    history->has_sought_name = true;
    const struct python_thread *const known =
        MAP_FIND(struct python_thread, &python->runtime.threads, thread->id.tid);
    history->backoff_ns = known ? 0 : MIN(history->backoff_ns + LIST_BACKOFF_NS, MAX_LIST_AGE_NS);
    return known && python_stack_read(stack, &python->runtime, known);
}

static void add_reading(struct sampled_thread *thread, int64_t sample_ns)
{
    struct python_history *const history = history_of(thread);
    if (sample_ns <= history->newest_ns)
        return;
    struct python_reading *const reading = &history->readings[history->count++ % READINGS];
    reading->time_ns = history->newest_ns = timebase_now();
    reading->is_sound = read_stack(thread, &reading->stack);
    reading->task = tasks_find(&thread->id, reading->time_ns).path;
    /* The viewer may itself have been preempted while it read. */
    reading->was_awake =
        perf_peek(&thread->ring).is_awake && timebase_now() - reading->time_ns < PROMPT_NS;
}

void python_follow_ring(struct sampled_thread *thread)
{
    const int64_t sample_ns = perf_peek(&thread->ring).sample_ns;
    if (sample_ns && python_is_readable(thread->process))
        add_reading(thread, sample_ns + thread->process->sampler->perf_shift_ns);
}

void python_read_blocked(struct sampled_thread *thread)
{
    struct python_process *const python = thread->process->python;
    if (python_is_readable(thread->process))
        python->has_blocked = read_stack(thread, &python->blocked);
}

static bool is_usable(const struct sampled_thread *thread, const struct python_reading *reading)
{
    return reading->is_sound &&
           reading->stack.generation == thread->process->python->runtime.codes.generation;
}

/*
 * A prompt reading is used even if the thread has left the sampled function, since it is then as
 * fair a sample as the other. To prefer a fit would favour the functions that are often seen.
 */
static const struct python_stack *choose_reading(const struct sampled_thread *thread,
                                                 const struct native_stack *native,
                                                 const struct path *task)
{
    const struct python_history *const history = thread->python;
    const struct python_stack *best = NULL;
    enum stack_fit best_fit = FIT_SPILLED;
    int64_t best_gap_ns = INT64_MAX;
    for (size_t i = 0; i < MIN(history->count, READINGS); i++) {
        const struct python_reading *const reading = &history->readings[i];
        const int64_t gap_ns = reading->time_ns - native->time_ns;
        const bool is_prompt = gap_ns >= 0 && gap_ns < PROMPT_NS;
        if (!is_usable(thread, reading) || (reading->task != task && !is_prompt))
            continue;
        if (is_prompt && reading->was_awake && reading->task == task)
            return &reading->stack;
        const enum stack_fit fit = mixed_fit(native, &reading->stack);
        if (fit > best_fit || (fit == best_fit && llabs(gap_ns) < best_gap_ns)) {
            best = &reading->stack;
            best_fit = fit;
            best_gap_ns = llabs(gap_ns);
        }
    }
    return best;
}

/* If no reading has caught the sampled function, the newest one in a caller gives the callers. */
static struct python_stack choose_callers(const struct sampled_thread *thread,
                                          const struct native_stack *native,
                                          const struct path *task)
{
    const struct python_history *const history = thread->python;
    struct python_stack callers = {0};
    for (size_t age = 1; age <= MIN(history->count, READINGS) && !callers.frames.count; age++) {
        const struct python_reading *const reading =
            &history->readings[(history->count - age) % READINGS];
        if (is_usable(thread, reading) && reading->task == task)
            callers = mixed_fit_callers(native, &reading->stack);
    }
    return callers;
}

static const struct path *add_stack(struct sampled_process *process, struct task_at task,
                                    const struct native_stack *native,
                                    const struct python_stack *stack)
{
    struct sampler *const sampler = process->sampler;
    const bool evaluates = mixed_find_evaluator(native) < native->chain->count;
    if (stack && !stack->frames.count)
        stack = NULL;
    if (!python_is_readable(process) ||
        (!evaluates && (!stack || native->chain->ending == ENDING_WHOLE)))
        return stack_paths_add(&sampler->paths, task, native->space, native->chain,
                               native->time_ns);

    sampler->python_stacks++;
    sampler->unread_python_stacks += !stack;
    frame_names names = {0};
    mixed_name_frames(native, stack, process->python->module, &names);
    const struct path *const path = stack_paths_add_names(
        &sampler->paths, task, &names, stack && stack->is_cut ? ENDING_CUT : ENDING_WHOLE);
    vec_free(&names);
    return path;
}

const struct path *python_running_stack(struct sampled_thread *thread, struct task_at task,
                                        const struct stack_copy *copy,
                                        const struct call_chain *chain, int64_t time_ns)
{
    struct sampled_process *const process = thread->process;
    const struct native_stack native = {&process->space, chain, time_ns, copy, .is_blocked = false};
    discover(process, chain, time_ns);
    if (!python_is_readable(process))
        return add_stack(process, task, &native, NULL);
    add_reading(thread, time_ns);
    const struct python_stack *const stack = choose_reading(thread, &native, task.path);
    if (stack)
        return add_stack(process, task, &native, stack);
    const struct python_stack callers = choose_callers(thread, &native, task.path);
    return add_stack(process, task, &native, &callers);
}

const struct path *python_blocked_stack(struct sampled_thread *thread, struct task_at task,
                                        const struct call_chain *chain, int64_t time_ns)
{
    struct sampled_process *const process = thread->process;
    const struct python_process *const python = process->python;
    const struct native_stack native = {&process->space, chain, time_ns, .is_blocked = true};
    if (discover(process, chain, time_ns))
        return NULL;
    /* A thread of C has entered Python since the last list was made. */
    if (thread->python && thread->python->backoff_ns > LIST_BACKOFF_NS &&
        mixed_find_evaluator(&native) < chain->count) {
        thread->python->backoff_ns = 0;
        return NULL;
    }
    return add_stack(process, task, &native,
                     python && python->has_blocked ? &python->blocked : NULL);
}

void python_name_threads(struct sampled_process *process)
{
    if (python_is_readable(process))
        list_threads(process, MAX_LIST_AGE_NS);
}

/* The innermost function that is the program's own; or with none, the innermost; or null. */
static const char *own_function(const struct python_stack *stack)
{
    if (!stack->frames.count)
        return NULL;
    if (stack->is_collecting)
        return STACK_COLLECTING;
    VEC_EACH (frame, &stack->frames)
        if (!source_is_python_library(frame->code->file))
            return frame->code->function;
    return stack->frames.items[0].code->function;
}

struct wait python_gil_wait(const struct sampled_thread *thread, const struct thread_wait *wait)
{
    struct sampled_process *const process = thread->process;
    if (wait->call != SYS_futex || !python_is_readable(process))
        return (struct wait){0};
    struct python_process *const python = process->python;
    const struct python_thread *const waiter = runtime_thread(&python->runtime, thread->id.tid);
    if (!waiter || !runtime_is_gil(&python->runtime, waiter, wait->arguments[0]))
        return (struct wait){0};

    const struct python_thread *const holder = runtime_gil_holder(&python->runtime, waiter);
    if (!holder || holder == waiter)
        return (struct wait){.type = WAIT_ON_GIL};
    const pid_t tid = *(const pid_t *)map_key(holder);
    python_stack_read(&python->blocked, &python->runtime, holder);
    const char *const function = own_function(&python->blocked);
    const struct sampled_thread *const sampled =
        MAP_FIND(struct sampled_thread, &process->threads, tid);
    if (!sampled)
        return (struct wait){.type = WAIT_ON_GIL};
    const struct thread_row *const row = sampled->row;
    return (struct wait){*row->python_name ? row->python_name : row->state.name, function, tid,
                         .type = WAIT_ON_GIL};
}
