/* What is known of another process's socket. */
#pragma once

#include <linux/inet_diag.h>
#include <stdbool.h>
#include <stdint.h>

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

    /* Only for a TCP connection that the process made. */
    uint8_t family;
    struct inet_diag_sockid id;
    bool is_subscription; /* the peer sends messages without being asked */
    int64_t recheck_ns;   /* when to find that out again */
};
