/*
 * Keeps the segment of a process that ends between two polls until every viewer has opened it.
 *
 * Each possible segment, by owner and id, corresponds to one byte of its directory. A viewer holds
 * a read lock on all those bytes, except for the segments that it has opened. Nobody removes a
 * segment whose byte is locked. The locks write nothing, work across users and namespaces, and go
 * away with a viewer that is killed.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* In all of these, `dir_fd` must be open for reading. */

void retention_begin(int dir_fd, bool for_all_users);
void retention_end(int dir_fd);

/* Unlocks the byte of one segment, or locks it again so that the kernel's list stays short. */
void retention_set(int dir_fd, const char *name, uid_t owner, bool is_retained);

/* Whether a viewer has yet to open the segment. Locks taken through `dir_fd` do not count. */
bool retention_applies(int dir_fd, const char *name);

/*
 * Whether the file system has room to retain segments, so that a stopped viewer cannot fill it. A
 * viewer passes `with_margin` to lower the limits by an eighth, because a process that found no
 * room has since removed its segment, and so made a little.
 */
bool retention_has_room(int dir_fd, bool with_margin);
