// What a broker or an issuer sends during a login. The first byte chooses the mechanism, and line
// feeds part the messages.
#include "kproto/security/sasl.h"

#include "fuzz/fuzz.h"
#include "kproto/security/tokens.h"
#include "net/http_client.h"

static void converse(SaslMechanism mechanism, Bytes rest) {
    static ScramKey keys[SASL_OAUTHBEARER + 1]; // So that most runs skip the slow part.
    SaslIdentity identity = {mechanism, BYTES("user"), BYTES("pencil"), false, BYTES("a=b")};
    Sasl sasl = {.identity = &identity, .nonce = "abc", .key = keys[mechanism]};
    Buffer message = {0};
    sasl_begin(&sasl, BYTES("token"), &message);
    bool is_sound = true;
    for (int turn = 0; is_sound && sasl.stage != SASL_DONE; turn++) {
        CHECK(turn < 2 && message.size > 0);
        Bytes challenge;
        Error error = {0};
        bytes_cut(&rest, '\n', &challenge);
        message.size = 0;
        is_sound = sasl_answer(&sasl, challenge, &message, &error);
        CHECK(is_sound == (error.code == ERROR_NONE) && error.code != ERROR_NETWORK);
        CHECK(bytes_find(buffer_bytes(&message), identity.password) == NULL ||
              bytes_find(challenge, identity.password) != NULL);
    }
    // No seed knows the password, so no server may be believed.
    CHECK(!is_sound || mechanism == SASL_PLAIN || mechanism == SASL_OAUTHBEARER);
    keys[mechanism] = sasl.key;
    buffer_release(&message);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0) return 0;
    Bytes rest = {data + 1, size - 1};
    converse(data[0] % 4, rest);

    Buffer token = {0};
    Error error = {0};
    int64_t life_ms;
    bool is_read = kafka_token_read(data[0] & 4 ? 401 : 200, rest, &token, &life_ms, &error);
    CHECK(is_read == (error.code == ERROR_NONE));
    CHECK(!is_read || (http_is_token(buffer_bytes(&token)) && life_ms >= 0));
    buffer_release(&token);
    return 0;
}
