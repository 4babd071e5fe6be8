// query.c: bound queries, and the bare SELECT.
#include "sql/statement/pull.h"

// The rows that joins and tables store, and what a tally's aggregates take.
static void shape_append_plan(Buffer *shape, const PlanNode *node) {
    for (; node != NULL; node = node->input) {
        bool stores_table = node->kind == PLAN_TABLE && (node->gives_old || node->table.is_kept);
        if (stores_table || node->kind == PLAN_JOIN || node->kind == PLAN_TALLY) {
            buffer_printf(shape, " %d%d", node->kind, node->gives_old);
            for (uint32_t at = 0; at < node->row->field_count; at++) {
                if (node->row->fields[at].type->kind == TYPE_UNUSED) continue;
                buffer_printf(shape, " %" PRIu32 " ", at);
                type_format(shape, node->row->fields[at].type);
            }
        }
        if (node->kind == PLAN_JOIN) shape_append_plan(shape, node->join.right);
    }
}

BoundQuery *query_make(Binder *binder, const PlanNode *plan, Bytes state_shape) {
    BoundQuery *query = plan == NULL ? NULL : bind_allocate(binder, 1, sizeof *query);
    if (query == NULL) return NULL;
    Buffer shape = {0};
    buffer_append(&shape, state_shape);
    shape_append_plan(&shape, plan);
    const PlanNode *unlimited = plan->input->kind == PLAN_LIMIT ? plan->input->input : plan;
    *query = (BoundQuery){.id = BYTES(""),
                          .plan = plan,
                          .sources = binder->sources,
                          .source_count = binder->source_count,
                          .gives_table = plan_is_table(unlimited)};
    return arena_keep_buffer(binder->arena, &shape, &query->state_shape, binder->error) ? query
                                                                                        : NULL;
}

bool query_name(Binder *binder, BoundQuery *query, const char *prefix, Bytes sink) {
    const char *id = arena_printf(binder->arena, binder->error, "%s_%.*s%s%" PRIu32, prefix,
                                  (int)sink.size, (const char *)sink.data, sink.size > 0 ? "_" : "",
                                  binder->catalog->query_number);
    if (id != NULL) query->id = bytes_of(id);
    return id != NULL;
}

void query_shape_key(const KeyedResult *result, Definition *sink) {
    sink->key_encoding.is_never_null = result->rows.is_rekeyed && result->keys.count > 1;
}

bool select_bind_rows(Draft *draft, const Query *syntax) {
    Action *action = draft->action;
    const PlanNode *plan = keyed_bind_select(draft->binder, syntax, &action->is_key);
    action->query = query_make(draft->binder, plan, BYTES(""));
    return action->query != NULL;
}

bool bind_select(Draft *draft) {
    const Query *syntax = draft->statement->query;
    draft->action->is_pull = syntax->emit == EMIT_UNSAID;
    return draft->action->is_pull ? bind_pull(draft) : select_bind_rows(draft, syntax);
}
