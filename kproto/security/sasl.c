#include "kproto/security/sasl.h"

#include "base/base64.h"
#include "base/value/number.h"
#include "net/crypto/hmac.h"
#include "net/crypto/secret.h"

#define SASL_NO_BINDING "n,,"
#define SASL_SEPARATOR "\x01"

const char *sasl_mechanism_name(SaslMechanism mechanism) {
    static const char *const names[] = {"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER"};
    return names[mechanism];
}

bool sasl_extensions_check(Bytes extensions, Error *error) {
    for (Bytes value, name; extensions.size > 0;) {
        bytes_cut(&extensions, ',', &value);
        value = bytes_trim(value);
        bool is_sound = bytes_cut(&value, '=', &name) && name.size > 0 && value.size > 0 &&
                        !bytes_equal(name, BYTES("auth"));
        for (size_t at = 0; at < name.size; at++) {
            is_sound &= ascii_is_letter(name.data[at]);
        }
        for (size_t at = 0; at < value.size; at++) {
            is_sound &= value.data[at] >= ' ' && value.data[at] <= '~';
        }
        if (is_sound) continue;
        return error_set(error, ERROR_USAGE,
                         "expected name=value,... in ASCII, where a name is letters, and not auth");
    }
    return true;
}

// first := "n=" user ",r=" nonce [",tokenauth=true"]
static void scram_write_first(const Sasl *sasl, Buffer *message) {
    Bytes user = sasl->identity->user;
    buffer_append_text(message, "n=");
    for (size_t at = 0; at < user.size; at++) {
        uint8_t byte = user.data[at];
        buffer_printf(message, byte == ',' || byte == '=' ? "=%02X" : "%c", byte);
    }
    buffer_printf(message, ",r=%s%s", sasl->nonce,
                  sasl->identity->is_delegated ? ",tokenauth=true" : "");
}

static void bearer_write(Bytes token, Bytes extensions, Buffer *message) {
    buffer_append_text(message, SASL_NO_BINDING SASL_SEPARATOR "auth=Bearer ");
    buffer_append(message, token);
    for (Bytes pair; extensions.size > 0;) {
        bytes_cut(&extensions, ',', &pair);
        buffer_append_text(message, SASL_SEPARATOR);
        buffer_append(message, bytes_trim(pair));
    }
    buffer_append_text(message, SASL_SEPARATOR SASL_SEPARATOR);
}

void sasl_begin(Sasl *sasl, Bytes token, Buffer *message) {
    const SaslIdentity *identity = sasl->identity;
    size_t size = identity->user.size + identity->password.size + identity->extensions.size;
    if (buffer_reserve(message, size + token.size + KIB) == NULL) return;
    sasl->stage = SASL_AWAITS_VERDICT;
    if (identity->mechanism == SASL_PLAIN) {
        buffer_append_byte(message, 0);
        buffer_append(message, identity->user);
        buffer_append_byte(message, 0);
        buffer_append(message, identity->password);
    } else if (identity->mechanism == SASL_OAUTHBEARER) {
        bearer_write(token, identity->extensions, message);
    } else {
        buffer_append_text(message, SASL_NO_BINDING);
        scram_write_first(sasl, message);
        sasl->stage = SASL_AWAITS_SALT;
    }
}

static DigestKind scram_digest(const Sasl *sasl) {
    return sasl->identity->mechanism == SASL_SCRAM_SHA_256 ? DIGEST_SHA256 : DIGEST_SHA512;
}

// Moves `letter=value` off the front, if that is what comes next.
static bool scram_take(Bytes *rest, uint8_t letter, Bytes *value) {
    if (rest->size < 2 || rest->data[0] != letter || rest->data[1] != '=') return false;
    *rest = bytes_drop(*rest, 2);
    bytes_cut(rest, ',', value);
    return true;
}

static Bytes scram_salt_password(Sasl *sasl, Bytes salt, uint32_t iterations) {
    DigestKind kind = scram_digest(sasl);
    uint8_t count[sizeof iterations], room[DIGEST_SIZE_MAX];
    store_be32(count, iterations);
    Bytes origin = hmac_of(kind, (Bytes){count, sizeof count}, salt, room);
    if (memcmp(origin.data, sasl->key.origin, origin.size) != 0) {
        pbkdf2(kind, sasl->identity->password, salt, iterations, sasl->key.salted, origin.size);
        memcpy(sasl->key.origin, origin.data, origin.size);
    }
    return (Bytes){sasl->key.salted, origin.size};
}

