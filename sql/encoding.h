// encoding.h: what each format of a key or a value is called, and what it can carry.
#ifndef SQL_ENCODING_H
#define SQL_ENCODING_H

#include "sql/definition.h"

typedef struct {
    const char *name;          // As a WITH clause has it: "JSON_SR".
    const char *schema_type;   // A registry's name for its schemas; NULL if it keeps none there.
    bool can_wrap, can_unwrap; // Whether one column may lie in a record, and may stand alone.
    bool has_names;            // It takes a SCHEMA_FULL_NAME.
} EncodingTraits;

const EncodingTraits *encoding_traits(EncodingKind kind);
const char *encoding_name(EncodingKind kind);

// The name matches in any case. Fails with ERROR_BIND, listing the names.
MUST_CHECK bool encoding_find(Bytes name, EncodingKind *kind, Error *error);

// Whether a key's or a value's only column stands alone when nothing is said of it.
bool encoding_is_bare_by_default(EncodingKind kind, bool is_key);

// Fails with ERROR_BIND, naming the column, unless the encoding can carry the STRUCT `row`.
MUST_CHECK bool encoding_check(const Encoding *encoding, const Type *row, Error *error);

#endif
