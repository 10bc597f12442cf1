#include "reader/sampler/perf.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "util/vec.h"

enum { MOST_STACK_BYTES = 32 << 10, SAMPLE_EXTRA_BYTES = 512 };

/* A ring holds at least seven samples. */
static uint32_t stack_bytes_for(size_t ring_size)
{
    return (uint32_t)MIN(ring_size / 8, MOST_STACK_BYTES);
}

static int open_event(pid_t tid, int64_t period_ns, size_t size, bool with_kernel)
{
    struct perf_event_attr wish = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof wish,
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .sample_period = (uint64_t)period_ns,
        .sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
        .sample_regs_user = machine_perf_registers,
        .sample_stack_user = stack_bytes_for(size),
        .exclude_kernel = !with_kernel,
        .exclude_hv = true,
        .mmap = true,
        .comm = true,
        .task = true,
        .context_switch = true,
        .sample_id_all = true,
        .use_clockid = true,
        .clockid = CLOCK_MONOTONIC,
    };
    return (int)syscall(SYS_perf_event_open, &wish, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

enum perf_outcome perf_open(struct perf_ring *ring, pid_t tid, int64_t period_ns, size_t size)
{
    bool with_kernel = true;
    for (; size >= PERF_LEAST_BYTES; size /= 2) {
        int fd = open_event(tid, period_ns, size, with_kernel);
        if (fd < 0 && errno == EACCES)
            fd = open_event(tid, period_ns, size, with_kernel = false);
        if (fd < 0)
            return PERF_REFUSED;

        /* The mapping keeps the event alive. */
        void *const page =
            mmap(NULL, size + (size_t)getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
        close(fd);
        if (page != MAP_FAILED) {
            *ring = (struct perf_ring){page, size, with_kernel};
            return PERF_OPENED;
        }
    }
    return PERF_NO_MEMORY;
}

void perf_close(struct perf_ring *ring)
{
    if (ring->page)
        munmap(ring->page, ring->size + (size_t)getpagesize());
    *ring = (struct perf_ring){0};
}

static uint64_t unread_bytes(const struct perf_ring *ring)
{
    return __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE) - ring->page->data_tail;
}

bool perf_has_news(const struct perf_ring *ring)
{
    return unread_bytes(ring) != 0;
}

bool perf_is_full(const struct perf_ring *ring)
{
    return unread_bytes(ring) + stack_bytes_for(ring->size) + SAMPLE_EXTRA_BYTES > ring->size;
}

static void copy_out(const struct perf_ring *ring, void *into, size_t size)
{
    const char *const data = (const char *)ring->page + ring->page->data_offset;
    const size_t start = ring->page->data_tail & (ring->size - 1);
    const size_t before_wrap = MIN(size, ring->size - start);
    memcpy(into, data + start, before_wrap);
    memcpy((char *)into + before_wrap, data, size - before_wrap);
}

/* The time, the kind of registers, the registers, the stack's room, the stack and its size. */
static void parse_sample(const uint64_t *words, struct perf_record *record)
{
    record->monotonic_ns = (int64_t)words[0];
    if (words[1] != PERF_SAMPLE_REGS_ABI_64)
        return;
    record->registers = machine_from_perf(words + 2);
    const uint64_t *const stack = words + 2 + REGISTERS + 1 + 1, room = stack[-1];
    record->stack = (const char *)stack;
    record->stack_size = room ? stack[room / sizeof *stack] : 0;
    record->stack_goes_on = record->stack_size == room;
}

static enum perf_news news_of(const struct perf_event_header *header)
{
    switch (header->type) {
    case PERF_RECORD_SAMPLE:
        return NEWS_SAMPLE;
    case PERF_RECORD_SWITCH:
        if (!(header->misc & PERF_RECORD_MISC_SWITCH_OUT))
            return NEWS_RUNS;
        return header->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? NEWS_PREEMPTED : NEWS_SLEEPS;
    case PERF_RECORD_MMAP:
        return NEWS_MAPPED_CODE;
    case PERF_RECORD_LOST:
        return NEWS_LOST;
    case PERF_RECORD_COMM:
        return header->misc & PERF_RECORD_MISC_COMM_EXEC ? NEWS_ENDED : NEWS_OTHER;
    case PERF_RECORD_EXIT:
        return NEWS_ENDED;
    default:
        return NEWS_OTHER;
    }
}

bool perf_next(struct perf_ring *ring, struct perf_record *record)
{
    static uint64_t words[(UINT16_MAX + 1) / sizeof(uint64_t)];
    struct perf_event_header header;
    if (!perf_has_news(ring))
        return false;
    copy_out(ring, &header, sizeof header);
    copy_out(ring, words, header.size);
    __atomic_store_n(&ring->page->data_tail, ring->page->data_tail + header.size, __ATOMIC_RELEASE);

    /* Every record but a sample ends with its time. */
    *record = (struct perf_record){.news = news_of(&header),
                                   .monotonic_ns = (int64_t)words[header.size / sizeof *words - 1]};
    if (record->news == NEWS_SAMPLE)
        parse_sample(words + 1, record);
    return true;
}
