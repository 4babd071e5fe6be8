// The actions that skip values and read scalars. Each is a tight loop around one way of reading.
#include "avro/step.h"

#include "base/utf8.h"
#include "base/value/calendar.h"
#include "base/value/value_text.h"

typedef void AvroSkipper(AvroCursor *cursor, const AvroStep *step);

static ALWAYS_INLINE bool avro_skip_each(const AvroStep *step, AvroStrip *strip, AvroLanes lanes,
                                         AvroSkipper *skip) {
    for (size_t at = 0; at < lanes.count; at++) {
        AvroCursor *home = &strip->cursors[lanes.items[at]], cursor = *home;
        skip(&cursor, step);
        home->at = cursor.at;
    }
    return true;
}

#define AVRO_SKIPPER(name, statement)                                                      \
    static ALWAYS_INLINE void avro_pass_##name(AvroCursor *cursor, const AvroStep *step) { \
        (void)step;                                                                        \
        statement;                                                                         \
    }                                                                                      \
    static bool avro_skip_##name(const AvroStep *step, AvroStrip *strip, AvroLanes lanes,  \
                                 Vector *vector) {                                         \
        (void)vector;                                                                      \
        return avro_skip_each(step, strip, lanes, avro_pass_##name);                       \
    }

AVRO_SKIPPER(fixed, avro_take(cursor, (uint64_t)step->schema->size))
AVRO_SKIPPER(varint, avro_long(cursor))
AVRO_SKIPPER(sized, avro_sized(cursor))
AVRO_SKIPPER(nested, avro_skip(step->schema, cursor, step->depth))

AvroAction *avro_action_to_skip(const AvroSchema *schema) {
    if (schema->size >= 0) return avro_skip_fixed;
    if (schema->kind == AVRO_STRING || schema->kind == AVRO_BYTES) return avro_skip_sized;
    return schema->kind >= AVRO_RECORD ? avro_skip_nested : avro_skip_varint;
}

static NEVER_INLINE bool avro_read_carefully(const AvroStep *step, AvroStrip *strip, size_t lane,
                                             Vector *vector) {
    return avro_read_scalar(step->schema, &strip->cursors[lane], vector,
                            strip->first_row + (uint32_t)lane, strip->run->arena,
                            strip->run->error) ||
           avro_step_fail(step, strip, lane);
}

// Reads the usual value. False sends it to `avro_read_scalar`, from where the cursor was.
typedef bool AvroReader(AvroCursor *cursor, const AvroSchema *schema, Vector values, size_t row);

static ALWAYS_INLINE bool avro_read_each(const AvroStep *step, AvroStrip *strip, AvroLanes lanes,
                                         Vector *vector, AvroReader *read) {
    const AvroSchema *schema = step->schema;
    Vector values = *vector;
    size_t first_row = strip->first_row;
    for (size_t at = 0; at < lanes.count; at++) {
        size_t lane = lanes.items[at];
        AvroCursor cursor = strip->cursors[lane];
        if (LIKELY(read(&cursor, schema, values, first_row + lane))) {
            strip->cursors[lane].at = cursor.at;
        } else if (!avro_read_carefully(step, strip, lane, vector)) {
            return false;
        }
    }
    return true;
}

static ALWAYS_INLINE bool avro_get_long(AvroCursor *cursor, const AvroSchema *schema, Vector values,
                                        size_t row) {
    int64_t value = values.integers[row] = avro_long(cursor);
    return schema->kind == AVRO_LONG || value == (int32_t)value;
}

// For milliseconds and microseconds: the bound leaves a thousand times the value finite.
static ALWAYS_INLINE bool avro_get_timestamp(AvroCursor *cursor, const AvroSchema *schema,
                                             Vector values, size_t row) {
    int64_t value = avro_long(cursor), bound = -TIMESTAMP_MIN / 1000;
    if (value <= -bound || value >= bound) return false;
    values.integers[row] = value * schema->logical->multiplier;
    return true;
}

static ALWAYS_INLINE bool avro_get_double(AvroCursor *cursor, const AvroSchema *schema,
                                          Vector values, size_t row) {
    (void)schema;
    values.doubles[row] = double_from_bits(load_le64(avro_take(cursor, sizeof(double)).data));
    return true;
}

static ALWAYS_INLINE bool avro_get_string(AvroCursor *cursor, const AvroSchema *schema,
                                          Vector values, size_t row) {
    (void)schema;
    Bytes text = values.texts[row] = avro_sized(cursor);
    return utf8_is_valid(text);
}

static ALWAYS_INLINE bool avro_get_symbol(AvroCursor *cursor, const AvroSchema *schema,
                                          Vector values, size_t row) {
    uint64_t index = (uint64_t)avro_small_long(cursor);
    if (index >= schema->count) return false;
    values.texts[row] = schema->symbols[index];
    return true;
}

#define AVRO_READER(name)                                                                    \
    static bool avro_read_##name##s(const AvroStep *step, AvroStrip *strip, AvroLanes lanes, \
                                    Vector *vector) {                                        \
        return avro_read_each(step, strip, lanes, vector, avro_get_##name);                  \
    }

AVRO_READER(long)
AVRO_READER(timestamp)
AVRO_READER(double)
AVRO_READER(string)
AVRO_READER(symbol)

static bool avro_read_others(const AvroStep *step, AvroStrip *strip, AvroLanes lanes,
                             Vector *vector) {
    for (size_t at = 0; at < lanes.count; at++) {
        if (!avro_read_carefully(step, strip, lanes.items[at], vector)) return false;
    }
    return true;
}

AvroAction *avro_action_to_read(const AvroSchema *schema, const Type *type) {
    if (schema->kind == AVRO_STRING) return avro_read_strings;
    if (schema->kind == AVRO_DOUBLE) return avro_read_doubles;
    if (schema->kind == AVRO_ENUM) return avro_read_symbols;
    if (avro_is_plain_integer(schema) && type->layout == LAYOUT_INTEGER) return avro_read_longs;
    bool coarse_timestamp =
        schema->kind == AVRO_LONG && type->kind == TYPE_TIMESTAMP && schema->logical->divisor == 1;
    return coarse_timestamp ? avro_read_timestamps : avro_read_others;
}

bool avro_step_null(const AvroStep *step, AvroStrip *strip, AvroLanes lanes, Vector *vector) {
    if (vector->type->kind == TYPE_UNUSED) return true;
    uint8_t *nulls = vector->nulls + strip->first_row;
    for (size_t at = 0; at < lanes.count; at++) {
        nulls[lanes.items[at]] = 1;
    }
    for (uint32_t field = 0; field < vector->type->field_count; field++) {
        avro_step_null(step, strip, lanes, &vector->children[field]);
    }
    return true;
}

bool avro_step_refuse(const AvroStep *step, AvroStrip *strip, AvroLanes lanes, Vector *vector) {
    (void)vector;
    for (size_t at = 0; at < lanes.count; at++) {
        error_set(strip->run->error, step->refusal->code, "%s", step->refusal->reason);
        error_hint(strip->run->error, "%s", step->refusal->hint);
        if (!avro_step_fail(step, strip, lanes.items[at])) return false;
    }
    return true;
}

// Moves the scratch text into the arena.
static bool avro_keep_scratch(AvroRun *run, Bytes *text) {
    *text = buffer_bytes(&run->scratch);
    return buffer_check(&run->scratch, run->error) && arena_keep(run->arena, text, run->error);
}

bool avro_step_json(const AvroStep *step, AvroStrip *strip, AvroLanes lanes, Vector *vector) {
    AvroRun *run = strip->run;
    for (size_t at = 0; at < lanes.count; at++) {
        size_t lane = lanes.items[at];
        AvroCursor start = strip->cursors[lane];
        avro_skip(step->schema, &strip->cursors[lane], step->depth);
        if (avro_is_broken(&strip->cursors[lane])) continue;
        run->scratch.size = 0;
        bool written =
            avro_write_json(&run->scratch, step->schema, start, avro_weightless_spent(strip, lane),
                            run->arena, run->error) &&
            avro_keep_scratch(run, &vector->texts[strip->first_row + lane]);
        if (!written && !avro_step_fail(step, strip, lane)) return false;
    }
    return true;
}

static bool avro_convert(const AvroSchema *schema, AvroCursor *cursor, Vector *vector, uint32_t row,
                         AvroRun *run) {
    AvroScalar scalar;
    if (!avro_read_alone(schema, cursor, &scalar, run->arena, run->error)) return false;
    if (avro_is_broken(cursor)) return true;
    Bytes text;
    if (schema->type->layout == LAYOUT_BYTES) {
        text = scalar.storage.text;
    } else {
        run->scratch.size = 0;
        value_format(&run->scratch, &scalar.vector, 0);
        if (!avro_keep_scratch(run, &text)) return false;
    }
    if (!utf8_is_valid(text)) {
        return error_set(run->error, ERROR_CONVERSION,
                         "expected %s, but found bytes that are not UTF-8",
                         type_name(vector->type).text);
    }
    return value_parse(vector, row, text, VALUE_EXACT, run->arena, run->error);
}

bool avro_step_convert(const AvroStep *step, AvroStrip *strip, AvroLanes lanes, Vector *vector) {
    for (size_t at = 0; at < lanes.count; at++) {
        uint8_t lane = lanes.items[at];
        if (!avro_convert(step->schema, &strip->cursors[lane], vector, strip->first_row + lane,
                          strip->run) &&
            !avro_step_fail(step, strip, lane)) {
            return false;
        }
    }
    return true;
}
