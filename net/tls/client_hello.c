// What the client offers, and its checks that the server chose only from that.
#include "net/tls/alert.h"
#include "net/tls/handshake.h"
#include "net/tls/schedule.h"

enum { HELLO_COOKIE_SIZE_MAX = 32 * 1024 };

static bool hello_offers(const TlsSession *session, TlsVersion version) {
    return version >= session->config->version_min && version <= session->config->version_max;
}

// An address is never sent.
static void hello_put_host(const TlsSession *session, Buffer *out) {
    HostName host = host_name_of(session->host);
    if (host.is_address || host.size == 0) return;
    TlsVector extension = tls_extension_begin(out, EXTENSION_SERVER_NAME);
    TlsVector list = tls_vector_begin(out, 2);
    buffer_append_byte(out, 0); // The kind of name.
    tls_vector_put(out, 2, (Bytes){host.bytes, host.size});
    tls_vector_end(out, list);
    tls_vector_end(out, extension);
}

static void hello_put_algorithms(Buffer *out) {
    uint8_t ids[64];
    size_t count = 0;
    for (; count < CURVE_COUNT; count++) {
        store_be16(ids + 2 * count, tls_group_id((Curve)count));
    }
    tls_extension_put_vector(out, EXTENSION_GROUPS, (Bytes){ids, 2 * count});
    for (count = 0; tls_scheme_at(count) != NULL; count++) {
        store_be16(ids + 2 * count, tls_scheme_at(count)->id);
    }
    tls_extension_put_vector(out, EXTENSION_SCHEMES, (Bytes){ids, 2 * count});
}

static void hello_put_13(const TlsSession *session, Buffer *out, Bytes cookie) {
    tls_extension_put(out, EXTENSION_VERSIONS,
                      hello_offers(session, TLS_1_2) ? BYTES("\4\3\4\3\3") : BYTES("\2\3\4"));
    if (cookie.size > 0) tls_extension_put_vector(out, EXTENSION_COOKIE, cookie);
    TlsVector extension = tls_extension_begin(out, EXTENSION_KEY_SHARE);
    TlsVector shares = tls_vector_begin(out, 2);
    buffer_append_uint16(out, tls_group_id(session->curve));
    tls_vector_put(out, 2, session->handshake->share);
    tls_vector_end(out, shares);
    tls_vector_end(out, extension);
}

// A random session id makes TLS 1.3 look to middleboxes like TLS 1.2 resuming.
static Bytes hello_session_id(const TlsSession *session) {
    return (Bytes){session->handshake->session_id,
                   hello_offers(session, TLS_1_3) ? TLS_RANDOM_SIZE : 0};
}

static void hello_send(TlsSession *session, Bytes cookie) {
    Buffer *out = &session->handshake->transcript;
    TlsVector message = tls_message_begin(session, MESSAGE_CLIENT_HELLO);
    buffer_append_uint16(out, TLS_1_2);
    buffer_append(out, tls_random(session->handshake->client_random));
    tls_vector_put(out, 1, hello_session_id(session));
    TlsVector suites = tls_vector_begin(out, 2);
    for (size_t rank = 0; tls_suite_at(rank) != NULL; rank++) {
        if (hello_offers(session, tls_suite_at(rank)->version)) {
            buffer_append_uint16(out, tls_suite_at(rank)->id);
        }
    }
    tls_vector_end(out, suites);
    tls_vector_put(out, 1, BYTES("\0")); // No compression.

    TlsVector extensions = tls_vector_begin(out, 2);
    hello_put_host(session, out);
    if (hello_offers(session, TLS_1_2)) {
        tls_extension_put(out, EXTENSION_EXTENDED_MASTER, BYTES(""));
        tls_extension_put(out, EXTENSION_POINT_FORMATS, BYTES("\1\0")); // Uncompressed.
        tls_extension_put(out, EXTENSION_RENEGOTIATION, BYTES("\0"));   // This is the first.
    }
    hello_put_algorithms(out);
    Bytes protocols = buffer_bytes(&session->config->protocols);
    if (protocols.size > 0) tls_extension_put_vector(out, EXTENSION_PROTOCOLS, protocols);
    if (hello_offers(session, TLS_1_3)) hello_put_13(session, out, cookie);
    tls_vector_end(out, extensions);
    tls_message_send(session, message);
}

