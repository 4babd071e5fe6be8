#include "cmd/reply.h"

#include "cmd/sheet.h"
#include "sql/ksql/ksql.h"

typedef struct {
    const Reply *reply;
    OutputKind output;
    Buffer *text;
} Page;

static const char *definition_kind(const Definition *definition) {
    return definition->is_table ? "table" : "stream";
}

const char *window_word(WindowKind window) {
    static const char *const words[] = {NULL, "TUMBLING", "HOPPING", "SESSION"};
    return words[window];
}

// Those of one kind, or else the one given.
static bool page_list_definitions(Page page, bool is_table, const Definition *only, Error *error) {
    const Catalog *catalog = &page.reply->catalog;
    Sheet sheet;
    sheet_begin(&sheet, "name,type,topic,key_format,value_format,window", page.output, page.text);
    for (uint32_t at = 0; at < catalog->definition_count; at++) {
        const Definition *definition = catalog->definitions[at];
        if (only != NULL ? definition != only : definition->is_table != is_table) continue;
        sheet_add(&sheet, definition->name);
        sheet_add_text(&sheet, definition_kind(definition));
        sheet_add_text(&sheet, topic_name_of(definition));
        sheet_add_text(&sheet, encoding_name(definition->key_encoding.kind));
        sheet_add_text(&sheet, encoding_name(definition->value_encoding.kind));
        sheet_add_text(&sheet,
                       definition->window == WINDOW_NONE ? "" : window_word(definition->window));
    }
    return sheet_end(&sheet, error);
}

static void sheet_add_type(Sheet *sheet, const Type *type) {
    Buffer name = {0};
    ksql_type_format(&name, type);
    sheet_add_buffer(sheet, &name);
}

static void sheet_add_columns(Sheet *sheet, const Definition *definition) {
    static const char *const roles[] = {"value", "key", "headers", "header"};
    for (uint32_t at = 0; at < definition->column_count; at++) {
        const DefinedColumn *column = &definition->columns[at];
        sheet_add(sheet, definition->name);
        sheet_add(sheet, column->name);
        sheet_add_type(sheet, column->type);
        sheet_add_text(sheet, roles[column->role]);
    }
}

static bool page_list_columns(Page page, bool is_table, const Definition *only, Error *error) {
    const Catalog *catalog = &page.reply->catalog;
    Sheet sheet;
    sheet_begin(&sheet, "source,column,type,part", page.output, page.text);
    for (uint32_t at = 0; at < catalog->definition_count; at++) {
        const Definition *definition = catalog->definitions[at];
        if (only != NULL ? definition != only : definition->is_table != is_table) continue;
        sheet_add_columns(&sheet, definition);
    }
    return sheet_end(&sheet, error);
}

bool query_reads(const BoundQuery *query, const Definition *definition) {
    for (uint32_t at = 0; at < query->source_count; at++) {
        if (bytes_equal(query->sources[at]->name, definition->name)) return true;
    }
    return false;
}

bool query_writes(const BoundQuery *query, const Definition *definition) {
    return query->sink != NULL && bytes_equal(query->sink->name, definition->name);
}

// All of them, or those that read or write one definition.
static bool page_list_queries(Page page, const Definition *used, Error *error) {
    Sheet sheet;
    sheet_begin(&sheet, "id,state,sink,#rows_in,#rows_out,error,statement", page.output, page.text);
    for (uint32_t at = 0; at < page.reply->query_count; at++) {
        const QueryStatus *status = &page.reply->queries[at];
        if (used != NULL && !query_reads(status->query, used) &&
            !query_writes(status->query, used)) {
            continue;
        }
        char failure[ERROR_TEXT_SIZE] = "";
        if (status->error.code != ERROR_NONE) error_text(&status->error, failure);
        sheet_add(&sheet, status->query->id);
        sheet_add_text(&sheet, query_state_name(status->state));
        sheet_add(&sheet, status->query->sink->name);
        sheet_add_count(&sheet, status->progress.counters.of[COUNTER_ROWS_IN]);
        sheet_add_count(&sheet, status->progress.counters.of[COUNTER_ROWS_OUT]);
        sheet_add_text(&sheet, failure);
        sheet_add(&sheet, status->statement);
    }
    return sheet_end(&sheet, error);
}

static bool page_list_topics(Page page, bool shows_hidden, Error *error) {
    Sheet sheet;
    sheet_begin(&sheet, "name,#partitions,#replicas", page.output, page.text);
    for (uint32_t at = 0; at < page.reply->topic_count; at++) {
        const ListedTopic *topic = &page.reply->topics[at];
        if (topic->name[0] == '_' && !shows_hidden) continue;
        sheet_add_text(&sheet, topic->name);
        sheet_add_count(&sheet, (uint64_t)topic->facts.partition_count);
        sheet_add_count(&sheet, (uint64_t)topic->facts.replica_count);
    }
    return sheet_end(&sheet, error);
}

