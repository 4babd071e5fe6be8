#include "net/tls/wire.h"

#include "net/tls/alert.h"
#include "net/tls/record.h"

static const uint16_t extension_ids[EXTENSION_OTHER] = {
    [EXTENSION_SERVER_NAME] = 0,    [EXTENSION_GROUPS] = 10,
    [EXTENSION_POINT_FORMATS] = 11, [EXTENSION_SCHEMES] = 13,
    [EXTENSION_PROTOCOLS] = 16,     [EXTENSION_EXTENDED_MASTER] = 23,
    [EXTENSION_VERSIONS] = 43,      [EXTENSION_COOKIE] = 44,
    [EXTENSION_KEY_SHARE] = 51,     [EXTENSION_RENEGOTIATION] = 0xff01,
};

static const char *const message_names[] = {
    [MESSAGE_HELLO_REQUEST] = "HelloRequest",
    [MESSAGE_CLIENT_HELLO] = "ClientHello",
    [MESSAGE_SERVER_HELLO] = "ServerHello",
    [MESSAGE_TICKET] = "NewSessionTicket",
    [MESSAGE_EXTENSIONS] = "EncryptedExtensions",
    [MESSAGE_CERTIFICATE] = "Certificate",
    [MESSAGE_SERVER_KEY_EXCHANGE] = "ServerKeyExchange",
    [MESSAGE_CERTIFICATE_REQUEST] = "CertificateRequest",
    [MESSAGE_SERVER_DONE] = "ServerHelloDone",
    [MESSAGE_VERIFY] = "CertificateVerify",
    [MESSAGE_CLIENT_KEY_EXCHANGE] = "ClientKeyExchange",
    [MESSAGE_FINISHED] = "Finished",
    [MESSAGE_KEY_UPDATE] = "KeyUpdate",
};

const char *tls_message_name(uint8_t type) {
    bool is_known = type < COUNT_OF(message_names) && message_names[type] != NULL;
    return is_known ? message_names[type] : "an unknown message";
}

Bytes tls_retry_random(uint8_t room[DIGEST_SIZE_MAX]) {
    return digest_of(DIGEST_SHA256, BYTES("HelloRetryRequest"), room);
}

Bytes tls_vector_read(Reader *reader, size_t width) {
    uint32_t size = 0;
    for (size_t index = 0; index < width; index++) {
        size = size << 8 | reader_uint8(reader);
    }
    return reader_bytes(reader, size);
}

TlsExtensions tls_extensions_read(Reader *reader) {
    TlsExtensions extensions = {0};
    for (size_t which = 0; which < EXTENSION_OTHER; which++) {
        extensions.bodies[which].input = BYTES("");
    }
    // Before TLS 1.3, a hello with none may end without the list.
    if (reader_remaining(reader) == 0) return extensions;
    Reader list = {.input = tls_vector_read(reader, 2)};
    while (reader_remaining(&list) > 0 && !list.failed) {
        uint16_t id = reader_uint16(&list);
        Bytes body = tls_vector_read(&list, 2);
        size_t which = 0;
        while (which < EXTENSION_OTHER && extension_ids[which] != id) {
            which++;
        }
        if (which < EXTENSION_OTHER) {
            list.failed |= extensions.present >> which & 1;
            extensions.bodies[which].input = body;
        }
        extensions.present |= 1U << which;
    }
    reader->failed |= list.failed;
    return extensions;
}

bool tls_read_fully(TlsSession *session, const Reader *reader) {
    if (!reader->failed && reader_remaining(reader) == 0) return true;
    return tls_fail(session, ALERT_DECODE, "sent a malformed %s",
                    tls_message_name(session->message_type));
}

bool tls_extension_vector(TlsSession *session, TlsExtensions *extensions, TlsExtension which,
                          size_t width, Bytes *vector) {
    *vector = tls_vector_read(&extensions->bodies[which], width);
    if (extensions->present >> which & 1) {
        return tls_read_fully(session, &extensions->bodies[which]);
    }
    return tls_fail(session, ALERT_MISSING_EXTENSION, "left extension %d out of its %s",
                    extension_ids[which], tls_message_name(session->message_type));
}

Bytes tls_protocol_find(Bytes list, Bytes name) {
    for (Reader reader = {.input = list}; reader_remaining(&reader) > 0 && !reader.failed;) {
        Bytes item = tls_vector_read(&reader, 1);
        if (bytes_equal(item, name)) return item;
    }
    return BYTES("");
}

TlsVector tls_vector_begin(Buffer *buffer, size_t width) {
    buffer_append_repeated(buffer, 0, width);
    return (TlsVector){buffer->size, width};
}

TlsVector tls_extension_begin(Buffer *buffer, TlsExtension which) {
    buffer_append_uint16(buffer, extension_ids[which]);
    return tls_vector_begin(buffer, 2);
}

void tls_vector_end(Buffer *buffer, TlsVector vector) {
    if (buffer->failed) return;
    size_t size = buffer->size - vector.start;
    for (size_t place = 1; place <= vector.width; place++, size >>= 8) {
        buffer->data[vector.start - place] = (uint8_t)size;
    }
    CHECK(size == 0);
}

void tls_vector_put(Buffer *buffer, size_t width, Bytes bytes) {
    TlsVector vector = tls_vector_begin(buffer, width);
    buffer_append(buffer, bytes);
    tls_vector_end(buffer, vector);
}

void tls_extension_put(Buffer *buffer, TlsExtension which, Bytes body) {
    buffer_append_uint16(buffer, extension_ids[which]);
    tls_vector_put(buffer, 2, body);
}

void tls_extension_put_vector(Buffer *buffer, TlsExtension which, Bytes vector) {
    TlsVector extension = tls_extension_begin(buffer, which);
    tls_vector_put(buffer, 2, vector);
    tls_vector_end(buffer, extension);
}

TlsVector tls_message_begin(TlsSession *session, uint8_t type) {
    buffer_append_byte(&session->handshake->transcript, type);
    return tls_vector_begin(&session->handshake->transcript, 3);
}

void tls_message_send(TlsSession *session, TlsVector message) {
    Buffer *transcript = &session->handshake->transcript;
    tls_vector_end(transcript, message);
    if (transcript->failed) return;
    tls_record_send(session, RECORD_HANDSHAKE,
                    bytes_drop(buffer_bytes(transcript), message.start - MESSAGE_HEADER_SIZE));
}
