#include "reader/system/sockets.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <sys/xattr.h>

#include "reader/system/procfs.h"
#include "reader/system/sock_diag.h"

enum { MAX_CACHED = 1 << 16, FIRST_EPHEMERAL_PORT = 32768, HEX_DIGITS_PER_WORD = 8 };
enum { RECHECK_NS = 50000000 };

struct endpoint {
    struct in6_addr host;
    size_t words;
    unsigned port;
};

/* "0100007F:1F90": the address in words of the machine's byte order, and then the port. */
static struct endpoint parse_endpoint(const char *text)
{
    struct endpoint end = {.words = MIN(strcspn(text, ":") / HEX_DIGITS_PER_WORD, 4)};
    for (size_t i = 0; i < end.words; i++, text += HEX_DIGITS_PER_WORD)
        end.host.s6_addr32[i] =
            (uint32_t)strtoul(format_short("%.*s", HEX_DIGITS_PER_WORD, text).text, NULL, 16);
    end.port = *text ? (unsigned)strtoul(text + 1, NULL, 16) : 0;
    return end;
}

static void set_address(struct socket_facts *facts, const struct endpoint *end)
{
    char host[INET6_ADDRSTRLEN];
    const bool is_mapped = IN6_IS_ADDR_V4MAPPED(&end->host), is_v4 = end->words == 1 || is_mapped;
    inet_ntop(is_v4 ? AF_INET : AF_INET6, &end->host.s6_addr32[is_mapped ? 3 : 0], host,
              sizeof host);
    snprintf(facts->address, sizeof facts->address, is_v4 ? "%s:%u" : "[%s]:%u", host, end->port);
}

static void set_connection(struct socket_facts *facts, const struct endpoint *own,
                           const struct endpoint *peer)
{
    facts->family = own->words == 1 ? AF_INET : AF_INET6;
    facts->id = (struct inet_diag_sockid){htons((uint16_t)own->port), htons((uint16_t)peer->port),
                                          .idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}};
    memcpy(facts->id.idiag_src, &own->host, sizeof own->host);
    memcpy(facts->id.idiag_dst, &peer->host, sizeof peer->host);
}

/*
 * Linux prefers even ports for connect, and odd ones for bind. That still shows which end was
 * accepted when its listener has been closed.
 */
static bool is_from_connect(unsigned port)
{
    return port >= FIRST_EPHEMERAL_PORT && port % 2 == 0;
}

void sockets_add_table(struct socket_cache *cache, const char *text, bool is_udp)
{
    /* The kernel lists listeners before connections. */
    struct map listening_ports = {0};
    for (const char *line = strchr(text, '\n'); line; line = strchr(line + 1, '\n')) {
        char copy[256], own_text[48], peer_text[48], state[4], inode_text[24];
        snprintf(copy, sizeof copy, "%.*s", (int)strcspn(line + 1, "\n"), line + 1);
        if (sscanf(copy, "%*s %47s %47s %3s %*s %*s %*s %*s %*s %23s", own_text, peer_text, state,
                   inode_text) != 4)
            continue;
        const uint64_t inode = strtoull(inode_text, NULL, 10);
        if (!inode)
            continue;
        const struct endpoint own = parse_endpoint(own_text), peer = parse_endpoint(peer_text);
        struct socket_facts *const facts = MAP_GET(struct socket_facts, &cache->by_inode, inode);
        if (strtol(state, NULL, 16) == TCP_LISTEN)
            MAP_GET(bool, &listening_ports, own.port);
        const bool is_accepted = MAP_FIND(bool, &listening_ports, own.port) ||
                                 (is_from_connect(peer.port) && !is_from_connect(own.port));
        facts->role = !peer.port               ? SOCKET_LISTENING
                      : is_accepted && !is_udp ? SOCKET_ACCEPTED
                                               : SOCKET_CONNECTED;
        set_address(facts, facts->role == SOCKET_CONNECTED ? &peer : &own);
        if (facts->role == SOCKET_CONNECTED && !is_udp)
            set_connection(facts, &own, &peer);
    }
    map_free(&listening_ports);
}

static void look_up(struct socket_cache *cache, pid_t pid, const char *link, uint64_t inode)
{
    char protocol[32] = "";
    getxattr(link, "system.sockprotoname", protocol, sizeof protocol - 1);
    const bool is_udp = strncmp(protocol, "UDP", 3) == 0;
    if (is_udp || strncmp(protocol, "TCP", 3) == 0) {
        bytes table = procfs_read(
            pid, format_short("net/%s%s", is_udp ? "udp" : "tcp", strstr(protocol, "v6") ? "6" : "")
                     .text);
        sockets_add_table(cache, table.items, is_udp);
        vec_free(&table);
    } else if (strncmp(protocol, "UNIX", 4) == 0) {
        *MAP_GET(struct socket_facts, &cache->by_inode, inode) = sock_diag_unix(inode);
    } else if (*protocol) {
        MAP_GET(struct socket_facts, &cache->by_inode, inode);
    }
}

struct socket_facts sockets_find(struct socket_cache *cache, pid_t pid, const char *link,
                                 uint64_t inode)
{
    if (!MAP_FIND(void, &cache->by_inode, inode) &&
        time_budget_allows(&cache->budget, timebase_now())) {
        const int64_t begun = time_budget_begin();
        if (map_count(&cache->by_inode) > MAX_CACHED)
            map_free(&cache->by_inode);
        look_up(cache, pid, link, inode);
        time_budget_end(&cache->budget, begun);
    }
    struct socket_facts *const found = MAP_FIND(struct socket_facts, &cache->by_inode, inode);
    if (found && found->family && timebase_now() > found->recheck_ns) {
        found->is_subscription = sock_diag_is_subscription(found);
        found->recheck_ns = timebase_now() + RECHECK_NS;
    }
    return found ? *found : (struct socket_facts){0};
}
