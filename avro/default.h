// default.h: turns a field's default, which a schema gives as JSON, into an ordinary datum, so that
// the steps that read data can read it too.
#ifndef AVRO_DEFAULT_H
#define AVRO_DEFAULT_H

#include "avro/schema.h"

// Gives a padded datum of the field's schema. Its `data` is NULL if the field has no default, or
// one that its schema cannot hold, as `null` for a string: many schemas in use have those.
MUST_CHECK bool avro_default_encode(const AvroField *field, Bytes *datum, Arena *arena,
                                    Error *error);

#endif
