// decoding.h: what the decoder's unit tests and its fuzz target share. Nothing here may fail.
#ifndef TEST_UNIT_JSON_DECODING_H
#define TEST_UNIT_JSON_DECODING_H

#include "json/decode.h"
#include "json/write.h"

// Copies a sampled type, marking each STRUCT whole, or else making unused or declared the fields
// that two bits of `choices` each pick.
static inline const Type *wanted_type(const Type *type, bool whole, uint64_t *choices,
                                      Arena *arena) {
    Error error;
    if (type->kind == TYPE_LIST) {
        return type_list(arena, wanted_type(type->element, whole, choices, arena), &error);
    }
    if (type->kind != TYPE_STRUCT) return type;
    Field *fields = arena_allocate_array(arena, type->field_count, sizeof *fields, &error);
    CHECK(fields != NULL);
    for (uint32_t at = 0; at < type->field_count; at++) {
        static const TypeKind declared[] = {TYPE_TEXT,    TYPE_BIGINT, TYPE_DOUBLE, TYPE_TIMESTAMP,
                                            TYPE_BOOLEAN, TYPE_JSON,   TYPE_BLOB,   TYPE_INTEGER};
        uint64_t choice = *choices % 4;
        *choices = *choices >> 2 | *choices << 62;
        fields[at] = (Field){type->fields[at].name, type_of(TYPE_UNUSED), .declared = choice == 3};
        if (choice < 2) fields[at].type = wanted_type(type->fields[at].type, whole, choices, arena);
        if (choice == 3) fields[at].type = type_of(declared[*choices % COUNT_OF(declared)]);
    }
    Type *wanted = type_struct(arena, fields, type->field_count, &error);
    CHECK(wanted != NULL);
    wanted->whole = whole;
    return wanted;
}

// Each record's row as JSON, or its failure as "CODE: reason; hint".
static inline Bytes *decode_to_lines(JsonDecoder *decoder, const Type *wanted, const Bytes *records,
                                     uint32_t count, Arena *arena) {
    Error error;
    Batch batch;
    Failures failures = {.arena = arena, .row_count = count};
    Bytes *lines = arena_allocate_array(arena, count, sizeof *lines, &error);
    CHECK(lines != NULL && batch_create(&batch, wanted, count, arena, &error));
    CHECK(json_decode(decoder, records, &batch, arena, &failures, &error));
    const Vector rows = {wanted, .nulls = (uint8_t[BATCH_ROWS_MAX]){0}, .children = batch.columns};
    Buffer line = {0};
    for (uint32_t row = 0; row < count; row++) {
        const Failure *failure = failures_find(&failures, row);
        line.size = 0;
        if (failure == NULL) {
            json_write_value(&line, &rows, row);
            CHECK(json_validate(buffer_bytes(&line), &error));
        } else {
            buffer_printf(&line, "%s: %s%s%s", error_code_name(failure->code), failure->reason,
                          failure->hint[0] == '\0' ? "" : "; ", failure->hint);
        }
        for (uint32_t column = 0; column < batch.column_count; column++) {
            const uint8_t *nulls = batch.columns[column].nulls;
            CHECK(nulls == NULL || nulls[row] == 1 || (nulls[row] == 0 && failure == NULL));
        }
        lines[row] = buffer_bytes(&line);
        CHECK(arena_keep(arena, &lines[row], &error));
    }
    buffer_release(&line);
    return lines;
}

// A new decoder knows no layout, so this is the parser's answer.
static inline Bytes decode_plainly(const Type *wanted, const JsonSample *sample, Bytes record,
                                   Arena *arena) {
    Error error;
    JsonDecoder *decoder = json_decoder_create(wanted, sample, CPU_SCALAR, &error);
    CHECK(decoder != NULL);
    Bytes line = decode_to_lines(decoder, wanted, &record, 1, arena)[0];
    CHECK(json_decoder_parsed_count(decoder) == 1);
    json_decoder_destroy(decoder);
    return line;
}

#endif
