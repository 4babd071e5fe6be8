// The security settings by name: one table, and the checks that a value can pass alone.
#include "kproto/security/jaas.h"
#include "kproto/security/state.h"

#define SECURITY_VALUE_BYTES_MAX (16 * KIB) // But for PEM, which may be a whole bundle.

typedef enum {
    NAME_TEXT,
    NAME_PATH,
    NAME_PEM,
    NAME_CHOICE,
    NAME_VERSIONS,
    NAME_EXTENSIONS,
    NAME_USER_INFO,
    NAME_JAAS,
} NameKind;

typedef struct {
    const char *names; // Separated by spaces: librdkafka's first.
    size_t slot;
    NameKind kind;
    const char *help; // For a choice, the choices, separated by `|`.
} SecurityName;

#define KAFKA_CLASSES "org.apache.kafka.common.security."

static const SecurityName security_names[] = {
    {"security.protocol", SLOT_PROTOCOL, NAME_CHOICE, "PLAINTEXT|SSL|SASL_PLAINTEXT|SASL_SSL"},
    {"ssl.ca.location ssl.truststore.location", SLOT_AUTHORITIES, NAME_PATH,
     "the authorities to trust; by default the system's"},
    {"ssl.ca.pem ssl.truststore.certificates", SLOT_AUTHORITIES, NAME_PEM, "the same, as text"},
    {"ssl.certificate.location ssl.keystore.location", SLOT_CERTIFICATE, NAME_PATH,
     "our certificate, then its intermediates; it may hold the key too"},
    {"ssl.certificate.pem ssl.keystore.certificate.chain", SLOT_CERTIFICATE, NAME_PEM,
     "the same, as text"},
    {"ssl.key.location", SLOT_KEY, NAME_PATH, "our private key"},
    {"ssl.key.pem ssl.keystore.key", SLOT_KEY, NAME_PEM, "the same, as text"},
    {"ssl.key.password", SLOT_KEY_PASSWORD, NAME_TEXT, "for an encrypted key"},
    {"ssl.keystore.password", SLOT_STORE_PASSWORD, NAME_TEXT, "the same, if that is not set"},
    {"ssl.truststore.password", SLOT_STORE_TYPE, NAME_TEXT, "PEM needs none"},
    {"ssl.keystore.type ssl.truststore.type", SLOT_STORE_TYPE, NAME_CHOICE, "PEM|JKS|PKCS12"},
    {"enable.ssl.certificate.verification", SLOT_TRUSTS_ANYONE, NAME_CHOICE, "true|false"},
    {"ssl.endpoint.identification.algorithm", SLOT_HOST_CHECK, NAME_CHOICE, "https|none"},
    {"ssl.enabled.protocols", SLOT_VERSIONS, NAME_VERSIONS, "TLSv1.2, TLSv1.3 or both"},
    {"ssl.protocol", SLOT_VERSION_MAX, NAME_CHOICE, "TLSv1.3|TLSv1.2|TLS"},

    {"sasl.mechanism sasl.mechanisms", SLOT_MECHANISM, NAME_CHOICE,
     "PLAIN|SCRAM-SHA-256|SCRAM-SHA-512|OAUTHBEARER"},
    {"sasl.username", SLOT_USER, NAME_TEXT, "for PLAIN and SCRAM"},
    {"sasl.password", SLOT_PASSWORD, NAME_TEXT, "for PLAIN and SCRAM"},
    {"sasl.jaas.config", 0, NAME_JAAS, "a login module with its options, as Java takes it"},
    {"sasl.oauthbearer.token.endpoint.url", SLOT_TOKEN_URL, NAME_TEXT,
     "where to ask for tokens; or file:PATH, which is read for each login"},
    {"sasl.oauthbearer.client.id sasl.oauthbearer.client.credentials.client.id", SLOT_CLIENT_ID,
     NAME_TEXT, "to ask with"},
    {"sasl.oauthbearer.client.secret sasl.oauthbearer.client.credentials.client.secret",
     SLOT_CLIENT_SECRET, NAME_TEXT, "to ask with"},
    {"sasl.oauthbearer.scope", SLOT_SCOPE, NAME_TEXT, "to ask for"},
    {"sasl.oauthbearer.extensions", SLOT_EXTENSIONS, NAME_EXTENSIONS,
     "name=value,...: sent to the broker with the token"},
    {"sasl.oauthbearer.header.urlencode", SLOT_ENCODES_CLIENT, NAME_CHOICE, "false|true"},
    {"sasl.oauthbearer.method", SLOT_TOKEN_METHOD, NAME_CHOICE, "oidc|default"},
    {"sasl.oauthbearer.grant.type", SLOT_TOKEN_METHOD, NAME_CHOICE, "client_credentials"},
    {"sasl.login.callback.handler.class", SLOT_TOKEN_HANDLER, NAME_CHOICE,
     KAFKA_CLASSES "oauthbearer.OAuthBearerLoginCallbackHandler|" KAFKA_CLASSES
                   "oauthbearer.secured.OAuthBearerLoginCallbackHandler"},
    {"https.ca.location", SLOTS_OF_ISSUER + SLOT_AUTHORITIES, NAME_PATH,
     "the authorities to trust for tokens; by default the system's"},
    {"https.ca.pem", SLOTS_OF_ISSUER + SLOT_AUTHORITIES, NAME_PEM, "the same, as text"},

    {"schema.registry.url", SLOT_REGISTRY_URL, NAME_TEXT,
     "as --schema-registry; each ssl setting can have `schema.registry.` before it"},
    {"basic.auth.user.info", SLOT_REGISTRY_USER, NAME_USER_INFO, "user:password, for the registry"},
    {"basic.auth.credentials.source", SLOT_REGISTRY_SOURCE, NAME_CHOICE,
     "USER_INFO|URL|SASL_INHERIT"},
    {"bearer.auth.token", SLOT_REGISTRY_TOKEN, NAME_TEXT, "for the registry"},
    {"bearer.auth.credentials.source", SLOT_BEARER_SOURCE, NAME_CHOICE,
     "STATIC_TOKEN|OAUTHBEARER|SASL_OAUTHBEARER_INHERIT"},
    {"bearer.auth.issuer.endpoint.url", SLOT_BEARER_URL, NAME_TEXT,
     "where to ask for the registry's tokens; or file:PATH, which is read for each request"},
    {"bearer.auth.client.id", SLOT_BEARER_CLIENT_ID, NAME_TEXT, "to ask with"},
    {"bearer.auth.client.secret", SLOT_BEARER_CLIENT_SECRET, NAME_TEXT, "to ask with"},
    {"bearer.auth.scope", SLOT_BEARER_SCOPE, NAME_TEXT, "to ask for"},
    {"bearer.auth.logical.cluster", SLOT_REGISTRY_CLUSTER, NAME_TEXT, "sent with the token"},
    {"bearer.auth.identity.pool.id", SLOT_REGISTRY_POOL, NAME_TEXT, "sent with the token"},
};

