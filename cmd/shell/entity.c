#include "cmd/shell/entity.h"

#include "base/value/number.h"

// Where an entity has a list, and what each column shows of an element: "heading=path,...".
// A path is of members and positions, with dots between them. Its last step may be `#` for a
// count, `@` for a member's own name, or `:` for a schema as SQL spells it.
typedef struct {
    const char *type, *list, *columns;
    bool is_detail; // It is left out if it is empty, or if the entity says it is not extended.
} View;

#define SOURCE_COLUMNS "name=name,topic=topic,key_format=keyFormat,value_format=valueFormat"
#define FIELD_COLUMNS "column=name,type=schema.:,part=type"
#define QUERY_COLUMNS "id=id,state=state,sink=sinks.0,statement=queryString"
#define EXPLAINED_COLUMNS "id=id,state=state,sink=sinks.0,statement=statementText"
#define TOPIC_COLUMNS "name=name,partitions=replicaInfo.#,replicas=replicaInfo.0"

static const View views[] = {
    {"streams", "streams", SOURCE_COLUMNS ",windowed=isWindowed", false},
    {"tables", "tables", SOURCE_COLUMNS ",windowed=isWindowed", false},
    {"queries", "queries", QUERY_COLUMNS, false},
    {"queries", "shares", "id=id,node=node,partitions=partitions", true},
    {"kafka_topics", "topics", TOPIC_COLUMNS, false},
    {"kafka_topics_extended", "topics", TOPIC_COLUMNS, false},
    {"properties", "properties", "name=name,value=value", false},
    {"variables", "variables", "name=name,value=value", false},
    {"function_names", "functions", "name=name,kind=type,category=category", false},
    {"describe_function", "functions", "parameters=arguments.:,result=returnType,does=description",
     false},
    {"type_list", "types", "name=@,type=:", false},
    {"sourceDescription", "sourceDescription.fields", FIELD_COLUMNS, false},
    {"sourceDescription", "sourceDescription",
     SOURCE_COLUMNS ",partitions=partitions,statement=statement", true},
    {"sourceDescription", "sourceDescription.writeQueries", QUERY_COLUMNS, true},
    {"sourceDescription", "sourceDescription.readQueries", QUERY_COLUMNS, true},
    {"source_descriptions", "sourceDescriptions", SOURCE_COLUMNS ",columns=fields.:", false},
    {"queryDescription", "queryDescription", EXPLAINED_COLUMNS, false},
    {"queryDescription", "queryDescription.fields", FIELD_COLUMNS, true},
    {"queryDescription", "queryDescription.executionPlan", "plan=", true},
    {"queryDescription", "queryDescription.queryErrors", "error=errorMessage", true},
    {"query_descriptions", "queryDescriptions", EXPLAINED_COLUMNS ",errors=queryErrors", false},
};

// Goes as far as the path names members and positions, and leaves the rest of it.
static const JsonNode *path_follow(const JsonNode *node, Bytes *path) {
    while (path->size > 0 && (ascii_is_letter(path->data[0]) || ascii_is_digit(path->data[0]))) {
        Bytes step;
        bytes_cut(path, '.', &step);
        node = ascii_is_digit(step.data[0]) ? json_element(node, (size_t)(step.data[0] - '0'))
                                            : json_find(node, step);
    }
    return node;
}

static Bytes text_at(const JsonNode *node, const char *path) {
    Bytes rest = bytes_of(path);
    node = path_follow(node, &rest);
    return node == NULL || node->kind == JSON_NULL ? BYTES("") : node->text;
}

static void schema_spell(Buffer *text, const JsonNode *schema);

// Fields, or a function's arguments.
static void schema_spell_list(Buffer *text, const JsonNode *list) {
    for (const JsonNode *item = list->first; item != NULL; item = item->next) {
        const JsonNode *schema = json_member(item, "schema");
        Bytes name = text_at(item, "name");
        if (schema == NULL) schema = item;
        buffer_append(text, name);
        if (name.size > 0 && text_at(schema, "type").size > 0) buffer_append_byte(text, ' ');
        schema_spell(text, schema);
        if (item->next != NULL) buffer_append_text(text, ", ");
    }
}

