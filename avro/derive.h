// derive.h: the text of a schema that holds a type's values. Every field and item may be null, and
// has that default; the root may not. A nested record is named after the way to it.
#ifndef AVRO_DERIVE_H
#define AVRO_DERIVE_H

#include "base/type.h"

typedef enum {
    // Any type. Times are microseconds, HUGEINT is decimal(38,0), INTERVAL and JSON are strings,
    // and a MAP whose keys are not text is an array of entries. In a name, an underscore takes the
    // place of what Avro does not allow, so fields are known by their order.
    AVRO_AS_STANDARD,
    // The types that ksqlDB has, with the schema that it gives them.
    AVRO_AS_CONNECT,
} AvroStyle;

// `full_name` is the root's, with its namespace. False is for want of memory.
MUST_CHECK bool avro_derive(Buffer *text, const Type *type, Bytes full_name, AvroStyle style,
                            Error *error);

#endif
