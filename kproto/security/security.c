// The life of a `KafkaSecurity`: its values are kept, judged together, and put to use.
#include "base/memory.h"
#include "kproto/security/state.h"
#include "net/crypto/secret.h"

static void security_forget(SecurityValue *value) {
    if (value->text != NULL) secret_wipe(value->text, strlen(value->text));
    memory_free(value->text);
    *value = (SecurityValue){0};
}

bool kafka_security_store(SecurityValue *value, Bytes name, Bytes text, Error *error) {
    security_forget(value);
    if (text.data == NULL) return true;
    value->text = memory_allocate(text.size + 1, 1, error);
    if (value->text == NULL) return false;
    memcpy(value->text, text.data, text.size);
    value->name = name;
    return true;
}

bool kafka_security_thaw(KafkaSecurity **security, Error *error) {
    const KafkaSecurity *original = *security;
    if (original != NULL && !original->is_settled) return true;
    KafkaSecurity *copy = memory_allocate(1, sizeof *copy, error);
    if (copy == NULL) return false;
    pthread_mutex_init(&copy->lock, NULL);
    copy->original = original;
    *security = copy;
    for (size_t slot = 0; original != NULL && slot < SLOT_REGISTRY_URL; slot++) {
        const SecurityValue *from = &original->values[slot];
        SecurityValue *to = &copy->values[slot];
        if (from->text == NULL || (slot >= SLOTS_OF_REGISTRY && slot < SLOT_PROTOCOL)) continue;
        if (!kafka_security_store(to, from->name, bytes_of(from->text), error)) return false;
        *to = (SecurityValue){to->text, from->name, from->choice, from->is_inline, true};
    }
    return true;
}

void kafka_security_release(KafkaSecurity *security) {
    if (security == NULL) return;
    kafka_tokens_release(security->tokens);
    kafka_tokens_release(security->registry_tokens);
    tls_config_release(security->own_tls);
    for (size_t slot = 0; slot < SLOT_COUNT; slot++) {
        security_forget(&security->values[slot]);
    }
    pthread_mutex_destroy(&security->lock);
    secret_wipe(security, sizeof *security);
    memory_free(security);
}

static Bytes security_bytes(const KafkaSecurity *security, size_t slot) {
    return bytes_of(security->values[slot].text == NULL ? "" : security->values[slot].text);
}

static TlsPem security_pem(const SecurityValue *value) {
    return value->is_inline ? (TlsPem){.text = value->text} : (TlsPem){.path = value->text};
}

static TlsSettings security_tls_of(const KafkaSecurity *security, size_t party) {
    const SecurityValue *values = &security->values[party];
    unsigned versions = values[SLOT_VERSIONS].choice;
    bool stops_at_1_2 = versions == VERSIONS_HAVE_1_2 || values[SLOT_VERSION_MAX].choice == 1;
    const char *password = values[SLOT_KEY_PASSWORD].text;
    return (TlsSettings){
        .authorities = security_pem(&values[SLOT_AUTHORITIES]),
        .certificate = security_pem(&values[SLOT_CERTIFICATE]),
        .key = security_pem(&values[SLOT_KEY]),
        .key_password = password != NULL ? password : values[SLOT_STORE_PASSWORD].text,
        .trusts_anyone = values[SLOT_TRUSTS_ANYONE].choice != 0,
        .ignores_host = values[SLOT_HOST_CHECK].choice != 0,
        .version_min = versions == VERSIONS_HAVE_1_3 ? TLS_1_3 : TLS_1_2,
        .version_max = stops_at_1_2 ? TLS_1_2 : TLS_1_3,
    };
}

// Without `security.protocol`, its user may well believe that the connection is protected.
static bool security_refuse_idle(const KafkaSecurity *security, size_t first, size_t end,
                                 const char *reason, Warnings warnings, Error *error) {
    for (const SecurityValue *value = security->values + first; value < security->values + end;
         value++) {
        if (value->text == NULL || value->is_inherited) continue;
        if (security->values[SLOT_PROTOCOL].text == NULL) {
            error_set(error, ERROR_USAGE, "%.*s is set, but security.protocol is not",
                      BYTES_SHOWN(value->name));
            return error_hint(error, "set security.protocol to SSL, SASL_SSL or SASL_PLAINTEXT");
        }
        Error warning;
        error_set(&warning, ERROR_USAGE, "%.*s has no effect, since %s", BYTES_SHOWN(value->name),
                  reason);
        warnings_give(warnings, &warning);
        break;
    }
    return true;
}

static bool security_keeps_tls(const KafkaSecurity *security) {
    const KafkaSecurity *original = security->original;
    if (original == NULL || original->tls == NULL) return false;
    for (size_t slot = 0; slot < SLOTS_OF_TLS; slot++) {
        if (original->values[slot].text == NULL ? security->values[slot].text != NULL
                                                : !security->values[slot].is_inherited) {
            return false;
        }
    }
    return true;
}

