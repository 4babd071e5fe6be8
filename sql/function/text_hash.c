// Digests, and DuckDB's `hash`. Users keep these values, so they owe nothing to base/hash.h.
#include <math.h>

#include "base/digest/digest.h"
#include "base/hex.h"
#include "base/value/calendar.h"
#include "base/value/decimal.h"
#include "sql/function/text_common.h"

static void hashing_digest(Call *call, uint32_t row) {
    uint8_t room[DIGEST_SIZE_MAX];
    DigestKind kind = (DigestKind)call->function->variant;
    hex_append(&call->text, digest_of(kind, text_argument(call, 0, row), room), HEX_LOWER);
}

// The variant has a bit for each half of the digest that the number takes.
enum { MD5_FIRST_HALF = 1, MD5_SECOND_HALF = 2 };

static void hashing_md5_number(Call *call, uint32_t row) {
    uint8_t room[DIGEST_SIZE_MAX];
    digest_of(DIGEST_MD5, text_argument(call, 0, row), room);
    uint64_t *words = memset(vector_words(call->result, row), 0, call->result->type->width);
    if (call->function->variant & MD5_FIRST_HALF) *words++ = load_le64(room);
    if (call->function->variant & MD5_SECOND_HALF) *words = load_le64(room + 8);
}

// HUGEINT is a bit too small for 128 bits with no sign.
static bool hashing_bind_md5_number(Binding *binding, Error *error) {
    binding->result = type_decimal(binding->builder->arena, 39, 0, error);
    return binding->result != NULL;
}

#define HASHING_FACTOR UINT64_C(0xd6e8feb86659fd93)
#define HASHING_NULL UINT64_C(0xbf58476d1ce4e5b9)

static uint64_t hashing_stir(uint64_t word) {
    return (word ^ word >> 32) * HASHING_FACTOR;
}

static uint64_t hashing_word(uint64_t word) {
    word = hashing_stir(hashing_stir(word));
    return word ^ word >> 32;
}

static uint64_t hashing_bytes(Bytes bytes) {
    uint64_t hash = 0xe17a1465 ^ bytes.size * UINT64_C(0xc6a4a7935bd1e995);
    for (; bytes.size > 0; bytes = bytes_drop(bytes, 8)) {
        uint64_t word = 0;
        memcpy(&word, bytes.data, MIN(bytes.size, 8));
        hash = (hash ^ word) * HASHING_FACTOR;
    }
    return hashing_word(hash);
}

static uint64_t hashing_real(double value, TypeKind kind) {
    if (value == 0 || isnan(value)) value = value == 0 ? 0 : NAN;
    float narrow = (float)value;
    return hashing_word(kind == TYPE_FLOAT ? load_le32((const uint8_t *)&narrow)
                                           : double_to_bits(value));
}

static uint64_t hashing_interval(Interval interval) {
    IntervalLength length = interval_length(interval);
    return hashing_word((uint64_t)floor_divide(length.days, 30)) ^
           hashing_word((uint64_t)floor_modulo(length.days, 30)) ^
           hashing_word((uint64_t)length.microseconds);
}

// DuckDB hashes the bits that it stores, so a negative value's width shows.
static uint64_t hashing_scalar(const Vector *vector, uint32_t row) {
    const Type *type = vector->type;
    if (vector->nulls[row]) return HASHING_NULL;
    switch (type->layout) {
    case LAYOUT_BOOLEAN: return hashing_word(vector->booleans[row]);
    case LAYOUT_DOUBLE: return hashing_real(vector->doubles[row], type->kind);
    case LAYOUT_INTERVAL: return hashing_interval(vector->intervals[row]);
    case LAYOUT_BYTES: return hashing_bytes(vector->texts[row]);
    default: break;
    }
    const uint64_t *words = vector_words(vector, row);
    bool narrow = type->kind <= TYPE_INTEGER || type->kind == TYPE_DATE ||
                  (type->kind == TYPE_DECIMAL && type->precision <= 9);
    uint64_t hash = 0;
    for (size_t word = 0; word < decimal_word_count(type); word++) {
        hash ^= hashing_word(narrow ? (uint32_t)words[word] : words[word]);
    }
    return hash;
}

typedef struct {
    uint64_t value;
    bool started;
} RunningHash;

