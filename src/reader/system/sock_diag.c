#include "reader/system/sock_diag.h"

#include <netinet/in.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/tcp.h>
#include <linux/unix_diag.h>

#include "util/vec.h"

struct diag_reply {
    struct nlmsghdr header;
    struct rtattr rest[256]; /* a body that depends on the family, and then attributes */
    struct rtattr *attributes;
    ssize_t size; /* of the attributes; negative if there was no answer */
};

static void ask(struct diag_reply *reply, size_t body_size, void *request, size_t request_size)
{
    struct nlmsghdr header = {.nlmsg_len = (uint32_t)NLMSG_LENGTH(request_size),
                              .nlmsg_type = SOCK_DIAG_BY_FAMILY,
                              .nlmsg_flags = NLM_F_REQUEST};
    struct iovec parts[] = {{&header, sizeof header}, {request, request_size}};
    reply->attributes = reply->rest + body_size / sizeof *reply->rest;
    reply->size = -1;
    const int netlink = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    if (netlink < 0)
        return;
    if (sendmsg(netlink, &(struct msghdr){.msg_iov = parts, .msg_iovlen = 2}, 0) > 0) {
        const ssize_t size = recv(netlink, reply, sizeof header + sizeof reply->rest, MSG_DONTWAIT);
        if (size > 0 && reply->header.nlmsg_type == SOCK_DIAG_BY_FAMILY)
            reply->size = size - (ssize_t)(sizeof header + body_size);
    }
    close(netlink);
}

static void take_unix_attribute(struct socket_facts *facts, struct rtattr *attribute)
{
    const char *const data = RTA_DATA(attribute);
    const int size = (int)RTA_PAYLOAD(attribute);
    uint32_t peer;
    if (attribute->rta_type == UNIX_DIAG_PEER && size == sizeof peer) {
        memcpy(&peer, data, sizeof peer);
        facts->peer_inode = peer;
    } else if (attribute->rta_type == UNIX_DIAG_NAME && size > 0) {
        /* An abstract name starts with a zero byte, which is shown as "@". */
        snprintf(facts->address, sizeof facts->address, "%c%.*s", *data ? *data : '@', size - 1,
                 data + 1);
    }
}

static struct socket_facts ask_about_unix_socket(uint64_t inode)
{
    struct unix_diag_req request = {.sdiag_family = AF_UNIX,
                                    .udiag_ino = (uint32_t)inode,
                                    .udiag_show = UDIAG_SHOW_NAME | UDIAG_SHOW_PEER,
                                    .udiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}};
    struct diag_reply reply;
    struct socket_facts facts = {0};
    ask(&reply, sizeof(struct unix_diag_msg), &request, sizeof request);
    if (reply.size < 0)
        return facts;
    for (struct rtattr *each = reply.attributes; RTA_OK(each, reply.size);
         each = RTA_NEXT(each, reply.size))
        take_unix_attribute(&facts, each);
    facts.role = !*facts.address    ? SOCKET_PAIRED
                 : facts.peer_inode ? SOCKET_ACCEPTED
                                    : SOCKET_LISTENING;
    return facts;
}

/* An accepted socket has its listener's name, and the one that connected to it has none. */
struct socket_facts sock_diag_unix(uint64_t inode)
{
    const struct socket_facts own = ask_about_unix_socket(inode);
    if (own.role != SOCKET_PAIRED)
        return own;
    struct socket_facts peer = ask_about_unix_socket(own.peer_inode);
    if (peer.role == SOCKET_PAIRED)
        return own;
    peer.role = peer.role == SOCKET_UNKNOWN ? SOCKET_UNKNOWN : SOCKET_CONNECTED;
    return peer;
}

/*
 * A caller sends something before each wait. A subscriber goes on receiving without that, and so
 * does a download, but in full segments.
 */
bool sock_diag_is_subscription(const struct socket_facts *connection)
{
    enum { MIN_SILENCE_MS = 100, SEGMENTS_PER_REQUEST = 3, MAX_MESSAGE_BYTES = 1000 };
    struct inet_diag_req_v2 request = {.sdiag_family = connection->family,
                                       .sdiag_protocol = IPPROTO_TCP,
                                       .idiag_ext = 1 << (INET_DIAG_INFO - 1),
                                       .id = connection->id};
    struct diag_reply reply;
    struct tcp_info info = {0};
    ask(&reply, sizeof(struct inet_diag_msg), &request, sizeof request);
    for (struct rtattr *each = reply.attributes; RTA_OK(each, reply.size);
         each = RTA_NEXT(each, reply.size))
        if (each->rta_type == INET_DIAG_INFO)
            memcpy(&info, RTA_DATA(each), MIN(RTA_PAYLOAD(each), sizeof info));

    const uint64_t segments = info.tcpi_data_segs_in;
    return info.tcpi_last_data_sent > (uint64_t)info.tcpi_last_data_recv + MIN_SILENCE_MS &&
           segments > (uint64_t)SEGMENTS_PER_REQUEST * info.tcpi_data_segs_out &&
           info.tcpi_bytes_received < MAX_MESSAGE_BYTES * segments;
}