static bool page_list_assignments(Page page, Assignments assignments, bool hides_secrets,
                                  Error *error) {
    Sheet sheet;
    sheet_begin(&sheet, "name,value", page.output, page.text);
    for (uint32_t at = 0; at < assignments.count; at++) {
        Assignment item = assignments.items[at];
        sheet_add(&sheet, item.name);
        sheet_add(&sheet, hides_secrets ? property_shown(item) : item.value);
    }
    return sheet_end(&sheet, error);
}

static bool page_list_types(Page page, Error *error) {
    const Catalog *catalog = &page.reply->catalog;
    Sheet sheet;
    sheet_begin(&sheet, "name,type", page.output, page.text);
    for (uint32_t at = 0; at < catalog->type_count; at++) {
        sheet_add(&sheet, catalog->types[at].name);
        sheet_add_type(&sheet, catalog->types[at].type);
    }
    return sheet_end(&sheet, error);
}

typedef struct {
    Bytes wanted;
    void (*visit)(void *context, ListedFunction function);
    void *context;
    bool has_found;
} FunctionSearch;

// Operators have no name that starts with a letter, and further overloads have no summary.
static void search_names(FunctionSearch *search, const char *names, const char *kind,
                         const char *parameters, const char *summary) {
    for (Bytes rest = bytes_of(names), name; summary != NULL && rest.size > 0;) {
        bytes_cut(&rest, ',', &name);
        if (!ascii_is_letter(name.data[0])) continue;
        if (search->wanted.size > 0 && !bytes_equal_any_case(name, search->wanted)) continue;
        search->has_found = true;
        search->visit(search->context,
                      (ListedFunction){name, ksql_is_table_function(name) ? "table" : kind,
                                       parameters == NULL ? "" : parameters, summary});
    }
}

bool functions_visit(Bytes wanted, void (*visit)(void *context, ListedFunction function),
                     void *context, Error *error) {
    FunctionSearch search = {wanted, visit, context, false};
    const FunctionFamily *family;
    for (size_t at = 0; (family = ksql_function_family(at)) != NULL; at++) {
        for (const Function *one = family->functions; one < family->functions + family->count;
             one++) {
            search_names(&search, one->names, "scalar", one->manual.parameters,
                         one->manual.summary);
        }
    }
    const AggregateFunction *one;
    for (size_t at = 0; (one = ksql_aggregate_at(at)) != NULL; at++) {
        search_names(&search, one->names, "aggregate", one->manual.parameters, one->manual.summary);
    }
    return search.has_found ||
           error_set(error, ERROR_BIND, "there is no function %.*s", BYTES_SHOWN(wanted));
}

static void sheet_add_function(void *sheet, ListedFunction function) {
    sheet_add(sheet, function.name);
    sheet_add_text(sheet, function.kind);
    sheet_add_text(sheet, function.parameters);
    sheet_add_text(sheet, function.summary);
}

static bool page_list_functions(Page page, Bytes wanted, Error *error) {
    Sheet sheet;
    sheet_begin(&sheet, "name,kind,parameters,result", page.output, page.text);
    bool is_found = functions_visit(wanted, sheet_add_function, &sheet, error);
    return sheet_end(&sheet, error) && is_found;
}

static const char *step_name(const PlanNode *node) {
    switch (node->kind) {
    case PLAN_SCAN: return "read";
    case PLAN_FILTER: return "filter";
    case PLAN_PROJECT: return "compute";
    case PLAN_UNNEST: return "explode";
    case PLAN_STAMP: return "take the time";
    case PLAN_TABLE: return "keep as a table";
    case PLAN_LIMIT: return "limit";
    case PLAN_JOIN:
        return node->join.kind == JOIN_STREAMS   ? "join two streams"
               : node->join.kind == JOIN_TABLES  ? "join two tables"
               : node->join.kind == JOIN_FOREIGN ? "join by a foreign key"
                                                 : "join a stream to a table";
    default: return "aggregate";
    }
}

