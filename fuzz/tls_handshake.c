// The peer's handshake, as records that are already decrypted. The first byte says who we are.
#include "fuzz/fuzz.h"
#include "net/tls/handshake.h"
#include "net/tls/record.h"
#include "test/tls/pair.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Reader reader = {.input = {data, size}};
    uint8_t mode = reader_uint8(&reader);
    TlsConfig config = *pair_config(mode & 1);
    config.trusts_anyone = mode & 2;
    TlsSession *session = pair_session(&config);
    bool is_sound = true;
    while (is_sound && reader_remaining(&reader) > 0 && !reader.failed) {
        uint8_t type = reader_uint8(&reader);
        Bytes body = tls_vector_read(&reader, 2);
        is_sound = (type == RECORD_CHANGE_CIPHER ? tls_change_cipher_take
                                                 : tls_handshake_take)(session, body);
    }
    CHECK(is_sound == (session->fault.code == ERROR_NONE));
    CHECK(is_sound || session->closed);
    if (tls_established(session)) {
        CHECK(session->reading.generation > 0 && session->writing.generation > 0);
        CHECK(config.is_server || strcmp(session->subject.text, "CN=localhost") == 0);
    }
    tls_session_release(session);
    return 0;
}
