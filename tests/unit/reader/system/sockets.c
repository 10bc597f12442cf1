#include "reader/system/sockets.h"

#include "support/harness.h"

#define REST " 00000000:00000000 00:00000000 00000000  1000        0 "

static void assert_socket(struct socket_cache *cache, uint64_t inode, enum socket_role role,
                          const char *address)
{
    const struct socket_facts facts = sockets_find(cache, 0, "", inode);
    cr_assert_eq(facts.role, role, "inode %d", (int)inode);
    cr_assert_str_eq(facts.address, address);
}

Test(sockets, a_table_tells_accepted_connections_from_those_that_were_made)
{
    struct socket_cache cache = {0};
    sockets_add_table(
        &cache,
        "  sl  local_address rem_address   st\n"
        "   0: 00000000:1F90 00000000:0000 0A" REST "11 1\n"
        "   1: 0100007F:1F90 0200000A:C001 01" REST "12 1\n"
        "   2: 0100007F:C002 0700000A:1538 01" REST "13 1\n"
        "   3: 0100007F:C005 0100007F:C006 01" REST "14 1\n"
        "   4: 00000000000000000000000001000000:C002 00000000000000000000000001000000:0050 01" REST
        "15\n"
        "   5: 0000000000000000FFFF00000100007F:C002 0000000000000000FFFF00000700000A:0050 01" REST
        "16\n"
        "   6: 01 :\n",
        false);
    assert_socket(&cache, 11, SOCKET_LISTENING, "0.0.0.0:8080");
    assert_socket(&cache, 12, SOCKET_ACCEPTED, "127.0.0.1:8080");
    assert_socket(&cache, 13, SOCKET_CONNECTED, "10.0.0.7:5432");
    assert_socket(&cache, 14, SOCKET_ACCEPTED, "127.0.0.1:49157");
    assert_socket(&cache, 15, SOCKET_CONNECTED, "[::1]:80");
    assert_socket(&cache, 16, SOCKET_CONNECTED, "10.0.0.7:80");
    assert_socket(&cache, 17, SOCKET_UNKNOWN, "");
    map_free(&cache.by_inode);
}
