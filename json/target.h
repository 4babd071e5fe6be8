// target.h: a wanted type, made ready for looking members up. It borrows the type.
#ifndef JSON_TARGET_H
#define JSON_TARGET_H

#include "base/vector.h"
#include "json/names.h"

typedef struct JsonTarget JsonTarget;

struct JsonTarget {
    const Type *type;
    bool declared, coerces;
    const Type *alternatives; // For a union, its STRUCT with no field unused; else NULL.
    uint32_t twin; // Of a coercing field: another whose name is this one's in upper case, or
                   // JSON_NO_NAME.
    const JsonTarget *parent;
    JsonTarget *children; // As a vector of the type has them.
    JsonNames names;      // A STRUCT's fields,
    Selection used;       // and the numbers of those that are not TYPE_UNUSED.
};

// Asks for values to be read as ksqlDB reads them: see json/coerce.h.
typedef struct {
    // The wanted type as it was before any field was marked unused, if it may hold unions; else
    // NULL.
    const Type *with_unions;
} JsonCoercion;

// `coercion` may be NULL.
MUST_CHECK const JsonTarget *json_target_create(const Type *wanted, const JsonCoercion *coercion,
                                                Arena *arena, Error *error);

// The number of the field that takes a member, or JSON_NO_NAME. `guess` is tried first.
uint32_t json_target_find(const JsonTarget *target, Bytes name, uint32_t guess);

#endif
