// definition.h: a named stream or table: its columns, where its messages are, and how they are
// written. Immutable once made; it lives in the arena that made it.
#ifndef SQL_DEFINITION_H
#define SQL_DEFINITION_H

#include "base/batch.h"
#include "base/windowing.h"

typedef enum {
    ENCODING_NONE,
    ENCODING_KAFKA,
    ENCODING_DELIMITED,
    ENCODING_JSON,
    ENCODING_JSON_SR,
    ENCODING_AVRO,
    ENCODING_PROTOBUF,
    ENCODING_PROTOBUF_NOSR,
    ENCODING_XML, // Only for writing.
} EncodingKind;

// How a Protobuf schema that we derive tells NULL from a zero.
typedef enum { NULLS_AS_ZEROS, NULLS_AS_OPTIONAL, NULLS_AS_WRAPPERS } ProtobufNulls;

// How a key, or a value, is written.
typedef struct {
    EncodingKind kind;
    bool is_bare;       // Its one column stands alone, and not in a record.
    bool is_never_null; // A key whose columns are all NULL is a record of those all the same.
    uint8_t delimiter;  // DELIMITED.
    int32_t schema_id;  // A registered schema to write by; 0 to derive one.
    Bytes full_name;    // Of the Avro record or Protobuf message; empty for the default.
    ProtobufNulls nulls;
    bool has_length_frame; // AVRO: Striim's frame, a length and the id, in place of Confluent's.
} Encoding;

typedef struct Structure Structure;

// How a change to a database's row is wrapped.
typedef enum {
    ENVELOPE_NONE,
    ENVELOPE_DEBEZIUM,
    ENVELOPE_MAXWELL,
    ENVELOPE_CANAL,
    ENVELOPE_WAEVENT,
    ENVELOPE_COUNT,
} EnvelopeKind;

static inline const char *envelope_name(EnvelopeKind kind) {
    static const char *const names[] = {"none", "debezium", "maxwell", "canal", "waevent"};
    return names[kind];
}

static inline LaneSet envelope_lanes(EnvelopeKind kind) {
    if (kind == ENVELOPE_NONE) return 0;
    return LANES_OF_CHANGE_DATA & ~(kind == ENVELOPE_WAEVENT ? 0 : LANE_BIT(LANE_USER_DATA));
}

typedef enum { COLUMN_VALUE, COLUMN_KEY, COLUMN_HEADERS, COLUMN_HEADER } ColumnRole;

typedef struct {
    Bytes name;
    const Type *type;
    ColumnRole role;
    Bytes header; // COLUMN_HEADER: its name.
} DefinedColumn;

typedef struct {
    Bytes name;
    bool is_table, is_read_only;
    const DefinedColumn *columns; // As they were declared.
    uint32_t column_count;

    // A message as columns: the keys, then for a windowed key its start and end (BIGINT
    // milliseconds), then the values. A scan gives this row, with LANE_CHANGE at CHANGE_TOMBSTONE
    // for a message that has no value. A sink takes the same, and one more BIGINT after it: the
    // message's timestamp in milliseconds. LANE_HEADERS, if the rows have it, are the message's.
    const Type *message;
    const Type *keys, *values; // Those parts of it, each as a STRUCT. Either may have no fields.

    const char *topic, *path; // One of them.
    bool is_fenced;           // The path is a stranger's, and must not lead out of the data folder.
    Encoding key_encoding, value_encoding;
    EnvelopeKind envelope; // With one, all of `message` comes from the row that is inside it.
    WindowKind window;
    int64_t window_size_ms;                    // TUMBLE and HOP.
    Bytes timestamp_column, timestamp_pattern; // Empty where there is none.
    int32_t partition_count, replica_count;    // 0 where unknown.
    int64_t retention_ms;                      // Likewise.
    const Structure *structure; // What WITH says of its messages; NULL if it says nothing.
} Definition;

#endif
