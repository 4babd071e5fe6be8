// message.h: how a plan's rows become messages. The binder compiles a structure's references into
// columns that follow the result's own, and a message plan says where those are. What depends on a
// row's table is compiled later, into a form for each shape that a table is seen to have.
#ifndef SQL_STRUCTURE_MESSAGE_H
#define SQL_STRUCTURE_MESSAGE_H

#include "sql/plan.h"
#include "sql/structure/structure.h"

typedef struct {
    Bytes name;         // As the source's row has it.
    const Type *type;   // The table's own; NULL where the event does not say.
    uint32_t key_place; // In the primary key, from 1; 0 if it is no part of it.
} ShapeColumn;

typedef struct {
    Bytes table;
    const ShapeColumn *columns; // In the table's order.
    uint32_t column_count;
} TableShape;

const ShapeColumn *shape_find(const TableShape *shape, Bytes name); // In any case; or NULL.

typedef enum {
    PART_DATA,      // The result's columns, or a declared sink's values.
    PART_HEADERS,   // VARCHAR or BLOB, each named as its header is.
    PART_MEMBERS,   // Those of MEMBERS that are not `data` or `before`.
    PART_PARTITION, // One VARCHAR, for a custom partition key,
    PART_TOPIC,     // and one for TOPIC_KEY.
    PART_KEY,
    PART_COUNT,
} MessagePart;

typedef enum {
    KEYED_NOT,
    KEYED_AS_DECLARED,    // By the sink's definition.
    KEYED_AS_ARRAY,       // An aggregate's GROUP BY values, in a JSON array.
    KEYED_BY_COLUMNS,     // A record of PART_KEY.
    KEYED_BY_ALL_COLUMNS, // The same, for want of a primary key.
    KEYED_BY_SHAPE,       // PART_KEY is the source's row, from which each table's key is taken.
} Keying;

struct MessagePlan {
    const Structure *structure;
    const Definition *definition; // NULL for a query's results.
    const Type *row;              // Of the plan.
    Span parts[PART_COUNT];       // Runs of its columns.
    uint32_t time_column;         // With a definition: the message's timestamp.
    Keying keying;
    bool tombstones_deletes;
    bool keeps_headers;
    bool is_of_change_data;

    // Its rows have LANE_SHAPE. Then `origins` has, for each of PART_DATA, the source's column that
    // it is a plain copy of, if any.
    bool has_shapes;
    const struct ColumnOrigin {
        Bytes name;   // Empty if there is none.
        bool by_star; // So a table that lacks the column leaves it out.
    } * origins;
};

// For rows that are exactly what sql/definition.h describes.
MessagePlan message_plan_of(const Definition *definition);

// A key or a value. Its expressions read the plan's row, and after that, if the form
// `reads_before`, the PART_DATA of the row that an update replaces.
typedef struct {
    Expressions columns;
    const Type *row; // NULL for no key.
} MessageSide;

typedef struct {
    MessageSide key, value;
    bool reads_before;
    bool lacks_primary_key;
} MessageForm;

typedef struct {
    const MessagePlan *plan;
    EncodingKind key_kind, value_kind;
    const TableShape *shape; // NULL for rows that have none.
    bool is_ddl;             // The form is for CHANGE_SCHEMA rows, and reads only their lanes.
} FormRequest;

// The form borrows from the plan and the shape.
MUST_CHECK bool message_form(const FormRequest *request, MessageForm *form, Arena *arena,
                             Error *error);

// Whether an item of MEMBERS is this part of the event: "data", "before" and so on.
static inline bool member_is(const Reference *member, const char *part) {
    return member->kind == REFERENCE_NAME && member->path_length == 1 &&
           bytes_equal_any_case(member->path[0], bytes_of(part));
}

#endif
