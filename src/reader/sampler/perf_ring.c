#include "reader/sampler/perf_ring.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "segment/ticks.h"
#include "util/vec.h"

enum { SAMPLE_OVERHEAD_BYTES = 512, FIRST_SAMPLE_NS = 50000 };

/* The registers to sample, and the index of each in a sample, by DWARF number and then the pc. */
#ifdef __x86_64__
#define PERF_REGISTER_MASK 0xff01ff /* AX, BX, CX, DX, SI, DI, BP, SP, IP, and R8 to R15 */
#define PERF_REGISTER_INDEX(n) \
    ((const int[]){0, 3, 2, 1, 4, 5, 6, 7, 9, 10, 11, 12, 13, 14, 15, 16, 8}[n])
#else
#define PERF_REGISTER_MASK 0x1ffffffff /* X0 to X30, SP and PC */
#define PERF_REGISTER_INDEX(n) (n)
#endif

/* A ring holds at least seven samples. */
static uint32_t stack_bytes_for(size_t ring_size)
{
    return (uint32_t)MIN(ring_size / 8, PERF_MAX_STACK_BYTES);
}

/* All events of a ring write samples of this one layout. Only a page fault has an address. */
static struct perf_event_attr attributes_for(const struct perf_ring *ring, uint64_t kind,
                                             int64_t period)
{
    return (struct perf_event_attr){
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof(struct perf_event_attr),
        .config = kind,
        .sample_period = (uint64_t)period,
        .sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_CPU |
                       PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
        .sample_regs_user = PERF_REGISTER_MASK,
        .sample_stack_user = stack_bytes_for(ring->size),
        .exclude_kernel = !ring->includes_kernel,
        .exclude_hv = true,
        .sample_id_all = true,
        .wakeup_events = ring->wakes,
        .use_clockid = true,
        .clockid = CLOCK_MONOTONIC,
    };
}

