#include "avro/measure.h"

enum { AVRO_TRAIL_NAMES_MAX = 6 };

// Where a walk broke. It is filled in on the way back up, so a sound datum pays nothing for it.
typedef struct {
    const AvroSchema *schema;          // Of the innermost value; NULL for a map's key.
    AvroCursor start;                  // Of that value or, in an array or a map, of its block.
    Bytes names[AVRO_TRAIL_NAMES_MAX]; // Of the fields around it, innermost first.
    uint32_t name_count;               // Only the first few are kept.
    bool too_deep;
} AvroTrail;

static bool avro_walk_nested(const AvroSchema *schema, AvroCursor *cursor, uint32_t depth,
                             AvroTrail *trail);

static ALWAYS_INLINE bool avro_walk_check(const AvroSchema *schema, const uint8_t *start,
                                          const AvroCursor *cursor, AvroTrail *trail) {
    if (LIKELY(!avro_is_broken(cursor))) return true;
    *trail = (AvroTrail){.schema = schema, .start = {start, cursor->brink}};
    return false;
}

static ALWAYS_INLINE bool avro_walk(const AvroSchema *schema, AvroCursor *cursor, uint32_t depth,
                                    AvroTrail *trail) {
    const uint8_t *start = cursor->at;
    if (schema->kind == AVRO_STRING || schema->kind == AVRO_BYTES) {
        avro_sized(cursor);
    } else if (schema->kind >= AVRO_RECORD) {
        AvroCursor inner = *cursor; // So that the caller's can stay in registers.
        bool sound = avro_walk_nested(schema, &inner, depth, trail);
        cursor->at = inner.at;
        return sound;
    } else if (schema->size >= 0) {
        avro_take(cursor, (uint64_t)schema->size);
    } else {
        avro_long(cursor);
    }
    return avro_walk_check(schema, start, cursor, trail);
}

static ALWAYS_INLINE bool avro_walk_record(const AvroSchema *record, AvroCursor *cursor,
                                           uint32_t depth, AvroTrail *trail) {
    if (record->size >= 0 && record->size < cursor->brink - cursor->at) {
        cursor->at += record->size;
        return true;
    }
    for (uint32_t at = 0; at < record->count; at++) {
        const AvroField *field = &record->fields[at];
        if (avro_walk(field->schema, cursor, depth + 1, trail)) continue;
        if (trail->name_count < AVRO_TRAIL_NAMES_MAX) trail->names[trail->name_count] = field->name;
        trail->name_count++;
        return false;
    }
    return true;
}

// Any item but those that are passed over takes a byte, so the input bounds the work.
static ALWAYS_INLINE bool avro_walk_blocks(const AvroSchema *schema, AvroCursor *cursor,
                                           uint32_t depth, AvroTrail *trail) {
    bool keyed = schema->kind == AVRO_MAP;
    for (;;) {
        const uint8_t *start = cursor->at;
        uint64_t count = avro_block(cursor);
        if (count == 0) return avro_walk_check(schema, start, cursor, trail);
        if (!keyed && schema->items->size == 0) continue;
        for (; count > 0; count--) {
            if (keyed) {
                start = cursor->at;
                avro_sized(cursor);
                if (!avro_walk_check(NULL, start, cursor, trail)) return false;
            }
            if (!avro_walk(schema->items, cursor, depth + 1, trail)) return false;
        }
    }
}

static ALWAYS_INLINE bool avro_walk_union(const AvroSchema *schema, AvroCursor *cursor,
                                          uint32_t depth, AvroTrail *trail) {
    const uint8_t *start = cursor->at;
    uint64_t index = (uint64_t)avro_small_long(cursor);
    if (index >= schema->count) avro_break(cursor);
    return avro_walk_check(schema, start, cursor, trail) &&
           avro_walk(schema->branches[index], cursor, depth, trail);
}

static bool avro_walk_nested(const AvroSchema *schema, AvroCursor *cursor, uint32_t depth,
                             AvroTrail *trail) {
    AvroCursor own = *cursor;
    bool sound = false;
    if (schema->kind == AVRO_UNION) {
        sound = avro_walk_union(schema, &own, depth, trail);
    } else if (depth >= AVRO_DEPTH_MAX) {
        *trail = (AvroTrail){.too_deep = true};
        avro_break(&own);
    } else if (schema->kind == AVRO_RECORD) {
        sound = avro_walk_record(schema, &own, depth, trail);
    } else {
        sound = avro_walk_blocks(schema, &own, depth, trail);
    }
    cursor->at = own.at;
    return sound;
}

