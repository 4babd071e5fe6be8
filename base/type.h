// type.h: SQL types, and the few layouts that store them. A type is immutable once built; simple
// ones are static, and the others live in the arena that built them.
#ifndef BASE_TYPE_H
#define BASE_TYPE_H

#include "base/arena.h"
#include "base/buffer.h"

typedef enum {
    TYPE_UNUSED, // A field that the query never reads: decoders skip it, and it has no storage.
    TYPE_NULL,   // The type of NULL, and of a field in which nothing else has been seen.
    TYPE_BOOLEAN,
    TYPE_TINYINT,
    TYPE_SMALLINT,
    TYPE_INTEGER,
    TYPE_BIGINT,
    TYPE_HUGEINT, // 128 bits, stored as DECIMAL(38,0) is. Unsigned 64-bit values come here too.
    TYPE_DECIMAL,
    TYPE_FLOAT, // Stored as the double that equals it.
    TYPE_DOUBLE,
    TYPE_DATE,        // Days since 1970-01-01.
    TYPE_TIME,        // Microseconds since midnight.
    TYPE_TIMESTAMP,   // Microseconds since 1970-01-01 00:00:00.
    TYPE_TIMESTAMPTZ, // The same, known to be an instant in UTC.
    TYPE_INTERVAL,
    TYPE_TEXT, // Valid UTF-8.
    TYPE_BLOB,
    TYPE_JSON, // One valid JSON value with no line break in it. Fields of mixed kinds come here.
    TYPE_LIST,
    TYPE_MAP, // Stored as a list of STRUCT(key, value).
    TYPE_STRUCT,
} TypeKind;

// Code that moves, compares or encodes values needs only the layout.
typedef enum {
    LAYOUT_NONE,     // UNUSED and NULL.
    LAYOUT_BOOLEAN,  // uint8_t: 0 or 1.
    LAYOUT_INTEGER,  // int64_t: integers to BIGINT, DECIMAL to 18 digits (unscaled), dates, times.
    LAYOUT_WIDE,     // `width / 8` uint64_t words, two's complement, least significant first.
    LAYOUT_DOUBLE,   // double.
    LAYOUT_INTERVAL, // Interval.
    LAYOUT_BYTES,    // Bytes.
    LAYOUT_LIST,     // Span, into a vector of elements.
    LAYOUT_STRUCT,   // A vector for each field.
} Layout;

typedef struct {
    int32_t months, days;
    int64_t microseconds;
} Interval;

typedef struct {
    uint32_t start, count;
} Span;

enum {
    TYPE_DEPTH_MAX = 64,      // Code may recurse over a type, since none is deeper than this.
    TYPE_FIELDS_MAX = 10000,  // In one STRUCT.
    DECIMAL_DIGITS_MAX = 300, // Standard rules stop at 38; schemas and ksqlDB's rules go further.
    DECIMAL_WORDS_MAX = 16,
};

typedef struct Type Type;

typedef struct {
    Bytes name;
    const Type *type;
    // The user gave this type, so it never widens, and a decoder converts what it exactly can to
    // it (the text "12" to BIGINT, the number 5 to VARCHAR), here and in everything nested here.
    bool declared;
} Field;

struct Type {
    TypeKind kind;
    Layout layout;
    uint32_t width; // Bytes that one value takes in a vector's array.
    uint16_t precision, scale;
    uint32_t depth;      // 0 unless nested.
    const Type *element; // LIST: its element. MAP: STRUCT(key, value).
    const Field *fields; // STRUCT. A row is a STRUCT of its columns.
    uint32_t field_count;
    // The query uses this STRUCT as a whole (`SELECT *`), so a member that it has no field for is
    // a misfit. Otherwise decoders skip such a member.
    bool whole;
    // JSON that only stands for a field's mixed kinds, so a string in it is text like any other.
    bool mixed;
};

// Any kind but DECIMAL and the nested ones.
const Type *type_of(TypeKind kind);
const Type *type_of_mixed_kinds(void);
bool type_holds_mixed_kinds(const Type *type); // Is them, or has them at any depth.

// What mixed kinds are sorted as: a STRUCT of a value's size, or NULL if it has none, and the
// value. It is told from other such pairs by its address, which `type_copy` keeps.
const Type *type_of_sized_kinds(void);

// These return NULL with ERROR_LIMIT past a limit above. `type_struct` copies the array of fields,
// but borrows their names and types.
MUST_CHECK const Type *type_decimal(Arena *arena, uint32_t precision, uint32_t scale, Error *error);
MUST_CHECK const Type *type_list(Arena *arena, const Type *element, Error *error);
MUST_CHECK const Type *type_map(Arena *arena, const Type *key, const Type *value, Error *error);
MUST_CHECK Type *type_struct(Arena *arena, const Field *fields, size_t count, Error *error);

// A copy that borrows nothing from the original.
MUST_CHECK const Type *type_copy(Arena *arena, const Type *type, Error *error);

static inline bool type_is_integer(const Type *type) {
    return type->kind >= TYPE_TINYINT && type->kind <= TYPE_HUGEINT;
}

static inline bool type_is_numeric(const Type *type) {
    return type->kind >= TYPE_TINYINT && type->kind <= TYPE_DOUBLE;
}

static inline bool type_is_nested(const Type *type) {
    return type->kind >= TYPE_LIST;
}

// A STRUCT whose fields have no names, as `row(1, 2)` is. Data may have one member named "".
static inline bool type_is_tuple(const Type *type) {
    uint32_t count = type->field_count;
    return count > 0 && type->fields[0].name.size == 0 && type->fields[count - 1].name.size == 0;
}

// The same kinds, digits and names throughout. `declared`, `whole` and `mixed` do not count.
bool type_equal(const Type *left, const Type *right);

// The index of the field with exactly this name, else of the first that has it in another case,
// else -1.
int32_t type_find_field(const Type *type, Bytes name);

// Writes the type as SQL spells it: DECIMAL(10,2), VARCHAR[], STRUCT(a BIGINT, "b c" DATE).
void type_format(Buffer *buffer, const Type *type);

// The same for a message, cut to fit: `printf("%s", type_name(type).text)`.
typedef struct {
    char text[120];
} TypeName;
TypeName type_name(const Type *type);

// Writes a name as SQL spells it: in double quotes unless it is a plain word.
void type_format_name(Buffer *buffer, Bytes name);

// Writes `name=TYPE` as one word for a shell, to follow `--column`.
void type_format_option(Buffer *option, Bytes name, const Type *type);

#endif
