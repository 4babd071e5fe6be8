#include "kproto/wire/wire.h"

// -1 is null, and any other negative length is left to fail as a huge one.
static uint64_t wire_length(WireReader *wire, bool is_string) {
    int64_t length = wire->flexible ? (int64_t)(reader_varint(&wire->reader) - 1)
                     : is_string    ? wire_int16(wire)
                                    : wire_int32(wire);
    return length == -1 ? 0 : (uint64_t)length;
}

Bytes wire_string(WireReader *wire) {
    return reader_bytes(&wire->reader, wire_length(wire, true));
}

uint32_t wire_count(WireReader *wire, size_t item_size) {
    uint64_t count = wire_length(wire, false);
    if (count > reader_remaining(&wire->reader) / item_size) wire->reader.failed = true;
    return wire->reader.failed ? 0 : (uint32_t)count;
}

Bytes wire_array(WireReader *wire, size_t item_size) {
    return reader_bytes(&wire->reader, (uint64_t)wire_count(wire, item_size) * item_size);
}

void wire_skip_tags(WireReader *wire) {
    Reader *reader = &wire->reader;
    uint64_t count = wire->flexible ? reader_varint(reader) : 0;
    for (; count > 0 && !reader->failed; count--) {
        reader_varint(reader); // The tag.
        reader_bytes(reader, reader_varint(reader));
    }
}

uint32_t wire_topic(WireReader *wire, Bytes topic) {
    uint64_t topic_count = wire_length(wire, false);
    if (topic_count == 0) return 0;
    bool is_ours = topic_count == 1 && bytes_equal(wire_string(wire), topic);
    uint64_t count = wire_length(wire, false);
    if (!is_ours || count > INT32_MAX) wire->reader.failed = true;
    return wire->reader.failed ? 0 : (uint32_t)count;
}

bool wire_check(const WireReader *wire, const char *reply_name, Error *error) {
    if (!wire->reader.failed) return true;
    return error_set(error, ERROR_PROTOCOL, "the reply to %s version %d is malformed near byte %zu",
                     reply_name, wire->version, wire->reader.offset);
}

void wire_put_string(WireWriter *wire, Bytes text) {
    CHECK(text.size <= INT16_MAX);
    if (wire->flexible) {
        buffer_append_varint(wire->buffer, text.size + 1);
    } else {
        buffer_append_uint16(wire->buffer, (uint16_t)text.size);
    }
    buffer_append(wire->buffer, text);
}

void wire_put_text(WireWriter *wire, const char *text) {
    if (text != NULL) {
        wire_put_string(wire, bytes_of(text));
    } else if (wire->flexible) {
        wire_put_int8(wire, 0);
    } else {
        wire_put_int16(wire, -1);
    }
}

void wire_put_count(WireWriter *wire, size_t count) {
    if (wire->flexible) {
        buffer_append_varint(wire->buffer, count + 1);
    } else {
        buffer_append_uint32(wire->buffer, (uint32_t)count);
    }
}

void wire_put_bytes(WireWriter *wire, Bytes bytes) {
    wire_put_count(wire, bytes.size);
    buffer_append(wire->buffer, bytes);
}

void wire_put_no_tags(WireWriter *wire) {
    if (wire->flexible) buffer_append_byte(wire->buffer, 0);
}

void wire_put_topic(WireWriter *wire, Bytes topic, size_t partition_count) {
    wire_put_count(wire, 1);
    wire_put_string(wire, topic);
    wire_put_count(wire, partition_count);
}