// Signs the transcript twice: with the client's key, which the proof hides, and the server's.
static void scram_write_proof(Sasl *sasl, Bytes salted, Bytes transcript, Buffer *message) {
    DigestKind kind = scram_digest(sasl);
    uint8_t proof[DIGEST_SIZE_MAX], room[DIGEST_SIZE_MAX];
    Bytes client_key = hmac_of(kind, salted, BYTES("Client Key"), proof);
    Bytes mask = hmac_of(kind, digest_of(kind, client_key, room), transcript, room);
    for (size_t at = 0; at < mask.size; at++) {
        proof[at] ^= mask.data[at];
    }
    buffer_append_text(message, ",p=");
    base64_append(message, (Bytes){proof, mask.size});
    hmac_of(kind, hmac_of(kind, salted, BYTES("Server Key"), room), transcript, sasl->signature);
    secret_wipe(proof, sizeof proof);
    secret_wipe(room, sizeof room);
    secret_wipe_stack();
}

// challenge := "r=" nonce ",s=" salt ",i=" iterations ["," extensions]
static bool scram_prove(Sasl *sasl, Bytes challenge, Buffer *message, Error *error) {
    Bytes rest = challenge, ours = bytes_of(sasl->nonce), nonce, encoded, count;
    uint8_t salt[SASL_CHALLENGE_SIZE_MAX];
    size_t salt_size;
    int64_t iterations;
    if (!scram_take(&rest, 'r', &nonce) || !scram_take(&rest, 's', &encoded) ||
        !scram_take(&rest, 'i', &count) || !base64_decode(salt, &salt_size, encoded) ||
        salt_size == 0 || !number_parse_int64(count, &iterations)) {
        return error_set(error, ERROR_PROTOCOL, "its SCRAM challenge is malformed");
    }
    if (nonce.size <= ours.size || !bytes_start_with(nonce, ours)) {
        return error_set(error, ERROR_PROTOCOL, "its SCRAM nonce does not extend ours");
    }
    if (iterations < SCRAM_ITERATIONS_MIN || iterations > SCRAM_ITERATIONS_MAX) {
        return error_set(error, ERROR_PROTOCOL,
                         "it asks for %" PRId64 " SCRAM iterations, and weir does %d to %d",
                         iterations, SCRAM_ITERATIONS_MIN, SCRAM_ITERATIONS_MAX);
    }
    if (buffer_reserve(message, nonce.size + KIB) == NULL) return buffer_check(message, error);
    buffer_append_text(message, "c=biws,r="); // SASL_NO_BINDING, in base64.
    buffer_append(message, nonce);
    Buffer transcript = {0};
    scram_write_first(sasl, &transcript);
    buffer_append_byte(&transcript, ',');
    buffer_append(&transcript, challenge);
    buffer_append_byte(&transcript, ',');
    buffer_append(&transcript, buffer_bytes(message));
    Bytes salted = scram_salt_password(sasl, (Bytes){salt, salt_size}, (uint32_t)iterations);
    scram_write_proof(sasl, salted, buffer_bytes(&transcript), message);
    sasl->stage = SASL_AWAITS_SIGNATURE;
    bool is_written = buffer_check(&transcript, error);
    buffer_release(&transcript);
    return is_written;
}

// challenge := ("v=" signature | "e=" reason) ["," extensions]
static bool scram_verify(const Sasl *sasl, Bytes challenge, Error *error) {
    Bytes encoded, expected = {sasl->signature, digest_size(scram_digest(sasl))};
    uint8_t signature[SASL_CHALLENGE_SIZE_MAX];
    size_t size;
    if (scram_take(&challenge, 'e', &encoded)) {
        return error_set(error, ERROR_DENIED, "it did not accept our proof of the password");
    }
    if (scram_take(&challenge, 'v', &encoded) && base64_decode(signature, &size, encoded) &&
        secret_equal((Bytes){signature, size}, expected)) {
        return true;
    }
    error_set(error, ERROR_DENIED,
              "its SCRAM signature is wrong, so it does not know the password");
    return error_hint(error, "something may be posing as the broker");
}

bool sasl_answer(Sasl *sasl, Bytes challenge, Buffer *message, Error *error) {
    CHECK(sasl->stage != SASL_DONE && message->size == 0);
    if (challenge.size > SASL_CHALLENGE_SIZE_MAX) {
        return error_set(error, ERROR_PROTOCOL, "its SASL message is longer than %d bytes",
                         SASL_CHALLENGE_SIZE_MAX);
    }
    if (sasl->stage == SASL_AWAITS_SALT) return scram_prove(sasl, challenge, message, error);
    if (sasl->stage == SASL_AWAITS_REFUSAL) {
        return error_set(error, ERROR_DENIED, "it did not accept the token");
    }
    if (sasl->stage == SASL_AWAITS_SIGNATURE && !scram_verify(sasl, challenge, error)) return false;
    bool is_objection = sasl->identity->mechanism == SASL_OAUTHBEARER && challenge.size > 0;
    if (is_objection) buffer_append_text(message, SASL_SEPARATOR); // It then gives its reason.
    sasl->stage = is_objection ? SASL_AWAITS_REFUSAL : SASL_DONE;
    return true;
}
