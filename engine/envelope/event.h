// event.h: what one record of change data says, whatever its envelope. Opening a record finds its
// rows and leaves them as they are written, for a decoder to read a batch at a time.
#ifndef ENGINE_ENVELOPE_EVENT_H
#define ENGINE_ENVELOPE_EVENT_H

#include "engine/change/shape.h"
#include "engine/envelope/envelope.h"
#include "engine/envelope/logical.h"
#include "engine/envelope/skim.h"
#include "window/table.h"

enum { EVENT_KEY_COLUMNS_MAX = 256 };
#define OPENER_BYTES_MAX (256 * MIB) // For the schemas that one has met.

typedef enum {
    EVENT_NONE, // A heartbeat, the edge of a transaction, or the like.
    EVENT_SELECT,
    EVENT_INSERT,
    EVENT_UPDATE,
    EVENT_DELETE,
    EVENT_TRUNCATE,
    EVENT_DDL,
} EventKind;

typedef struct {
    Bytes *items;
    uint32_t count;
} Names;

// A table's columns, as some of its records state them. It lives as long as its opener.
typedef struct {
    TableColumn *columns;
    uint32_t column_count;
    bool is_typed;          // Otherwise the columns have only their names.
    const AvroSchema *avro; // That writes the rows; NULL if they are JSON objects.
    Bytes text;             // By which the opener knows it.

    // For whoever uses the opener.
    bool is_observed;
    struct Reading *reading;
} TableSchema;

// Each is padded, or absent. A delete has its row in `before`.
typedef struct {
    Bytes before, after;
} Images;

// What a DDL event says of one table.
typedef struct {
    Bytes operation;
    TableShape shape; // With no columns if the event does not tell them.
} TableChange;

// Text whose data is NULL is not known.
typedef struct {
    EventKind kind;
    Bytes table, transaction, user_data, statement;
    Bytes server, database; // These tell apart tables of one name.
    bool has_time;
    int64_t time_us;
    bool is_partial; // Its source may leave out all of a before-image but the key.
    bool is_sparse;  // Its rows may lack columns that the table has.

    Images *rows;
    uint32_t row_count;
    TableSchema *schema; // NULL if the record has none.
    Names key;

    TableChange *changes;
    uint32_t change_count;
} Event;

// Remembers the schemas that it meets. One thread at a time may use it.
typedef struct {
    const EnvelopeOptions *options;
    Arena arena;
    Table schemas;     // By their text or their id.
    TableSchema *last; // Of the last record that had one.
    Arena *scratch;    // For the event in hand.
} Opener;

Opener opener_make(const EnvelopeOptions *options);
void opener_release(Opener *opener);

// The event borrows from the record and `scratch`. A bad record is ERROR_DECODE or ERROR_LIMIT.
MUST_CHECK bool event_open(Opener *opener, const Chunk *chunk, uint32_t record, Event *event,
                           Error *error);

// Names the primary key as the options do, or else the event itself, or else its Kafka key.
// `key_id` is the header that names that key's schema, or empty.
MUST_CHECK bool event_find_key(Opener *opener, Bytes kafka_key, Bytes key_id, Event *event,
                               Error *error);

// Gives an event with no schema one that has the names of its first row.
MUST_CHECK bool event_name_columns(Opener *opener, Event *event, Error *error);

// Sets each of `values` to how one of the event's rows writes that column of its key, or to absent.
MUST_CHECK bool event_read_key(const Event *event, Bytes image, Bytes *values, Arena *arena,
                               Error *error);

// The rest is for the envelopes' own files.

// Takes the kind, the table and the rest from the texts of a Debezium event's own members.
typedef struct {
    Bytes op, connector, name, db, schema, table, transaction, gtid;
    Images images;
} DebeziumParts;
MUST_CHECK bool debezium_assemble(const DebeziumParts *parts, Event *event, Arena *arena,
                                  Error *error);

typedef bool EventOpener(Opener *opener, Bytes json, Event *event, Error *error);
EventOpener debezium_open, maxwell_open, canal_open, waevent_open;
MUST_CHECK bool debezium_open_avro(Opener *opener, const AvroSchema *schema, Bytes datum,
                                   Event *event, Error *error);
void debezium_read_avro_key(const Event *event, Bytes image, Bytes *values);

// The schema that `text` stands for, which `make` fills in from a lasting copy the first time.
typedef bool SchemaMaker(Opener *opener, Bytes text, TableSchema *schema, Error *error);
MUST_CHECK TableSchema *opener_find_schema(Opener *opener, Bytes text, SchemaMaker *make,
                                           Error *error);
MUST_CHECK bool schema_make_room(Opener *opener, TableSchema *schema, size_t count, Error *error);

// Always false: says what is wrong with the JSON, or else that it is not of the envelope.
bool event_refuse(const Opener *opener, Bytes json, const char *complaint, Error *error);

MUST_CHECK bool event_name_table(Event *event, Bytes owner, Bytes table, Arena *arena,
                                 Error *error);
void event_set_time(Event *event, Bytes number, int64_t unit_us);
MUST_CHECK bool event_add_row(Event *event, Images images, Arena *arena, Error *error);
MUST_CHECK TableChange *event_add_change(Event *event, Bytes operation, Arena *arena, Error *error);

// Fills a shape from JSON: an array of objects that have a "name", and an array of the key's names.
MUST_CHECK bool shape_take_columns(TableShape *shape, Bytes columns, Bytes key, Arena *arena,
                                   Error *error);

MUST_CHECK bool names_read(Names *names, Bytes json_array, Arena *arena, Error *error);
uint32_t names_place(Names names, Bytes name); // From 1, in any case; 0 if it is not there.

#endif
