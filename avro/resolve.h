// resolve.h: how a writer's fields and branches are matched with a shape's. Widening a shape and
// compiling a program both ask here, which is why a schema that has been added fits.
#ifndef AVRO_RESOLVE_H
#define AVRO_RESOLVE_H

#include "avro/shape.h"

// The record whose fields are a schema's columns: itself, or one made in `holder`, whose one field
// is named "value".
typedef struct {
    AvroSchema record;
    AvroField field;
} AvroHolder;
const AvroSchema *avro_row_record(const AvroSchema *schema, AvroHolder *holder);

// All that follow give NULL when there is no such thing. `guess` is where to look first.

// The field of a writer's record that feeds the member with this name and these other names.
const AvroField *avro_resolve_field(const AvroSchema *record, Bytes name, AvroNames names,
                                    uint32_t guess);

const AvroMember *avro_choice_member(const AvroChoice *choice, Bytes name, uint32_t guess);
const AvroChoice *avro_shape_find(const AvroShape *shape, Bytes label);

// The choice that takes a branch of `writer` (see `avro_branch`) other than null.
AvroChoice *avro_shape_choose(const AvroShape *shape, const AvroSchema *writer,
                              const AvroSchema *branch);

// The type that a choice needs if it is to take the branch too, or TYPE_UNUSED if none will do.
// A plain integer becomes a date or a time when some version says so, unless it is published.
AvroPromotion avro_choice_promote(const AvroChoice *choice, const AvroSchema *branch,
                                  bool published);

Bytes avro_branch_name(const AvroSchema *branch); // Its full name, or else its type's.

#endif
