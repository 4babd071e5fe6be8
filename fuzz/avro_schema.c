// Any schema is refused with a reason, or makes a row that takes it again without changing, and
// whose defaults are datums of their fields.
#include "avro/default.h"
#include "avro/measure.h"
#include "avro/program.h"
#include "fuzz/fuzz.h"

static void check_defaults(const AvroSchema *record, Arena *arena) {
    for (uint32_t at = 0; record->kind == AVRO_RECORD && at < record->count; at++) {
        Bytes datum;
        size_t size;
        Error error;
        CHECK(avro_default_encode(&record->fields[at], &datum, arena, &error));
        if (datum.data == NULL) continue;
        CHECK(avro_measure(record->fields[at].schema, datum, &size, &error) == AVRO_COMPLETE);
        CHECK(size == datum.size);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Arena arena = {0};
    AvroRow row = {.arena = &arena};
    Error error = {0};
    const AvroSchema *schema = avro_schema_parse((Bytes){data, size}, &arena, &error);
    const Type *type = NULL;
    if (schema != NULL && avro_row_add(&row, schema, &error)) {
        type = avro_row_type(&row, &arena, &error);
    }
    if (type == NULL) {
        CHECK(error.code == ERROR_SCHEMA || error.code == ERROR_LIMIT);
    } else {
        check_defaults(schema, &arena);
        CHECK(avro_compile(schema, &row, type, &arena, &error) != NULL);
        CHECK(avro_row_add(&row, schema, &error));
        const Type *again = avro_row_type(&row, &arena, &error);
        CHECK(again != NULL && type_equal(type, again));
    }
    arena_release(&arena);
    return 0;
}
