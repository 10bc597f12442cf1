/*
 * Segment files in their directory: their names, whether their process lives, and the removal of
 * those that dead processes left. The collector calls these too, so they allocate nothing and use
 * little stack.
 *
 * The sign of life is an flock, which lasts as long as the mapping and goes with the process
 * however that dies. A PID would not do, since PIDs recur and containers share them.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SEG_DEFAULT_DIR "/dev/shm"
#define SEG_PREFIX "itt-top."
#define SEG_LAUNCHER_VARIABLE "ITT_TOP_LAUNCHER"

enum { SEG_NAME_BYTES = 48, SEG_LEFTOVER_FILES = 16 }; /* leftovers are dead processes' segments */

/* An unfinished file is a segment that is still being set up. A foreign file is not ours. */
enum seg_file_type { SEG_FILE_SEGMENT, SEG_FILE_UNFINISHED, SEG_FILE_LAUNCHER, SEG_FILE_FOREIGN };

void seg_file_name(char name[SEG_NAME_BYTES], enum seg_file_type type, uint64_t id);
enum seg_file_type seg_file_type(const char *name);
uint64_t seg_random_id(void);

/* Opens for reading without following a link or waiting on a FIFO. Returns -1 and sets errno. */
int seg_file_open(int dir_fd, const char *name);

/* Calls `visit`, unless it is null, for at most `limit` of our files. Returns how many. */
unsigned seg_visit_files(int dir_fd, unsigned limit, void (*visit)(void *context, const char *name),
                         void *context);

/* Whether the file's process still holds its lock. True in case of doubt. */
bool seg_file_is_held(int fd);
/* Whether the itt-top with this id, which started the process, still locks its launcher file. */
bool seg_launcher_is_held(int dir_fd, uint64_t launcher);

/* Reads the start of a small file, and adds a zero byte. Returns its length, zero on failure. */
size_t seg_read_file(const char *path, char *buffer, size_t size);

/* The inode of the caller's PID namespace, or zero. */
uint64_t seg_pid_namespace(void);
void seg_boot_id(char *buffer, size_t size);

struct seg_sweep {
    unsigned keep_files; /* how many leftovers may stay; at most SEG_LEFTOVER_FILES */
    unsigned max_files;  /* gives up after this many files */
    bool any_user;       /* also remove other users' files */
    /* Removes one leftover; when null, the file is unlinked. */
    void (*remove)(int dir_fd, const char *name, uint64_t bytes, void *context);
    void *context;
};

/*
 * Removes the segments of processes that exited normally. The segments of killed processes stay, up
 * to limits on their number and size, and those with open tasks are the last to go. A segment that
 * a launcher or a viewer has yet to read always stays.
 */
void seg_sweep(int dir_fd, const struct seg_sweep *sweep);