// The options of `sasl.jaas.config`, other than extensions and the issuer's ssl settings.
static const SecurityName security_options[] = {
    {"username", SLOT_USER, NAME_TEXT, ""},
    {"password", SLOT_PASSWORD, NAME_TEXT, ""},
    {"tokenauth", SLOT_IS_DELEGATED, NAME_CHOICE, "false|true"},
    {"clientId", SLOT_CLIENT_ID, NAME_TEXT, ""},
    {"clientSecret", SLOT_CLIENT_SECRET, NAME_TEXT, ""},
    {"scope", SLOT_SCOPE, NAME_TEXT, ""},
};

// One spelling of a row's name, and where its value goes.
typedef struct {
    const SecurityName *row; // NULL if there is no such name.
    Bytes spelling;
    size_t slot;
} NameMatch;

static NameMatch name_search(const SecurityName *rows, size_t count, Bytes name) {
    for (const SecurityName *row = rows; row < rows + count; row++) {
        for (Bytes rest = bytes_of(row->names), spelling; rest.size > 0;) {
            bytes_cut(&rest, ' ', &spelling);
            if (bytes_equal(spelling, name)) return (NameMatch){row, spelling, row->slot};
        }
    }
    return (NameMatch){0};
}

static bool name_is_of_tls(NameMatch match) {
    return match.row != NULL && match.row->kind != NAME_JAAS && match.slot < SLOTS_OF_TLS;
}

