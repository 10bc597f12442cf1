/*
 * The segment is mapped in chunks, because one large sparse mapping hurts targets under RLIMIT_AS
 * or mlockall, and swells core dumps. Pages are reserved, so touching one never raises SIGBUS.
 *
 * Each mapping is followed by one spare page, which is the file's next page. Growing that page with
 * mremap gives the next chunk with no descriptor and no permission check, so it works after chroot
 * and setuid. An old size of zero would need no spare, but Valgrind and qemu-user refuse that.
 */
#include "collector/base/allocator.h"

#include <errno.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collector/base/collector_state.h"
#include "collector/base/variables.h"

/* Chunks are small, because reserving one stalls the caller for about a microsecond a page. */
enum { MIN_CHUNK = 64 << 10, MAX_CHUNK = 256 << 10, PERMANENT_DIVISOR = 4 };

/* Groups stop when memory as a whole is this many eighths full, which leaves room for paths. */
enum { GROUPS_DIVISOR = 4, GROUPS_EIGHTHS = 6 };

static struct memory_arena permanent;

/* The newest chunk of the segment. Unlike collector_state, this survives a fork. */
static const struct memory_chunk *_Atomic newest_mapping;

static size_t round_up(size_t size, size_t unit)
{
    return (size + unit - 1) / unit * unit;
}

static size_t next_chunk_size(const struct memory_arena *arena, size_t wanted)
{
    const size_t usual = arena->allocated_bytes < (size_t)4 * MAX_CHUNK ? MIN_CHUNK : MAX_CHUNK;
    return round_up(wanted > usual ? wanted : usual, (size_t)getpagesize());
}

static bool grow_private(struct memory_arena *arena, size_t wanted)
{
    const size_t size = next_chunk_size(arena, wanted + SEG_ALIGN);
    struct memory_chunk *const chunk =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (chunk == MAP_FAILED)
        return false;

    /* After mlockall, our pages would use up what the target may lock. */
    munlock(chunk, size);
    *chunk = (struct memory_chunk){.base = (char *)chunk, .size = size, .used = SEG_ALIGN};
    seg_store(arena->newest, chunk);
    return true;
}

/* Takes `size` bytes from the newest chunk. Null if they do not fit. */
static char *take_from_chunk(struct memory_arena *arena, size_t size, seg_offset *offset)
{
    struct memory_chunk *const chunk = seg_load(arena->newest);
    if (!chunk)
        return NULL;

    size_t used = atomic_load_explicit(&chunk->used, memory_order_relaxed);
    do {
        if (size > chunk->size - used)
            return NULL;
    } while (!atomic_compare_exchange_weak(&chunk->used, &used, used + size));

    atomic_fetch_add_explicit(&arena->allocated_bytes, size, memory_order_relaxed);
    *offset = chunk->offset + (seg_offset)used;
    return chunk->base + used;
}

/*
 * Has the kernel write to each page, so that a full file system is an error here and not a SIGBUS
 * later. This futex operation adds zero to a word. Every sandbox allows it, and emulators pass it
 * to the kernel, where they would answer simpler calls themselves. A failure unmaps the chunk.
 */
static bool reserve_pages(char *base, size_t size)
{
    for (size_t at = 0; at < size; at += (size_t)getpagesize()) {
        if (syscall(SYS_futex, base + at, FUTEX_WAKE_OP_PRIVATE, 0, NULL, base + at,
                    FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 1)) < 0) {
            errno = errno == EFAULT ? ENOSPC : errno;
            munmap(base, size + (size_t)getpagesize());
            return false;
        }
    }
    return true;
}

/* A shared chunk is described in private memory, so that the file holds no pointer. */
static struct memory_chunk *new_shared_chunk(void)
{
    seg_offset unused;
    char *chunk = take_from_chunk(&collector_state->private, SEG_ALIGN, &unused);
    if (!chunk && grow_private(&collector_state->private, SEG_ALIGN))
        chunk = take_from_chunk(&collector_state->private, SEG_ALIGN, &unused);
    return (void *)chunk;
}

