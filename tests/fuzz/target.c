/* The libFuzzer entry point, for `make fuzz`. The first bytes of an input say what it is. */
#include <unistd.h>

#include "export/diff.h"
#include "fuzz/examine.h"
#include "reader/python/mixed_stack.h"
#include "reader/sampler/stack_paths.h"
#include "segment/files.h"
#include "store/read/player.h"
#include "unit/reader/python/fake_python.h"

enum { MAX_MOMENTS = 8, STACK_WORDS = 1024 };

static void examine_recording(const uint8_t *data, size_t size)
{
    char path[] = SEG_DEFAULT_DIR "/itt-top-fuzz.XXXXXX";
    struct session session;
    struct window window;
    struct player player;
    examine_write_file(path, data, size);
    session_init(&session);
    window_open(&window, &session);
    player_open(&player, &session.catalog, &(char *){path}, 1);

    const struct sink sink = session_sink(&session);
    for (int i = 0; i < MAX_MOMENTS && player_next_ns(&player); i++)
        player_step(&player, &sink);
    for (int is_window = 0; session.moments.count && is_window < 2; is_window++) {
        window_move(&window, is_window ? session.moments.items[0] : WHOLE_LIFE,
                    session_newest(&session));
        examine_window(&window, NULL);
    }
    player_close(&player);
    window_close(&window);
    session_free(&session);

    static const char *const endings[] = {"", "-wal", "-shm"};
    for (size_t i = 0; i < LENGTH(endings); i++) {
        char *const file = xprintf("%s%s", path, endings[i]);
        unlink(file);
        free(file);
    }
}

/* The first half of the lines is the old side, and the whole is the new. */
static void examine_reports(const uint8_t *data, size_t size)
{
    const uint8_t *const middle = memmem(data + size / 2, size - size / 2, "\n{", 2);
    struct comparison comparison = {.metric = column_with_key(size % 2 ? "p99" : "mean"),
                                    .by = size % 3 ? NULL : "key"};
    bool is_sound = true;
    for (enum side side = 0; side < SIDES; side++) {
        const size_t length = side == SIDE_OLD && middle ? (size_t)(middle - data) : size;
        char *const copy = xcopy(data, length);
        FILE *const file = fmemopen(copy, length, "r");
        char *const problem = json_runs_read(&comparison, side, "run", file);
        is_sound &= !problem;
        free(problem);
        fclose(file);
        free(copy);
    }
    if (is_sound) {
        FILE *const nowhere = fopen("/dev/null", "w");
        comparison_judge(&comparison);
        write_diff_text(nowhere, &comparison);
        write_diff_json(nowhere, &comparison);
        fclose(nowhere);
    }
    comparison_free(&comparison);
}

/* Addresses differ from run to run, so a word's low bits say what the rest is an offset from. */
static uint64_t relocate_word(uint64_t word, uint64_t sp)
{
    switch (word % 4) {
    case 1:
        return (uintptr_t)unwind + (uint64_t)(int64_t)(int16_t)(word >> 8);
    case 2:
        return (uintptr_t)sqlite3_step + (uint64_t)(int64_t)(int16_t)(word >> 8);
    case 3:
        return sp + (word >> 8) % (sizeof word * STACK_WORDS);
    default:
        return word;
    }
}

/* The words are the program counter, the frame pointer, and then a stack in our own code. */
static void examine_stack(const uint8_t *data, size_t size)
{
    static struct address_space space;
    if (!space.pid) {
        space.pid = space.inner_pid = getpid();
        space_refresh(&space, 1, 0);
    }
    const uint64_t sp = UINT64_C(0x7f0000000000);
    const size_t count = MIN(size / sizeof sp, STACK_WORDS);
    if (count < 2)
        return;
    uint64_t *const words = xcopy(data, count * sizeof *words);
    for (size_t i = 0; i < count; i++)
        words[i] = relocate_word(words[i], sp);

    struct stack_copy copy = {
        {.pc = words[0]}, (const char *)(words + 2), (count - 2) * sizeof *words, size % 2};
    registers_set(&copy.registers, REGISTER_SP, sp);
    if (words[1])
        registers_set(&copy.registers, REGISTER_FP, words[1]);
    struct call_chain chain;
    struct catalog catalog = {0};
    unwind(&space, &copy, 1, &chain);
    stack_paths_add(&(struct stack_paths){.catalog = &catalog}, (struct task_at){0}, &space, &chain,
                    1);
    catalog_free(&catalog);
    free(words);
}

static void examine_perf_map(const uint8_t *data, size_t size)
{
    char temporary[] = "/tmp/itt-top-fuzz.XXXXXX";
    const struct short_text path = format_short("/tmp/perf-%d.map", getpid());
    struct generated_code generated = {0};
    examine_write_file(temporary, data, size);
    if (rename(temporary, path.text) != 0)
        abort();
    generated_read_perf_map(&generated, getpid(), getpid());
    unlink(path.text);
    VEC_EACH (code, &generated.code)
        if (!generated_name(&generated, code->address, 1))
            abort();
    generated_free(&generated);
}

static void examine_python_thread(struct python_runtime *runtime,
                                  const struct python_thread *thread)
{
    static const struct call_chain no_calls;
    struct python_stack stack = {0};
    frame_names names = {0};
    runtime_is_gil(runtime, thread, thread->state);
    runtime_gil_holder(runtime, thread);
    if (python_stack_read(&stack, runtime, thread))
        mixed_name_frames(&(struct native_stack){.chain = &no_calls}, &stack, NULL, &names);
    VEC_EACH (name, &names)
        if (!*name->function)
            abort();
    vec_free(&names);
    vec_free(&stack.frames);
}

/* Each word overwrites one of a sound heap's. It gives the place, and a number or a pointer. */
static void examine_python(const uint8_t *data, size_t size)
{
    static struct fake_python fake;
    fake_python_build(&fake, PYTHON_OLDEST + size % (PYTHON_NEWEST - PYTHON_OLDEST + 1));
    for (uint64_t word; size >= sizeof word; data += sizeof word, size -= sizeof word) {
        memcpy(&word, data, sizeof word);
        const size_t place = (uint16_t)word % fake.used / sizeof word * sizeof word;
        const uint64_t number = (uint64_t)((int64_t)word >> 24);
        const uint64_t start = (uintptr_t)fake.memory;
        fake_set(start + place, word >> 16 & 1 ? start + number % fake.used : number);
    }
    struct python_runtime runtime = {0};
    char *const unsupported = runtime_open(&runtime, getpid(), fake.symbols);
    if (!unsupported)
        runtime_list_threads(&runtime);
    MAP_EACH (const struct python_thread, thread, &runtime.threads)
        examine_python_thread(&runtime, thread);
    runtime_close(&runtime);
    free(unsupported);
}

static bool starts_with(const uint8_t *data, size_t size, const char *start)
{
    return size >= strlen(start) && memcmp(data, start, strlen(start)) == 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (starts_with(data, size, "SQLite"))
        examine_recording(data, size);
    else if (starts_with(data, size, "{") || starts_with(data, size, "["))
        examine_reports(data, size);
    else if (starts_with(data, size, "stack\n"))
        examine_stack(data + strlen("stack\n"), size - strlen("stack\n"));
    else if (starts_with(data, size, "map\n"))
        examine_perf_map(data + strlen("map\n"), size - strlen("map\n"));
    else if (starts_with(data, size, "python\n"))
        examine_python(data + strlen("python\n"), size - strlen("python\n"));
    else
        examine_segment(data, size);
    return 0;
}
