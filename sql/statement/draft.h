// draft.h: what the parts of statement binding share. A draft is a definition in the making, from
// a statement's properties and from its columns, whether declared, registered or selected.
#ifndef SQL_STATEMENT_DRAFT_H
#define SQL_STATEMENT_DRAFT_H

#include "sql/bind/keyed.h"
#include "sql/parse/statement.h"
#include "sql/statement/properties.h"

typedef struct {
    Binder *binder;
    const Statement *statement;
    const Outside *outside;
    Action *action;
    Properties properties;
    Definition *definition;
    uint32_t type_part_count;
    const Definition *inherited; // A query's leftmost source; else NULL.
} Draft;

static inline const Property *draft_property(const Draft *draft, PropertyId id) {
    return &draft->properties.items[id];
}

static inline const char *definition_kind(const Definition *definition) {
    return definition->is_table ? "table" : "stream";
}

// draft.c
bool name_holds_only(Bytes name, const char *signs); // Those, and ASCII letters and digits.

// In the order of use.
MUST_CHECK bool draft_start(Draft *draft, PropertyUse use);
MUST_CHECK bool draft_place(Draft *draft); // Its topic or its path.
MUST_CHECK bool draft_add_column(Draft *draft, DefinedColumn column, Place place);
MUST_CHECK bool draft_lay_out(Draft *draft); // `message`, `keys` and `values`.
MUST_CHECK bool draft_choose_time(Draft *draft);
MUST_CHECK bool draft_find_topic(Draft *draft);

// draft_format.c
MUST_CHECK bool draft_choose_formats(Draft *draft, bool has_key); // Before there are columns,
MUST_CHECK bool draft_settle_formats(Draft *draft);               // and once they are laid out.

// The columns of a registered schema, as a STRUCT.
MUST_CHECK const Type *draft_read_schema(Draft *draft, bool is_key);

// create.c
MUST_CHECK bool bind_create(Draft *draft);
MUST_CHECK bool bind_create_as(Draft *draft);

// query.c. An id ends with the catalog's next number.
MUST_CHECK BoundQuery *query_make(Binder *binder, const PlanNode *plan, Bytes state_shape);
MUST_CHECK bool query_name(Binder *binder, BoundQuery *query, const char *prefix, Bytes sink);

// A key of several columns that the query makes is a record, even where they are all NULL.
void query_shape_key(const KeyedResult *result, Definition *sink);
MUST_CHECK bool select_bind_rows(Draft *draft, const Query *syntax); // Sets the action's query.
MUST_CHECK bool bind_select(Draft *draft);

// insert.c
MUST_CHECK bool bind_insert_query(Draft *draft);
MUST_CHECK bool bind_insert_values(Draft *draft);

#endif
