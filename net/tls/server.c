// The TLS 1.3 server. It gives no tickets and asks for no certificate.
#include "net/tls/alert.h"
#include "net/tls/handshake.h"
#include "net/tls/proof.h"
#include "net/tls/schedule.h"

typedef struct {
    Bytes session_id, suites, groups, schemes, shares;
    TlsExtensions extensions;
} ClientHello;

static bool hello_read(TlsSession *session, Reader *body, ClientHello *hello) {
    reader_bytes(body, 2 + TLS_RANDOM_SIZE); // A version that means nothing, and the random.
    hello->session_id = tls_vector_read(body, 1);
    hello->suites = tls_vector_read(body, 2);
    Bytes compression = tls_vector_read(body, 1), versions = BYTES("");
    hello->extensions = tls_extensions_read(body);
    TlsExtensions *extensions = &hello->extensions;
    body->failed |= hello->session_id.size > TLS_RANDOM_SIZE;
    if (!tls_read_fully(session, body) ||
        (extensions->present & EXTENSION_BIT(VERSIONS) &&
         !tls_extension_vector(session, extensions, EXTENSION_VERSIONS, 1, &versions))) {
        return false;
    }
    if (!tls_list_has(versions, TLS_1_3)) {
        return tls_fail(session, ALERT_VERSION, "does not speak TLS 1.3");
    }
    if (!bytes_equal(compression, BYTES("\0"))) {
        return tls_fail(session, ALERT_ILLEGAL, "offered compression");
    }
    return tls_extension_vector(session, extensions, EXTENSION_GROUPS, 2, &hello->groups) &&
           tls_extension_vector(session, extensions, EXTENSION_SCHEMES, 2, &hello->schemes) &&
           tls_extension_vector(session, extensions, EXTENSION_KEY_SHARE, 2, &hello->shares);
}

static bool choose_suite(TlsSession *session, const ClientHello *hello) {
    for (size_t rank = 0; tls_suite_at(rank) != NULL; rank++) {
        const TlsSuite *suite = tls_suite_at(rank);
        if (suite->version != TLS_1_3 || !tls_list_has(hello->suites, suite->id)) continue;
        if (session->suite != NULL && session->suite != suite) {
            return tls_fail(session, ALERT_ILLEGAL,
                            "changed its cipher suites in its second hello");
        }
        session->suite = suite;
        return true;
    }
    return tls_fail(session, ALERT_HANDSHAKE, "offered no cipher suite of ours");
}

static bool choose_scheme(TlsSession *session, const ClientHello *hello) {
    session->handshake->scheme =
        tls_scheme_choose(hello->schemes, &session->config->key.public, TLS_1_3);
    return session->handshake->scheme != NULL ||
           tls_fail(session, ALERT_HANDSHAKE, "accepts no signature that our key can make");
}

static bool choose_protocol(TlsSession *session, ClientHello *hello) {
    Reader ours = {.input = buffer_bytes(&session->config->protocols)};
    session->protocol = BYTES("");
    if (ours.input.size == 0 || !(hello->extensions.present & EXTENSION_BIT(PROTOCOLS))) {
        return true;
    }
    Bytes theirs;
    if (!tls_extension_vector(session, &hello->extensions, EXTENSION_PROTOCOLS, 2, &theirs)) {
        return false;
    }
    while (reader_remaining(&ours) > 0) {
        session->protocol = tls_vector_read(&ours, 1);
        if (tls_protocol_find(theirs, session->protocol).size > 0) return true;
    }
    return tls_fail(session, ALERT_NO_PROTOCOL, "offered no protocol of ours");
}

