/* What only netlink knows of a socket. It sees our own network namespace alone. */
#pragma once

#include "reader/system/socket_facts.h"

struct socket_facts sock_diag_unix(uint64_t inode);

/* Whether messages are pushed on this TCP connection, and are no replies. False if unknown. */
bool sock_diag_is_subscription(const struct socket_facts *connection);
