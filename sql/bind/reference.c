#include "sql/bind/reference.h"

#include "sql/parse/parser.h"

#define FOR_FILES "files"
#define FOR_TOPICS "a topic"
#define FOR_CHANGES "change data"

// Where two names differ only in case, the exact spelling wins, and otherwise the first.
static const struct {
    const char *name;
    Lane lane;
    Lane proof; // A source has it if it can fill this lane.
    const char *source, *function;
} metadata_rows[] = {
    {"TableName", LANE_TABLE, LANE_TABLE, FOR_CHANGES, NULL},
    {"OperationName", LANE_OPERATION, LANE_OPERATION, FOR_CHANGES, NULL},
    {"TxnID", LANE_TRANSACTION, LANE_TRANSACTION, FOR_CHANGES, NULL},
    {"TimeStamp", LANE_CHANGED_AT, LANE_CHANGED_AT, FOR_CHANGES, NULL},
    {"FileName", LANE_FILE, LANE_FILE, FOR_FILES, "parse_filename"},
    {"directory", LANE_FILE, LANE_FILE, FOR_FILES, "parse_dirpath"},
    {"FileOffset", LANE_FILE_OFFSET, LANE_FILE, FOR_FILES, NULL},
    {"topic", LANE_TOPIC, LANE_TOPIC, FOR_TOPICS, NULL},
    {"partition", LANE_PARTITION, LANE_TOPIC, FOR_TOPICS, NULL},
    {"offset", LANE_OFFSET, LANE_TOPIC, FOR_TOPICS, NULL},
    {"timestamp", LANE_TIMESTAMP, LANE_TOPIC, FOR_TOPICS, NULL},
};

Provenance step_provenance(const Binder *binder, const Step *step) {
    Provenance found = {BYTES(""), .is_straight = true};
    for (; step->node.kind != PLAN_SCAN; step = step->input) {
        PlanKind kind = step->node.kind;
        found.is_grouped |= kind == PLAN_AGGREGATE || kind == PLAN_TALLY;
        found.is_straight &= kind == PLAN_FILTER || kind == PLAN_PROJECT || kind == PLAN_STAMP;
    }
    uint32_t index = step->node.scan.relation;
    if (index == RELATION_NONE) return found;
    if (binder->options != NULL) {
        const Relation *relation = &binder->options->relations[index];
        found.name = relation->name;
        found.row = relation->row;
        found.lanes = relation->lanes;
        found.has_schema = relation->has_schema;
    } else {
        const Definition *definition = binder->sources[index];
        found.name = definition->name;
        found.row = definition->message;
        found.lanes = definition->topic != NULL ? LANES_OF_TOPICS : LANES_OF_FILES;
        found.lanes |= envelope_lanes(definition->envelope);
        found.has_schema = definition->topic != NULL || definition->envelope != ENVELOPE_NONE;
    }
    return found;
}

// A query that groups can still read a lane that it groups by, so only FROM's steps count.
static LaneSet scope_lanes(const Scope *scope) {
    const Step *step = scope->rows.step;
    if (step == NULL) return 0;
    while (scope->past_grouping && step->node.kind != PLAN_TALLY &&
           step->node.kind != PLAN_AGGREGATE) {
        step = step->input;
    }
    Provenance from = step_provenance(scope->binder, scope->past_grouping ? step->input : step);
    return from.is_grouped ? 0 : from.lanes;
}

static const Expression *make_metadata(Binder *binder, size_t row) {
    const Expression *lane = make_lane(binder, metadata_rows[row].lane);
    if (metadata_rows[row].function == NULL) return lane;
    return make_call(binder, metadata_rows[row].function, lane,
                     make_text(binder, BYTES("forward_slash")));
}

