// statement.h: from the text of a statement to a description of what to do, under ksqlDB's rules.
// Binding changes nothing and does no I/O of its own. The caller carries the action out, and then
// records it with `catalog_apply`:
//
//     while (script_next(script, &offset, &text)) {
//         Action action;
//         if (!statement_bind(text, &catalog, &outside, arena, &action, error)) return false;
//         ... create the topic, start the query ...
//         if (!catalog_apply(&catalog, &action, arena, error)) return false;
//     }
//
// An action borrows from the arena and the catalog, but not from the text. A mistake's place counts
// from the start of `text`.
#ifndef SQL_STATEMENT_H
#define SQL_STATEMENT_H

#include "sql/catalog.h"
#include "sql/encoding.h"
#include "sql/pull.h"

// Finds the next statement from `*offset` on, and moves past it. `text` lies within `script`, from
// its first word to its semicolon, which the last may lack. False when only comments are left.
bool script_next(Bytes script, size_t *offset, Bytes *text);

typedef struct {
    bool exists;
    int32_t partition_count, replica_count; // 0 where unknown.
    int64_t retention_ms;                   // Likewise.
} TopicFacts;

// What the binder needs from outside. A function may be NULL: then every topic is taken to exist,
// or there is no registry.
typedef struct {
    bool (*describe_topic)(void *context, const char *topic, TopicFacts *facts, Error *error);
    // The type of the schema `encoding->schema_id` or, if that is 0, of the latest under the
    // topic's subject: a STRUCT for a record or for the message `encoding->full_name`, with names
    // as the schema spells them. Leaves `*type` NULL if there is no such schema.
    bool (*read_schema)(void *context, const char *topic, bool is_key, const Encoding *encoding,
                        const Type **type, Arena *arena, Error *error);
    // May refuse a definition's `path`, or set it and `is_fenced`.
    bool (*place_path)(void *context, Definition *definition, Error *error);
    void *context;
    int64_t now_ms; // The timestamp of INSERT VALUES that gives no ROWTIME.
} Outside;

typedef enum {
    ACTION_NOTHING,       // IF [NOT] EXISTS has left nothing to do; `notice` says why.
    ACTION_CREATE,        // `definition`, by CREATE or ALTER. It may replace one of its name.
    ACTION_CREATE_AS,     // `definition` and `query`. It may replace those of that name and id.
    ACTION_INSERT_QUERY,  // `query`.
    ACTION_INSERT_VALUES, // `row`, for the sink `definition`.
    ACTION_SELECT,        // `query`.
    ACTION_DROP,          // `definition`, and the `query` that made it, if there is one.
    ACTION_TERMINATE,     // `query`; NULL for ALL. So too for the next two.
    ACTION_PAUSE,
    ACTION_RESUME,
    ACTION_SHOW,     // `listing`.
    ACTION_DESCRIBE, // `definition`; or else `listing`, with a function's `name`.
    ACTION_EXPLAIN,  // `query`.
    ACTION_PRINT,    // The topic `name`, as `print` says.
    ACTION_SET,      // The property `name`, to `value`. The rest concern only the catalog.
    ACTION_UNSET,
    ACTION_DEFINE, // The variable `name`, as `value`.
    ACTION_UNDEFINE,
    ACTION_CREATE_TYPE, // `name`, as `type`.
    ACTION_DROP_TYPE,
} ActionKind;

typedef enum {
    LISTING_NONE,
    LISTING_STREAMS,
    LISTING_TABLES,
    LISTING_QUERIES,
    LISTING_TOPICS,
    LISTING_ALL_TOPICS,
    LISTING_PROPERTIES,
    LISTING_FUNCTIONS,
    LISTING_TYPES,
    LISTING_VARIABLES,
} Listing;

typedef struct {
    ActionKind kind;
    Bytes text; // The statement, with the values of its variables written in.
    const Definition *definition;
    const BoundQuery *query;
    bool or_replace;    // It was written so, or is an ALTER,
    bool replaces;      // and there is something to replace.
    bool creates_topic; // The definition's topic does not exist yet.
    bool deletes_topic;
    bool is_pull;       // A SELECT with no EMIT.
    const bool *is_key; // For each column of a SELECT: it is a key column, or a window's bound.
    PullKeys keys;      // Of a pull query on a table.
    bool extended;      // SHOW or DESCRIBE.
    Batch row;          // One row, as a sink takes it.
    Listing listing;
    Bytes name, value;
    const Type *type;
    struct {
        bool from_beginning;
        uint64_t interval, limit; // 1 and UINT64_MAX unless they are given.
    } print;
    const char *notice;
} Action;

MUST_CHECK bool statement_bind(Bytes text, const Catalog *catalog, const Outside *outside,
                               Arena *arena, Action *action, Error *error);

// The query that CREATE ... AS SELECT started for it; NULL if there is none, or no longer.
const BoundQuery *catalog_find_maker(const Catalog *catalog, const Definition *definition);

// The catalog then borrows from the action's arena, and keeps its arrays in this one.
MUST_CHECK bool catalog_apply(Catalog *catalog, const Action *action, Arena *arena, Error *error);

// A list of columns as CREATE takes it, without the brackets: "ID INT KEY, `name` STRING".
MUST_CHECK bool statement_parse_columns(Bytes text, const DefinedColumn **columns, uint32_t *count,
                                        Arena *arena, Error *error);

#endif
