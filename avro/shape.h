// shape.h: what several versions of a schema have in common: the one row that holds them all, as
// Avro's reader schema would. Fields are matched by name and alias, and scalars are promoted.
//
// Each place in the row has a *choice* for each kind of value seen there. With one choice, the
// place has that choice's type. With more, it is a STRUCT with a field for each, of which a value
// sets one. A record that lies within itself is JSON from there on.
#ifndef AVRO_SHAPE_H
#define AVRO_SHAPE_H

#include "avro/promote.h"

enum { AVRO_PLACES_MAX = 100000 }; // In a row, counting a named type each time that it is used.

typedef struct AvroChoice AvroChoice;

typedef struct {
    AvroChoice *choices;
    uint32_t count;
    uint32_t published; // How many of the choices the last row type showed.
} AvroShape;

typedef struct {
    Bytes name;
    AvroNames names; // All that it has gone by.
    AvroShape shape;
    const AvroSchema *default_schema; // NULL if it has no default.
    Bytes default_datum;
} AvroMember;

struct AvroChoice {
    Bytes label;                 // Names its field, where there are several choices.
    AvroNames names;             // Of the branches that have come here.
    AvroPromotion type;          // Its kind is STRUCT, LIST or MAP for the nested ones.
    const AvroLogical *temporal; // What a plain integer means here, if it is a date or a time.
    AvroShape items;             // LIST and MAP.
    AvroMember *members;         // STRUCT.
    uint32_t member_count, published;
};

// Start with `AvroRow row = {.arena = arena}`. It borrows from the schemas that are added.
typedef struct {
    Arena *arena;
    AvroChoice record;
    uint32_t place_count;
} AvroRow;

// Widens the row to hold this schema too. Where versions disagree on a field's name or default,
// the later one wins, unless a row type has already shown the field.
MUST_CHECK bool avro_row_add(AvroRow *row, const AvroSchema *schema, Error *error);

// The row as a STRUCT, which borrows its names from the row's arena and schemas.
MUST_CHECK const Type *avro_row_type(AvroRow *row, Arena *arena, Error *error);

#endif