static const Expression *bind_metadata(Scope *scope, Bytes name) {
    Binder *binder = scope->binder;
    LaneSet lanes = scope_lanes(scope);
    const char *needed = NULL;
    size_t found = SIZE_MAX;
    Buffer offered = {0};
    for (size_t row = 0; row < COUNT_OF(metadata_rows); row++) {
        Bytes known = bytes_of(metadata_rows[row].name);
        bool is_offered = (lanes & LANE_BIT(metadata_rows[row].proof)) != 0;
        if (is_offered) buffer_printf(&offered, ", %s", metadata_rows[row].name);
        if (!bytes_equal_any_case(name, known)) continue;
        if (needed == NULL) needed = metadata_rows[row].source;
        if (is_offered && (found == SIZE_MAX || bytes_equal(name, known))) found = row;
    }
    if (found == SIZE_MAX) {
        error_set(binder->error, ERROR_BIND, "these rows never have @metadata(%.*s)%s%s",
                  BYTES_SHOWN(name), needed != NULL ? ", which comes with " : "",
                  needed != NULL ? needed : "");
        if (offered.size > 0) {
            error_hint(binder->error, "they have %.*s%s",
                       BYTES_SHOWN(bytes_drop(buffer_bytes(&offered), 2)),
                       needed != NULL && strcmp(needed, FOR_CHANGES) == 0
                           ? "; to read change data, name its envelope"
                           : "");
        }
    }
    buffer_release(&offered);
    return found == SIZE_MAX ? NULL : make_metadata(binder, found);
}

// Places in a formula count from its own start, so none is left in an error.
static const Expression *bind_formula(Scope *scope, const Reference *formula) {
    Binder *binder = scope->binder;
    const Query *query = scope->query;
    const Structure *structure = binder->structure;
    bool was_standard = binder->builder.standard;
    const Expression *value = NULL;
    Parser parser;
    if (parser_start(&parser, formula->path[0], binder->catalog, binder->arena, binder->error)) {
        const Syntax *syntax = parse_expression(&parser);
        if (parser.token->kind != TOKEN_END) parser_fail_expecting(&parser, "the expression's end");
        Query own = *query;
        own.text = formula->path[0];
        scope->query = &own;
        binder->structure = NULL; // Inside it, @userdata is the event's own.
        binder->builder.standard = false;
        if (!parser.failed) value = bind_in(scope, (Clause){.name = "USERDATA"}, syntax);
        scope->query = query;
        binder->structure = structure;
        binder->builder.standard = was_standard;
    }
    if (value != NULL) return value;
    binder->error->sql_size = 0;
    error_wrap(binder->error, "could not compute the user data \"%.*s\"",
               BYTES_SHOWN(formula->name));
    return NULL;
}

static References binder_formulas(const Binder *binder) {
    return binder->structure != NULL ? binder->structure->of[STRUCTURE_USERDATA].list
                                     : (References){0};
}

static const Expression *bind_user_data(Scope *scope, Bytes name) {
    Binder *binder = scope->binder;
    const Reference *formula = references_find(binder_formulas(binder), name);
    if (formula != NULL) return bind_formula(scope, formula);
    if ((scope_lanes(scope) & LANE_BIT(LANE_USER_DATA)) != 0) {
        return make_call(binder, "json_extract_string", make_lane(binder, LANE_USER_DATA),
                         make_text(binder, name));
    }
    error_set(binder->error, ERROR_BIND, "these rows never have @userdata(%.*s)",
              BYTES_SHOWN(name));
    error_hint(binder->error, "their source carries none; USERDATA='%.*s=expression' adds it",
               BYTES_SHOWN(name));
    return NULL;
}

bool syntax_is_reference(const Syntax *call) {
    return (syntax_is_call(call, "metadata") || syntax_is_call(call, "userdata")) &&
           call->clauses == NULL && call->arguments.count == 1 &&
           call->arguments.items[0]->kind == SYNTAX_STRING;
}

const Expression *bind_reference_call(Scope *scope, const Syntax *call) {
    Bytes name = call->arguments.items[0]->text;
    const Expression *value =
        syntax_is_call(call, "metadata") ? bind_metadata(scope, name) : bind_user_data(scope, name);
    return value == NULL ? NULL : scope_mention(scope, &(Column){.value = value}, call);
}