static int open_event(struct perf_event_attr *event, pid_t tid)
{
    return (int)syscall(SYS_perf_event_open, event, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

static int open_clock(const struct perf_ring *ring, const struct perf_options *options)
{
    struct perf_event_attr event =
        attributes_for(ring, PERF_COUNT_SW_CPU_CLOCK, options->period_ns);
    event.mmap = event.mmap2 = event.comm = event.task = true;
    event.context_switch = true;
    return open_event(&event, options->tid);
}

/*
 * Adds a further event to a ring. Returns its descriptor, or zero on failure. These events are
 * optional, so they leave half of our descriptors free.
 */
static int add_event(struct perf_event_attr event, pid_t tid, int ring_fd, bool is_one_shot)
{
    event.disabled = is_one_shot;
    const int fd = open_event(&event, tid);
    if (fd > 0 && fd < sysconf(_SC_OPEN_MAX) / 2 &&
        ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring_fd) == 0 &&
        (!is_one_shot || ioctl(fd, PERF_EVENT_IOC_REFRESH, 1) == 0))
        return fd;
    if (fd >= 0)
        close(fd);
    return 0;
}

/* What the cheapest kind of page fault takes on this machine, measured once on ourselves. */
static int64_t page_fault_ns(void)
{
    enum { ROUNDS = 3, PAGES = 64 };
    static int64_t min_ns = INT64_MAX;
    const size_t page = (size_t)getpagesize();
    for (int round = min_ns == INT64_MAX ? 0 : ROUNDS; round < ROUNDS; round++) {
        char *const memory =
            mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (memory == MAP_FAILED)
            break;
        const int64_t start_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
        for (size_t i = 0; i < PAGES; i++)
            ((volatile char *)memory)[i * page] = 1;
        const int64_t each_ns = (clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns) / PAGES;
        min_ns = CLAMP(each_ns, 100, min_ns);
        munmap(memory, PAGES * page);
    }
    return min_ns;
}

static void add_events(struct perf_ring *ring, const struct perf_options *options, int ring_fd)
{
    if (ring->wakes)
        epoll_ctl(options->wake_fd, EPOLL_CTL_ADD, ring_fd,
                  &(struct epoll_event){.events = EPOLLIN | EPOLLET});
    if (options->with_first_sample)
        ring->first_sample_fd =
            add_event(attributes_for(ring, PERF_COUNT_SW_CPU_CLOCK, FIRST_SAMPLE_NS), options->tid,
                      ring_fd, true);
    /*
     * No other sample tells a page fault from the code that caused it, so faults are sampled too.
     * An odd period does not keep step with loops over whole buffers.
     */
    const int64_t faults = options->period_ns / page_fault_ns() | 1;
    ring->fault_fd = add_event(attributes_for(ring, PERF_COUNT_SW_PAGE_FAULTS, faults),
                               options->tid, ring_fd, false);
}

static void *map_ring(const struct perf_ring *ring, int fd)
{
    return mmap(NULL, ring->size + (size_t)getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, fd,
                0);
}

int perf_open(struct perf_ring *ring, struct perf_options options)
{
    struct perf_ring made = {.wakes = options.wake_fd != 0, .includes_kernel = true};
    for (made.size = options.size; made.size >= PERF_MIN_BYTES; made.size /= 2) {
        int fd = open_clock(&made, &options);
        /* An ordinary user may not sample the kernel. */
        if (fd < 0 && errno == EACCES) {
            made.includes_kernel = false;
            fd = open_clock(&made, &options);
        }
        if (fd < 0)
            return errno;

        made.page = map_ring(&made, fd);
        if (made.page != MAP_FAILED)
            add_events(&made, &options, fd);
        /* The mapping keeps the event alive. */
        close(fd);
        if (made.page != MAP_FAILED) {
            *ring = made;
            return 0;
        }
    }
    return ENOMEM;
}

static int open_probe(const struct perf_ring *ring, pid_t tid, int64_t delay_ns)
{
    struct perf_event_attr event = attributes_for(ring, PERF_COUNT_SW_CPU_CLOCK, delay_ns);
    event.sample_stack_user = PERF_MAX_STACK_BYTES;
    event.disabled = true;
    return open_event(&event, tid);
}

bool perf_is_allowed(void)
{
    const int fd = open_probe(&(struct perf_ring){0}, 0, NS_PER_SECOND);
    return fd >= 0 && close(fd) == 0;
}

bool perf_open_probe(struct perf_ring *ring, pid_t tid, int64_t delay_ns)
{
    *ring = (struct perf_ring){.size = PERF_MIN_BYTES, .includes_kernel = true};
    int fd = open_probe(ring, tid, delay_ns);
    if (fd < 0 && errno == EACCES) {
        ring->includes_kernel = false;
        fd = open_probe(ring, tid, delay_ns);
    }
    if (fd < 0)
        return false;
    ring->first_sample_fd = fd;
    void *const page = map_ring(ring, fd);
    ring->page = page == MAP_FAILED ? NULL : page;
    if (ring->page && ioctl(fd, PERF_EVENT_IOC_REFRESH, 1) == 0)
        return true;
    perf_close(ring);
    return false;
}

int64_t perf_probe_ran_ns(const struct perf_ring *ring)
{
    int64_t ran_ns;
    return read(ring->first_sample_fd, &ran_ns, sizeof ran_ns) == sizeof ran_ns ? ran_ns : 0;
}

int64_t perf_stop_probe(const struct perf_ring *ring)
{
    ioctl(ring->first_sample_fd, PERF_EVENT_IOC_DISABLE, 0);
    return perf_probe_ran_ns(ring);
}

void perf_cancel_first_sample(struct perf_ring *ring)
{
    if (ring->first_sample_fd)
        close(ring->first_sample_fd);
    ring->first_sample_fd = 0;
}

void perf_close(struct perf_ring *ring)
{
    perf_cancel_first_sample(ring);
    if (ring->fault_fd)
        close(ring->fault_fd);
    if (ring->page)
        munmap(ring->page, ring->size + (size_t)getpagesize());
    *ring = (struct perf_ring){0};
}

static uint64_t unread_bytes(const struct perf_ring *ring)
{
    return ring->page
               ? __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE) - ring->page->data_tail
               : 0;
}

bool perf_has_records(const struct perf_ring *ring)
{
    return unread_bytes(ring) != 0;
}

bool perf_is_full(const struct perf_ring *ring)
{
    return unread_bytes(ring) + stack_bytes_for(ring->size) + SAMPLE_OVERHEAD_BYTES > ring->size;
}

/* `offset` counts from the oldest unread byte. */
static void copy_out(const struct perf_ring *ring, uint64_t offset, void *into, size_t size)
{
    const char *const data = (const char *)ring->page + ring->page->data_offset;
    const size_t start = (ring->page->data_tail + offset) & (ring->size - 1);
    const size_t before_wrap = MIN(size, ring->size - start);
    memcpy(into, data + start, before_wrap);
    memcpy((char *)into + before_wrap, data, size - before_wrap);
}

