#include "net/socket.h"

#include <arpa/inet.h>
#include <unistd.h>

#include "test/unit/test.h"

// Binds a free loopback port of IPv4, and names it in `address` under this host.
static int bind_loopback(const char *host, Address *address) {
    struct sockaddr_in place = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof place;
    int server = socket(AF_INET, SOCK_STREAM, 0);
    CHECK(server >= 0 && bind(server, (struct sockaddr *)&place, size) == 0);
    CHECK(getsockname(server, (struct sockaddr *)&place, &size) == 0);
    Error error;
    CHECK_OK(address_set(address, bytes_of(host), ntohs(place.sin_port), &error), &error);
    return server;
}

TEST(address_is_parsed_and_named) {
    static const char *const sound[][2] = {{"kafka_1", "kafka_1:80"},
                                           {"a.b:65535", "a.b:65535"},
                                           {"[::1]", "[::1]:80"},
                                           {"[fe80::1%lo]:7", "[fe80::1%lo]:7"}};
    static const char *const faulty[] = {"",    ":1",   "a:",     "a:0", "a:65536", "a:1x",
                                         "::1", "[::1", "[::1]x", "a b", "a\r\n:1", "u:p@a"};
    Address address;
    Error error;
    for (size_t row = 0; row < COUNT_OF(sound); row++) {
        CHECK_OK(address_parse(&address, bytes_of(sound[row][0]), 80, &error), &error);
        EXPECT_TEXT(bytes_of(address_name(&address).text), sound[row][1]);
    }
    for (size_t row = 0; row < COUNT_OF(faulty); row++) {
        EXPECT_THAT(!address_parse(&address, bytes_of(faulty[row]), 80, &error), "%s", faulty[row]);
    }
}

// The last is a spelling that only the C library knows, so it goes through the lookup's thread.
TEST(socket_carries_bytes_both_ways) {
    static const char *const hosts[] = {"127.0.0.1", "LocalHost", "127.1"};
    for (size_t row = 0; row < COUNT_OF(hosts); row++) {
        Address address;
        int server = bind_loopback(hosts[row], &address);
        CHECK(listen(server, 1) == 0);
        Error error;
        Socket *client = socket_open(&address, &error);
        CHECK_OK(client && socket_send_all(client, BYTES("ping"), DEADLINE_NEVER, NULL, &error),
                 &error);
        int peer = accept(server, NULL, NULL);
        uint8_t room[8];
        CHECK(read(peer, room, 4) == 4 && write(peer, room, 4) == 4 && close(peer) == 0);
        size_t count;
        EXPECT(socket_receive_some(client, room, 1, &count, DEADLINE_NEVER, NULL, &error));
        EXPECT(socket_skip(client, 1, &count, &error) && count == 1);
        EXPECT(socket_receive(client, room + 1, 7, &count, &error));
        EXPECT_TEXT(((Bytes){room, 1 + count}), "png");
        EXPECT(socket_receive_some(client, room, 1, &count, DEADLINE_NEVER, NULL, &error));
        EXPECT(count == 0 && socket_ended(client));
        while (socket_send_all(client, BYTES("x"), DEADLINE_NEVER, NULL, &error)) {
            CHECK(socket_connected(client)); // It ends in an error, and not in SIGPIPE.
        }
        EXPECT_ERROR(&error, ERROR_NETWORK, "lost the connection");
        socket_close(client);
        close(server);
    }
}

TEST(socket_waits_end_with_a_reason) {
    Address address;
    int server = bind_loopback("127.0.0.1", &address);
    Error error;
    Socket *client = socket_open(&address, &error);
    EXPECT(!socket_send_all(client, BYTES("x"), DEADLINE_NEVER, NULL, &error));
    EXPECT_ERROR(&error, ERROR_NETWORK, "Connection refused");
    socket_close(client);

    Latch stop;
    CHECK(listen(server, 1) == 0 && latch_open(&stop, &error));
    client = socket_open(&address, &error);
    uint8_t room[1];
    size_t count;
    EXPECT(!socket_receive_some(client, room, 1, &count, 0, &stop, &error));
    EXPECT_ERROR(&error, ERROR_NETWORK, "timed out");
    latch_raise(&stop);
    EXPECT(!socket_receive_some(client, room, 1, &count, DEADLINE_NEVER, &stop, &error));
    EXPECT_INT(error.code, ERROR_STOPPED);
    socket_close(client);
    latch_close(&stop);
    close(server);
}
