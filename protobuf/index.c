#include "protobuf/index.h"

#include "base/reader.h"

enum { PROTOBUF_INDEXES_MAX = PROTOBUF_NESTING_MAX + 1 }; // A map's entry lies one deeper.

Bytes protobuf_indexes_at(Bytes bytes) {
    Reader reader = {.input = bytes};
    uint64_t count = (uint64_t)reader_zigzag(&reader);
    bool sound = count <= PROTOBUF_INDEXES_MAX;
    for (; sound && count > 0; count--) {
        sound = reader_zigzag(&reader) >= 0;
    }
    return bytes_take(bytes, sound && !reader.failed ? reader.offset : 0);
}

const ProtobufMessage *protobuf_indexes_follow(const ProtobufSchema *schema, Bytes indexes,
                                               Error *error) {
    Reader reader = {.input = indexes};
    int64_t count = reader_zigzag(&reader);
    const ProtobufMessage *message = schema->file;
    for (int64_t step = 0; step < MAX(count, 1); step++) {
        int64_t index = count == 0 ? 0 : reader_zigzag(&reader);
        if (index >= message->nested_count) {
            error_set(error, ERROR_DECODE,
                      "expected the index of one of the %" PRIu32
                      " messages in %.*s, but found %" PRId64,
                      message->nested_count,
                      BYTES_SHOWN(step == 0 ? BYTES("the schema") : message->full_name), index);
            return NULL;
        }
        message = message->nested[index];
    }
    return message;
}

bool protobuf_indexes_append(Buffer *buffer, const ProtobufSchema *schema,
                             const ProtobufMessage *message, Error *error) {
    uint32_t path[PROTOBUF_INDEXES_MAX], count = 0;
    const ProtobufMessage *outer = message;
    for (; outer->parent != NULL; outer = outer->parent) {
        path[count++] = outer->index;
    }
    if (outer != schema->file) {
        return error_set(error, ERROR_SCHEMA, "the schema only imports the message %.*s",
                         BYTES_SHOWN(message->full_name));
    }
    if (count == 1 && path[0] == 0) count = 0;
    buffer_append_varint(buffer, zigzag_encode(count));
    while (count > 0) {
        buffer_append_varint(buffer, zigzag_encode(path[--count]));
    }
    return true;
}
