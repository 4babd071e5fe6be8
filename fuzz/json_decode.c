// The input is eight bytes that choose the wanted fields, then records on lines; the first is the
// sample. Learned layouts, their shortcuts and every kernel give the parser's answers, and a record
// that has been observed is never a misfit. The same holds of layouts when values are coerced, as
// ksqlDB does.
#include "base/reader.h"
#include "base/value/connect.h"
#include "fuzz/fuzz.h"
#include "test/unit/json/decoding.h"
#include "json/shortcut.h"

enum { RECORDS_MAX = 12 };

static void check_walks(const Type *wanted, const JsonSample *sample, const Bytes *records,
                        uint32_t count, CpuLevel level, Arena *arena) {
    Error error;
    JsonDecoder *decoder =
        sample != NULL ? json_decoder_create(wanted, sample, level, &error)
                       : json_decoder_create_coercing(wanted, (JsonCoercion){wanted}, &error);
    CHECK(decoder != NULL);
    Bytes *parsed = decode_to_lines(decoder, wanted, records, count, arena);
    CHECK(json_decoder_parsed_count(decoder) == count);
    Bytes alike[JSON_SHORTCUT_WITNESSES_MIN];
    for (size_t row = 0; row < COUNT_OF(alike); row++) {
        alike[row] = records[0];
    }
    for (uint32_t round = 0; round < count % 3; round++) {
        decode_to_lines(decoder, wanted, alike, COUNT_OF(alike), arena);
    }
    Bytes *walked = decode_to_lines(decoder, wanted, records, count, arena);
    for (uint32_t row = 0; row < count; row++) {
        CHECK(bytes_equal(walked[row], parsed[row]));
    }
    json_decoder_destroy(decoder);
}

static bool lacks_field(const Type *type, Bytes name) {
    int32_t found = type_find_field(type, name);
    return found < 0 || !bytes_equal(type->fields[found].name, name);
}

// The same fields, some in upper case, with ksqlDB's types.
static const Type *coerced_type(const Type *type, uint64_t *choices, Arena *arena) {
    static const TypeKind kinds[] = {TYPE_TEXT,    TYPE_BIGINT,  TYPE_DOUBLE, TYPE_TIMESTAMP,
                                     TYPE_BOOLEAN, TYPE_INTEGER, TYPE_BLOB,   TYPE_TIME};
    Error error;
    *choices = *choices >> 3 | *choices << 61;
    if (type->kind == TYPE_UNUSED) return type;
    if (type->kind == TYPE_LIST) {
        return type_list(arena, coerced_type(type->element, choices, arena), &error);
    }
    if (type->kind == TYPE_DOUBLE && *choices % 2 == 0) return type_decimal(arena, 20, 3, &error);
    if (type->kind != TYPE_STRUCT) return type_of(kinds[*choices % COUNT_OF(kinds)]);
    Type *coerced = type_struct(arena, type->fields, type->field_count, &error);
    CHECK(coerced != NULL);
    for (uint32_t at = 0; at < type->field_count; at++) {
        Field *field = (Field *)&coerced->fields[at];
        field->type = coerced_type(field->type, choices, arena);
        Bytes upper = field->name;
        CHECK(connect_fold(&upper, arena, &error));
        if (*choices % 2 == 0 && lacks_field(coerced, upper)) field->name = upper;
    }
    return coerced;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Reader reader = {.input = {data, size}};
    uint64_t choices = reader_uint64(&reader), no_choices = 0;
    Arena arena = {0};
    Error error;
    Bytes rest = reader_rest(&reader), records[RECORDS_MAX];
    JsonSample *sample = json_sample_create(&error);
    CHECK(sample != NULL && arena_keep_padded(&arena, &rest, &error));
    uint32_t count = 0;
    for (bool more = true; more && count < RECORDS_MAX; count++) {
        more = bytes_cut(&rest, '\n', &records[count]);
    }

    CHECK(json_sample_observe(sample, records[0], &error));
    CpuLevel level = (CpuLevel)(size % CPU_LEVEL_COUNT);
    bool whole = choices >> 63;
    const Type *wanted =
        wanted_type(json_sample_row(sample, &arena, &error), whole, &choices, &arena);
    check_walks(wanted, sample, records, count, cpu_supports(level) ? level : cpu_best_level(),
                &arena);

    check_walks(coerced_type(wanted, &choices, &arena), NULL, records, count, cpu_best_level(),
                &arena);

    for (uint32_t row = 1; row < count; row++) {
        CHECK(json_sample_observe(sample, records[row], &error));
    }
    wanted = wanted_type(json_sample_row(sample, &arena, &error), true, &no_choices, &arena);
    for (uint32_t row = 0; row < count; row++) {
        Bytes line = decode_plainly(wanted, sample, records[row], &arena);
        CHECK(!bytes_start_with(line, bytes_of(error_code_name(ERROR_MISFIT))));
    }
    json_sample_destroy(sample);
    arena_release(&arena);
    return 0;
}
