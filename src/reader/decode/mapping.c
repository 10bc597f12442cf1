#include "reader/decode/mapping.h"

#include <errno.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "util/vec.h"

/* A sound segment has no byte read more than twice in one poll. */
enum { READS_OF_EACH_BYTE = 4 };

static struct mapping *volatile being_read;

static void *base_of(const struct mapping *mapping)
{
    return (void *)(uintptr_t)mapping->header;
}

/* Puts zeros where the file was, so the reader runs on to its normal end and frees what it has. */
static void on_bus_error(int signal_number, siginfo_t *info, void *context)
{
    (void)context;
    struct mapping *const mapping = being_read;
    if (mapping && (uintptr_t)info->si_addr - (uintptr_t)mapping->header < mapping->size &&
        mmap(base_of(mapping), mapping->size, PROT_READ,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1, 0) != MAP_FAILED) {
        mapping->truncated = true;
        return;
    }
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

static char *check_and_map(struct mapping *mapping)
{
    struct stat status;
    struct seg_identity identity;
    const ssize_t length = pread(mapping->fd, &identity, sizeof identity, 0);

    if (length < 0 || fstat(mapping->fd, &status) != 0)
        return xstrcopy(strerror(errno));
    if ((size_t)length < offsetof(struct seg_identity, clock) ||
        memcmp(identity.magic, SEG_MAGIC, sizeof SEG_MAGIC) != 0)
        return xstrcopy("not an itt-top segment");
    if (identity.version != SEG_VERSION)
        return xprintf("layout version %u, and this itt-top reads version %d; use the itt-top that "
                       "came with the process's collector",
                       identity.version, SEG_VERSION);
    if ((size_t)status.st_size < sizeof(struct seg_header))
        return xstrcopy("damaged: it was truncated");

    mapping->size = MIN((size_t)status.st_size, SEG_MAX_BYTES);
    void *const base = mmap(NULL, mapping->size, PROT_READ, MAP_SHARED, mapping->fd, 0);
    if (base == MAP_FAILED)
        return xprintf("cannot map it: %s", strerror(errno));
    mapping->header = base;
    sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO},
              NULL);
    return NULL;
}

char *mapping_open(struct mapping *mapping, int fd)
{
    *mapping = (struct mapping){.fd = fd};
    char *const problem = check_and_map(mapping);
    if (problem)
        close(fd);
    return problem;
}

void mapping_close(struct mapping *mapping)
{
    munmap(base_of(mapping), mapping->size);
    close(mapping->fd);
}

bool mapping_expect(struct mapping *mapping, bool condition, const char *damage)
{
    if (!mapping->damage && (mapping->truncated || !condition))
        mapping->damage = mapping->truncated ? "it was truncated" : damage;
    return !mapping->damage;
}

/* In memory, reading a hole fills it, so the file must really own what it says is reserved. */
static bool is_backed(const struct mapping *mapping, size_t size)
{
    struct stat status;
    struct statfs system;
    return fstat(mapping->fd, &status) == 0 && fstatfs(mapping->fd, &system) == 0 &&
           size <= mapping->size && size <= (size_t)status.st_size &&
           (system.f_type != TMPFS_MAGIC || size <= (size_t)status.st_blocks * 512);
}

static void catch_up(struct mapping *mapping)
{
    const size_t reserved = seg_load(mapping->header->reserved_bytes);
    if (reserved > mapping->reserved &&
        mapping_expect(mapping, is_backed(mapping, reserved), "it is shorter than it says"))
        mapping->reserved = reserved;
}

void mapping_begin(struct mapping *mapping)
{
    being_read = mapping;
    mapping->spent = 0;
    catch_up(mapping);
}

bool mapping_end(struct mapping *mapping)
{
    being_read = NULL;
    return mapping_expect(mapping, true, NULL);
}

const void *mapping_at(struct mapping *mapping, seg_offset offset, size_t size)
{
    mapping->spent += size;
    if (offset + size > mapping->reserved ||
        mapping->spent > READS_OF_EACH_BYTE * mapping->reserved)
        catch_up(mapping);

    const bool is_inside = offset >= sizeof(struct seg_header) && offset % SEG_ALIGN == 0 &&
                           offset + size <= mapping->reserved;
    if (!mapping_expect(mapping, is_inside, "an offset points outside it") ||
        !mapping_expect(mapping, mapping->spent <= READS_OF_EACH_BYTE * mapping->reserved,
                        "its lists run in a circle"))
        return NULL;
    return (const char *)mapping->header + offset;
}