/* A sample starts with its time. Every other record ends with its time and its CPU. */
static int64_t peek_time_and_header(const struct perf_ring *ring, uint64_t offset,
                                    struct perf_event_header *header)
{
    int64_t time_ns;
    copy_out(ring, offset, header, sizeof *header);
    offset +=
        header->type == PERF_RECORD_SAMPLE ? sizeof *header : header->size - 2 * sizeof(uint64_t);
    copy_out(ring, offset, &time_ns, sizeof time_ns);
    return time_ns;
}

int64_t perf_next_mmap_ns(const struct perf_ring *ring)
{
    struct perf_event_header header;
    /* Times can be out of order, since a sample may interrupt the writing of another record. */
    int64_t latest_ns = 0;
    for (uint64_t offset = 0, end = unread_bytes(ring); offset < end; offset += header.size) {
        const int64_t time_ns = peek_time_and_header(ring, offset, &header);
        latest_ns = MAX(latest_ns, time_ns);
        if (header.type == PERF_RECORD_MMAP2)
            return latest_ns;
    }
    return INT64_MAX;
}

/* The registers are followed by the stack's size limit, that many bytes, and the size in use. */
static void parse_sample(const uint64_t *words, struct perf_record *record)
{
    enum { ADDRESS = 2, CPU, REGISTER_KIND, FIRST_REGISTER };
    record->event = words[ADDRESS] ? RING_PAGE_FAULT : RING_SAMPLE;
    record->cpu = (int)(uint32_t)words[CPU];
    if (words[REGISTER_KIND] != PERF_SAMPLE_REGS_ABI_64)
        return;
    const uint64_t *const values = words + FIRST_REGISTER;
    for (unsigned number = 0; number < REGISTERS; number++)
        registers_set(&record->stack.registers, number, values[PERF_REGISTER_INDEX(number)]);
    record->stack.registers.pc = values[PERF_REGISTER_INDEX(REGISTERS)];

    const uint64_t limit = values[REGISTERS + 1], *const stack = values + REGISTERS + 2;
    record->stack.bytes = (const char *)stack;
    record->stack.size = limit ? stack[limit / sizeof *stack] : 0;
}

static enum ring_event event_of(const struct perf_event_header *header)
{
    switch (header->type) {
    case PERF_RECORD_SWITCH:
        if (!(header->misc & PERF_RECORD_MISC_SWITCH_OUT))
            return RING_SWITCHED_IN;
        return header->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? RING_PREEMPTED : RING_BLOCKED;
    case PERF_RECORD_MMAP2:
        return RING_MMAP;
    case PERF_RECORD_LOST:
        return RING_LOST;
    case PERF_RECORD_COMM:
        return header->misc & PERF_RECORD_MISC_COMM_EXEC ? RING_EXEC : RING_OTHER;
    case PERF_RECORD_EXIT:
        return RING_EXIT;
    default:
        return RING_OTHER;
    }
}

struct ring_summary perf_peek(const struct perf_ring *ring)
{
    struct ring_summary summary = {0};
    struct perf_event_header header;
    for (uint64_t offset = 0, end = unread_bytes(ring); offset < end; offset += header.size) {
        const int64_t time_ns = peek_time_and_header(ring, offset, &header);
        if (header.type == PERF_RECORD_SAMPLE)
            summary = (struct ring_summary){time_ns, .is_awake = true};
        summary.is_awake &= event_of(&header) != RING_BLOCKED;
    }
    return summary;
}

bool perf_next(struct perf_ring *ring, int64_t until_ns, struct perf_record *record)
{
    static uint64_t words[(UINT16_MAX + 1) / sizeof(uint64_t)];
    struct perf_event_header header;
    if (!perf_has_records(ring))
        return false;
    const int64_t time_ns = peek_time_and_header(ring, 0, &header);
    if (time_ns > until_ns)
        return false;
    copy_out(ring, 0, words, header.size);
    __atomic_store_n(&ring->page->data_tail, ring->page->data_tail + header.size, __ATOMIC_RELEASE);

    *record = (struct perf_record){event_of(&header), time_ns,
                                   (int)(uint32_t)words[header.size / sizeof *words - 1],
                                   .mmap = (const struct mmap_record *)(words + 2)};
    if (header.type == PERF_RECORD_SAMPLE)
        parse_sample(words, record);
    return true;
}
