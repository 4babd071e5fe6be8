// reference.h: what a sink's references, and `@metadata` and `@userdata` in SQL, stand for in a
// scope; and the columns that they add to a plan.
#ifndef SQL_BIND_REFERENCE_H
#define SQL_BIND_REFERENCE_H

#include "sql/bind/scope.h"
#include "sql/structure/message.h"

// reference.c

// What is known of the source whose records a step's rows come from.
typedef struct {
    Bytes name;
    const Type *row;
    LaneSet lanes; // That it can fill.
    bool has_schema;
    bool is_grouped;  // On the way, so the rows have lost their lanes.
    bool is_straight; // Only filters, projections and stamps are on the way.
} Provenance;

Provenance step_provenance(const Binder *binder, const Step *step);

bool syntax_is_reference(const Syntax *call);
MUST_CHECK const Expression *bind_reference_call(Scope *scope, const Syntax *call);

// A column is the result's, or else one of FROM's.
MUST_CHECK const Expression *bind_reference(Scope *scope, const Reference *reference);

// All that there is of each, as a MAP of text.
MUST_CHECK const Expression *bind_all_metadata(Scope *scope);
MUST_CHECK const Expression *bind_all_user_data(Scope *scope);
const Expression *make_text_map(Binder *binder, Columns columns);

// message.c

// A message plan in the making. `columns` are to follow the result's own, in this order.
struct MessageDraft {
    const Query *query; // The outermost.
    MessagePlan plan;   // Its parts count from the first of `columns`.
    Columns columns;
    Bytes *group_names; // What the query calls its GROUP BY values; empty where it does not.
    uint32_t group_count;
    bool has_failed; // The mistake is in the structure, so it has no place in the SQL.
};

// Once the scope's items are bound. The columns are left for `scope_resolve`. `is_declared` says
// that the sink will have a definition, and `is_table` that its own key is its primary key.
MUST_CHECK bool message_bind(Scope *scope, MessageDraft *draft, bool is_declared, bool is_table);

// Gives the top step its message plan, and prunes the whole. Its row is the result's columns or the
// definition's, the draft's, and then an aggregate's key.
MUST_CHECK const PlanNode *message_finish(Binder *binder, const MessageDraft *draft, Step *root,
                                          const Definition *definition, ResultKey key);

// Whether a query's key columns are values like the others, since the sink chooses its own key.
static inline bool structure_rekeys(const Structure *structure, bool is_table) {
    return structure != NULL && structure->of[STRUCTURE_MESSAGE_KEY].is_given && !is_table;
}

#endif
