// pair.h: both ends of TLS with no file, clock or randomness, for unit tests and fuzz targets.
#ifndef TEST_TLS_PAIR_H
#define TEST_TLS_PAIR_H

#include "net/tls/state.h"

#define PAIR_CERTIFICATE                                                 \
    "-----BEGIN CERTIFICATE-----\n"                                      \
    "MIIBSTCB8KADAgECAhRXtlJA1S4KXlMJcl33M7bxiXbQbTAKBggqhkjOPQQDAjAU\n" \
    "MRIwEAYDVQQDDAlsb2NhbGhvc3QwIBcNMTgxMDA4MTEyOTM0WhgPMjEwOTAyMTMx\n" \
    "MTI5MzRaMBQxEjAQBgNVBAMMCWxvY2FsaG9zdDBZMBMGByqGSM49AgEGCCqGSM49\n" \
    "AwEHA0IABPMn9nQ4jy7iCQB/sZWXEyfHchd+LO6y9RR7LQx6fYcHZ3YcVB9HMtw6\n" \
    "31exc10MQL9lV/bJuBZ76WrL2wd9jQ+jHjAcMBoGA1UdEQQTMBGCCWxvY2FsaG9z\n" \
    "dIcEfwAAATAKBggqhkjOPQQDAgNIADBFAiAhoDyi1Xoci1o/TLGU2/DpImi5kkVH\n" \
    "obzKeP3iIBaWngIhAOGSLzNz8NBc9yC3FOBwxr959oiWQIbiQoXwaWes3GvU\n"     \
    "-----END CERTIFICATE-----\n"

enum { PAIR_NOW_S = 1800000000 };

// The client trusts the server's self-signed certificate, whose key this is.
static inline const TlsConfig *pair_config(bool is_server) {
    static TlsConfig *client, server;
    if (client == NULL) {
        TlsSettings settings = {.authorities.text = PAIR_CERTIFICATE, .protocols = "h2,http/1.1"};
        client = tls_config_create(&settings, &(Error){0});
        CHECK(client != NULL);
        server = *client;
        server.is_server = true;
        server.chain = client->trusted;
        server.key = (PrivateKey){server.chain.items->key,
                                  .scalar = BYTES("a key for tests, known to anyone")};
    }
    return is_server ? &server : client;
}

static inline TlsSession *pair_session(const TlsConfig *config) {
    const uint8_t seed[TLS_SEED_SIZE] = {config->is_server};
    TlsSession *session = tls_session_create(config, "localhost", PAIR_NOW_S, seed, &(Error){0});
    CHECK(session != NULL);
    return session;
}

// Gives it the bytes, `step` at a time, and appends the data that they bring.
static inline bool pair_feed(TlsSession *session, Bytes bytes, size_t step, Buffer *data,
                             Error *error) {
    while (bytes.size > 0 && !tls_ended(session)) {
        size_t space, count;
        uint8_t *input = tls_input_room(session, &space);
        CHECK(space > 0);
        Bytes part = bytes_take(bytes, MIN(step, space));
        memcpy(input, part.data, part.size);
        tls_input_added(session, part.size);
        bytes = bytes_drop(bytes, part.size);
        do {
            if (!tls_read(session, buffer_reserve(data, step), step, &count, error)) return false;
            CHECK(count <= step && (count == 0 || tls_established(session)));
            data->size += count;
        } while (count > 0);
        CHECK(tls_has_input(session) == tls_ended(session));
    }
    return true;
}

#endif
