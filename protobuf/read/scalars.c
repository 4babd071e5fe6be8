// The actions that fill a column of scalars.
#include "base/utf8.h"
#include "base/value/connect.h"
#include "base/value/value_text.h"
#include "protobuf/read/step.h"

static bool protobuf_read_lane(const ProtobufStep *step, ProtobufRun *run,
                               const ProtobufStrip *strip, size_t lane, Vector *vector) {
    uint32_t row = strip->rows[lane];
    vector->nulls[row] = strip->cells[lane].at == NULL;
    return vector->nulls[row] ||
           protobuf_read_scalar(step->field, strip->cells[lane], run->mapping, vector, row,
                                run->arena, run->error) ||
           protobuf_step_fail(step, run, strip, lane, vector);
}

static bool protobuf_step_scalar(const ProtobufStep *step, ProtobufRun *run,
                                 const ProtobufStrip *strip, Vector *vector) {
    for (size_t lane = 0; lane < strip->count; lane++) {
        if (!protobuf_read_lane(step, run, strip, lane, vector)) return false;
    }
    return true;
}

// For the kinds whose word is their bits, perhaps with the sign of the low half spread.
static ALWAYS_INLINE void protobuf_fill_words(ProtobufStrip strip, ProtobufKindRow kind,
                                              Vector *vector) {
    uint8_t *nulls = vector->nulls, *data = vector->data;
    for (size_t lane = 0; lane < strip.count; lane++) {
        ProtobufCell cell = strip.cells[lane];
        size_t row = strip.rows[lane];
        nulls[row] = cell.at == NULL;
        store_le64(data + row * sizeof(uint64_t), (uint64_t)protobuf_integer(kind, cell.bits));
    }
}

static bool protobuf_step_word(const ProtobufStep *step, ProtobufRun *run,
                               const ProtobufStrip *strip, Vector *vector) {
    (void)run;
    ProtobufKindRow kind = protobuf_kinds[step->field->kind];
    if (kind.bits != 32 && !kind.is_zigzag) {
        protobuf_fill_words(*strip, (ProtobufKindRow){.bits = 64}, vector);
    } else if (kind.is_signed && !kind.is_zigzag) {
        protobuf_fill_words(*strip, (ProtobufKindRow){.bits = 32, .is_signed = true}, vector);
    } else {
        protobuf_fill_words(*strip, kind, vector);
    }
    return true;
}

static bool protobuf_step_boolean(const ProtobufStep *step, ProtobufRun *run,
                                  const ProtobufStrip *strip, Vector *vector) {
    (void)step, (void)run;
    ProtobufStrip lanes = *strip;
    uint8_t *nulls = vector->nulls, *booleans = vector->booleans;
    for (size_t lane = 0; lane < lanes.count; lane++) {
        nulls[lanes.rows[lane]] = lanes.cells[lane].at == NULL;
        booleans[lanes.rows[lane]] = lanes.cells[lane].bits != 0;
    }
    return true;
}

// The text is padded, so a short one is judged with no jump on its size.
static ALWAYS_INLINE bool protobuf_is_ascii(Bytes text) {
    enum { SHORT_SIZE = 16 };
    static const uint8_t masks[2 * SHORT_SIZE] = {128, 128, 128, 128, 128, 128, 128, 128,
                                                  128, 128, 128, 128, 128, 128, 128, 128};
    if (UNLIKELY(text.size > SHORT_SIZE)) return utf8_is_ascii(text);
    const uint8_t *mask = masks + SHORT_SIZE - text.size;
    return ((load_le64(text.data) & load_le64(mask)) |
            (load_le64(text.data + 8) & load_le64(mask + 8))) == 0;
}

