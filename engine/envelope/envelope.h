// envelope.h: change data as a format. Its row has the columns of all the tables that it has
// observed, and a record gives any number of rows, as engine/change/shape.h describes. They need
// the operator of engine/change/recall.c to make their before-images whole.
#ifndef ENGINE_ENVELOPE_ENVELOPE_H
#define ENGINE_ENVELOPE_ENVELOPE_H

#include "engine/format/format.h"
#include "engine/registry.h"
#include "sql/definition.h"

// All that this points to must outlive the format.
typedef struct {
    EnvelopeKind kind;
    Registry *registry;      // Messages are Avro if this is set, and else JSON.
    const char *primary_key; // Names with commas between, in place of each record's own; or NULL.
    const Definition *definition; // If there is one, it gives the row, and a table's key.
} EnvelopeOptions;

MUST_CHECK Format *envelope_format_create(const EnvelopeOptions *options, Error *error);

#endif
