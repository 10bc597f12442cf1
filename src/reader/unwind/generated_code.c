#include "reader/unwind/generated_code.h"

#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "reader/system/procfs.h"
#include "segment/terms.h"
#include "segment/ticks.h"
#include "symbols/image.h"
#include "util/units.h"

enum {
    BLOCK_LOG2 = 16,
    MAX_CODE_BYTES = 64 << 20,
    MAX_BYTES = 64 << 20,
    BLOCK_COST_BYTES = 128, /* roughly the memory that a new entry of `blocks` takes */
    MAP_CHUNK_BYTES = 1 << 20,
    CHUNKS_AT_ONCE = 16,
};

typedef VEC(uint32_t) index_list;

void generated_add(struct generated_code *generated, uint64_t address, uint64_t size,
                   const char *name, int64_t since_ns)
{
    if (!size || size > MAX_CODE_BYTES || address + size < address || !*name)
        return;
    generated->is_full |= generated->bytes > MAX_BYTES;
    if (generated->is_full)
        return;

    for (uint64_t number = address >> BLOCK_LOG2; number <= (address + size - 1) >> BLOCK_LOG2;
         number++) {
        index_list *const entries = MAP_GET(index_list, &generated->blocks, number);
        generated->bytes += entries->count ? sizeof *entries->items : BLOCK_COST_BYTES;
        vec_push(entries, (uint32_t)generated->code.count);
    }
    char *const copy = xprintf("%.*s", LIMIT_NAME_BYTES, name);
    vec_push(&generated->code, (struct generated_function){address, size, copy, since_ns});
    generated->bytes += sizeof(struct generated_function) + strlen(copy);
}

/* Anyone can write to /tmp, and an earlier process with this PID may have left its file there. */
static bool was_written_by(int fd, pid_t pid)
{
    struct stat file, process;
    struct proc_stat status;
    if (fstat(fd, &file) != 0 || stat(format_short("/proc/%d", pid).text, &process) != 0 ||
        !procfs_stat(pid, 0, &status))
        return false;
    const int64_t age_ns = clock_read_ns(CLOCK_BOOTTIME) - status.start_boot_ns;
    return (file.st_uid == process.st_uid || file.st_uid == 0) &&
           file.st_mtime >= (clock_read_ns(CLOCK_REALTIME) - age_ns) / NS_PER_SECOND - 1;
}

/* Takes lines such as "7f2a10 4c0 name". Returns false at the end, or at an unfinished line. */
static bool read_chunk(struct generated_code *generated, int fd)
{
    static char chunk[MAP_CHUNK_BYTES];
    const ssize_t size = pread(fd, chunk, sizeof chunk, generated->map_offset);
    char *line = chunk;
    for (char *end; size > 0 && (end = memchr(line, '\n', (size_t)(chunk + size - line)));
         line = end + 1) {
        *end = '\0';
        const uint64_t address = strtoull(line, &line, 16);
        const uint64_t length = strtoull(line, &line, 16);
        if (*line == ' ')
            generated_add(generated, address, length, line + 1, 0);
    }
    const bool is_endless_line = line == chunk && size == sizeof chunk;
    generated->map_offset += is_endless_line ? size : line - chunk;
    return size == sizeof chunk;
}

static uint64_t checksum_of_ends(int fd, off_t size)
{
    unsigned char ends[2][512] = {0};
    const size_t length = MIN((size_t)size, sizeof *ends);
    if (pread(fd, ends[0], length, 0) < 0 || pread(fd, ends[1], length, size - (off_t)length) < 0)
        return 0;
    return crc32(0, (const Bytef *)ends, sizeof ends);
}

void generated_read_perf_map(struct generated_code *generated, pid_t pid, pid_t inner_pid)
{
    const struct short_text path = format_short("/tmp/perf-%d.map", inner_pid);
    const int fd = generated->is_full ? -1 : image_open_as_seen_by(pid, path.text);
    if (fd < 0)
        return;
    if (was_written_by(fd, pid)) {
        if (checksum_of_ends(fd, generated->map_offset) != generated->map_checksum)
            generated->map_offset = 0;
        for (int i = 0; i < CHUNKS_AT_ONCE && read_chunk(generated, fd); i++)
            generated->is_full |= generated->map_offset > 4 * (off_t)MAX_BYTES;
        generated->map_checksum = checksum_of_ends(fd, generated->map_offset);
    }
    close(fd);
}

const char *generated_name(const struct generated_code *generated, uint64_t address,
                           int64_t time_ns)
{
    const uint64_t number = address >> BLOCK_LOG2;
    const index_list *const entries = MAP_FIND(index_list, &generated->blocks, number);
    for (size_t i = entries ? entries->count : 0; i-- > 0;) {
        const struct generated_function *const code = &generated->code.items[entries->items[i]];
        if (address - code->address < code->size && code->since_ns <= time_ns)
            return code->name;
    }
    return NULL;
}

void generated_free(struct generated_code *generated)
{
    VEC_EACH (code, &generated->code)
        free(code->name);
    vec_free(&generated->code);
    MAP_EACH (index_list, entries, &generated->blocks)
        vec_free(entries);
    map_free(&generated->blocks);
}
