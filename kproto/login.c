#include "kproto/login.h"

#include "base/hex.h"
#include "kproto/security/state.h"
#include "kproto/wire/sasl.h"
#include "net/crypto/secret.h"

enum {
    LOGIN_USE_MIN_MS = 100,       // However short a session is, some requests are made in it.
    LOGIN_RENEW_PERCENT_MIN = 75, // Of a session. What is left is for the requests on their way.
    LOGIN_RENEW_PERCENT_SPREAD = 10,
};
#define LOGIN_SESSION_MS_MAX (INT64_MAX / 200)

bool kafka_login_begin(KafkaConnection *connection, Error *error) {
    if (!kafka_versions_check(&connection->versions, KAFKA_API_SASL_HANDSHAKE, error) ||
        !kafka_versions_check(&connection->versions, KAFKA_API_SASL_AUTHENTICATE, error)) {
        return error_hint(error, "if this listener has no SASL, change security.protocol");
    }
    connection->greeted = false;
    KafkaRequest request = {.api = KAFKA_API_SASL_HANDSHAKE};
    WireWriter wire = kafka_connection_begin(connection, request, connection->now_ms);
    wire_put_text(&wire, kafka_security_mechanism(connection->security));
    return kafka_connection_send(connection, error);
}

static bool login_send(KafkaConnection *connection, const Buffer *message, Error *error) {
    if (!buffer_check(message, error)) return false;
    kafka_connection_finish(connection);
    KafkaRequest request = {.api = KAFKA_API_SASL_AUTHENTICATE};
    WireWriter wire = kafka_connection_begin(connection, request, connection->now_ms);
    kafka_authenticate_write(&wire, buffer_bytes(message));
    connection->login_ms = connection->now_ms;
    return kafka_connection_send(connection, error);
}

static bool login_start(KafkaConnection *connection, Bytes token, Buffer *message, Error *error) {
    KafkaSecurity *security = connection->security;
    Sasl *sasl = &connection->sasl;
    uint8_t noise[SASL_NONCE_SIZE_MAX / 2];
    if (!secret_random(noise, sizeof noise, error)) return false;
    *sasl = (Sasl){.identity = &security->identity};
    hex_encode((uint8_t *)sasl->nonce, (Bytes){noise, sizeof noise}, HEX_LOWER);
    pthread_mutex_lock(&security->lock);
    sasl->key = security->key;
    pthread_mutex_unlock(&security->lock);
    sasl_begin(sasl, token, message);
    return login_send(connection, message, error);
}

static bool login_hear_handshake(KafkaConnection *connection, WireReader *wire, Buffer *message,
                                 Error *error) {
    KafkaTokens *tokens = connection->security->tokens;
    Buffer token = {0};
    bool is_sound =
        kafka_handshake_read(wire, kafka_security_mechanism(connection->security), error) &&
        (tokens == NULL || kafka_tokens_take(tokens, &token, error));
    connection->awaits_token = is_sound && tokens != NULL && token.size == 0;
    if (is_sound && !connection->awaits_token) {
        is_sound = login_start(connection, buffer_bytes(&token), message, error);
    }
    secret_release(&token);
    return is_sound;
}

static void login_conclude(KafkaConnection *connection, int64_t session_ms) {
    KafkaSecurity *security = connection->security;
    pthread_mutex_lock(&security->lock);
    security->key = connection->sasl.key;
    pthread_mutex_unlock(&security->lock);
    secret_wipe(&connection->sasl, sizeof connection->sasl);
    kafka_connection_finish(connection);
    connection->greeted = true;
    KafkaNetwork *network = connection->settings->network;
    int64_t percent =
        LOGIN_RENEW_PERCENT_MIN + (int64_t)(network->noise(network) % LOGIN_RENEW_PERCENT_SPREAD);
    int64_t renew_ms = connection->login_ms + MIN(session_ms, LOGIN_SESSION_MS_MAX) * percent / 100;
    connection->renew_ms =
        session_ms == 0 ? 0 : MAX(renew_ms, connection->now_ms + LOGIN_USE_MIN_MS);
    connection->login_ms = connection->now_ms;
}

static bool login_refuse(const KafkaSecurity *security, Error *error) {
    if (error->code != ERROR_DENIED) return false;
    const char *user = kafka_security_user(security);
    if (error->hint[0] == '\0') {
        error_hint(error, user != NULL ? "check the user and the password, and that the user has "
                                         "credentials for this sasl.mechanism"
                                       : "check the token's expiry, audience, issuer and scope");
    }
    if (user == NULL) return error_wrap(error, "the login with a token was refused");
    return error_wrap(error, "the login of user \"%.100s\" with %s was refused", user,
                      kafka_security_mechanism(security));
}

// A broker's own words are left out if they may echo a secret. A token is longer than its verdict.
static bool login_may_quote(const KafkaSecurity *security, Bytes words) {
    if (security->tokens == NULL) return bytes_find(words, security->identity.password) == NULL;
    return bytes_start_with(words, BYTES("{\"status\":")) && words.size <= 64;
}

static bool login_hear_answer(KafkaConnection *connection, WireReader *wire, Buffer *message,
                              Error *error) {
    KafkaSaslReply reply;
    if (!kafka_authenticate_read(wire, &reply, error)) return false;
    if (!login_may_quote(connection->security, reply.verdict.message)) {
        reply.verdict.message.size = 0;
    }
    if (!kafka_verdict_check(&reply.verdict, error) ||
        !sasl_answer(&connection->sasl, reply.challenge, message, error)) {
        return login_refuse(connection->security, error);
    }
    if (connection->sasl.stage != SASL_DONE) return login_send(connection, message, error);
    login_conclude(connection, reply.session_ms);
    return true;
}

bool kafka_login_hear(KafkaConnection *connection, WireReader *wire, Error *error) {
    Buffer message = {0};
    bool is_sound = connection->pending[0].api == KAFKA_API_SASL_HANDSHAKE
                        ? login_hear_handshake(connection, wire, &message, error)
                        : login_hear_answer(connection, wire, &message, error);
    secret_release(&message);
    return is_sound;
}
