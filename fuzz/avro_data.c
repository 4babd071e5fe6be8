// The input is a line with an earlier schema, a line with the writer's, and a datum. What is not a
// whole datum is a bad record whatever is read of it; what is read is valid; and a misfit is cured
// by adding the writer's schema to the row.
#include "avro/measure.h"
#include "avro/program.h"
#include "fuzz/fuzz.h"
#include "json/write.h"

enum { COPIES = 8 }; // Fewer, and skipped arrays are only ever walked.

static ErrorCode decode(const AvroSchema *writer, const AvroRow *row, const Type *wanted,
                        Bytes datum, Arena *arena) {
    Error error;
    Batch batch;
    Bytes datums[COPIES];
    for (size_t copy = 0; copy < COPIES; copy++) {
        datums[copy] = datum;
    }
    Failures failures = {.arena = arena, .row_count = COPIES};
    const AvroProgram *program = avro_compile(writer, row, wanted, arena, &error);
    if (program == NULL) return error.code;
    CHECK(batch_create(&batch, wanted, COPIES, arena, &error));
    CHECK(avro_decode(program, datums, batch.selection, &batch, arena, &failures, &error));
    CHECK(failures.count == 0 || failures.count == COPIES);
    if (failures.count > 0) return failures_find(&failures, 0)->code;
    size_t size;
    CHECK(avro_measure(writer, datum, &size, &error) == AVRO_COMPLETE && size == datum.size);
    Buffer text = {0};
    for (uint32_t column = 0; column < batch.column_count; column++) {
        if (wanted->fields[column].type->kind == TYPE_UNUSED) continue;
        text.size = 0;
        json_write_value(&text, &batch.columns[column], 0);
        CHECK(json_validate(buffer_bytes(&text), &error));
    }
    buffer_release(&text);
    return ERROR_NONE;
}

static Type *widen(AvroRow *row, const AvroSchema *schema) {
    Error error;
    if (!avro_row_add(row, schema, &error)) return NULL;
    Type *type = (Type *)avro_row_type(row, row->arena, &error);
    if (type != NULL) type->whole = true;
    return type;
}

static void check(const AvroSchema *earlier, const AvroSchema *writer, Bytes datum, Arena *arena) {
    AvroRow row = {.arena = arena};
    Type *type = widen(&row, earlier);
    if (type == NULL) return;
    decode(writer, &row, type, datum, arena);
    if (widen(&row, writer) == NULL || (type = widen(&row, writer)) == NULL) return;
    CHECK(decode(writer, &row, type, datum, arena) != ERROR_MISFIT);
    static const TypeKind kinds[] = {TYPE_UNUSED, TYPE_JSON, TYPE_TEXT, TYPE_BIGINT,
                                     TYPE_TIMESTAMP};
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
        for (uint32_t column = 0; column < type->field_count; column++) {
            Field *field = (Field *)&type->fields[column];
            *field = (Field){field->name, type_of(kinds[kind]), .declared = true};
        }
        CHECK(decode(writer, &row, type, datum, arena) != ERROR_MISFIT);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Bytes datum = {data, size}, earlier_text, writer_text;
    bytes_cut(&datum, '\n', &earlier_text);
    bytes_cut(&datum, '\n', &writer_text);
    Arena arena = {0};
    Error error;
    const AvroSchema *writer = avro_schema_parse(writer_text, &arena, &error);
    const AvroSchema *earlier = avro_schema_parse(earlier_text, &arena, &error);
    CHECK(arena_keep_padded(&arena, &datum, &error));
    if (writer != NULL) check(earlier == NULL ? writer : earlier, writer, datum, &arena);
    arena_release(&arena);
    return 0;
}