static bool security_settle_tls(KafkaSecurity *security, Warnings warnings, Error *error) {
    if (security_keeps_tls(security)) {
        security->tls = security->original->tls;
        return true;
    }
    TlsSettings settings = security_tls_of(security, SLOTS_OF_BROKERS);
    if (settings.version_min > settings.version_max) {
        return error_set(error, ERROR_USAGE, "ssl.protocol allows none of ssl.enabled.protocols");
    }
    if (security->values[SLOT_KEY].text != NULL &&
        security->values[SLOT_CERTIFICATE].text == NULL) {
        error_set(error, ERROR_USAGE, "%.*s is set, but the key has no certificate",
                  BYTES_SHOWN(security->values[SLOT_KEY].name));
        return error_hint(error, "set ssl.certificate.location");
    }
    security->tls = security->own_tls = tls_config_create(&settings, error);
    if (security->tls == NULL) return error_wrap(error, "could not set up TLS for Kafka");
    if (settings.trusts_anyone) {
        warnings.warn(warnings.context,
                      "brokers' certificates are not checked, so anyone on the way can pose as one",
                      "set ssl.ca.location instead of enable.ssl.certificate.verification=false");
    }
    return true;
}

static bool security_open_tokens(const KafkaTokenSource *source, KafkaTokens **tokens,
                                 Error *error) {
    if (source->url == NULL) {
        error_set(error, ERROR_USAGE, "OAUTHBEARER needs %s", source->url_name);
        return error_hint(error, "give the issuer's https:// URL, or file:PATH for a token's file");
    }
    *tokens = kafka_tokens_create(source, error);
    return *tokens != NULL;
}

static bool security_settle_tokens(KafkaSecurity *security, Error *error) {
    KafkaTokenSource source = {
        .url = security->values[SLOT_TOKEN_URL].text,
        .url_name = "sasl.oauthbearer.token.endpoint.url",
        .client_name = "sasl.oauthbearer.client",
        .client_id = security_bytes(security, SLOT_CLIENT_ID),
        .client_secret = security_bytes(security, SLOT_CLIENT_SECRET),
        .scope = security_bytes(security, SLOT_SCOPE),
        .encodes_client = security->values[SLOT_ENCODES_CLIENT].choice != 0,
        .tls = security_tls_of(security, SLOTS_OF_ISSUER),
    };
    return security_open_tokens(&source, &security->tokens, error);
}

static bool security_settle_bearer(KafkaSecurity *security, Error *error) {
    const SecurityValue *values = security->values;
    unsigned choice = values[SLOT_BEARER_SOURCE].choice;
    for (size_t slot = SLOT_BEARER_URL; slot < SLOT_COUNT && choice != BEARER_ISSUED; slot++) {
        if (values[slot].text == NULL) continue;
        return error_set(error, ERROR_USAGE,
                         "%.*s is set, but bearer.auth.credentials.source is not OAUTHBEARER",
                         BYTES_SHOWN(values[slot].name));
    }
    if (choice == BEARER_STATIC) return true;
    if (values[SLOT_REGISTRY_TOKEN].text != NULL) {
        return error_set(
            error, ERROR_USAGE,
            "bearer.auth.token is set, but bearer.auth.credentials.source is not STATIC_TOKEN");
    }
    if (choice == BEARER_INHERITED) {
        return security->tokens != NULL ||
               error_set(error, ERROR_USAGE,
                         "SASL_OAUTHBEARER_INHERIT needs SASL with the mechanism OAUTHBEARER");
    }
    KafkaTokenSource source = {
        .url = values[SLOT_BEARER_URL].text,
        .url_name = "bearer.auth.issuer.endpoint.url",
        .client_name = "bearer.auth.client",
        .client_id = security_bytes(security, SLOT_BEARER_CLIENT_ID),
        .client_secret = security_bytes(security, SLOT_BEARER_CLIENT_SECRET),
        .scope = security_bytes(security, SLOT_BEARER_SCOPE),
        .tls = security_tls_of(security, SLOTS_OF_ISSUER),
    };
    return security_open_tokens(&source, &security->registry_tokens, error);
}