static void hashing_combine(RunningHash *hash, uint64_t next) {
    *hash = (RunningHash){hash->started ? hashing_stir(hash->value) ^ next : next, true};
}

static void hashing_add(RunningHash *hash, const Vector *vector, uint32_t row) {
    if (!type_is_nested(vector->type)) {
        hashing_combine(hash, hashing_scalar(vector, row));
    } else if (vector->type->kind == TYPE_STRUCT) {
        for (uint32_t field = 0; field < vector->type->field_count; field++) {
            hashing_add(hash, &vector->children[field], row);
        }
    } else {
        Span span = vector->nulls[row] ? (Span){0} : vector->lists[row];
        if (span.count == 0 && !hash->started) hashing_combine(hash, HASHING_NULL);
        for (uint32_t index = span.start; index < span.start + span.count; index++) {
            RunningHash element = {0};
            hashing_add(&element, vector->children, index);
            hashing_combine(hash, element.value);
        }
    }
}

static void hashing_values(Call *call, uint32_t row) {
    RunningHash hash = {0};
    for (uint32_t at = 0; at < call->argument_count; at++) {
        hashing_add(&hash, &call->arguments[at], row);
    }
    memcpy(vector_words(call->result, row), (uint64_t[]){hash.value, 0}, 2 * sizeof(uint64_t));
}

// clang-format off
#define DIGESTS(type, kind) {type}, TYPE_TEXT, WRITES(hashing_digest), .variant = (kind)
#define MD5_HALF(type, half) {type}, TYPE_HUGEINT, COMPUTES(hashing_md5_number), .variant = (half)
#define MD5_WHOLE(type) {type}, TYPE_UNUSED, COMPUTES(hashing_md5_number), \
    .bind = hashing_bind_md5_number, .variant = MD5_FIRST_HALF | MD5_SECOND_HALF

static const Function text_hash_rows[] = {
    {"md5", DIGESTS(TYPE_TEXT, DIGEST_MD5),
     .manual = {"text or blob", "The MD5 digest, in hexadecimal.", "md5('weir')", "57c6838eabf401f73f6dd50093408e33"}},
    {"md5", DIGESTS(TYPE_BLOB, DIGEST_MD5)},
    {"sha1", DIGESTS(TYPE_TEXT, DIGEST_SHA1),
     .manual = {"text or blob", "The SHA-1 digest.", "left(sha1('weir'), 12)", "73359e52b959"}},
    {"sha1", DIGESTS(TYPE_BLOB, DIGEST_SHA1)},
    {"sha256", DIGESTS(TYPE_TEXT, DIGEST_SHA256),
     .manual = {"text or blob", "The SHA-256 digest.", "left(sha256('weir'), 12)", "9e1bd4e58bdc"}},
    {"sha256", DIGESTS(TYPE_BLOB, DIGEST_SHA256)},
    {"md5_number", MD5_WHOLE(TYPE_TEXT),
     .manual = {"text or blob", "The MD5 digest as a DECIMAL(39,0), read low byte first.",
                "md5_number('a')", "129134844867590561315626153795017621772"}},
    {"md5_number", MD5_WHOLE(TYPE_BLOB)},
    {"md5_number_upper", MD5_HALF(TYPE_TEXT, MD5_FIRST_HALF),
     .manual = {"text or blob", "The same, of its first 8 bytes.", "md5_number_upper('a')",
                "12157170054180749580"}},
    {"md5_number_upper", MD5_HALF(TYPE_BLOB, MD5_FIRST_HALF)},
    {"md5_number_lower", MD5_HALF(TYPE_TEXT, MD5_SECOND_HALF),
     .manual = {"text or blob", "The same, of its last 8 bytes.", "md5_number_lower('a')",
                "7000413967451013937"}},
    {"md5_number_lower", MD5_HALF(TYPE_BLOB, MD5_SECOND_HALF)},
    {"hash", {TAKES_ANY}, TYPE_HUGEINT, COMPUTES(hashing_values), .variadic = true,
     .sees_nulls = true,
     .manual = {"value...",
                "A quick 64-bit hash, equal to DuckDB's. It depends on the values' types.",
                "hash('a') % 100", "35"}},
};
// clang-format on

const FunctionFamily text_hash_functions = {"Hashes and encodings", text_hash_rows,
                                            COUNT_OF(text_hash_rows)};
