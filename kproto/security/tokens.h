// tokens.h: where OAuth's tokens come from: a file, read each time, or an issuer that is
// asked with client credentials (RFC 6749, section 4.4). That is done on a short-lived thread, when
// a login finds no token or one that is three quarters spent. Any thread may take a token.
#ifndef KPROTO_SECURITY_TOKENS_H
#define KPROTO_SECURITY_TOKENS_H

#include "base/buffer.h"
#include "net/tls/tls.h"

#define KAFKA_TOKEN_BYTES_MAX (64 * KIB)

// What this points to must outlive the tokens.
typedef struct {
    const char *url;                    // `file:PATH`, or an HTTP URL.
    const char *url_name, *client_name; // Of their settings, for messages.
    Bytes client_id, client_secret, scope;
    bool encodes_client; // The first two are form-encoded before they are sent as Basic.
    TlsSettings tls;
} KafkaTokenSource;

typedef struct KafkaTokens KafkaTokens;

MUST_CHECK KafkaTokens *kafka_tokens_create(const KafkaTokenSource *source, Error *error);
void kafka_tokens_release(KafkaTokens *tokens); // Accepts NULL.

const char *kafka_tokens_path(const KafkaTokens *tokens); // NULL unless they come from a file.

// Puts a token in the empty buffer; or nothing, if one is on its way: ask again shortly. Only
// ERROR_NETWORK may pass. Release the buffer with `secret_release`.
MUST_CHECK bool kafka_tokens_take(KafkaTokens *tokens, Buffer *token, Error *error);

// Reads an issuer's reply, which has no I/O. `life_ms` is 0 if the reply does not say.
MUST_CHECK bool kafka_token_read(int status, Bytes body, Buffer *token, int64_t *life_ms,
                                 Error *error);

#endif