static NameMatch name_find(Bytes name) {
    Bytes prefix = BYTES("schema.registry.");
    NameMatch match = name_search(security_names, COUNT_OF(security_names), name);
    if (match.row != NULL || !bytes_start_with(name, prefix)) return match;
    match = name_search(security_names, COUNT_OF(security_names), bytes_drop(name, prefix.size));
    if (name_is_of_tls(match)) {
        match.slot += SLOTS_OF_REGISTRY;
    } else if (match.slot <= SLOT_REGISTRY_URL) {
        match.row = NULL;
    }
    return match;
}

bool kafka_security_knows(Bytes name) {
    return name_find(name).row != NULL;
}

void kafka_security_suggest(Suggestion *suggestion) {
    for (size_t row = 0; row < COUNT_OF(security_names); row++) {
        for (Bytes rest = bytes_of(security_names[row].names), spelling; rest.size > 0;) {
            bytes_cut(&rest, ' ', &spelling);
            suggest(suggestion, spelling);
        }
    }
}

static bool name_choose(const char *choices, Bytes text, unsigned *place, Error *error) {
    Bytes rest = bytes_of(choices), choice;
    for (*place = 0; rest.size > 0; ++*place) {
        bytes_cut(&rest, '|', &choice);
        if (bytes_equal_any_case(choice, text)) return true;
    }
    return error_set(error, ERROR_USAGE, "weir supports only %s", choices);
}

// Older versions are in many a list, as Java's default once had them. They are never offered.
static bool name_read_versions(Bytes list, unsigned *versions, Error *error) {
    for (Bytes item; list.size > 0;) {
        unsigned place;
        bytes_cut(&list, ',', &item);
        if (!name_choose("TLSv1.2|TLSv1.3|TLSv1.1|TLSv1", bytes_trim(item), &place, error)) {
            *versions = 0;
            break;
        }
        *versions |= 1u << place & (VERSIONS_HAVE_1_2 | VERSIONS_HAVE_1_3);
    }
    return *versions != 0 || error_set(error, ERROR_USAGE, "weir supports TLSv1.2 and TLSv1.3");
}

// An empty value takes a setting back, except that it is Java's way to say `none`.
static bool name_apply(KafkaSecurity *security, NameMatch match, Bytes text, Error *error) {
    const SecurityName *row = match.row;
    SecurityValue *value = &security->values[match.slot];
    if (memchr(text.data, 0, text.size) != NULL ||
        (row->kind != NAME_PEM && text.size > SECURITY_VALUE_BYTES_MAX)) {
        return error_set(error, ERROR_USAGE, "expected text of at most %zu bytes",
                         (size_t)SECURITY_VALUE_BYTES_MAX);
    }
    if (row->slot == SLOT_HOST_CHECK && text.size == 0) text = BYTES("none");
    if (row->kind == NAME_USER_INFO) {
        Bytes password = text;
        if (text.size > 0 && !bytes_cut(&password, ':', &text)) {
            return error_set(error, ERROR_USAGE, "expected user:password");
        }
        if (password.size == 0) password.data = NULL;
        if (!kafka_security_store(value + 1, match.spelling, password, error)) return false;
    }
    if (text.size == 0 || (row->kind == NAME_PATH && bytes_equal(text, BYTES("probe")))) {
        return kafka_security_store(value, match.spelling, (Bytes){0}, error);
    }
    // A key in the place of its path would be quoted when it could not be opened.
    if (row->kind == NAME_PATH && bytes_find(text, BYTES("-----")) != NULL) {
        return error_set(error, ERROR_USAGE, "expected a path, not PEM");
    }
    unsigned choice = 0;
    if ((row->kind == NAME_CHOICE && !name_choose(row->help, text, &choice, error)) ||
        (row->kind == NAME_VERSIONS && !name_read_versions(text, &choice, error)) ||
        (row->kind == NAME_EXTENSIONS && !sasl_extensions_check(text, error)) ||
        !kafka_security_store(value, match.spelling, text, error)) {
        return false;
    }
    value->choice = choice;
    value->is_inline = row->kind == NAME_PEM;
    return true;
}

