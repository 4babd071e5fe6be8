// Parses and binds a query against sample relations, bounded and endless and under both sets of
// rules, and then the same text as a script of statements. A mistake must have a place in the text,
// and a plan must keep the promises of sql/plan.h.
#include "sql/sql.h"
#include "fuzz/fuzz.h"
#include "sql/expression.h"
#include "sql/statement.h"

static void check_error(const Error *error, size_t size) {
    CHECK(error->code != ERROR_NONE && error->message[0] != '\0');
    CHECK(error->sql_size == 0 || error->sql_offset + error->sql_size <= size);
    CHECK(error->sql_size > 0 || error->code == ERROR_LIMIT ||
          strstr(error->message, " is empty") != NULL);
}

typedef struct {
    const Type *row;
    LaneSet lanes; // Those that have been read.
    size_t visits;
} Reading;

// Shared parts can make a tree of any size, so the visits are counted.
static void check_expression(Reading *reading, const Expression *node) {
    if (node == NULL || ++reading->visits > 10000) return;
    CHECK(node->kind != EXPRESSION_PLACEHOLDER && node->type->kind != TYPE_UNUSED);
    if (node->kind == EXPRESSION_LANE) reading->lanes |= LANE_BIT(node->index);
    if (node->kind == EXPRESSION_COLUMN || node->kind == EXPRESSION_FIELD) {
        const Type *parent =
            node->kind == EXPRESSION_FIELD ? node->arguments[0]->type : reading->row;
        CHECK(node->index < parent->field_count);
        CHECK(type_equal(node->type, parent->fields[node->index].type));
    }
    for (uint32_t at = 0; at < node->argument_count; at++) {
        check_expression(reading, node->arguments[at]);
    }
}

static void check_list(Reading *reading, Expressions list) {
    for (uint32_t at = 0; at < list.count; at++) {
        CHECK(list.items[at] != NULL);
        check_expression(reading, list.items[at]);
    }
}

static void check_call(Reading *reading, const PlanCall *call) {
    check_list(reading, call->arguments);
    check_expression(reading, call->filter);
    for (uint32_t at = 0; at < call->aggregate.argument_count; at++) {
        CHECK(type_equal(call->aggregate.arguments[at], call->arguments.items[at]->type));
    }
}

// From `first` on, the node's columns are those of `source`, or unused.
static void check_passed(const PlanNode *node, const Type *source, uint32_t first) {
    for (uint32_t at = 0; at < source->field_count; at++) {
        const Type *type = node->row->fields[first + at].type;
        CHECK(type->kind == TYPE_UNUSED || type_equal(type, source->fields[at].type));
    }
}

static void check_node(const PlanNode *node, LaneSet lanes, bool timed, const BindOptions *options);

static void check_join(Reading *left, const PlanNode *node, const BindOptions *options) {
    const PlanJoin *join = &node->join;
    Reading right = {.row = join->right->row}, joined = {.row = node->row};
    CHECK(node->row->field_count == left->row->field_count + right.row->field_count);
    check_passed(node, right.row, left->row->field_count);
    check_list(left, join->left_keys);
    check_list(&right, join->right_keys);
    check_expression(left, join->left_time);
    check_expression(&right, join->right_time);
    check_expression(&joined, join->condition);
    left->lanes |= joined.lanes;
    for (uint32_t at = 0; at < join->left_keys.count; at++) {
        CHECK(type_equal(join->left_keys.items[at]->type, join->right_keys.items[at]->type));
    }
    CHECK(join->kind >= JOIN_INTERVAL || !join->keep_right);
    CHECK(join->kind == JOIN_LOOKUP || plan_joins_changes(node) ||
          (!join->first_only && join->left_time->type->layout == LAYOUT_INTEGER));
    check_node(join->right, right.lanes, node->timed, options);
}

