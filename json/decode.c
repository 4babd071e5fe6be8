#include "json/decode.h"

#include "base/memory.h"
#include "json/parse.h"
#include "json/walk.h"

struct JsonDecoder {
    const JsonSample *sample;
    const JsonScanner *scanner;
    Arena targets;
    JsonConverter converter;
    uint64_t parsed_count;
    JsonBlock block;
    JsonLayout layout;
};

static JsonDecoder *json_decoder_make(const Type *wanted, const JsonSample *sample,
                                      const JsonCoercion *coercion, CpuLevel level, Error *error) {
    JsonDecoder *decoder = memory_allocate(1, sizeof *decoder, error);
    if (decoder == NULL) return NULL;
    decoder->sample = sample;
    decoder->scanner = json_scanner(level);
    decoder->layout.row = json_target_create(wanted, coercion, &decoder->targets, error);
    if (decoder->layout.row != NULL) return decoder;
    json_decoder_destroy(decoder);
    return NULL;
}

JsonDecoder *json_decoder_create(const Type *wanted, const JsonSample *sample, CpuLevel level,
                                 Error *error) {
    return json_decoder_make(wanted, sample, NULL, level, error);
}

JsonDecoder *json_decoder_create_coercing(const Type *wanted, JsonCoercion coercion, Error *error) {
    return json_decoder_make(wanted, NULL, &coercion, cpu_best_level(), error);
}

void json_decoder_destroy(JsonDecoder *decoder) {
    json_layout_release(&decoder->layout);
    arena_release(&decoder->targets);
    arena_release(&decoder->converter.scratch);
    buffer_release(&decoder->converter.spare);
    memory_free(decoder);
}

uint64_t json_decoder_parsed_count(const JsonDecoder *decoder) {
    return decoder->parsed_count;
}

// False where the values so far say too little: only nulls, or an object with no members.
static bool json_can_declare(const Type *type) {
    if (type->layout == LAYOUT_LIST) return json_can_declare(type->element);
    for (uint32_t field = 0; field < type->field_count; field++) {
        if (!json_can_declare(type->fields[field].type)) return false;
    }
    return type->kind == TYPE_STRUCT ? type->field_count > 0 : type->kind != TYPE_NULL;
}

// Gives the option that would hold the member. JSON holds anything, so it stands in for a type that
// cannot be declared, or is too long for a hint.
static void json_hint_column(const JsonSample *sample, JsonConverter *converter) {
    const JsonNode *member = converter->column;
    Error unheard, *fault = &converter->fault;
    const Type *choices[] = {
        json_sample_column_with(sample, member, &converter->scratch, &unheard),
        type_of(TYPE_JSON),
    };
    Buffer hint = {0};
    for (size_t at = 0; at < COUNT_OF(choices) && fault->hint[0] == '\0'; at++) {
        if (choices[at] == NULL || !json_can_declare(choices[at])) continue;
        hint.size = 0;
        buffer_append_text(&hint, "add --column ");
        type_format_option(&hint, member->name, choices[at]);
        if (!hint.failed && hint.size < sizeof fault->hint) {
            error_hint(fault, "%s", buffer_text(&hint));
        }
    }
    buffer_release(&hint);
}

// The plain way, which defines the answer.
static bool json_decode_by_parsing(JsonDecoder *decoder, Bytes text, Vector *columns, uint32_t row,
                                   Failures *failures, Error *error) {
    const JsonTarget *target = decoder->layout.row;
    JsonConverter *converter = &decoder->converter;
    decoder->parsed_count++;
    arena_reset(&converter->scratch);
    converter->input = text;
    converter->column = NULL;
    converter->unlearnable = false;
    const JsonNode *record = json_parse_record(text, &converter->scratch, &converter->fault);
    if (record != NULL && json_convert_record(converter, target, record, columns, row)) {
        return converter->unlearnable || json_layout_learn(&decoder->layout, text, record, error);
    }
    if (converter->fault.code != ERROR_DECODE && converter->column == NULL) {
        *error = converter->fault;
        return false;
    }
    if (converter->fault.code == ERROR_MISFIT) json_hint_column(decoder->sample, converter);
    failures_add_error(failures, row, &converter->fault);
    for (uint32_t at = 0; at < target->used.count; at++) {
        vector_set_null(&columns[target->used.rows[at]], row);
    }
    return true;
}

bool json_decode_bare(JsonDecoder *decoder, const Bytes *records, Batch *batch, Arena *arena,
                      Failures *failures, Error *error) {
    const JsonTarget *target = decoder->layout.row;
    JsonConverter *converter = &decoder->converter;
    converter->arena = arena;
    for (uint32_t at = 0; at < batch->selection.count; at++) {
        uint32_t row = batch->selection.rows[at];
        arena_reset(&converter->scratch);
        converter->input = records[row];
        const JsonNode *value =
            json_parse_record(records[row], &converter->scratch, &converter->fault);
        if (value != NULL) {
            JsonNode member = *value;
            member.name = target->type->fields[0].name;
            if (json_convert_value(converter, target->children, &member, batch->columns, row)) {
                continue;
            }
        }
        if (converter->fault.code != ERROR_DECODE && converter->fault.code != ERROR_CONVERSION) {
            *error = converter->fault;
            return false;
        }
        failures_add_error(failures, row, &converter->fault);
        vector_set_null(batch->columns, row);
    }
    return true;
}

static void json_mark_absent(Vector *fields, uint32_t count) {
    for (Vector *field = fields; field < fields + count; field++) {
        if (field->nulls == NULL) continue;
        memset(field->nulls, JSON_ABSENT, field->count);
        if (field->type->kind == TYPE_STRUCT) {
            json_mark_absent(field->children, field->type->field_count);
        }
    }
}

static void json_make_absent_null(Vector *fields, uint32_t count) {
    for (Vector *field = fields; field < fields + count; field++) {
        uint8_t *nulls = field->nulls;
        if (nulls == NULL) continue;
        size_t row = 0, row_count = field->count;
        for (; row + 8 <= row_count; row += 8) {
            store_le64(nulls + row, load_le64(nulls + row) & UINT64_C(0x0101010101010101));
        }
        for (; row < row_count; row++) {
            nulls[row] &= 1;
        }
        if (field->type->kind == TYPE_STRUCT) {
            json_make_absent_null(field->children, field->type->field_count);
        }
    }
}

bool json_decode(JsonDecoder *decoder, const Bytes *records, Batch *batch, Arena *arena,
                 Failures *failures, Error *error) {
    json_mark_absent(batch->columns, batch->column_count);
    decoder->converter.arena = arena;
    JsonBlock *block = &decoder->block;
    for (uint32_t first = 0, count; first < batch->count; first += count) {
        count = MIN(batch->count - first, JSON_BLOCK_ROWS);
        for (uint32_t row = 0; row < count; row++) {
            block->cursors[row] = records[first + row].data;
            block->ends[row] = records[first + row].data + records[first + row].size;
        }
        JsonFiller filler = {block, batch->columns, first, &decoder->converter};
        bool finished[JSON_BLOCK_ROWS];
        json_walk(&decoder->layout, decoder->scanner, &filler, count, finished);
        if (memchr(finished, false, count) == NULL) continue;
        for (uint32_t row = first; row < first + count; row++) {
            if (LIKELY(finished[row - first])) continue;
            if (!json_decode_by_parsing(decoder, records[row], batch->columns, row, failures,
                                        error)) {
                return false;
            }
        }
    }
    json_make_absent_null(batch->columns, batch->column_count);
    return true;
}
