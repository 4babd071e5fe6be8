// structure.h: what a user says about a sink's messages: their headers, keys, partitions, payloads
// and topics. `Structure structure = {0}` has every default. It borrows its texts.
#ifndef SQL_STRUCTURE_STRUCTURE_H
#define SQL_STRUCTURE_STRUCTURE_H

#include "sql/definition.h"
#include "sql/structure/references.h"

// The one table of the settings. A row has the property of WITH; the option, with its synonyms,
// which are Striim's spellings; the values; and the help. Choices are in their enums' order.
// clang-format off
#define STRUCTURE_SETTINGS(ROW) \
    ROW(MESSAGE_HEADER, "message-header,MessageHeader", "LIST", \
        "A header for each item: Table=@metadata(TableName);site=\"osaka\";region.") \
    ROW(KEEP_HEADERS, "keep-headers", "true|false", \
        "Passes the input's headers on, less those that hold schema ids.") \
    ROW(MESSAGE_KEY, "message-key,MessageKey", "None|Custom|PrimaryKey", \
        "By default an aggregate's GROUP BY, a declared key, or else none.") \
    ROW(CUSTOM_MESSAGE_KEY, "custom-message-key,CustomMessageKey", "LIST", \
        "The fields of a Custom key.") \
    ROW(KEY_FORMAT, "key-format", "FORMAT", \
        "JSON, AVRO, DSV, XML, KAFKA, JSON_SR or PROTOBUF; by default the value's.") \
    ROW(VALUE_FORMAT, "value-format", "FORMAT", "The same for the value; by default JSON.") \
    ROW(PARTITION_KEY, "partition-key,PartitionKey", "None|Custom|UseMessageKey", \
        "None is partition 0. By default the key chooses, and messages with none are spread.") \
    ROW(CUSTOM_PARTITION_KEY, "custom-partition-key,CustomPartitionKey", "LIST", \
        "What a Custom partition key is made of.") \
    ROW(PARTITIONER, "partitioner", "murmur2|crc32", "Java's hash, the default, or librdkafka's.") \
    ROW(MEMBERS, "members,Members", "LIST", \
        "What the value holds: data, before, metadata, userdata, and any references.") \
    ROW(LAYOUT, "layout,format-as,FormatAs,formatAs", "Table|Native|Default", \
        "The columns alone, the default; or the whole event, with its columns typed or as text.") \
    ROW(USERDATA, "userdata,UserData", "LIST", \
        "Adds to each event's user data: tenant=lower(region).") \
    ROW(SERIALIZER, "serializer,Serializer", "Confluent|Striim", \
        "The frame of Avro keys and values, for reading as well as writing.") \
    ROW(SUBJECT_NAME_STRATEGY, "subject-name-strategy", "Topic|Record|TopicRecord", \
        "What a schema's subject is named after; by default the topic.") \
    ROW(TOPIC_KEY, "topic-key,TopicKey", "LIST", \
        "One reference, whose value chooses each row's topic.") \
    ROW(TOPICS, "topics,Topics", "MAP", \
        "From that value to a topic: shop.parcel,parcels;shop.%,other_%. By default %,%.") \
    ROW(ON_DELETE, "on-delete", "row|tombstone", \
        "What a delete writes; by default a tombstone under a primary key.") \
    ROW(SCHEMA_EVOLUTION, "schema-evolution,SchemaEvolution", "Auto|Ignore|Halt", \
        "When a table changes: follow it, the default; keep its first columns and key; or stop.") \
    ROW(PERSIST_SCHEMA, "persist-schema,PersistSchema", "On|Off", \
        "Whether DDL events are written too, under PrimaryKey and Auto; by default On.") \
    ROW(LIKE, "like", "kafka|striim", \
        "Whose defaults to take. Striim's are its serializer, JSON keys of strings and partition 0.")
// clang-format on

#define STRUCTURE_ENUM_ROW(name, options, values, help) STRUCTURE_##name,
typedef enum { STRUCTURE_SETTINGS(STRUCTURE_ENUM_ROW) STRUCTURE_COUNT } StructureSetting;

enum { KEEP_HEADERS_TRUE, KEEP_HEADERS_FALSE };
enum { MESSAGE_KEY_NONE, MESSAGE_KEY_CUSTOM, MESSAGE_KEY_PRIMARY };
enum { PARTITION_KEY_NONE, PARTITION_KEY_CUSTOM, PARTITION_KEY_MESSAGE_KEY };
enum { PARTITIONER_MURMUR2, PARTITIONER_CRC32 };
enum { PAYLOAD_TABLE, PAYLOAD_NATIVE, PAYLOAD_DEFAULT };
enum { SERIALIZER_CONFLUENT, SERIALIZER_STRIIM };
enum { SUBJECT_OF_TOPIC, SUBJECT_OF_RECORD, SUBJECT_OF_BOTH };
enum { ON_DELETE_ROW, ON_DELETE_TOMBSTONE };
enum { EVOLUTION_AUTO, EVOLUTION_IGNORE, EVOLUTION_HALT };
enum { PERSIST_SCHEMA_ON, PERSIST_SCHEMA_OFF };
enum { LIKE_KAFKA, LIKE_STRIIM };

typedef struct {
    bool is_given; // Or, once the structure is settled, implied by what is.
    int choice;    // For a FORMAT, an EncodingKind.
    Bytes text;
    References list;
} StructureValue;

struct Structure {
    StructureValue of[STRUCTURE_COUNT];
};

const char *structure_name(StructureSetting setting); // As WITH spells it.

// In any spelling: case and underscores do not count. STRUCTURE_COUNT if there is none.
StructureSetting structure_find(Bytes name);

// A mistake is ERROR_USAGE. The caller adds the setting's name.
MUST_CHECK bool structure_set(Structure *structure, StructureSetting setting, Bytes text,
                              Arena *arena, Error *error);

// After the last setting: fills in what those imply, and refuses those that do not go together.
MUST_CHECK bool structure_settle(Structure *structure, Arena *arena, Error *error);

// Whether the setting is given, and is this choice.
static inline bool structure_is(const Structure *structure, StructureSetting setting, int choice) {
    return structure->of[setting].is_given && structure->of[setting].choice == choice;
}

// A setting that is given and that only a topic has a use for; else STRUCTURE_COUNT.
StructureSetting structure_needs_topic(const Structure *structure);

// Appends the topic that TOPICS gives for a value of TOPIC_KEY, or nothing if it has none.
void structure_route(const Structure *structure, Bytes value, Buffer *topic);

#endif
