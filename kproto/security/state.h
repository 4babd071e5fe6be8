// state.h: what the parts of kproto/security share, and what logging in needs of them.
#ifndef KPROTO_SECURITY_STATE_H
#define KPROTO_SECURITY_STATE_H

#include <pthread.h>

#include "kproto/security.h"
#include "kproto/security/sasl.h"
#include "kproto/security/tokens.h"

// Each of three parties has these settings: the brokers, the issuer of tokens, and the registry.
enum {
    SLOT_AUTHORITIES,
    SLOT_CERTIFICATE,
    SLOT_KEY,
    SLOT_KEY_PASSWORD,
    SLOT_STORE_PASSWORD,
    SLOT_STORE_TYPE,
    SLOT_TRUSTS_ANYONE,
    SLOT_HOST_CHECK,
    SLOT_VERSIONS,
    SLOT_VERSION_MAX,
    SLOTS_OF_TLS,
};

enum {
    SLOTS_OF_BROKERS = 0,
    SLOTS_OF_ISSUER = SLOTS_OF_TLS,
    SLOTS_OF_REGISTRY = 2 * SLOTS_OF_TLS,

    SLOT_PROTOCOL = 3 * SLOTS_OF_TLS,
    SLOT_MECHANISM,
    SLOT_USER,
    SLOT_PASSWORD,
    SLOT_IS_DELEGATED,
    SLOT_TOKEN_URL, // From here to the extensions, they are for OAUTHBEARER.
    SLOT_TOKEN_METHOD,
    SLOT_TOKEN_HANDLER,
    SLOT_CLIENT_ID,
    SLOT_CLIENT_SECRET,
    SLOT_SCOPE,
    SLOT_ENCODES_CLIENT,
    SLOT_EXTENSIONS,
    SLOT_REGISTRY_URL,
    SLOT_REGISTRY_SOURCE,
    SLOT_REGISTRY_USER,
    SLOT_REGISTRY_PASSWORD,
    SLOT_REGISTRY_TOKEN,
    SLOT_REGISTRY_CLUSTER,
    SLOT_REGISTRY_POOL,
    SLOT_BEARER_SOURCE,
    SLOT_BEARER_URL, // From here on, they are for BEARER_ISSUED.
    SLOT_BEARER_CLIENT_ID,
    SLOT_BEARER_CLIENT_SECRET,
    SLOT_BEARER_SCOPE,
    SLOT_COUNT,
};

enum { PROTOCOL_HAS_TLS = 1, PROTOCOL_HAS_SASL = 2 };    // The bits of SLOT_PROTOCOL's choice.
enum { VERSIONS_HAVE_1_2 = 1, VERSIONS_HAVE_1_3 = 2 };   // And of SLOT_VERSIONS's.
enum { REGISTRY_FROM_SASL = 2 };                         // A choice of SLOT_REGISTRY_SOURCE.
enum { BEARER_STATIC, BEARER_ISSUED, BEARER_INHERITED }; // Those of SLOT_BEARER_SOURCE.

typedef struct {
    char *text;      // NULL if it is not set.
    Bytes name;      // Of the setting that gave it.
    unsigned choice; // Its place among that setting's choices; 0 if it is not set.
    bool is_inline;  // It is PEM, not a path.
    bool is_inherited;
} SecurityValue;

struct KafkaSecurity {
    SecurityValue values[SLOT_COUNT];
    const KafkaSecurity *original; // If this is a copy.
    bool is_settled;

    const TlsConfig *tls; // Its own, or else the original's.
    TlsConfig *own_tls;
    bool has_sasl;
    SaslIdentity identity;
    KafkaTokens *tokens;          // For OAUTHBEARER,
    KafkaTokens *registry_tokens; // and for BEARER_ISSUED.

    pthread_mutex_t lock;
    ScramKey key; // The latest, under the lock.
};

// Makes `*security` one that may be changed, as `kafka_security_assign` says.
MUST_CHECK bool kafka_security_thaw(KafkaSecurity **security, Error *error);

// Replaces a value with a copy of `text`, or with nothing if its data is NULL.
MUST_CHECK bool kafka_security_store(SecurityValue *value, Bytes name, Bytes text, Error *error);

#endif
