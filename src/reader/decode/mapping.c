#include "reader/decode/mapping.h"

#include <errno.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "segment/files.h"
#include "util/vec.h"

/* One poll of a valid segment reads no byte more often than this. */
enum { READS_OF_EACH_BYTE = 4, FIRST_VIEW_BYTES = 64 << 10 };

static struct mapping *volatile being_read;

/* Maps zeros over a truncated file, so that the poll finishes normally and frees its memory. */
static void on_bus_error(int signal_number, siginfo_t *info, void *context)
{
    (void)context;
    struct mapping *const mapping = being_read;
    for (size_t i = 0; mapping && i < mapping->view_count; i++) {
        const struct mapped_view view = mapping->views[i];
        if ((uintptr_t)info->si_addr - (uintptr_t)view.base < view.size &&
            mmap(view.base, view.size, PROT_READ,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1, 0) != MAP_FAILED) {
            mapping->truncated = true;
            return;
        }
    }
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

static char *check_and_map(struct mapping *mapping, int fd)
{
    struct seg_identity identity;
    const ssize_t length = pread(fd, &identity, sizeof identity, 0);
    if (length < 0 || fstat(fd, &mapping->status) != 0)
        return xstrcopy(strerror(errno));

    errno = 0;
    if ((size_t)length < offsetof(struct seg_identity, clock) ||
        memcmp(identity.magic, SEG_MAGIC, sizeof SEG_MAGIC) != 0)
        return xstrcopy("not an itt-top segment");
    if (identity.version != SEG_VERSION)
        return xprintf("layout version %u, and this itt-top reads version %d; use the itt-top that "
                       "came with the process's collector",
                       identity.version, SEG_VERSION);
    if ((size_t)mapping->status.st_size < sizeof(struct seg_header))
        return xstrcopy("damaged: it was truncated");

    void *const base = mmap(NULL, FIRST_VIEW_BYTES, PROT_READ, MAP_SHARED, fd, 0);
    if (base == MAP_FAILED)
        return xprintf("cannot map it: %s", strerror(errno));
    mapping->header = base;
    mapping->views[mapping->view_count++] = (struct mapped_view){base, FIRST_VIEW_BYTES};
    sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO},
              NULL);
    return NULL;
}

char *mapping_open(struct mapping *mapping, int dir_fd, const char *name)
{
    *mapping = (struct mapping){.dir_fd = dir_fd};
    const int fd = seg_file_open(dir_fd, name);
    if (fd < 0 && (errno == ELOOP || errno == EMEDIUMTYPE)) {
        const bool is_link = errno == ELOOP;
        errno = 0;
        return xstrcopy(is_link ? "a symbolic link, not a segment" : "not a regular file");
    }
    if (fd < 0)
        return xstrcopy(strerror(errno));

    char *const reason = check_and_map(mapping, fd);
    close(fd);
    mapping->name = reason ? NULL : xstrcopy(name);
    return reason;
}

void mapping_close(struct mapping *mapping)
{
    for (size_t i = 0; i < mapping->view_count; i++)
        munmap(mapping->views[i].base, mapping->views[i].size);
    free(mapping->name);
}

int mapping_reopen(const struct mapping *mapping)
{
    struct stat status;
    const int fd = seg_file_open(mapping->dir_fd, mapping->name);
    if (fd >= 0 && fstat(fd, &status) == 0 && status.st_dev == mapping->status.st_dev &&
        status.st_ino == mapping->status.st_ino)
        return fd;
    if (fd >= 0)
        close(fd);
    if (fd >= 0 || errno == ELOOP || errno == EMEDIUMTYPE)
        errno = ENOENT;
    return -1;
}

bool mapping_expect(struct mapping *mapping, bool condition, const char *damage)
{
    if (!mapping->damage && (mapping->truncated || !condition))
        mapping->damage = mapping->truncated ? "it was truncated" : damage;
    return !mapping->damage;
}

/*
 * On a tmpfs, reading a hole allocates it, so the file must really own what it says is reserved.
 * A file that its process has removed on exit cannot be asked, and only its old size is checked.
 */
static bool has_allocated_pages(const struct mapping *mapping, size_t size)
{
    if (size > MIN((size_t)mapping->status.st_size, SEG_MAX_BYTES))
        return false;
    const int fd = mapping_reopen(mapping);
    if (fd < 0)
        return true;

    struct stat status;
    struct statfs system;
    const bool is_enough = fstat(fd, &status) == 0 && fstatfs(fd, &system) == 0 &&
                           size <= (size_t)status.st_size &&
                           (system.f_type != TMPFS_MAGIC || size <= (size_t)status.st_blocks * 512);
    close(fd);
    return is_enough;
}

static bool extend_view(struct mapping *mapping, size_t wanted)
{
    const struct mapped_view largest = mapping->views[mapping->view_count - 1];
    size_t size = largest.size;
    while (size < wanted)
        size *= 2;
    if (size == largest.size)
        return true;

    /* An old size of zero maps the same file again, which works even after it has been removed. */
    void *const base = mremap(largest.base, 0, size, MREMAP_MAYMOVE);
    if (base == MAP_FAILED) {
        mapping->error = errno;
        return false;
    }
    mapping->views[mapping->view_count++] = (struct mapped_view){base, size};
    return true;
}

static void map_new_pages(struct mapping *mapping)
{
    const size_t reserved = seg_load(mapping->header->reserved_bytes);
    if (reserved > mapping->reserved &&
        mapping_expect(mapping, has_allocated_pages(mapping, reserved),
                       "it is shorter than it says") &&
        mapping_expect(mapping, extend_view(mapping, reserved), "it has outgrown what we can map"))
        mapping->reserved = reserved;
}

void mapping_begin(struct mapping *mapping)
{
    being_read = mapping;
    mapping->bytes_read = 0;
    map_new_pages(mapping);
}

bool mapping_end(struct mapping *mapping)
{
    being_read = NULL;
    return mapping_is_intact(mapping);
}

const void *mapping_at(struct mapping *mapping, seg_offset offset, size_t size)
{
    mapping->bytes_read += size;
    if (offset + size > mapping->reserved ||
        mapping->bytes_read > READS_OF_EACH_BYTE * mapping->reserved)
        map_new_pages(mapping);

    const bool is_inside = offset >= sizeof(struct seg_header) && offset % SEG_ALIGN == 0 &&
                           offset + size <= mapping->reserved;
    if (!mapping_expect(mapping, is_inside, "an offset points outside it") ||
        !mapping_expect(mapping, mapping->bytes_read <= READS_OF_EACH_BYTE * mapping->reserved,
                        "its lists run in a circle"))
        return NULL;

    /* The smallest view that will do, so that a page is not counted as resident twice. */
    const struct mapped_view *view = mapping->views;
    while (offset + size > view->size)
        view++;
    return view->base + offset;
}
