// Records after the handshake. Two bytes choose the suite and the size of reads; then come pieces,
// each a type and a vector, that are sealed as a peer would or, with a type of 0, sent as they are.
// All of the input is also given to a server that has heard nothing yet.
#include "fuzz/fuzz.h"
#include "net/tls/handshake.h"
#include "net/tls/record.h"
#include "net/tls/schedule.h"
#include "test/tls/pair.h"

// Both ends derive their keys from zeros.
static TlsSession *session_established(const TlsConfig *config, const TlsSuite *suite) {
    TlsSession *session = pair_session(config);
    tls_output_sent(session, tls_output(session).size);
    memset(session->handshake->client_random, 0, TLS_RANDOM_SIZE);
    session->suite = suite;
    session->step = tls_is_13(session) ? STEP_13_OPEN : STEP_12_OPEN;
    (tls_is_13(session) ? tls13_use_traffic : tls12_use_keys)(session, &session->reading);
    (tls_is_13(session) ? tls13_use_traffic : tls12_use_keys)(session, &session->writing);
    tls_handshake_release(session);
    return session;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Reader reader = {.input = {data, size}};
    const TlsSuite *suite = tls_suite_at(reader_uint8(&reader) % 16);
    size_t step = 1 + (size_t)reader_uint8(&reader);
    TlsConfig config = *pair_config(false);
    config.version_max = TLS_1_2; // It then spends no time on a key share.
    Buffer sent = {0}, received = {0};
    Error error = {0};
    TlsSession *fresh = pair_session(pair_config(true));
    CHECK(pair_feed(fresh, reader.input, step, &received, &error) == (error.code == ERROR_NONE));
    tls_session_release(fresh);
    if (suite != NULL) {
        TlsSession *peer = session_established(pair_config(true), suite),
                   *ours = session_established(&config, suite);
        bool is_plain = true;
        while (reader_remaining(&reader) > 0 && !reader.failed) {
            uint8_t type = reader_uint8(&reader);
            Bytes body = tls_vector_read(&reader, 1);
            is_plain &= type == RECORD_DATA;
            if (type == 0) buffer_append(&peer->output, body);
            if (type != 0) tls_record_send(peer, type, body);
            if (type == RECORD_DATA) buffer_append(&sent, body);
        }
        bool is_sound = pair_feed(ours, tls_output(peer), step, &received, &error);
        CHECK(bytes_start_with(buffer_bytes(&sent), buffer_bytes(&received)));
        CHECK(!is_plain || (is_sound && received.size == sent.size));
        tls_session_release(peer);
        tls_session_release(ours);
    }
    buffer_release(&sent);
    buffer_release(&received);
    return 0;
}