void avro_skip(const AvroSchema *schema, AvroCursor *cursor, uint32_t depth) {
    AvroTrail unread;
    avro_walk(schema, cursor, depth, &unread);
}

// Reads the number that is `what`, or says why it cannot.
static AvroStatus avro_explain_number(AvroCursor *cursor, const char *what, int64_t *number,
                                      Error *error) {
    size_t left = (size_t)(cursor->brink - cursor->at) - 1;
    *number = avro_long(cursor);
    if (!avro_is_broken(cursor)) return AVRO_COMPLETE;
    bool too_long = left >= 10;
    error_set(error, ERROR_DECODE, "expected %s, but found %s", what,
              too_long ? "a number of more than 64 bits" : "the end of the data");
    return too_long ? AVRO_BAD : AVRO_INCOMPLETE;
}

static AvroStatus avro_explain_size(const AvroCursor *cursor, const char *what, int64_t size,
                                    Error *error) {
    if (size < 0) {
        error_set(error, ERROR_DECODE, "expected a length, but found %" PRId64, size);
        return AVRO_BAD;
    }
    error_set(error, ERROR_DECODE,
              "expected %s of %" PRId64 " byte%s, but found only %zu before the end of the data",
              what, size, size == 1 ? "" : "s", (size_t)(cursor->brink - cursor->at) - 1);
    return AVRO_INCOMPLETE;
}

static AvroStatus avro_explain_value(const AvroTrail *trail, Error *error) {
    static const char *const beginnings[] = {
        [AVRO_BOOLEAN] = "a boolean",
        [AVRO_INT] = "an int",
        [AVRO_LONG] = "a long",
        [AVRO_FLOAT] = "a float",
        [AVRO_DOUBLE] = "a double",
        [AVRO_BYTES] = "a bytes value",
        [AVRO_STRING] = "a string",
        [AVRO_FIXED] = "a fixed",
        [AVRO_ENUM] = "an enum's index",
        [AVRO_ARRAY] = "an array's item count",
        [AVRO_MAP] = "a map's item count",
        [AVRO_UNION] = "a union's index",
    };
    const AvroSchema *schema = trail->schema;
    AvroKind kind = schema == NULL ? AVRO_STRING : schema->kind;
    const char *what = schema == NULL ? "a map's key" : beginnings[kind];
    AvroCursor cursor = trail->start;
    int64_t number = schema == NULL ? -1 : schema->size;
    if (number < 0) {
        AvroStatus status = avro_explain_number(&cursor, what, &number, error);
        if (status != AVRO_COMPLETE) return status;
    }
    if (kind == AVRO_ARRAY || kind == AVRO_MAP) {
        return avro_explain_number(&cursor, "the size of a block of items", &number, error);
    }
    if (kind != AVRO_UNION) return avro_explain_size(&cursor, what, number, error);
    error_set(error, ERROR_DECODE,
              "expected the index of one of a union's %" PRIu32 " branches, but found %" PRId64,
              schema->count, number);
    return AVRO_BAD;
}

static void avro_explain_place(const AvroTrail *trail, Error *error) {
    enum { NAME_SHOWN_MAX = 40 };
    char path[AVRO_TRAIL_NAMES_MAX * (NAME_SHOWN_MAX + 1)];
    size_t size = 0;
    for (uint32_t at = MIN(trail->name_count, AVRO_TRAIL_NAMES_MAX); at-- > 0;) {
        Bytes name = bytes_take(trail->names[at], NAME_SHOWN_MAX);
        memcpy(path + size, name.data, name.size);
        size += name.size;
        path[size++] = at > 0 ? '.' : '\0';
    }
    if (size == 0) return;
    error_wrap(error, "field \"%s%s\"", trail->name_count > AVRO_TRAIL_NAMES_MAX ? "..." : "",
               path);
}

AvroStatus avro_measure(const AvroSchema *schema, Bytes input, size_t *size, Error *error) {
    AvroCursor cursor = avro_cursor(input);
    AvroTrail trail;
    if (avro_walk(schema, &cursor, 0, &trail)) {
        *size = (size_t)(cursor.at - input.data);
        return AVRO_COMPLETE;
    }
    AvroStatus status = AVRO_BAD;
    if (trail.too_deep) {
        avro_refuse_depth(error);
    } else {
        status = avro_explain_value(&trail, error);
    }
    avro_explain_place(&trail, error);
    return status;
}

bool avro_refuse_depth(Error *error) {
    return error_set(error, ERROR_DECODE, "values are nested more than %d deep", AVRO_DEPTH_MAX);
}
