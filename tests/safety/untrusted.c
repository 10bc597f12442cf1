/*
 * A segment may hold anything. The viewer says what is wrong, and never crashes, hangs or uses
 * unbounded memory.
 */
#include <fcntl.h>
#include <glob.h>
#include <sys/mman.h>

#include "fuzz/examine.h"
#include "safety/hostile.h"
#include "segment/layout.h"

SUITE(untrusted);

#define FAKE "$ITT_TOP_DIR/itt-top.0123456789abcdef.seg"
#define AT(type, offset) ((type *)(void *)(base + seg_untag(offset)))

/* Leaves a dead segment with something of everything in it, and maps it for changing. */
static char *make_segment(void)
{
    run("rm -f $ITT_TOP_DIR/*; xargs -0 -a $SOURCE/tests/fuzz/seed.script itt-top exec script");
    glob_t found;
    cr_assert(glob(text("%s/*.seg", getenv("ITT_TOP_DIR")), 0, NULL, &found) == 0);
    const int fd = open(found.gl_pathv[0], O_RDWR);
    char *const base = mmap(NULL, 1 << 20, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    cr_assert(base != MAP_FAILED);
    close(fd);
    globfree(&found);
    return base;
}

static void assert_error_names(const char *cause)
{
    const struct result result = run("timeout 20 itt-top report --all");
    assert_between(result.status, 0, 1);
    assert_has(result.err, cause);
}

Test(untrusted, files_of_other_kinds)
{
    static const char *const cases[][2] = {
        {"ln -s /etc/passwd " FAKE, "a symbolic link"},
        {"mkfifo " FAKE, "not a regular file"},
        {"mkdir " FAKE, "not a regular file"},
        {"touch " FAKE, "not an itt-top segment"},
        {"seq 9999 > " FAKE, "not an itt-top segment"},
        {"printf 'itt-top\\0\\11\\0\\0\\0' > " FAKE, "layout version 9"},
        {"printf 'itt-top\\0\\3\\0\\0\\0' > " FAKE, "it was truncated"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        run_ok("rm -rf " FAKE "; %s", cases[i][0]);
        assert_error_names(cases[i][1]);
        run_ok("timeout 20 itt-top exec script 'name x'");
    }
}

Test(untrusted, cycles_and_wild_offsets)
{
    static const char *const causes[] = {
        "circle",   "circle",    "circle", "circle", "outside", "too long", "shorter than it says",
        "too deep", "too large", "counter"};
    for (size_t damage = 0; damage < COUNT_OF(causes); damage++) {
        char *const base = make_segment();
        struct seg_header *const header = AT(struct seg_header, 0);
        struct seg_slot *const thread = AT(struct seg_slot, header->slots);
        struct seg_node *const node = AT(struct seg_node, thread->nodes);
        struct seg_ring *ring = thread->rings;
        while (!ring->head)
            ring++;
        const struct {
            volatile void *field;
            uint32_t value;
        } changes[] = {
            {&thread->next, header->slots},
            {&node->next, thread->nodes},
            {&node->parent, thread->nodes},
            {&AT(struct seg_async_block, header->async_blocks)->next, header->async_blocks},
            {&node->name, 0xffffffc0},
            {&AT(struct seg_text, node->name)->length, 0x7fffffff},
            {&header->reserved_bytes, 200 << 20},
            {&thread->stack, thread->stack | 40},
            {&ring->spans, ring->spans | 40},
            {&AT(struct seg_counter, header->counters)->next, header->counters}};
        *(volatile uint32_t *)changes[damage].field = changes[damage].value;
        assert_error_names(causes[damage]);
        assert_between(segment_kib(), 16, 1024);
    }
}

Test(untrusted, truncated_while_mapped)
{
    struct target *const target = script_start("300* begin d a#, end d");
    struct target *const viewer =
        target_start("itt-top report -f json --follow -d 10ms -p %d 2> errors", target->pid);
    target_read_line(viewer);
    run_ok("truncate -s 4096 $ITT_TOP_DIR/*.seg");
    WAIT_UNTIL(warning_count(only_process(parse(target_read_line(viewer))), "damaged"));
    assert_has(run_ok("cat errors"), "damaged: it was truncated");
}

Test(untrusted, a_module_path_may_lead_anywhere)
{
    static const char *const replacements[] = {
        "mkfifo module", "ln -s /dev/zero module", "mkdir module",
        "head -c 5000 $BUILD/tests/programs/script > module",
        "head -c 64 $BUILD/tests/programs/script > module; truncate -s 100G module"};
    run("cp $BUILD/tests/programs/script module; itt-top exec ./module 'begin_fn d own; kill'");
    for (size_t i = 0; i < COUNT_OF(replacements); i++)
        assert_has(run_ok("rm -r module; %s; timeout 20 itt-top report --all", replacements[i]),
                   " module+0x");
}

/* Opening a device can have side effects. A FIFO reveals an open, which unblocks its writer. */
Test(untrusted, a_module_that_is_no_regular_file_is_not_even_opened)
{
    run("cp $BUILD/tests/programs/script module; itt-top exec ./module 'begin_fn d own; kill'; rm "
        "module; mkfifo module");
    struct target *const writer = target_start("bash -c 'echo ready; : > module'");
    const char *const is_blocked = text("grep -q '^State:.S' /proc/%d/status", writer->pid);
    target_read_line(writer);
    WAIT_UNTIL(run("%s", is_blocked).status == 0);
    assert_has(run_ok("itt-top report --all"), " module+0x");
    run_ok("%s", is_blocked);
}

Test(untrusted, random_corruption)
{
    static const uint32_t nasty[] = {0,          1,          63,         64,        4096,
                                     0x7fffffff, 0x80000000, 0xffffffc0, 0xffffffff};
    const char *const base = make_segment();
    const size_t size = ((const struct seg_header *)(const void *)base)->reserved_bytes,
                 count = size / sizeof(uint32_t);
    uint32_t *const words = malloc(size);
    keep_until_teardown(words, free);

    uint64_t seed = 1;
    int outcomes[EXAMINED_OUTCOMES] = {0};
    for (int round = 0; round < 400; round++) {
        memcpy(words, base, size);
        for (int changed = 0; changed < 4;) {
            uint32_t *const word = &words[random_below(&seed, count)];
            if (!*word && random_below(&seed, 50))
                continue;
            *word = changed++ % 2 ? nasty[random_below(&seed, COUNT_OF(nasty))]
                                  : (uint32_t)random_below(&seed, size) & ~63U;
        }
        outcomes[examine_segment(words, size)]++;
    }
    cr_assert_gt(outcomes[EXAMINED_SOUND], 10);
    cr_assert_gt(outcomes[EXAMINED_DAMAGED], 10);
}