static bool protobuf_step_text(const ProtobufStep *step, ProtobufRun *run,
                               const ProtobufStrip *strip, Vector *vector) {
    ProtobufStrip lanes = *strip;
    Bytes *texts = vector->texts;
    bool is_blob = vector->type->kind == TYPE_BLOB;
    for (size_t lane = 0; lane < lanes.count; lane++) {
        Bytes text = protobuf_cell_bytes(lanes.cells[lane]);
        if (LIKELY(text.data != NULL && (is_blob || protobuf_is_ascii(text)))) {
            texts[lanes.rows[lane]] = text;
        } else if (!protobuf_read_lane(step, run, strip, lane, vector)) {
            return false;
        }
    }
    return true;
}

// Most enums number their symbols from 0.
static bool protobuf_step_symbol(const ProtobufStep *step, ProtobufRun *run,
                                 const ProtobufStrip *strip, Vector *vector) {
    const ProtobufSymbol *symbols = step->field->enumeration->symbols;
    uint32_t count = step->field->enumeration->symbol_count;
    for (size_t lane = 0; lane < strip->count; lane++) {
        ProtobufCell cell = strip->cells[lane];
        if (LIKELY(cell.at != NULL && cell.bits < count &&
                   symbols[cell.bits].number == (int32_t)cell.bits)) {
            vector->texts[strip->rows[lane]] = symbols[cell.bits].name;
        } else if (!protobuf_read_lane(step, run, strip, lane, vector)) {
            return false;
        }
    }
    return true;
}

ProtobufAction *protobuf_action_to_read(const ProtobufField *field, const Type *type) {
    switch (field->kind) {
    case PROTOBUF_FLOAT: return protobuf_step_scalar;
    case PROTOBUF_BOOL: return protobuf_step_boolean;
    case PROTOBUF_STRING:
    case PROTOBUF_BYTES: return protobuf_step_text;
    case PROTOBUF_ENUM: return protobuf_step_symbol;
    default: return type->layout == LAYOUT_WIDE ? protobuf_step_scalar : protobuf_step_word;
    }
}

bool protobuf_step_null(const ProtobufStep *step, ProtobufRun *run, const ProtobufStrip *strip,
                        Vector *vector) {
    (void)step, (void)run;
    for (size_t lane = 0; lane < strip->count; lane++) {
        vector_set_null(vector, strip->rows[lane]);
    }
    return true;
}

bool protobuf_step_absent(const ProtobufStep *step, ProtobufRun *run, const ProtobufStrip *strip,
                          Vector *vector) {
    (void)step, (void)run;
    for (size_t lane = 0; lane < strip->count; lane++) {
        if (strip->cells[lane].at == NULL) vector_set_null(vector, strip->rows[lane]);
    }
    return true;
}

bool protobuf_step_parts(const ProtobufStep *step, ProtobufRun *run, const ProtobufStrip *strip,
                         Vector *vector) {
    ProtobufMeaning meaning = step->field->message->meaning;
    for (size_t lane = 0; lane < strip->count; lane++) {
        if (UNLIKELY(strip->cells[lane].at == NULL)) { // The scan has failed it.
            vector->nulls[strip->rows[lane]] = 1;
        } else if (!protobuf_read_parts(meaning, &strip->cells[lane], strip->count, run->mapping,
                                        vector, strip->rows[lane], run->arena, run->error) &&
                   !protobuf_step_fail(step, run, strip, lane, vector)) {
            return false;
        }
    }
    return true;
}

bool protobuf_step_refuse(const ProtobufStep *step, ProtobufRun *run, const ProtobufStrip *strip,
                          Vector *vector) {
    // A step with no field stands for a column that is lacking, whatever the record holds.
    bool has_column = step->field != NULL;
    for (size_t lane = 0; lane < strip->count; lane++) {
        if (has_column) vector_set_null(vector, strip->rows[lane]);
        if (has_column && !step->is_whole && strip->cells[lane].at == NULL) continue;
        error_set(run->error, step->refusal->code, "%s", step->refusal->reason);
        error_hint(run->error, "%s", step->refusal->hint);
        if (!protobuf_step_fail(step, run, strip, lane, NULL)) return false;
    }
    return true;
}

