// references.h: the lists by which a sink's settings say where a part of a message comes from.
//
//   list      := [item] {(";" | ",") [item]}
//   item      := [name "="] reference
//   reference := "@" word "(" name ")" | constant | name {"." name}
//
// A constant is in double or single quotes, and a name may be in backticks; a quote inside is
// doubled. Space around anything means nothing. Results borrow from the text and the arena.
#ifndef SQL_STRUCTURE_REFERENCES_H
#define SQL_STRUCTURE_REFERENCES_H

#include "base/type.h"

enum { REFERENCES_MAX = 1000 }; // In one list.

typedef enum {
    REFERENCE_NAME,   // A column, or in MEMBERS a part of the event.
    REFERENCE_COLUMN, // `@data(name)`: a column, whatever it is named.
    REFERENCE_METADATA,
    REFERENCE_USER_DATA,
    REFERENCE_CONSTANT,
    REFERENCE_FORMULA, // SQL, which only USERDATA has.
} ReferenceKind;

typedef struct {
    ReferenceKind kind;
    Bytes name; // The item's own, or else the last of its path.
    bool is_named;
    const Bytes *path; // A column and its fields. The other kinds have one part.
    uint32_t path_length;
} Reference;

typedef struct {
    const Reference *items;
    uint32_t count;
} References;

// A mistake is ERROR_USAGE.
MUST_CHECK bool references_parse(Bytes text, References *list, Arena *arena, Error *error);

// The same list, where each item is `name=SQL`, and brackets too hide a separator.
MUST_CHECK bool formulas_parse(Bytes text, References *list, Arena *arena, Error *error);

// The item with exactly this name, else the first that has it in another case, else NULL.
const Reference *references_find(References list, Bytes name);

#endif
