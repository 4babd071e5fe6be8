// The input is a line with a schema, and a record of its first message. What is read is valid, and
// is read the same after it has been written. A misfit for the second message's row is cured by
// merging the rows.
#include "fuzz/fuzz.h"
#include "protobuf/decode.h"
#include "protobuf/encode.h"
#include "protobuf/index.h"
#include "json/tree.h"
#include "json/write.h"

enum { COPIES = 3 };

typedef struct {
    const ProtobufMessage *message;
    ProtobufMapping mapping;
    Arena *arena;
} Trial;

static ErrorCode decode(Trial trial, const Type *wanted, Bytes record, Batch *batch) {
    Error error;
    CHECK(arena_keep_padded(trial.arena, &record, &error));
    Bytes records[COPIES] = {record, record, record};
    Failures failures = {.arena = trial.arena, .row_count = COPIES};
    const ProtobufProgram *program =
        protobuf_compile(trial.message, wanted, trial.mapping, trial.arena, &error);
    CHECK(batch_create(batch, wanted, COPIES, trial.arena, &error));
    if (program == NULL) return error.code;
    CHECK(protobuf_decode(program, records, batch->selection, batch->columns, trial.arena,
                          &failures, &error));
    CHECK(failures.count == 0 || failures.count == COPIES);
    if (failures.count > 0) return failures_find(&failures, 0)->code;
    Buffer text = {0};
    for (uint32_t column = 0; column < batch->column_count; column++) {
        if (wanted->fields[column].type->kind == TYPE_UNUSED) continue;
        text.size = 0;
        json_write_value(&text, &batch->columns[column], 0);
        CHECK(json_validate(buffer_bytes(&text), &error));
        CHECK(vector_compare(&batch->columns[column], 0, &batch->columns[column], COPIES - 1) == 0);
    }
    buffer_release(&text);
    return ERROR_NONE;
}

static void check_round_trip(Trial trial, const Type *row, Bytes record) {
    Error error;
    Batch first = {0}, second = {0};
    const ProtobufEncoder *encoder =
        protobuf_encoder_create(trial.message, row, trial.mapping, trial.arena, &error);
    if (decode(trial, row, record, &first) != ERROR_NONE || encoder == NULL) return;
    Bytes written[COPIES];
    Failures failures = {.arena = trial.arena, .row_count = COPIES};
    CHECK(protobuf_encode(encoder, first.columns, first.selection, written, trial.arena, &failures,
                          &error));
    if (failures.count > 0) return;
    CHECK(bytes_equal(written[0], written[COPIES - 1]));
    CHECK(decode(trial, row, written[0], &second) == ERROR_NONE);
    for (uint32_t column = 0; column < row->field_count; column++) {
        const Vector *before = &first.columns[column], *after = &second.columns[column];
        // Keys that were spelled apart but mean the same become one.
        bool may_shrink = type_is_nested(before->type) && written[0].size < record.size;
        CHECK(vector_compare(before, 0, after, 0) == 0 || may_shrink);
    }
}

static void check_widening(Trial trial, const ProtobufMessage *earlier, const Type *own,
                           Bytes record) {
    Error error;
    Batch batch;
    Type *row = (Type *)protobuf_row_type(earlier, trial.mapping, trial.arena, &error);
    if (row == NULL) return;
    row->whole = true;
    decode(trial, row, record, &batch);
    row = (Type *)protobuf_type_merge(row, own, trial.arena, &error);
    if (row == NULL) return;
    row->whole = true;
    CHECK(decode(trial, row, record, &batch) != ERROR_MISFIT);
}

static void check(Trial trial, const ProtobufMessage *earlier, Bytes record) {
    static const TypeKind kinds[] = {TYPE_UNUSED, TYPE_JSON, TYPE_TEXT, TYPE_BIGINT,
                                     TYPE_TIMESTAMP};
    Error error;
    const Type *row = protobuf_row_type(trial.message, trial.mapping, trial.arena, &error);
    if (row == NULL) return;
    check_round_trip(trial, row, record);
    check_widening(trial, earlier, row, record);
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
        for (uint32_t column = 0; column < row->field_count; column++) {
            Field *field = (Field *)&row->fields[column];
            *field = (Field){field->name, type_of(kinds[kind]), .declared = true};
        }
        CHECK(decode(trial, row, record, &(Batch){0}) != ERROR_MISFIT);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Bytes record = {data, size}, text;
    bytes_cut(&record, '\n', &text);
    Arena arena = {0};
    Error error;
    const ProtobufSchema *schema = protobuf_schema_parse(&text, 1, NULL, &arena, &error);
    if (schema != NULL && schema->file->nested_count > 0) {
        const ProtobufMessage **messages = schema->file->nested;
        const ProtobufMessage *earlier = messages[schema->file->nested_count > 1];
        check((Trial){messages[0], PROTOBUF_NATURAL, &arena}, earlier, record);
        check((Trial){messages[0], PROTOBUF_CONNECT, &arena}, earlier, record);
        Bytes indexes = protobuf_indexes_at(record);
        CHECK(indexes.size == 0 || protobuf_indexes_follow(schema, indexes, &error) != NULL ||
              error.code == ERROR_DECODE);
    }
    arena_release(&arena);
    return 0;
}