// Moves the scratch text into the arena.
static bool protobuf_keep_scratch(ProtobufRun *run, Bytes *text) {
    *text = buffer_bytes(&run->scratch);
    return buffer_check(&run->scratch, run->error) && arena_keep(run->arena, text, run->error);
}

bool protobuf_step_json(const ProtobufStep *step, ProtobufRun *run, const ProtobufStrip *strip,
                        Vector *vector) {
    for (size_t lane = 0; lane < strip->count; lane++) {
        uint32_t row = strip->rows[lane];
        vector->nulls[row] = !step->is_whole && strip->cells[lane].at == NULL;
        if (vector->nulls[row]) continue;
        run->scratch.size = 0;
        bool written =
            protobuf_write_json(&run->scratch, step->field, strip->cells[lane], step->is_whole,
                                &run->allowances[strip->origins[lane]], run->arena, run->error) &&
            protobuf_keep_scratch(run, &vector->texts[row]);
        if (!written && !protobuf_step_fail(step, run, strip, lane, vector)) return false;
    }
    return true;
}

// Connect keeps a date or a time as a count of days or milliseconds. This gives the count's bits,
// or 0 for a type that is no integer there.
static int protobuf_connect_bits(const Type *type) {
    switch (type->kind) {
    case TYPE_INTEGER:
    case TYPE_DATE:
    case TYPE_TIME: return 32;
    case TYPE_BIGINT:
    case TYPE_TIMESTAMP: return 64;
    default: return 0;
    }
}

bool protobuf_connect_converts(const Type *from, const Type *to) {
    int bits = protobuf_connect_bits(from);
    if (to->kind != TYPE_TEXT) return bits > 0 && bits <= protobuf_connect_bits(to);
    return bits > 0 || from->kind == TYPE_BOOLEAN || type_is_numeric(from);
}

static bool protobuf_convert(ProtobufRun *run, const Vector *own, uint32_t lane, Vector *vector,
                             uint32_t row) {
    if (run->mapping == PROTOBUF_CONNECT && vector->type->kind != TYPE_TEXT) {
        int64_t count = connect_to_integer(own->type->kind, own->integers[lane]);
        return connect_from_integer(vector->type->kind, count, &vector->integers[row]) ||
               error_set(run->error, ERROR_CONVERSION, "expected %s, but found %" PRId64,
                         type_name(vector->type).text, count);
    }
    run->scratch.size = 0;
    if (own->type->layout == LAYOUT_BYTES) {
        buffer_append(&run->scratch, own->texts[lane]);
    } else {
        (run->mapping == PROTOBUF_CONNECT ? connect_format : value_format)(&run->scratch, own,
                                                                           lane);
    }
    Bytes text;
    if (!protobuf_keep_scratch(run, &text)) return false;
    if (!utf8_is_valid(text)) {
        return error_set(run->error, ERROR_CONVERSION,
                         "expected %s, but found bytes that are not UTF-8",
                         type_name(vector->type).text);
    }
    return value_parse(vector, row, text, VALUE_EXACT, run->arena, run->error);
}

bool protobuf_step_convert(const ProtobufStep *step, ProtobufRun *run, const ProtobufStrip *strip,
                           Vector *vector) {
    Vector own;
    Selection lanes;
    if (!vector_create(&own, step->own, strip->count, run->arena, run->error) ||
        !selection_all(&lanes, strip->count, run->arena, run->error)) {
        return false;
    }
    ProtobufStrip aside = {strip->cells, lanes.rows, strip->origins, strip->count};
    if (!step->body->action(step->body, run, &aside, &own)) return false;
    for (uint32_t lane = 0; lane < strip->count; lane++) {
        uint32_t row = strip->rows[lane];
        vector->nulls[row] = own.nulls[lane];
        if (!own.nulls[lane] && !protobuf_convert(run, &own, lane, vector, row) &&
            !protobuf_step_fail(step, run, strip, lane, vector)) {
            return false;
        }
    }
    return true;
}
