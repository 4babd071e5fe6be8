// The input is a line with a schema, and a datum. It is read as the type that ksqlDB gives to the
// schema. Whatever is then written, by that schema or by a derived one, is a whole datum of it.
#include "avro/derive.h"
#include "avro/describe.h"
#include "avro/encode.h"
#include "avro/measure.h"
#include "avro/program.h"
#include "fuzz/fuzz.h"

static void check_written(const AvroSchema *schema, const Vector *value, AvroMatching matching,
                          Arena *arena) {
    Error error;
    Buffer out = {0};
    size_t size;
    const AvroEncoding *encoding =
        avro_encoding_create(schema, value->type, matching, arena, &error);
    CHECK(encoding != NULL || matching == AVRO_MATCH_NAMES);
    if (encoding != NULL && avro_encode_value(encoding, value, 0, &out, &error)) {
        CHECK(avro_measure(schema, buffer_bytes(&out), &size, &error) == AVRO_COMPLETE &&
              size == out.size);
    }
    buffer_release(&out);
}

static void check(const AvroSchema *schema, Bytes datum, Arena *arena) {
    Error error;
    Field only = {BYTES("v"), .type = avro_describe(schema, arena, &error)};
    const Type *row = only.type == NULL ? NULL : type_struct(arena, &only, 1, &error);
    const AvroProgram *program =
        row == NULL ? NULL : avro_compile_declared(schema, row, true, arena, &error);
    if (program == NULL) return;
    Batch batch;
    Failures failures = {.arena = arena, .row_count = 1};
    CHECK(batch_create(&batch, row, 1, arena, &error));
    CHECK(avro_decode(program, &datum, batch.selection, &batch, arena, &failures, &error));
    if (failures.count > 0) return;
    check_written(schema, batch.columns, AVRO_MATCH_NAMES, arena);
    for (AvroStyle style = AVRO_AS_STANDARD; style <= AVRO_AS_CONNECT; style++) {
        Buffer text = {0};
        CHECK(avro_derive(&text, only.type, BYTES("a.B"), style, &error));
        const AvroSchema *derived = avro_schema_parse(buffer_bytes(&text), arena, &error);
        CHECK(derived != NULL || error.code == ERROR_LIMIT);
        if (derived != NULL) check_written(derived, batch.columns, AVRO_MATCH_PLACES, arena);
        buffer_release(&text);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Bytes datum = {data, size}, text;
    bytes_cut(&datum, '\n', &text);
    Arena arena = {0};
    Error error;
    const AvroSchema *schema = avro_schema_parse(text, &arena, &error);
    CHECK(arena_keep_padded(&arena, &datum, &error));
    if (schema != NULL) check(schema, datum, &arena);
    arena_release(&arena);
    return 0;
}
