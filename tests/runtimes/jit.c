/* ITT's JIT interface, read back from the segment. */
#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "reader/decode/segment.h"
#include "reader/system/timebase.h"
#include "runtimes/common.h"
#include "segment/jit.h"

SUITE(jit);

#define COLLECTOR BUILD_DIR "/libitt-top-collector.so"
#define WITH_COLLECTOR "env INTEL_JIT_PROFILER64=" COLLECTOR " INTEL_LIBITTNOTIFY64=" COLLECTOR

enum { FLOOD = 20000 };

struct announcements {
    uint64_t base; /* of the program's code */
    uint64_t count, lost;
    int64_t last_ns;
    FILE *stream;
    char *lines; /* "offset+size name" for each */
};

static void take(void *context, const struct jit_code *code)
{
    struct announcements *const all = context;
    assert_between(code->time_ns, all->last_ns, timebase_now());
    all->last_ns = code->time_ns;
    all->count++;
    fprintf(all->stream, "%" PRIu64 "+%" PRIu64 " %s\n", code->address - all->base, code->size,
            code->name ? code->name : "unloaded");
}

static void read_segment(struct segment *segment, struct announcements *all)
{
    uint64_t cursor = 0;
    all->lost = jit_read(segment, &cursor, take, all);
    assert_is(cursor, all->count + all->lost);
    const uint64_t count = all->count;
    assert_is(jit_read(segment, &cursor, take, all), 0);
    assert_is(all->count, count);
}

static struct announcements read_process(pid_t pid, uint64_t base, int64_t since_ns)
{
    struct announcements all = {.base = base, .last_ns = since_ns};
    struct catalog catalog = {0};
    size_t size;
    all.stream = open_memstream(&all.lines, &size);
    const char *const path = getenv("ITT_TOP_DIR");
    DIR *const dir = path ? opendir(path) : NULL;
    cr_assert_not_null(dir);
    for (const struct dirent *file; (file = readdir(dir));) {
        char *problem = NULL;
        struct segment *const segment = segment_open(dirfd(dir), file->d_name, &catalog, &problem);
        free(problem);
        if (segment && segment_origin(segment)->pid == pid)
            read_segment(segment, &all);
        if (segment)
            segment_close(segment);
    }
    closedir(dir);
    catalog_free(&catalog);
    fclose(all.stream);
    keep_until_teardown(all.lines, free);
    return all;
}

static struct announcements generate(const char *settings, const char *scene)
{
    const int64_t start_ns = timebase_now();
    struct target *const target =
        target_start(WITH_COLLECTOR " %s %s %s", settings,
                     built_program("runtimes/generator", NEEDS_INTEL), scene);
    char *address;
    const pid_t pid = (pid_t)strtol(target_read_line(target), &address, 10);
    const struct announcements all = read_process(pid, strtoull(address, NULL, 16), start_ns);
    assert_is(target_finish(target, 0), 0);
    return all;
}

Test(jit, every_version_of_each_event_needs_no_handshake)
{
    char cut[SEG_JIT_NAME_BYTES] = "";
    memset(cut, 'w', sizeof cut - 1);
    const struct announcements all = generate("", "every_event");
    cr_assert_str_eq(all.lines, text("0+16 first\n16+32 second\n48+8 third\n20+4 inlined\n"
                                     "64+16 first\n64+16 unloaded\n0+16 unloaded\n80+16 %s\n",
                                     cut));
    assert_is(all.lost, 0);
}

Test(jit, a_forked_child_has_its_parents_code)
{
    cr_assert_str_eq(generate("", "fork").lines, "0+16 inherited\n");
}

Test(jit, a_flood_keeps_the_newest_and_counts_the_rest)
{
    const struct announcements all = generate("", "flood");
    assert_is(all.count, SEG_JIT_EVENTS - 1);
    assert_is(all.count + all.lost, FLOOD);
    assert_has(all.lines, text("\n%d+16 kernel\n", (FLOOD - 1) * 16));
}

Test(jit, what_finds_no_memory_is_counted)
{
    const struct announcements all = generate("ITT_TOP_MEMORY=1M", "flood");
    assert_between(all.count, 1, 1024);
    assert_is(all.count + all.lost, FLOOD);
}

Test(jit, onednn_announces_its_kernels)
{
    const int64_t start_ns = timebase_now();
    struct target *const target = target_start(WITH_COLLECTOR " OMP_NUM_THREADS=1 %s stay",
                                               built_program("clients/onednn", "libdnnl-dev"));
    assert_has(target_read_line(target), "c[0]");
    assert_has(read_process(target->pid, 0, start_ns).lines, " jit_uni_kernel");
    assert_is(target_finish(target, 0), 0);
}
