// A schema that parses gives each message a row or a reason. Its indexes lead back to it, and a
// schema that is derived from its row parses too.
#include "fuzz/fuzz.h"
#include "protobuf/derive.h"
#include "protobuf/encode.h"
#include "protobuf/index.h"

static void check_row(const ProtobufMessage *message, ProtobufMapping mapping, Arena *arena) {
    Error error;
    const Type *row = protobuf_row_type(message, mapping, arena, &error);
    CHECK(row != NULL || error.code == ERROR_SCHEMA || error.code == ERROR_LIMIT);
    Buffer buffer = {0};
    if (row != NULL && protobuf_derive(&buffer, row, BYTES(""), PROTOBUF_NULLS_WRAPPED, &error)) {
        Bytes text = buffer_bytes(&buffer);
        // Names grow with depth, so only a limit can stop it.
        CHECK(protobuf_schema_parse(&text, 1, NULL, arena, &error) != NULL || row->depth > 16);
    }
    buffer_release(&buffer);
}

static void check_message(const ProtobufSchema *schema, const ProtobufMessage *message) {
    Error error;
    Arena arena = {0};
    Buffer indexes = {0};
    CHECK(protobuf_schema_find(schema, message->full_name, &error) == message);
    if (protobuf_indexes_append(&indexes, schema, message, &error)) {
        CHECK(protobuf_indexes_at(buffer_bytes(&indexes)).size == indexes.size);
        CHECK(protobuf_indexes_follow(schema, buffer_bytes(&indexes), &error) == message);
    }
    check_row(message, PROTOBUF_NATURAL, &arena);
    check_row(message, PROTOBUF_CONNECT, &arena);
    buffer_release(&indexes);
    arena_release(&arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Arena arena = {0};
    Error error = {0};
    const ProtobufSchema *schema =
        protobuf_schema_parse(&(Bytes){data, size}, 1, NULL, &arena, &error);
    CHECK(schema != NULL || (error.code == ERROR_SCHEMA && error.message[0] != '\0'));
    for (uint32_t at = 0; schema != NULL && at < MIN(schema->names.count, 20); at++) {
        if (schema->types[at].message != NULL) check_message(schema, schema->types[at].message);
    }
    arena_release(&arena);
    return 0;
}