static void check_own_expressions(Reading *reading, const PlanNode *node) {
    switch (node->kind) {
    case PLAN_SCAN: check_expression(reading, node->scan.event_time); break;
    case PLAN_FILTER: check_expression(reading, node->filter); break;
    case PLAN_UNNEST: check_list(reading, node->unnest.lists); break;
    case PLAN_DISTINCT: check_list(reading, node->distinct); break;
    case PLAN_SORT: check_list(reading, node->sort.order.keys); break;
    case PLAN_PROJECT:
        CHECK(node->project.count == node->row->field_count);
        for (uint32_t at = 0; at < node->project.count; at++) {
            const Expression *column = node->project.items[at];
            check_expression(reading, column);
            CHECK(type_equal(node->row->fields[at].type,
                             column ? column->type : type_of(TYPE_UNUSED)));
        }
        break;
    case PLAN_AGGREGATE:
        CHECK(node->row->field_count == node->aggregate.keys.count + node->aggregate.call_count +
                                            (node->aggregate.window.kind != WINDOW_NONE));
        check_list(reading, node->aggregate.keys);
        for (uint32_t at = 0; at < node->aggregate.call_count; at++) {
            const PlanCall *call = &node->aggregate.calls[at];
            check_call(reading, call);
            CHECK(type_equal(call->aggregate.result,
                             node->row->fields[node->aggregate.keys.count + at].type));
        }
        break;
    case PLAN_OVER:
        check_list(reading, node->over.partition);
        check_list(reading, node->over.order.keys);
        for (uint32_t at = 0; at < node->over.call_count; at++) {
            check_call(reading, &node->over.calls[at].call);
        }
        break;
    case PLAN_STAMP: check_expression(reading, node->stamp); break;
    case PLAN_TABLE: check_list(reading, node->table.keys); break;
    case PLAN_TALLY:
        check_list(reading, node->tally.groups.keys);
        for (uint32_t at = 0; at < node->tally.groups.call_count; at++) {
            check_call(reading, &node->tally.groups.calls[at]);
        }
        check_expression(&(Reading){.row = node->row}, node->tally.having);
        break;
    case PLAN_JOIN:
    case PLAN_LIMIT: break;
    }
}

// `lanes` are read above the node, and `timed` says that a node above it is.
static void check_node(const PlanNode *node, LaneSet lanes, bool timed,
                       const BindOptions *options) {
    Reading reading = {.row = node->kind == PLAN_SCAN ? node->row : node->input->row,
                       .lanes =
                           node->kind == PLAN_AGGREGATE || node->kind == PLAN_TALLY ? 0 : lanes};
    CHECK(!node->timed || options->watermarks);
    CHECK(node->kind != PLAN_AGGREGATE || lanes == 0);
    check_own_expressions(&reading, node);
    if (node->kind == PLAN_SCAN) {
        CHECK((reading.lanes & ~node->scan.lanes & ~LANE_BIT(LANE_STAMP)) == 0);
        CHECK(timed == (node->scan.event_time != NULL));
        CHECK(!timed || node->scan.event_time->type->kind == TYPE_TIMESTAMP);
        return;
    }
    if (node->kind != PLAN_PROJECT && node->kind != PLAN_AGGREGATE && node->kind != PLAN_TALLY) {
        check_passed(node, reading.row, 0);
    }
    if (node->kind == PLAN_JOIN) check_join(&reading, node, options);
    check_node(node->input, reading.lanes, timed || node->timed, options);
}

static Relation sample(const char *name, const char *row, bool is_table, Arena *arena) {
    Error error;
    Relation relation = {bytes_of(name), sql_parse_type(bytes_of(row), arena, &error), is_table,
                         LANES_OF_TOPICS | LANES_OF_FILES | LANES_OF_CHANGE_DATA,
                         .has_schema = true};
    CHECK(relation.row != NULL);
    return relation;
}

static bool sample_schema(void *context, const char *topic, bool is_key, const Encoding *encoding,
                          const Type **type, Arena *arena, Error *error) {
    (void)context, (void)topic;
    *type = sql_parse_type(is_key && encoding->schema_id != 1
                               ? BYTES("INT")
                               : BYTES("STRUCT(a INT, b STRUCT(c TEXT)[])"),
                           arena, error);
    return *type != NULL;
}

