/* Finds what another process's socket is connected to. The kernel's tables are slow to read. */
#pragma once

#include <sys/types.h>

#include "reader/system/socket_facts.h"
#include "reader/system/time_budget.h"
#include "util/map.h"

/* All zeros is empty. */
struct socket_cache {
    struct map by_inode; /* struct socket_facts */
    struct time_budget budget;
};

/* `link` is the descriptor's path in /proc. The role is unknown if the budget is spent. */
struct socket_facts sockets_find(struct socket_cache *cache, pid_t pid, const char *link,
                                 uint64_t inode);

/* Adds the text of a table such as /proc/net/tcp6. */
void sockets_add_table(struct socket_cache *cache, const char *text, bool is_udp);
