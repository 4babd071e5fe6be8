// sql.h: from the text of a query to its plan. A mistake comes back with the place in the text
// (`sql_offset`, `sql_size`) and, for a name, the nearest match as the hint.
#ifndef SQL_SQL_H
#define SQL_SQL_H

#include "sql/definition.h"
#include "sql/plan.h"

typedef struct Query Query; // Parsed, with no name resolved. It borrows the text.

// Something that FROM or JOIN can name.
typedef struct {
    Bytes name;
    const Type *row; // A STRUCT.
    bool is_table;   // Read whole before the query starts, to be looked up; else a stream.
    LaneSet lanes;   // Those that its source can fill. LANE_SHAPE marks change data.
    bool has_schema; // It is a topic whose messages are written by schemas.
} Relation;

// An aggregate's results have a key: its GROUP BY values, whether they are selected or not.
typedef struct {
    bool exists;
    uint32_t column_count; // So many end the plan's row.
} ResultKey;

typedef struct {
    const Relation *relations; // The first is the query's main source.
    size_t relation_count;
    bool endless;     // Its streams never end, so what needs their end is refused.
    bool watermarks;  // Nodes are to be `timed` where they can be. Always so when endless.
    int64_t start_us; // When the query began, which is `now()` unless it is endless.
    // Is filled in, if the results are for a topic. Their plan then has a `message`.
    ResultKey *key;
    const Structure *structure; // May be NULL. For other results, only its USERDATA counts.
    bool marks_deletes;         // Results that can be deletions gain a last column, DELETED_MARK.
} BindOptions;

// A name that no relation has. More of the data may yet show it.
typedef struct {
    Bytes name;        // Of a column, or of a field inside one.
    const Type *owner; // The STRUCT that lacks the field; NULL for a column.
    bool is_near_miss; // A name that is there is so like it that the hint offers that one.
} Missing;

MUST_CHECK const Query *sql_parse(Bytes text, Arena *arena, Error *error);

// The same for a query that is to be bound under ksqlDB's rules.
MUST_CHECK const Query *sql_parse_ksql(Bytes text, Arena *arena, Error *error);

// A query may be bound many times. Sets `missing` when it fails with ERROR_UNKNOWN_COLUMN.
MUST_CHECK const PlanNode *sql_bind(const Query *query, const BindOptions *options,
                                    Missing *missing, Arena *arena, Error *error);

// A type as CAST spells it: "DECIMAL(10,2)", "STRUCT(a BIGINT)[]".
MUST_CHECK const Type *sql_parse_type(Bytes text, Arena *arena, Error *error);

#endif
