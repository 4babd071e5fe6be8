// over.c: functions OVER a partition. Those that the plan lacks are written in terms of the others.
#include "sql/bind/scope.h"

// One call, with its OVER clause bound.
typedef struct {
    Scope *scope;
    const Syntax *syntax;
    Clause inside;
    OverCall over; // Its partition, order and frame.
    Expressions arguments;
    int variant;
} OverSite;

static const Expression *over_defer(const OverSite *site, const OverCall *over, const Type *type) {
    Scope *scope = site->scope;
    if (type == NULL) return NULL;
    for (uint32_t at = 0; at < scope->deferred_count; at++) {
        const Deferred *other = scope->deferred[at];
        if (other->kind != DEFERRED_OVER || other->syntax != site->syntax) continue;
        // An alias leads here again; COLUMNS does too, with other arguments.
        const OverCall *known = &other->over;
        if (known->call.kind == over->call.kind && known->call.frame_end == over->call.frame_end &&
            expressions_equal(known->call.call.arguments, over->call.call.arguments) &&
            expressions_equal(known->aggregate.request.arguments,
                              over->aggregate.request.arguments)) {
            return other->placeholder;
        }
    }
    Deferred *deferred = scope_defer(scope, DEFERRED_OVER, site->syntax, type);
    if (deferred == NULL) return NULL;
    deferred->over = *over;
    return deferred->placeholder;
}

static const Expression *over_numbering(const OverSite *site, OverKind kind) {
    OverCall over = site->over;
    over.call = (PlanOverCall){.kind = kind, .frame_start = INT64_MIN};
    return over_defer(site, &over, type_of(TYPE_BIGINT));
}

static const Expression *over_aggregate(const OverSite *site, OverCall over, AggregateCall call) {
    over.call.kind = OVER_AGGREGATE;
    over.aggregate = call;
    return over_defer(site, &over, aggregate_call_type(site->scope, &call));
}

// The rows of the partition up to `frame_end`: 0 for the current row's peers, or INT64_MAX for all.
static const Expression *over_count(const OverSite *site, int64_t frame_end) {
    OverCall over = site->over;
    over.call = (PlanOverCall){.frame_start = INT64_MIN, .frame_end = frame_end};
    return over_aggregate(site, over, (AggregateCall){.function = aggregate_find(BYTES("count"))});
}

// The first argument's value in a row that is counted from one end of the frame.
static const Expression *over_pick(const OverSite *site, OverCall over, OverKind end,
                                   uint64_t skip) {
    over.call.kind = end;
    over.call.skip = skip;
    over.call.ignores_nulls = site->syntax->clauses->ignore_nulls;
    over.call.call.arguments = (Expressions){site->arguments.items, 1};
    return over_defer(site, &over, site->arguments.items[0]->type);
}

static const Expression *bind_numbering(const OverSite *site) {
    return over_numbering(site, (OverKind)site->variant);
}

static const Expression *bind_percent_rank(const OverSite *site) {
    Binder *binder = site->scope->binder;
    const Expression *one = make_integer(binder, TYPE_BIGINT, 1);
    const Expression *before = make_call(binder, "-", over_numbering(site, OVER_RANK), one);
    const Expression *others = make_call(binder, "-", over_count(site, INT64_MAX), one);
    return make_call(binder, "/", before, make_call(binder, "greatest", others, one));
}

static const Expression *bind_cume_dist(const OverSite *site) {
    const Expression *so_far = over_count(site, 0);
    return make_call(site->scope->binder, "/", so_far, over_count(site, INT64_MAX));
}

// Each tile has `size` rows, and the first `spare` tiles have one more.
static const Expression *bind_ntile(const OverSite *site) {
    Binder *binder = site->scope->binder;
    Place place = site->syntax->arguments.items[0]->place;
    const Vector *count =
        bind_constant(binder, site->arguments.items[0], TYPE_BIGINT, "the number of tiles", place);
    if (count == NULL) return NULL;
    if (count->nulls[0] || count->integers[0] < 1) {
        bind_fail(binder, ERROR_BIND, place, "the number of tiles must be at least 1");
        return NULL;
    }
    const Expression *one = make_integer(binder, TYPE_BIGINT, 1);
    const Expression *tiles = make_integer(binder, TYPE_BIGINT, count->integers[0]);
    const Expression *before = make_call(binder, "-", over_numbering(site, OVER_ROW_NUMBER), one);
    const Expression *total = over_count(site, INT64_MAX);
    const Expression *size = make_call(binder, "//", total, tiles);
    const Expression *spare = make_call(binder, "%", total, tiles);
    const Expression *if_large = make_call(binder, "//", before, make_call(binder, "+", size, one));
    const Expression *if_small =
        make_call(binder, "//", make_call(binder, "-", before, spare), size);
    const Expression *tile = make_choice(
        binder, EXPRESSION_CASE, make_call(binder, "<", if_large, spare), if_large, if_small);
    return make_call(binder, "+", tile, one);
}

static const Expression *bind_frame_edge_value(const OverSite *site) {
    return over_pick(site, site->over, (OverKind)site->variant, 0);
}

static const Expression *bind_nth_value(const OverSite *site) {
    Binder *binder = site->scope->binder;
    const Vector *place =
        bind_constant(binder, site->arguments.items[1], TYPE_BIGINT, "the place of a value",
                      site->syntax->arguments.items[1]->place);
    if (place == NULL) return NULL;
    if (place->nulls[0] || place->integers[0] < 1) {
        return expression_null(&binder->builder, site->arguments.items[0]->type, binder->error);
    }
    return over_pick(site, site->over, OVER_FIRST_VALUE, (uint64_t)place->integers[0] - 1);
}