static void add_shared_chunk(struct memory_chunk *chunk, void *base, size_t size, size_t offset)
{
    *chunk =
        (struct memory_chunk){.older = seg_load_relaxed(collector_state->shared.newest),
                              .base = base,
                              .size = size,
                              .used = offset ? 0 : round_up(sizeof(struct seg_header), SEG_ALIGN),
                              .offset = (seg_offset)offset,
                              .has_spare = true};
    /* Release: a reader sees the new length before it sees any offset into the chunk. */
    seg_store(collector_state->header->reserved_bytes, (uint32_t)(offset + size));
    seg_store(collector_state->shared.newest, chunk);
    seg_store(newest_mapping, chunk);
}

static bool grow_shared(struct memory_arena *arena, size_t wanted)
{
    struct memory_chunk *const last = seg_load_relaxed(arena->newest);
    if (!last)
        return false;
    const size_t offset = last->offset + last->size;
    const size_t room = collector_state->capacity_bytes - offset;
    const size_t usual = next_chunk_size(arena, wanted);
    const size_t size = usual < room ? usual : room;

    if (size < wanted) {
        errno = EFBIG;
        return false;
    }
    struct memory_chunk *const chunk = new_shared_chunk();
    if (!chunk)
        return false;

    const size_t page = (size_t)getpagesize();
    last->has_spare = false;
    /* After mlockall, the new pages would count against what the target may lock. */
    munlock(last->base + last->size, page);
    char *const base = mremap(last->base + last->size, page, size + page, MREMAP_MAYMOVE);
    if (base == MAP_FAILED || !reserve_pages(base, size))
        return false;
    add_shared_chunk(chunk, base, size, offset);
    return true;
}

bool memory_map_segment(int fd, size_t size)
{
    if (!lock_take(&collector_state->memory_lock))
        return false;
    struct memory_chunk *const chunk = new_shared_chunk();
    lock_release(&collector_state->memory_lock);
    const size_t with_spare = size + (size_t)getpagesize();
    char *const base =
        chunk ? mmap(NULL, with_spare, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0) : MAP_FAILED;
    if (base == MAP_FAILED)
        return false;
    madvise(base, with_spare, MADV_DONTDUMP);
    munlock(base, with_spare);
    if (madvise(base, with_spare, MADV_DONTFORK) != 0) {
        munmap(base, with_spare);
        return false;
    }
    if (!reserve_pages(base, size))
        return false;
    collector_state->header = (void *)base;
    add_shared_chunk(chunk, base, size, 0);
    return true;
}

static void grow(struct memory_arena *arena, size_t wanted)
{
    if (arena == &collector_state->shared ? grow_shared(arena, wanted)
                                          : grow_private(arena, wanted))
        return;
    /* One failure is final: otherwise a full file system would cost every task a system call. */
    arena->cause = errno == ENOSPC  ? WARNING_NO_SPACE
                   : errno == EFBIG ? collector_state->capacity_cause
                                    : WARNING_MAPPING_REFUSED;
    atomic_store(&arena->exhausted, true);
}

/*
 * Returns null. For PRIORITY_NORMAL and PRIORITY_ESSENTIAL it raises the warning memory_limit, and
 * also raises `cause` once, which tells the user which limit to lift.
 */
static void *refuse(enum alloc_priority priority, enum warning cause)
{
    if (priority <= PRIORITY_LOW || priority > PRIORITY_GROUP_BASE)
        return NULL;
    collector_warn(WARNING_MEMORY_LIMIT);
    const uint32_t bit = 1U << cause;
    if (cause != WARNING_MEMORY_LIMIT &&
        !(atomic_fetch_or(&collector_state->causes_raised, bit) & bit))
        collector_warn(cause);
    return NULL;
}

static size_t bytes_allowed(size_t bytes, enum alloc_priority priority)
{
    return bytes / PRIORITY_ESSENTIAL *
           (priority > PRIORITY_GROUP_BASE ? GROUPS_EIGHTHS : priority);
}

size_t memory_left_for_groups(enum alloc_priority priority)
{
    const size_t all = settings.memory_bytes < collector_state->capacity_bytes
                           ? settings.memory_bytes
                           : collector_state->capacity_bytes;
    const size_t allowed =
        all / GROUPS_DIVISOR / PRIORITY_ESSENTIAL * (priority - PRIORITY_GROUP_BASE);
    const size_t used = seg_load_relaxed(collector_state->group_bytes);
    return used < allowed ? allowed - used : 0;
}