static bool security_settle_sasl(KafkaSecurity *security, Warnings warnings, Error *error) {
    if (security->values[SLOT_MECHANISM].text == NULL) {
        error_set(error, ERROR_USAGE, "security.protocol asks for SASL, but no mechanism is set");
        return error_hint(
            error, "set sasl.mechanism to PLAIN, SCRAM-SHA-256, SCRAM-SHA-512 or "
                   "OAUTHBEARER; weir does not have GSSAPI, which is other clients' default");
    }
    SaslIdentity *identity = &security->identity;
    *identity = (SaslIdentity){.mechanism = security->values[SLOT_MECHANISM].choice,
                               .user = security_bytes(security, SLOT_USER),
                               .password = security_bytes(security, SLOT_PASSWORD),
                               .is_delegated = security->values[SLOT_IS_DELEGATED].choice != 0,
                               .extensions = security_bytes(security, SLOT_EXTENSIONS)};
    security->has_sasl = true;
    const char *reason = "sasl.mechanism does not use it";
    if (identity->mechanism == SASL_OAUTHBEARER) {
        return security_refuse_idle(security, SLOT_USER, SLOT_TOKEN_URL, reason, warnings, error) &&
               security_settle_tokens(security, error);
    }
    if (identity->user.size == 0 || identity->password.size == 0) {
        error_set(error, ERROR_USAGE, "%s needs a user and a password",
                  sasl_mechanism_name(identity->mechanism));
        return error_hint(error, "set sasl.username and sasl.password, or sasl.jaas.config");
    }
    return security_refuse_idle(security, SLOT_TOKEN_URL, SLOT_REGISTRY_URL, reason, warnings,
                                error);
}

bool kafka_security_settle(KafkaSecurity *security, Warnings warnings, Error *error) {
    if (security == NULL || security->is_settled) return true;
    security->is_settled = true;
    unsigned protocol = security->values[SLOT_PROTOCOL].choice;
    const char *no_tls = "security.protocol has no TLS", *no_sasl = "security.protocol has no SASL";
    if (protocol & PROTOCOL_HAS_SASL
            ? !security_settle_sasl(security, warnings, error)
            : !security_refuse_idle(security, SLOT_MECHANISM, SLOT_REGISTRY_URL, no_sasl, warnings,
                                    error)) {
        return false;
    }
    if (!security_settle_bearer(security, error)) return false;
    if (security->tokens == NULL && security->registry_tokens == NULL &&
        !security_refuse_idle(security, SLOTS_OF_ISSUER, SLOTS_OF_REGISTRY, "no token is needed",
                              warnings, error)) {
        return false;
    }
    return protocol & PROTOCOL_HAS_TLS
               ? security_settle_tls(security, warnings, error)
               : security_refuse_idle(security, 0, SLOTS_OF_TLS, no_tls, warnings, error);
}

const TlsConfig *kafka_security_tls(const KafkaSecurity *security) {
    CHECK(security == NULL || security->is_settled);
    return security == NULL ? NULL : security->tls;
}

const char *kafka_security_mechanism(const KafkaSecurity *security) {
    if (security == NULL || !security->has_sasl) return NULL;
    return sasl_mechanism_name(security->identity.mechanism);
}

const char *kafka_security_user(const KafkaSecurity *security) {
    if (security == NULL || !security->has_sasl || security->tokens != NULL) return NULL;
    return security->values[SLOT_USER].text;
}

const char *kafka_security_registry(const KafkaSecurity *security, RegistryAccess *access) {
    *access = (RegistryAccess){0};
    if (security == NULL) return NULL;
    const SecurityValue *values = security->values;
    bool is_from_sasl = values[SLOT_REGISTRY_SOURCE].choice == REGISTRY_FROM_SASL;
    access->user = values[is_from_sasl ? SLOT_USER : SLOT_REGISTRY_USER].text;
    access->password = values[is_from_sasl ? SLOT_PASSWORD : SLOT_REGISTRY_PASSWORD].text;
    access->token = values[SLOT_REGISTRY_TOKEN].text;
    bool is_inherited = values[SLOT_BEARER_SOURCE].choice == BEARER_INHERITED;
    access->tokens = is_inherited ? security->tokens : security->registry_tokens;
    access->cluster = values[SLOT_REGISTRY_CLUSTER].text;
    access->pool = values[SLOT_REGISTRY_POOL].text;
    access->tls = security_tls_of(security, SLOTS_OF_REGISTRY);
    return values[SLOT_REGISTRY_URL].text;
}

void kafka_security_list_files(const KafkaSecurity *security, const char **paths) {
    static const size_t slots[] = {SLOT_AUTHORITIES, SLOT_CERTIFICATE, SLOT_KEY};
    if (security == NULL) return;
    for (size_t at = 0; at < COUNT_OF(slots); at++) {
        *paths++ = security_pem(&security->values[SLOTS_OF_BROKERS + slots[at]]).path;
        *paths++ = security_pem(&security->values[SLOTS_OF_ISSUER + slots[at]]).path;
    }
    if (security->tokens != NULL) paths[0] = kafka_tokens_path(security->tokens);
    if (security->registry_tokens != NULL) paths[1] = kafka_tokens_path(security->registry_tokens);
}