static const Expression *bind_column(Scope *scope, Bytes name) {
    const Item *item = NULL;
    NameMatch best = MATCH_NONE;
    for (uint32_t at = 0; at < scope->item_count; at++) {
        NameMatch match = rules_match_name(name, scope->items[at].name);
        if (match > best) item = &scope->items[at];
        best = MAX(best, match);
    }
    if (item != NULL) return item->value;
    Column *column;
    Name wanted = {.text = name};
    if (!columns_find(scope->binder, scope->rows.columns, (Bytes){0}, wanted, &column)) return NULL;
    if (column != NULL) return column_value(scope->binder, column);
    columns_fail_unknown(scope, scope->rows.columns, (Bytes){0}, wanted);
    return NULL;
}

const Expression *bind_reference(Scope *scope, const Reference *reference) {
    Bytes first = reference->path[0];
    if (reference->kind == REFERENCE_METADATA) return bind_metadata(scope, first);
    if (reference->kind == REFERENCE_USER_DATA) return bind_user_data(scope, first);
    if (reference->kind == REFERENCE_CONSTANT) {
        return make_cast(scope->binder, make_text(scope->binder, first), TYPE_TEXT);
    }
    const Expression *value = bind_column(scope, first);
    for (uint32_t at = 1; value != NULL && at < reference->path_length; at++) {
        value = bind_field(scope, value, (Name){.text = reference->path[at]});
    }
    return value;
}

static const Type *binder_text_map(Binder *binder) {
    return type_map(binder->arena, type_of(TYPE_TEXT), type_of(TYPE_TEXT), binder->error);
}

const Expression *make_text_map(Binder *binder, Columns columns) {
    if (columns.count == 0) {
        const Type *type = binder_text_map(binder);
        return type == NULL ? NULL : expression_null(&binder->builder, type, binder->error);
    }
    Expressions names = {0}, values = {0};
    for (const Column *column = columns.items; column < columns.items + columns.count; column++) {
        if (!expressions_push(binder, &names, make_text(binder, column->name)) ||
            !expressions_push(binder, &values, make_cast(binder, column->value, TYPE_TEXT))) {
            return NULL;
        }
    }
    return make_call(binder, "map", make_call_of(binder, "list_value", names.items, names.count),
                     make_call_of(binder, "list_value", values.items, values.count));
}

// Change data has its own metadata alone, so that it does not depend on how the events travelled.
const Expression *bind_all_metadata(Scope *scope) {
    Binder *binder = scope->binder;
    LaneSet lanes = scope->aggregates ? 0 : scope_lanes(scope);
    if ((lanes & LANES_OF_CHANGE_DATA) != 0) lanes &= LANES_OF_CHANGE_DATA;
    Columns columns = {0};
    for (size_t row = 0; row < COUNT_OF(metadata_rows); row++) {
        if ((lanes & LANE_BIT(metadata_rows[row].proof)) == 0) continue;
        Column column = {.name = bytes_of(metadata_rows[row].name), make_metadata(binder, row)};
        if (!columns_push(binder, &columns, column)) return NULL;
    }
    return make_text_map(binder, columns);
}

const Expression *bind_all_user_data(Scope *scope) {
    Binder *binder = scope->binder;
    References formulas = binder_formulas(binder);
    Columns columns = {0};
    for (uint32_t at = 0; at < formulas.count; at++) {
        Column column = {.name = formulas.items[at].name, bind_formula(scope, &formulas.items[at])};
        if (!columns_push(binder, &columns, column)) return NULL;
    }
    const Expression *added = make_text_map(binder, columns);
    if (added == NULL || scope->aggregates ||
        (scope_lanes(scope) & LANE_BIT(LANE_USER_DATA)) == 0) {
        return added;
    }
    const Expression *carried = make_lane(binder, LANE_USER_DATA);
    if (carried == NULL) return NULL;
    carried = expression_cast(&binder->builder, carried, added->type, CAST_EXPLICIT, binder->error);
    if (columns.count == 0) return carried;
    return make_choice(binder, EXPRESSION_COALESCE, make_call(binder, "map_concat", carried, added),
                       added);
}
