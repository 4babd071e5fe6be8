#include "sql/bind/rules.h"

#include <stdio.h>

#include "base/value/number.h"
#include "sql/ksql/ksql.h"
#include "sql/parse/spell.h"

NameMatch rules_match_name(Bytes written, Bytes actual) {
    if (!bytes_equal_any_case(written, actual)) return MATCH_NONE;
    return bytes_equal(written, actual) ? MATCH_EXACT : MATCH_OTHER_CASE;
}

const AggregateFunction *rules_find_aggregate(const Binder *binder, Bytes name) {
    return binder->catalog != NULL ? ksql_aggregate_find(name) : aggregate_find(name);
}

uint32_t rules_most_values(const Binder *binder, const AggregateFunction *function) {
    if (binder->catalog == NULL) return 0;
    char name[80];
    snprintf(name, sizeof name, "ksql.functions.%.*s.limit",
             (int)MIN(aggregate_name(function).size, 40), function->names);
    const Bytes *set = assignments_find(binder->catalog->properties, bytes_of(name));
    uint64_t limit;
    return set != NULL && number_parse_uint64(*set, &limit) && limit <= UINT32_MAX ? (uint32_t)limit
                                                                                   : 0;
}

KeyOrder rules_key_order(const OrderTerm *term) {
    return (KeyOrder){.descending = term->descending, .nulls_first = term->nulls == NULLS_FIRST};
}

bool rules_name_item(Binder *binder, const Syntax *item, Bytes *name) {
    Buffer spelling = {0};
    syntax_spell(&spelling, item);
    return arena_keep_buffer(binder->arena, &spelling, name, binder->error) &&
           bind_spend(binder, name->size / 16, item->place);
}

bool rules_check_emit(Binder *binder, const Query *query, const Step *step) {
    if (query->emit == EMIT_FINAL && step->flow == FLOW_UPDATES) {
        bind_fail(binder, ERROR_NOT_SUPPORTED, query->emit_place,
                  "on an endless stream, a group that has no window is never final");
        return bind_hint(binder, "add a window to GROUP BY, or write EMIT CHANGES");
    }
    while (step != NULL && step->node.kind != PLAN_AGGREGATE) {
        step = step->input;
    }
    if (query->emit == EMIT_CHANGES && step != NULL && step->flow == FLOW_ENDLESS) {
        bind_fail(binder, ERROR_NOT_SUPPORTED, query->emit_place,
                  "under standard rules a window comes out once, when it closes");
        return bind_hint(binder, "write EMIT FINAL, or leave EMIT out");
    }
    return true;
}
