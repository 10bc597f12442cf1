/* Finds what another process's socket is connected to. The kernel's tables are slow to read. */
#pragma once

#include <sys/types.h>

#include "reader/system/time_budget.h"
#include "util/map.h"

enum socket_role {
    SOCKET_UNKNOWN,
    SOCKET_LISTENING, /* or it takes datagrams from anyone */
    SOCKET_ACCEPTED,
    SOCKET_CONNECTED,
    SOCKET_PAIRED,
};

struct socket_facts {
    enum socket_role role;
    char address[112];   /* the peer's if it is SOCKET_CONNECTED, and otherwise its own */
    uint64_t peer_inode; /* only if it is SOCKET_PAIRED */
};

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