static bool name_apply_option(KafkaSecurity *security, Bytes name, Bytes text, Buffer *extensions,
                              Error *error) {
    Bytes prefix = BYTES("extension_");
    if (bytes_start_with(name, prefix)) {
        if (extensions->size > 0) buffer_append_byte(extensions, ',');
        buffer_append(extensions, bytes_drop(name, prefix.size));
        buffer_append_byte(extensions, '=');
        buffer_append(extensions, text);
        return buffer_check(extensions, error);
    }
    NameMatch match = name_search(security_names, COUNT_OF(security_names), name);
    if (name_is_of_tls(match)) {
        match.slot += SLOTS_OF_ISSUER;
    } else {
        match = name_search(security_options, COUNT_OF(security_options), name);
    }
    if (match.row == NULL) {
        return error_set(error, ERROR_NOT_SUPPORTED, "weir does not support its option \"%.*s\"",
                         BYTES_SHOWN(name));
    }
    match.spelling = BYTES("sasl.jaas.config");
    return name_apply(security, match, text, error);
}

// It replaces all that an earlier one said of who we are.
static bool name_apply_jaas(KafkaSecurity *security, Bytes text, Error *error) {
    Jaas jaas;
    Buffer extensions = {0};
    bool is_sound = text.size == 0 || jaas_open(&jaas, text, error);
    for (size_t row = 0; is_sound && row < COUNT_OF(security_options); row++) {
        SecurityValue *value = &security->values[security_options[row].slot];
        if (value->text == NULL || !bytes_equal(value->name, BYTES("sasl.jaas.config"))) continue;
        is_sound = kafka_security_store(value, value->name, (Bytes){0}, error);
    }
    if (text.size == 0) return is_sound;
    for (Bytes name, value;
         is_sound && (is_sound = jaas_next(&jaas, &name, &value, error)) && name.size > 0;) {
        is_sound = name_apply_option(security, name, value, &extensions, error);
    }
    if (is_sound && extensions.size > 0) {
        is_sound = name_apply(security, name_find(BYTES("sasl.oauthbearer.extensions")),
                              buffer_bytes(&extensions), error);
    }
    buffer_release(&extensions);
    jaas_close(&jaas);
    return is_sound;
}

bool kafka_security_assign(KafkaSecurity **security, Bytes name, Bytes value, Error *error) {
    NameMatch match = name_find(name);
    CHECK(match.row != NULL);
    if (!kafka_security_thaw(security, error)) return false;
    return match.row->kind == NAME_JAAS ? name_apply_jaas(*security, value, error)
                                        : name_apply(*security, match, value, error);
}

void kafka_security_describe(Buffer *buffer) {
    for (size_t row = 0; row < COUNT_OF(security_names); row++) {
        Bytes other = bytes_of(security_names[row].names), name;
        bytes_cut(&other, ' ', &name);
        buffer_printf(buffer, "%.*s=", BYTES_SHOWN(name));
        if (other.size > 0) buffer_printf(buffer, " (or %.*s)", BYTES_SHOWN(other));
        buffer_printf(buffer, "\n    %s\n", security_names[row].help);
    }
}
