// sasl.h: the client's side of PLAIN (RFC 4616), SCRAM (RFC 5802) and OAUTHBEARER (RFC 7628), as
// Kafka has them. There is no I/O: the nonce and the token are given. Messages hold secrets, so
// each is written to a buffer that does not move meanwhile; wipe it, and the `Sasl`, after use.
#ifndef KPROTO_SECURITY_SASL_H
#define KPROTO_SECURITY_SASL_H

#include "base/buffer.h"
#include "base/digest/digest.h"

typedef enum { SASL_PLAIN, SASL_SCRAM_SHA_256, SASL_SCRAM_SHA_512, SASL_OAUTHBEARER } SaslMechanism;

const char *sasl_mechanism_name(SaslMechanism mechanism);

typedef struct {
    SaslMechanism mechanism;
    Bytes user, password; // With no NUL. They are sent as they are, with no SASLprep.
    bool is_delegated;    // They are a delegation token's id and HMAC.
    Bytes extensions;     // For OAUTHBEARER: `name=value`, separated by commas.
} SaslIdentity;

MUST_CHECK bool sasl_extensions_check(Bytes extensions, Error *error);

enum {
    SASL_NONCE_SIZE_MAX = 48,
    SASL_CHALLENGE_SIZE_MAX = 4096,
    SCRAM_ITERATIONS_MIN = 4096,
    SCRAM_ITERATIONS_MAX = 65536,
};

// The salted password, which is slow to make. Start zeroed, and carry it from login to login.
typedef struct {
    uint8_t origin[DIGEST_SIZE_MAX]; // A digest of the salt and the number of iterations.
    uint8_t salted[DIGEST_SIZE_MAX];
} ScramKey;

typedef enum {
    SASL_AWAITS_VERDICT,
    SASL_AWAITS_SALT,
    SASL_AWAITS_SIGNATURE,
    SASL_AWAITS_REFUSAL,
    SASL_DONE,
} SaslStage;

// Set the identity, the nonce and perhaps the key, and leave the rest zero.
typedef struct {
    const SaslIdentity *identity;
    char nonce[SASL_NONCE_SIZE_MAX + 1]; // Printable, with no comma.
    ScramKey key;
    SaslStage stage;
    uint8_t signature[DIGEST_SIZE_MAX]; // What the server must send.
} Sasl;

// Writes the first message. The token is for OAUTHBEARER, and is printable.
void sasl_begin(Sasl *sasl, Bytes token, Buffer *message);

// Takes what the server sent with no error, and writes the next message unless that made it
// SASL_DONE. A server that refuses us, or does not know our password, is ERROR_DENIED.
MUST_CHECK bool sasl_answer(Sasl *sasl, Bytes challenge, Buffer *message, Error *error);

#endif
