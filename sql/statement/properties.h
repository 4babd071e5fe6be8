// properties.h: the properties of a WITH clause. One table gives each its type and the statements
// that take it.
#ifndef SQL_STATEMENT_PROPERTIES_H
#define SQL_STATEMENT_PROPERTIES_H

#include "sql/bind/binder.h"
#include "sql/structure/structure.h"

// A value's property follows its key's.
typedef enum {
    PROPERTY_KAFKA_TOPIC,
    PROPERTY_PATH,
    PROPERTY_PARTITIONS,
    PROPERTY_REPLICAS,
    PROPERTY_RETENTION_MS,
    PROPERTY_FORMAT,
    PROPERTY_KEY_FORMAT,
    PROPERTY_VALUE_FORMAT,
    PROPERTY_KEY_DELIMITER,
    PROPERTY_VALUE_DELIMITER,
    PROPERTY_KEY_SCHEMA_ID,
    PROPERTY_VALUE_SCHEMA_ID,
    PROPERTY_KEY_SCHEMA_FULL_NAME,
    PROPERTY_VALUE_SCHEMA_FULL_NAME,
    PROPERTY_VALUE_AVRO_SCHEMA_FULL_NAME,
    PROPERTY_KEY_PROTOBUF_NULLS,
    PROPERTY_VALUE_PROTOBUF_NULLS,
    PROPERTY_WRAP_SINGLE_VALUE,
    PROPERTY_ENVELOPE,
    PROPERTY_TIMESTAMP,
    PROPERTY_TIMESTAMP_FORMAT,
    PROPERTY_WINDOW_TYPE,
    PROPERTY_WINDOW_SIZE,
    PROPERTY_SOURCE_CONNECTOR,
    PROPERTY_SOURCED_BY_CONNECTOR,
    PROPERTY_QUERY_ID,
    PROPERTY_COUNT,
} PropertyId;

typedef enum { USED_BY_CREATE = 1, USED_BY_CREATE_AS = 2, USED_BY_INSERT = 4 } PropertyUse;

typedef struct {
    bool given;
    const char *name;
    Bytes text;     // A NUL follows it.
    int64_t number; // Of a whole number, or 0 or 1 for a BOOLEAN.
    Place place;    // Of the name and the value.
} Property;

typedef struct {
    Property items[PROPERTY_COUNT];
    Structure *structure; // Those of sql/structure/structure.h, settled; NULL if there are none.
    Place structure_place;
} Properties;

// Checks each name, and the type of each value.
MUST_CHECK bool properties_read(Binder *binder, SyntaxList written, PropertyUse use,
                                Properties *properties);

// Fails if both are given.
MUST_CHECK bool properties_exclude(Binder *binder, const Property *first, const Property *second);

#endif