// A sink's row is its message, and then the timestamp.
static void check_sink_row(const Type *row, const Definition *sink) {
    CHECK(row->field_count == sink->message->field_count + 1);
    for (uint32_t at = 0; at < sink->message->field_count; at++) {
        CHECK(type_equal(row->fields[at].type, sink->message->fields[at].type));
    }
}

static void check_script(Bytes script, Catalog *catalog, Arena *arena) {
    const Outside outside = {.read_schema = sample_schema};
    Bytes text;
    for (size_t offset = 0; script_next(script, &offset, &text);) {
        Error error = {0};
        Action action;
        CHECK(text.size > 0 && text.data + text.size <= script.data + offset);
        if (!statement_bind(text, catalog, &outside, arena, &action, &error)) {
            check_error(&error, text.size);
            continue;
        }
        const BoundQuery *query = action.query;
        if (query != NULL) check_node(query->plan, 0, false, &(BindOptions){0});
        if (query != NULL && query->sink != NULL) check_sink_row(query->plan->row, query->sink);
        if (!catalog_apply(catalog, &action, arena, &error)) return;
    }
}

static void check_statements(Bytes script, Arena *arena) {
    Catalog catalog = {0};
    check_script(
        BYTES("CREATE STREAM t (k STRING KEY, a BIGINT, x DOUBLE, ts TIMESTAMP, l ARRAY<INT>, "
              "s STRUCT<p INT>, m MAP<STRING, INT>, h BYTES HEADER('h')) "
              "WITH (KAFKA_TOPIC='t', FORMAT='JSON');"
              "CREATE STREAM u (k STRING KEY, a BIGINT) WITH (PATH='u.csv', TIMESTAMP='a');"
              "CREATE TABLE w (a BIGINT PRIMARY KEY, k STRING, v DECIMAL(10,2)) "
              "WITH (KAFKA_TOPIC='w', VALUE_FORMAT='AVRO'); DEFINE v = 'a';"),
        &catalog, arena);
    CHECK(catalog.definition_count == 3);
    check_script(script, &catalog, arena);
}

static void check_query(const Query *query, size_t size, BindOptions options, Arena *arena) {
    for (int mode = 0; mode < 3; mode++) {
        options.endless = mode > 1;
        options.watermarks = mode > 0;
        Missing missing = {0};
        Error error = {0};
        const PlanNode *plan = sql_bind(query, &options, &missing, arena, &error);
        if (plan != NULL) check_node(plan, 0, false, &options);
        if (plan != NULL) continue;
        check_error(&error, size);
        CHECK(error.code != ERROR_UNKNOWN_COLUMN || missing.name.data != NULL);
        return;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Arena arena = {.budget = 256 * MIB};
    const Relation relations[] = {
        sample("t",
               "STRUCT(a BIGINT, x DOUBLE, k VARCHAR, f BOOLEAN, ts TIMESTAMP, d DATE, j JSON, "
               "l BIGINT[], s STRUCT(p INT, q STRUCT(r TEXT)), ls STRUCT(p INT, k TEXT)[], "
               "m MAP(TEXT, INT))",
               false, &arena),
        sample("u", "STRUCT(a BIGINT, ts TIMESTAMPTZ, v DECIMAL(10,2))", false, &arena),
        sample("w", "STRUCT(a INT, k VARCHAR, ts TIMESTAMP)", true, &arena),
    };
    Error error = {0};
    if (sql_parse_type((Bytes){data, size}, &arena, &error) == NULL) {
        CHECK(error.code != ERROR_NONE);
    }
    check_statements((Bytes){data, size}, &arena);
    for (int ksql = 0; ksql < 2; ksql++) {
        const Query *query =
            (ksql ? sql_parse_ksql : sql_parse)((Bytes){data, size}, &arena, &error);
        BindOptions options = {relations, .relation_count = COUNT_OF(relations) - (size_t)ksql};
        if (query == NULL) check_error(&error, size);
        if (query != NULL) check_query(query, size, options, &arena);
    }
    arena_release(&arena);
    return 0;
}