// Counts only the values that are not NULL, in the direction of the shift.
static const Expression *bind_shift_past_nulls(const OverSite *site, int64_t shift,
                                               const Expression *otherwise) {
    OverCall over = site->over;
    over.call = (PlanOverCall){.frame_in_rows = true,
                               .frame_start = shift < 0 ? INT64_MIN : 1,
                               .frame_end = shift < 0 ? -1 : INT64_MAX};
    const Expression *found = shift < 0
                                  ? over_pick(site, over, OVER_LAST_VALUE, (uint64_t)-shift - 1)
                                  : over_pick(site, over, OVER_FIRST_VALUE, (uint64_t)shift - 1);
    return make_choice(site->scope->binder, EXPRESSION_COALESCE, found, otherwise);
}

static const Expression *bind_shift(const OverSite *site) {
    Binder *binder = site->scope->binder;
    Expressions given = site->arguments;
    int64_t shift = site->variant;
    if (given.count > 1) {
        const Vector *offset = bind_constant(binder, given.items[1], TYPE_INTEGER, "an offset",
                                             site->syntax->arguments.items[1]->place);
        if (offset == NULL) return NULL;
        if (offset->nulls[0]) {
            return expression_null(&binder->builder, given.items[0]->type, binder->error);
        }
        shift *= offset->integers[0];
    }
    const Expression *pair[] = {given.items[0],
                                given.count > 2 ? given.items[2] : make_null(binder)};
    if (pair[1] == NULL ||
        expression_unify(&binder->builder, pair, 2, UNIFY_VALUES, binder->error) == NULL) {
        return NULL;
    }
    if (site->syntax->clauses->ignore_nulls && shift != 0) {
        return bind_shift_past_nulls(site, shift, pair[1]);
    }
    OverCall over = site->over;
    over.call = (PlanOverCall){.kind = OVER_SHIFT, .shift = shift};
    Expressions *arguments = &over.call.call.arguments;
    if (!expressions_push(binder, arguments, pair[0]) ||
        !expressions_push(binder, arguments, pair[1])) {
        return NULL;
    }
    return over_defer(site, &over, pair[0]->type);
}

typedef struct {
    const char *name;
    uint32_t least_arguments, most_arguments;
    const Expression *(*bind)(const OverSite *site);
    int variant;
} OverFunction;

static const OverFunction over_functions[] = {
    {"row_number", 0, 0, bind_numbering, OVER_ROW_NUMBER},
    {"rank", 0, 0, bind_numbering, OVER_RANK},
    {"dense_rank", 0, 0, bind_numbering, OVER_DENSE_RANK},
    {"rank_dense", 0, 0, bind_numbering, OVER_DENSE_RANK},
    {"percent_rank", 0, 0, bind_percent_rank, 0},
    {"cume_dist", 0, 0, bind_cume_dist, 0},
    {"ntile", 1, 1, bind_ntile, 0},
    {"lag", 1, 3, bind_shift, -1},
    {"lead", 1, 3, bind_shift, 1},
    {"first_value", 1, 1, bind_frame_edge_value, OVER_FIRST_VALUE},
    {"last_value", 1, 1, bind_frame_edge_value, OVER_LAST_VALUE},
    {"nth_value", 2, 2, bind_nth_value, 0},
};

static const OverFunction *over_function_of(const Syntax *call) {
    for (size_t row = 0; row < COUNT_OF(over_functions); row++) {
        if (syntax_is_call(call, over_functions[row].name)) return &over_functions[row];
    }
    return NULL;
}

bool syntax_needs_over(const Syntax *call) {
    return over_function_of(call) != NULL;
}

static const Expression *over_bind_function(OverSite *site, const OverFunction *function) {
    const Syntax *call = site->syntax;
    const CallClauses *clauses = call->clauses;
    Binder *binder = site->scope->binder;
    if (call->arguments.count < function->least_arguments ||
        call->arguments.count > function->most_arguments) {
        bind_fail(binder, ERROR_BIND, call->focus, "%s cannot take %" PRIu32 " arguments",
                  function->name, call->arguments.count);
        return NULL;
    }
    if (clauses->distinct || clauses->filter != NULL || clauses->order.count > 0) {
        bind_fail(binder, ERROR_NOT_SUPPORTED, call->focus,
                  "%s takes no DISTINCT, FILTER or ORDER BY of its own", function->name);
        return NULL;
    }
    site->variant = function->variant;
    if (!bind_all_in(site->scope, site->inside, call->arguments, &site->arguments)) return NULL;
    return function->bind(site);
}

const Expression *bind_over(Scope *scope, const Syntax *call) {
    Binder *binder = scope->binder;
    if (call->clauses == NULL || call->clauses->over == NULL) {
        bind_fail(binder, ERROR_BIND, call->focus, "%.*s needs OVER", BYTES_SHOWN(call->text));
        bind_hint(binder, "add OVER (PARTITION BY key ORDER BY time)");
        return NULL;
    }
    if (!scope_permit(scope, scope->clause.overs, "a function with OVER", call)) {
        if (strcmp(scope->clause.name, "WHERE") == 0) bind_hint(binder, "use QUALIFY");
        return NULL;
    }
    OverSite site = {.scope = scope, .syntax = call, .inside = scope->clause};
    site.inside.name = "a function with OVER";
    site.inside.overs = site.inside.unnests = site.inside.prefers_aliases = false;
    if (!over_bind_clause(scope, site.inside, call, &site.over)) return NULL;
    const OverFunction *function = over_function_of(call);
    if (function != NULL) return over_bind_function(&site, function);
    AggregateCall aggregate;
    if (!aggregate_call_read(scope, site.inside, call, &aggregate)) return NULL;
    return over_aggregate(&site, site.over, aggregate);
}