static void schema_spell(Buffer *text, const JsonNode *schema) {
    const JsonNode *fields = json_member(schema, "fields");
    const JsonNode *member = json_member(schema, "memberSchema");
    Bytes type = text_at(schema, "type"), precision = text_at(schema, "parameters.precision");
    buffer_append(text, type);
    if (json_is(schema, JSON_ARRAY)) {
        schema_spell_list(text, schema);
    } else if (json_is(fields, JSON_ARRAY)) {
        buffer_append_byte(text, '<');
        schema_spell_list(text, fields);
        buffer_append_byte(text, '>');
    } else if (json_is(member, JSON_OBJECT)) {
        buffer_append_text(text, bytes_equal(type, BYTES("MAP")) ? "<STRING, " : "<");
        schema_spell(text, member);
        buffer_append_byte(text, '>');
    } else if (precision.size > 0) {
        Bytes scale = text_at(schema, "parameters.scale");
        buffer_printf(text, "(%.*s, %.*s)", BYTES_SHOWN(precision), BYTES_SHOWN(scale));
    }
}

static void grid_add_at(Grid *grid, const JsonNode *item, Bytes path) {
    const JsonNode *node = path_follow(item, &path);
    uint8_t digits[NUMBER_TEXT_SIZE];
    Buffer text = {0};
    switch (node == NULL || node->kind == JSON_NULL ? ' ' : path.size == 0 ? '=' : path.data[0]) {
    case '=': grid_add(grid, node); break;
    case '@': grid_add_text(grid, node->name); break;
    case '#':
        grid_add(grid, &(JsonNode){JSON_NUMBER,
                                   .text = {digits, number_format_uint64(digits, node->count)}});
        break;
    case ':':
        schema_spell(&text, node);
        grid_add_text(grid, buffer_bytes(&text));
        break;
    default: grid_add_text(grid, BYTES(""));
    }
    grid->display->text.failed |= text.failed;
    buffer_release(&text);
}

static void view_add_row(const View *view, const JsonNode *item, Grid *grid) {
    for (Bytes rest = bytes_of(view->columns), path; rest.size > 0;) {
        bytes_cut(&rest, ',', &path);
        bytes_cut(&path, '=', &(Bytes){0});
        grid_add_at(grid, item, path);
    }
}

// An object is one row, unless its members are; a text has a row for each line.
static bool view_write(const View *view, const JsonNode *list, Display *display, Error *error) {
    Grid grid = {.display = display};
    bool is_ready = true;
    for (Bytes rest = bytes_of(view->columns), column, heading; is_ready && rest.size > 0;) {
        bytes_cut(&rest, ',', &column);
        bytes_cut(&column, '=', &heading);
        is_ready = grid_add_column(&grid, heading, error);
    }
    if (is_ready && list->kind == JSON_STRING) {
        JsonNode line = {.kind = JSON_STRING};
        for (Bytes rest = list->text; rest.size > 0;) {
            bytes_cut(&rest, '\n', &line.text);
            view_add_row(view, &line, &grid);
        }
    } else if (is_ready && list->kind == JSON_OBJECT && strchr(view->columns, '@') == NULL) {
        view_add_row(view, list, &grid);
    } else if (is_ready) {
        for (const JsonNode *item = list->first; item != NULL; item = item->next) {
            view_add_row(view, item, &grid);
        }
    }
    grid_end(&grid);
    if (display->output == OUTPUT_TABLE) buffer_append_byte(&display->text, '\n');
    return is_ready;
}

bool entity_outcome(const JsonNode *entity, Bytes *outcome) {
    const JsonNode *status = json_member(entity, "commandStatus");
    const JsonNode *has_ended = json_member(entity, "wasTerminated");
    *outcome = json_is(has_ended, JSON_TRUE) ? BYTES("Query terminated.") : BYTES("No such query.");
    return has_ended != NULL ||
           json_get_text(json_member(status != NULL ? status : entity, "message"), outcome);
}

bool entity_write_rows(const JsonNode *entity, Display *display, Error *error) {
    Bytes type = BYTES("");
    bool is_known = entity_outcome(entity, &(Bytes){0});
    bool is_brief = bytes_equal(text_at(entity, "sourceDescription.extended"), BYTES("false"));
    bool has_type = json_get_text(json_member(entity, "@type"), &type);
    for (const View *view = views; has_type && view < views + COUNT_OF(views); view++) {
        Bytes path = bytes_of(view->list);
        const JsonNode *list = path_follow(entity, &path);
        if (!bytes_equal(type, bytes_of(view->type)) || list == NULL) continue;
        is_known = true;
        bool is_empty = list->kind == JSON_STRING ? list->text.size == 0 : list->count == 0;
        if (view->is_detail && (is_brief || is_empty)) continue;
        if (!view_write(view, list, display, error)) return false;
    }
    return is_known || view_write(&(View){.columns = "reply="}, entity, display, error);
}