// Inputs first. Returns the step's number.
static uint64_t sheet_add_step(Sheet *sheet, const BoundQuery *query, const PlanNode *node,
                               uint64_t *count) {
    Buffer inputs = {0}, columns = {0};
    if (node->kind == PLAN_SCAN) {
        buffer_append(&inputs, query->sources[node->scan.relation]->name);
    } else {
        buffer_printf(&inputs, "%" PRIu64, sheet_add_step(sheet, query, node->input, count));
    }
    if (node->kind == PLAN_JOIN) {
        buffer_printf(&inputs, ", %" PRIu64, sheet_add_step(sheet, query, node->join.right, count));
    }
    for (uint32_t at = 0; at < node->row->field_count; at++) {
        const Field *field = &node->row->fields[at];
        if (field->type->kind == TYPE_UNUSED || field->name.size == 0) continue;
        buffer_printf(&columns, "%s%.*s", columns.size > 0 ? ", " : "", BYTES_SHOWN(field->name));
    }
    sheet_add_count(sheet, ++*count);
    sheet_add_text(sheet, step_name(node));
    sheet_add_buffer(sheet, &inputs);
    sheet_add_buffer(sheet, &columns);
    return *count;
}

static bool page_explain(Page page, const BoundQuery *query, Error *error) {
    Sheet sheet;
    sheet_begin(&sheet, "#step,does,from,gives", page.output, page.text);
    sheet_add_step(&sheet, query, query->plan, &(uint64_t){0});
    return sheet_end(&sheet, error);
}

static bool page_describe(Page page, const Action *action, Error *error) {
    const Definition *only = action->definition;
    bool is_table = action->listing == LISTING_TABLES;
    if (action->listing == LISTING_FUNCTIONS) return page_list_functions(page, action->name, error);
    return page_list_columns(page, is_table, only, error) &&
           (!action->extended || (page_list_definitions(page, is_table, only, error) &&
                                  page_list_queries(page, only, error)));
}

static bool page_show(Page page, const Action *action, Error *error) {
    bool is_table = action->listing == LISTING_TABLES;
    switch (action->listing) {
    case LISTING_QUERIES: return page_list_queries(page, NULL, error);
    case LISTING_TOPICS: return page_list_topics(page, false, error);
    case LISTING_ALL_TOPICS: return page_list_topics(page, true, error);
    case LISTING_PROPERTIES:
        return page_list_assignments(page, page.reply->catalog.properties, true, error);
    case LISTING_VARIABLES:
        return page_list_assignments(page, page.reply->catalog.variables, false, error);
    case LISTING_FUNCTIONS: return page_list_functions(page, BYTES(""), error);
    case LISTING_TYPES: return page_list_types(page, error);
    default:
        return page_list_definitions(page, is_table, NULL, error) &&
               (!action->extended || page_list_columns(page, is_table, NULL, error));
    }
}

bool reply_write_rows(const Reply *reply, OutputKind output, Buffer *text, Error *error) {
    Page page = {reply, output, text};
    const Action *action = &reply->action;
    switch (action->kind) {
    case ACTION_SHOW: return page_show(page, action, error);
    case ACTION_DESCRIBE: return page_describe(page, action, error);
    case ACTION_EXPLAIN: return page_explain(page, action->query, error);
    default: return true;
    }
}

static void outcome_of_definition(Buffer *text, const char *verb, const Definition *definition) {
    buffer_printf(text, "%s the %s %.*s", verb, definition_kind(definition),
                  BYTES_SHOWN(definition->name));
}

static void outcome_of_query(Buffer *text, const char *verb, const BoundQuery *query) {
    if (query == NULL) buffer_printf(text, "%s all queries", verb);
    if (query != NULL) buffer_printf(text, "%s the query %.*s", verb, BYTES_SHOWN(query->id));
}

void reply_write_outcome(const Reply *reply, Buffer *text) {
    const Action *action = &reply->action;
    switch (action->kind) {
    case ACTION_NOTHING: buffer_append_text(text, action->notice); break;
    case ACTION_CREATE:
    case ACTION_CREATE_AS:
        outcome_of_definition(text, action->replaces ? "replaced" : "created", action->definition);
        if (action->kind == ACTION_CREATE_AS) outcome_of_query(text, " and", action->query);
        break;
    case ACTION_INSERT_QUERY: outcome_of_query(text, "created", action->query); break;
    case ACTION_INSERT_VALUES:
        outcome_of_definition(text, "wrote a row to", action->definition);
        break;
    case ACTION_DROP: outcome_of_definition(text, "dropped", action->definition); break;
    case ACTION_TERMINATE: outcome_of_query(text, "terminated", action->query); break;
    case ACTION_PAUSE: outcome_of_query(text, "paused", action->query); break;
    case ACTION_RESUME: outcome_of_query(text, "resumed", action->query); break;
    case ACTION_CREATE_TYPE:
    case ACTION_DROP_TYPE:
        buffer_printf(text, "%s the type %.*s",
                      action->kind == ACTION_CREATE_TYPE ? "created" : "dropped",
                      BYTES_SHOWN(action->name));
        break;
    default: break;
    }
}