void tls_client_begin(TlsSession *session) {
    tls_draw(session, session->handshake->client_random, TLS_RANDOM_SIZE);
    tls_draw(session, session->handshake->session_id, TLS_RANDOM_SIZE);
    session->curve = CURVE_X25519;
    if (hello_offers(session, TLS_1_3)) tls_share_make(session);
    hello_send(session, BYTES(""));
}

static bool hello_allow_only(TlsSession *session, const TlsExtensions *extensions,
                             unsigned allowed) {
    return (extensions->present & ~allowed) == 0 ||
           tls_fail(session, ALERT_UNASKED_EXTENSION,
                    "put an extension in its %s that we did not ask for there",
                    tls_message_name(session->message_type));
}

static bool hello_take_protocol(TlsSession *session, TlsExtensions *extensions) {
    if (!(extensions->present & EXTENSION_BIT(PROTOCOLS))) return true;
    Reader list = {0};
    if (!tls_extension_vector(session, extensions, EXTENSION_PROTOCOLS, 2, &list.input)) {
        return false;
    }
    session->protocol =
        tls_protocol_find(buffer_bytes(&session->config->protocols), tls_vector_read(&list, 1));
    return tls_read_fully(session, &list) &&
           (session->protocol.size > 0 ||
            tls_fail(session, ALERT_ILLEGAL, "chose a protocol that we did not offer"));
}

bool tls13_extensions_take(TlsSession *session, Reader *body) {
    body->failed = reader_remaining(body) == 0;
    TlsExtensions extensions = tls_extensions_read(body);
    unsigned allowed =
        EXTENSION_BIT(SERVER_NAME) | EXTENSION_BIT(GROUPS) | EXTENSION_BIT(PROTOCOLS);
    return tls_read_fully(session, body) && hello_allow_only(session, &extensions, allowed) &&
           hello_take_protocol(session, &extensions);
}

// A HelloRetryRequest must change something: the group, or a cookie to send back.
static bool hello_take_retry(TlsSession *session, TlsExtensions *extensions) {
    if (session->handshake->was_retried) {
        return tls_fail(session, ALERT_UNEXPECTED, "sent a second HelloRetryRequest");
    }
    unsigned allowed = EXTENSION_BIT(VERSIONS) | EXTENSION_BIT(KEY_SHARE) | EXTENSION_BIT(COOKIE);
    if (!hello_allow_only(session, extensions, allowed)) return false;
    Bytes cookie = BYTES("");
    if (extensions->present & EXTENSION_BIT(COOKIE) &&
        !tls_extension_vector(session, extensions, EXTENSION_COOKIE, 2, &cookie)) {
        return false;
    }
    if (cookie.size > HELLO_COOKIE_SIZE_MAX) {
        return tls_fail(session, ALERT_ILLEGAL, "sent too long a cookie");
    }
    if (extensions->present & EXTENSION_BIT(KEY_SHARE)) {
        Reader *share = &extensions->bodies[EXTENSION_KEY_SHARE];
        Curve curve = tls_group_find(reader_uint16(share));
        if (!tls_read_fully(session, share)) return false;
        if (curve == CURVE_COUNT || curve == session->curve) {
            return tls_fail(session, ALERT_ILLEGAL, "asked for a key share that we cannot add");
        }
        session->curve = curve;
        tls_share_make(session);
    } else if (cookie.size == 0) {
        return tls_fail(session, ALERT_ILLEGAL, "sent a HelloRetryRequest that changes nothing");
    }
    session->handshake->was_retried = true;
    tls13_transcript_restart(session, session->handshake->message_size);
    tls_change_cipher_send(session);
    hello_send(session, cookie);
    session->step = STEP_SERVER_HELLO;
    return true;
}

static bool hello_take_13(TlsSession *session, TlsExtensions *extensions, Bytes session_id) {
    if (!bytes_equal(session_id, hello_session_id(session))) {
        return tls_fail(session, ALERT_ILLEGAL, "did not echo our session id");
    }
    uint8_t room[DIGEST_SIZE_MAX];
    if (bytes_equal(tls_random(session->handshake->server_random), tls_retry_random(room))) {
        return hello_take_retry(session, extensions);
    }
    Reader *share = &extensions->bodies[EXTENSION_KEY_SHARE];
    Curve curve = tls_group_find(reader_uint16(share));
    Bytes point = tls_vector_read(share, 2);
    if (!hello_allow_only(session, extensions,
                          EXTENSION_BIT(VERSIONS) | EXTENSION_BIT(KEY_SHARE)) ||
        !tls_read_fully(session, share)) {
        return false;
    }
    if (curve != session->curve) {
        return tls_fail(session, ALERT_ILLEGAL, "sent a key share of another group than ours");
    }
    if (!tls_share_agree(session, point)) return false;
    if (!session->handshake->was_retried) tls_change_cipher_send(session);
    tls13_begin_handshake_keys(session);
    return true;
}

