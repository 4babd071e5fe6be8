#include "net/tls/record.h"
#include "test/tls/pair.h"
#include "test/unit/test.h"

typedef struct {
    TlsSession *client, *server;
    Buffer data;
    Error error;
} Pair;

static bool pass(Pair *pair, TlsSession *from, size_t step) {
    TlsSession *to = from == pair->client ? pair->server : pair->client;
    Bytes bytes = test_padded(tls_output(from));
    tls_output_sent(from, bytes.size);
    return pair_feed(to, bytes, step, &pair->data, &pair->error);
}

static Pair pair_begin(void) {
    return (Pair){pair_session(pair_config(false)), .server = pair_session(pair_config(true))};
}

static Pair pair_establish(size_t step) {
    Pair pair = pair_begin();
    CHECK_OK(pass(&pair, pair.client, step) && pass(&pair, pair.server, step) &&
                 pass(&pair, pair.client, step),
             &pair.error);
    CHECK(tls_established(pair.client) && tls_established(pair.server));
    return pair;
}

static void pair_end(Pair *pair) {
    tls_session_release(pair->client);
    tls_session_release(pair->server);
    buffer_release(&pair->data);
}

static bool say(Pair *pair, TlsSession *from, const char *text) {
    size_t count;
    return tls_write(from, bytes_of(text), &count, &pair->error) && count == strlen(text) &&
           pass(pair, from, 3);
}

TEST(a_byte_at_a_time) {
    Pair pair = pair_establish(1);
    EXPECT_TEXT(tls_protocol(pair.client), "h2");
    EXPECT(say(&pair, pair.client, "ping") && say(&pair, pair.server, "pong"));
    EXPECT_TEXT(buffer_bytes(&pair.data), "pingpong");
    tls_close(pair.server);
    EXPECT(pass(&pair, pair.server, 1) && tls_ended(pair.client));
    pair_end(&pair);
}

TEST(a_worn_key_is_replaced) {
    Pair pair = pair_establish(999);
    unsigned generation = pair.server->reading.generation;
    pair.client->writing.sequence = pair.server->reading.sequence = (1 << 24) - 1;
    EXPECT(say(&pair, pair.client, "last") && pair.server->reading.generation == generation);
    EXPECT(say(&pair, pair.client, "new") && pair.server->reading.generation == generation + 1);
    EXPECT_TEXT(buffer_bytes(&pair.data), "lastnew");
    pair_end(&pair);
}

TEST(a_late_handshake_message_is_refused) {
    Pair pair = pair_establish(999);
    tls_record_send(pair.client, RECORD_HANDSHAKE, BYTES("\1\0\0\0"));
    EXPECT(!pass(&pair, pair.client, 999));
    EXPECT_ERROR(&pair.error, ERROR_PROTOCOL, "the client sent ClientHello where data was due");
    pair_end(&pair);
}

// The first bytes are left alone: a record's version means nothing.
TEST(no_changed_hello_leads_to_a_session) {
    for (size_t at = 3 + test_random_below(8), size = SIZE_MAX; at < size; at += 8) {
        Pair pair = pair_begin();
        size = pair.client->output.size;
        if (at < size) {
            pair.client->output.data[at] ^= (uint8_t)(1 << test_random_below(8));
            for (size_t turn = 0;
                 turn < 5 && pass(&pair, turn % 2 ? pair.server : pair.client, 999);) {
                turn++;
            }
            EXPECT_THAT(!tls_established(pair.client) && !tls_established(pair.server), "byte %zu",
                        at);
        }
        pair_end(&pair);
    }
}

TEST(a_server_checks_the_clients_finished) {
    Pair pair = pair_begin();
    CHECK(pass(&pair, pair.client, 999) && pass(&pair, pair.server, 999));
    pair.server->handshake->transcript.data[9] ^= 1;
    EXPECT(!pass(&pair, pair.client, 999) && !tls_established(pair.server));
    EXPECT_ERROR(&pair.error, ERROR_DENIED, "the client sent a wrong Finished");
    pair_end(&pair);
}