// Takes the client's first share that we can use. With none, `share` has no bytes, and the curve is
// the one to ask for.
static bool choose_curve(TlsSession *session, const ClientHello *hello, Bytes *share) {
    bool was_retried = session->handshake->was_retried;
    Reader shares = {.input = hello->shares};
    while (reader_remaining(&shares) > 0) {
        Curve curve = tls_group_find(reader_uint16(&shares));
        *share = tls_vector_read(&shares, 2);
        shares.failed |= share->size == 0;
        if (shares.failed) return tls_read_fully(session, &shares);
        if (was_retried ? curve != session->curve : curve == CURVE_COUNT) continue;
        session->curve = curve;
        return true;
    }
    if (was_retried) {
        return tls_fail(session, ALERT_ILLEGAL, "did not send the key share that we asked for");
    }
    *share = BYTES("");
    for (session->curve = 0; session->curve < CURVE_COUNT; session->curve++) {
        if (tls_list_has(hello->groups, tls_group_id(session->curve))) return true;
    }
    return tls_fail(session, ALERT_HANDSHAKE, "offered no group of ours");
}

// A HelloRetryRequest is a ServerHello with a fixed random and no share.
static void hello_send(TlsSession *session, const ClientHello *hello, bool is_retry) {
    Buffer *out = &session->handshake->transcript;
    uint8_t random[DIGEST_SIZE_MAX];
    if (is_retry) {
        tls_retry_random(random);
    } else {
        tls_draw(session, random, TLS_RANDOM_SIZE);
    }
    TlsVector message = tls_message_begin(session, MESSAGE_SERVER_HELLO);
    buffer_append_uint16(out, TLS_1_2);
    buffer_append(out, tls_random(random));
    tls_vector_put(out, 1, hello->session_id);
    buffer_append_uint16(out, session->suite->id);
    buffer_append_byte(out, 0); // No compression.
    TlsVector extensions = tls_vector_begin(out, 2);
    tls_extension_put(out, EXTENSION_VERSIONS, BYTES("\3\4"));
    TlsVector share = tls_extension_begin(out, EXTENSION_KEY_SHARE);
    buffer_append_uint16(out, tls_group_id(session->curve));
    if (!is_retry) tls_vector_put(out, 2, session->handshake->share);
    tls_vector_end(out, share);
    tls_vector_end(out, extensions);
    tls_message_send(session, message);
    if (hello->session_id.size > 0 && !session->handshake->was_retried) {
        tls_change_cipher_send(session);
    }
}

static void extensions_send(TlsSession *session) {
    Buffer *out = &session->handshake->transcript;
    TlsVector message = tls_message_begin(session, MESSAGE_EXTENSIONS);
    TlsVector extensions = tls_vector_begin(out, 2);
    if (session->protocol.size > 0) {
        // In the configuration's list, the name follows its size.
        Bytes list = {session->protocol.data - 1, session->protocol.size + 1};
        tls_extension_put_vector(out, EXTENSION_PROTOCOLS, list);
    }
    tls_vector_end(out, extensions);
    tls_message_send(session, message);
}

bool tls_client_hello_take(TlsSession *session, Reader *body) {
    ClientHello hello;
    Bytes share = BYTES("");
    if (!hello_read(session, body, &hello) || !choose_suite(session, &hello) ||
        !choose_scheme(session, &hello) || !choose_protocol(session, &hello) ||
        !choose_curve(session, &hello, &share)) {
        return false;
    }
    if (share.size == 0) {
        tls13_transcript_restart(session, 0);
        hello_send(session, &hello, true);
        session->handshake->was_retried = true;
        session->step = STEP_CLIENT_HELLO;
        return true;
    }
    tls_share_make(session);
    if (!tls_share_agree(session, share)) return false;
    hello_send(session, &hello, false);
    tls13_begin_handshake_keys(session);
    extensions_send(session);
    tls_certificate_send(session);
    if (!tls_verify_send(session)) return false;
    tls_finished_send(session);
    tls13_derive_traffic(session);
    tls13_use_traffic(session, &session->writing);
    return true;
}

bool tls_client_finished_take(TlsSession *session, Reader *body) {
    if (!tls_finished_take(session, body)) return false;
    tls13_use_traffic(session, &session->reading);
    return true;
}
