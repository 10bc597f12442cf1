/*
 * Reads the one-line files of a thread in /proc. Opening one costs several times as much as reading
 * it, so those that are read again and again stay open, up to a quarter of our descriptors.
 */
#pragma once

#include <stddef.h>
#include <sys/types.h>

enum thread_file { THREAD_FILE_STAT, THREAD_FILE_SCHEDSTAT, THREAD_FILE_SYSCALL };

/* Returns zero or an errno. The line ends with a zero byte, and is empty on failure. */
int thread_files_read(pid_t pid, pid_t tid, enum thread_file file, char *line, size_t size);
/* Closes those that have not been read since the last call. */
void thread_files_close_unused(void);