static bool hello_take_12(TlsSession *session, TlsExtensions *extensions, Bytes session_id) {
    // A server that speaks TLS 1.3 marks its random, which it signs, when it settles for less.
    Bytes mark = bytes_drop(tls_random(session->handshake->server_random), TLS_RANDOM_SIZE - 8);
    if (hello_offers(session, TLS_1_3) && bytes_start_with(mark, BYTES("DOWNGRD")) &&
        mark.data[7] <= 1) {
        return tls_fail(
            session, ALERT_ILLEGAL,
            "speaks TLS 1.3 but was made to choose 1.2: something on the way forced a downgrade");
    }
    if (session_id.size > 0 && bytes_equal(session_id, hello_session_id(session))) {
        return tls_fail(session, ALERT_ILLEGAL, "resumed a session that we never had");
    }
    unsigned allowed = EXTENSION_BIT(SERVER_NAME) | EXTENSION_BIT(GROUPS) |
                       EXTENSION_BIT(POINT_FORMATS) | EXTENSION_BIT(PROTOCOLS) |
                       EXTENSION_BIT(EXTENDED_MASTER) | EXTENSION_BIT(RENEGOTIATION);
    if (!hello_allow_only(session, extensions, allowed) ||
        !tls_read_fully(session, &extensions->bodies[EXTENSION_EXTENDED_MASTER])) {
        return false;
    }
    if (extensions->present & EXTENSION_BIT(RENEGOTIATION) &&
        !bytes_equal(extensions->bodies[EXTENSION_RENEGOTIATION].input, BYTES("\0"))) {
        return tls_fail(session, ALERT_HANDSHAKE, "takes this handshake for a renegotiation");
    }
    session->handshake->has_extended_master = extensions->present & EXTENSION_BIT(EXTENDED_MASTER);
    session->step = STEP_12_CERTIFICATE;
    return hello_take_protocol(session, extensions);
}

static bool hello_take_suite(TlsSession *session, uint16_t version, uint16_t id) {
    for (size_t rank = 0; tls_suite_at(rank) != NULL; rank++) {
        const TlsSuite *suite = tls_suite_at(rank);
        if (suite->id != id || suite->version != version) continue;
        if (session->suite != NULL && session->suite != suite) {
            return tls_fail(session, ALERT_ILLEGAL,
                            "changed the cipher suite of its HelloRetryRequest");
        }
        session->suite = suite;
        return true;
    }
    return tls_fail(session, ALERT_ILLEGAL, "chose cipher suite 0x%04x, which we did not offer",
                    id);
}

bool tls_server_hello_take(TlsSession *session, Reader *body) {
    uint16_t version = reader_uint16(body);
    Bytes random = reader_bytes(body, TLS_RANDOM_SIZE), session_id = tls_vector_read(body, 1);
    uint16_t suite = reader_uint16(body);
    uint8_t compression = reader_uint8(body);
    TlsExtensions extensions = tls_extensions_read(body);
    body->failed |= session_id.size > TLS_RANDOM_SIZE || compression != 0 || version > TLS_1_2;
    if (!tls_read_fully(session, body)) return false;
    memcpy(session->handshake->server_random, random.data, TLS_RANDOM_SIZE);
    if (version == TLS_1_2 && extensions.present & EXTENSION_BIT(VERSIONS)) {
        Reader *chosen = &extensions.bodies[EXTENSION_VERSIONS];
        version = reader_uint16(chosen);
        chosen->failed |= version != TLS_1_3;
        if (!tls_read_fully(session, chosen)) return false;
    }
    if (!hello_offers(session, (TlsVersion)version)) {
        return tls_fail(session, ALERT_VERSION, "chose %s, which we did not offer",
                        version == TLS_1_3   ? "TLS 1.3"
                        : version == TLS_1_2 ? "TLS 1.2"
                                             : "a version older than TLS 1.2");
    }
    if (!hello_take_suite(session, version, suite)) return false;
    return (version == TLS_1_3 ? hello_take_13 : hello_take_12)(session, &extensions, session_id);
}