static void *allocate(struct memory_arena *arena, size_t size, enum alloc_priority priority,
                      seg_offset *offset)
{
    const size_t all = permanent.allocated_bytes + collector_state->private.allocated_bytes +
                       collector_state->shared.allocated_bytes;
    if (all + size > bytes_allowed(settings.memory_bytes, priority))
        return refuse(priority, settings.memory_cause);

    size = round_up(size, SEG_ALIGN);
    if (priority > PRIORITY_GROUP_BASE) {
        if (size > memory_left_for_groups(priority))
            return NULL;
        atomic_fetch_add(&collector_state->group_bytes, size);
    }
    char *memory = take_from_chunk(arena, size, offset);
    if (!memory && !atomic_load(&arena->exhausted) && lock_take(&collector_state->memory_lock)) {
        while (!(memory = take_from_chunk(arena, size, offset)) && !atomic_load(&arena->exhausted))
            grow(arena, size);
        lock_release(&collector_state->memory_lock);
    }
    if (memory)
        return memory;
    return refuse(priority, atomic_load(&arena->exhausted) ? arena->cause : WARNING_MEMORY_LIMIT);
}

void *memory_permanent(size_t size)
{
    seg_offset unused;
    if (permanent.allocated_bytes + size > settings.memory_bytes / PERMANENT_DIVISOR)
        return refuse(PRIORITY_ESSENTIAL, settings.memory_cause);
    const int saved_errno = errno;
    void *const memory = allocate(&permanent, size, PRIORITY_ESSENTIAL, &unused);
    errno = saved_errno;
    return memory;
}

void *memory_private(size_t size, enum alloc_priority priority)
{
    seg_offset unused;
    /* With the file full, private memory would only describe objects that cannot be made. */
    if (priority != PRIORITY_ESSENTIAL && atomic_load(&collector_state->shared.exhausted))
        return refuse(priority, collector_state->shared.cause);
    return allocate(&collector_state->private, size, priority, &unused);
}

void *memory_shared(size_t size, enum alloc_priority priority, seg_offset *offset)
{
    if (collector_state->shared.allocated_bytes + size >
        bytes_allowed(collector_state->capacity_bytes, priority))
        return refuse(priority, collector_state->capacity_bytes ? collector_state->capacity_cause
                                                                : WARNING_MEMORY_LIMIT);
    return allocate(&collector_state->shared, size, priority, offset);
}

/* Has the kernel compare the word, since the address may not be readable. This wakes nobody. */
static bool holds_word(const char *address, uint32_t word)
{
    return syscall(SYS_futex, address, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0L, address, word) == 0;
}

/*
 * qemu-user ignores MADV_DONTFORK, so there a child still has the segment, and so holds the file's
 * flock.
 */
static bool is_still_mapped(const struct memory_chunk *first, uint64_t segment_id)
{
    const char *const id = first->base + offsetof(struct seg_header, identity.id);
    uint32_t halves[2];
    memcpy(halves, &segment_id, sizeof halves);
    return holds_word(id, halves[0]) && holds_word(id + sizeof *halves, halves[1]);
}

static char *map_blank(char *base, size_t size, int placement)
{
    return mmap(base, size, PROT_READ | PROT_WRITE,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | placement, -1, 0);
}

void memory_blank_inherited(uint64_t segment_id)
{
    const struct memory_chunk *const newest = atomic_exchange(&newest_mapping, NULL),
                                     *first = newest;
    if (!newest)
        return;
    while (first->older)
        first = first->older;

    /* Another fork handler may have mapped something in the gap, which must not be replaced. */
    char *header = map_blank(first->base, first->size, MAP_FIXED_NOREPLACE);
    const bool inherited = header != first->base && is_still_mapped(first, segment_id);
    if (inherited) {
        header = map_blank(first->base, first->size, MAP_FIXED);
        if (newest->has_spare)
            munmap(newest->base + newest->size, (size_t)getpagesize());
    }
    if (header != MAP_FAILED)
        collector_state->header = (void *)header;
    for (const struct memory_chunk *chunk = newest; chunk != first; chunk = chunk->older)
        map_blank(chunk->base, chunk->size, inherited ? MAP_FIXED : MAP_FIXED_NOREPLACE);
}
