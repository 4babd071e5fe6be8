// form.c: the expressions that make a key and a value of a plan's row, for one shape of a table.
#include "sql/bind/reference.h"
#include "sql/structure/message.h"

typedef struct {
    Binder binder;
    FormRequest request;
    const MessagePlan *plan;
    MessageForm *form;
} Former;

MessagePlan message_plan_of(const Definition *definition) {
    static const Structure plain;
    uint32_t count = definition->message->field_count,
             value_count = definition->values->field_count;
    const Structure *structure = definition->structure != NULL ? definition->structure : &plain;
    return (MessagePlan){structure,
                         definition,
                         definition->message,
                         .parts[PART_DATA] = {count - value_count, value_count},
                         .parts[PART_KEY] = {0, definition->keys->field_count},
                         .time_column = count,
                         .keying = KEYED_AS_DECLARED,
                         .tombstones_deletes = definition->is_table,
                         .keeps_headers =
                             !structure_is(structure, STRUCTURE_KEEP_HEADERS, KEEP_HEADERS_FALSE)};
}

static bool former_push(Former *former, Columns *columns, Bytes name, const Expression *value) {
    return columns_push(&former->binder, columns, (Column){BYTES(""), name, .value = value});
}

static bool former_push_column(Former *former, Columns *columns, uint32_t index) {
    const Type *row = former->plan->row;
    return former_push(former, columns, row->fields[index].name,
                       make_column(&former->binder, row, index));
}

// A source's column holds the values of every table that has one of its name, so it may be wider.
static const Expression *former_narrow(Former *former, const Expression *value,
                                       const ShapeColumn *column) {
    if (value == NULL || column == NULL || column->type == NULL) return value;
    return expression_cast(&former->binder.builder, value, column->type, CAST_EXPLICIT,
                           former->binder.error);
}

const ShapeColumn *shape_find(const TableShape *shape, Bytes name) {
    const ShapeColumn *found = NULL;
    for (uint32_t at = 0; at < shape->column_count; at++) {
        const ShapeColumn *column = &shape->columns[at];
        if (bytes_equal(column->name, name)) return column;
        if (found == NULL && bytes_equal_any_case(column->name, name)) found = column;
    }
    return found;
}

// The columns of PART_DATA that the table has, as they stand from column `first` on.
static bool former_take_data(Former *former, uint32_t first, Columns *columns) {
    const MessagePlan *plan = former->plan;
    const TableShape *shape = former->request.shape;
    Span data = plan->parts[PART_DATA];
    for (uint32_t at = 0; at < data.count; at++) {
        const Field *field = &plan->row->fields[data.start + at];
        const ShapeColumn *column = NULL;
        if (shape != NULL && plan->origins != NULL && plan->origins[at].name.size > 0) {
            column = shape_find(shape, plan->origins[at].name);
            if (column == NULL && plan->origins[at].by_star) continue;
        }
        const Expression *value = expression_input(&former->binder.builder, EXPRESSION_COLUMN,
                                                   first + at, field->type, former->binder.error);
        if (!former_push(former, columns, field->name, former_narrow(former, value, column))) {
            return false;
        }
    }
    return true;
}

static const Expression *former_change_is(Former *former, Change change) {
    Binder *binder = &former->binder;
    return make_call(binder, "is not distinct from", make_lane(binder, LANE_CHANGE),
                     make_integer(binder, TYPE_TINYINT, change));
}

static const Expression *former_make_record(Former *former, Columns columns) {
    Binder *binder = &former->binder;
    Argument *arguments = bind_allocate(binder, columns.count, sizeof *arguments);
    if (arguments == NULL) return NULL;
    for (uint32_t at = 0; at < columns.count; at++) {
        arguments[at] = (Argument){columns.items[at].value, .name = columns.items[at].name};
    }
    return expression_call(&binder->builder, BYTES("struct_pack"), arguments, columns.count,
                           binder->error);
}

// An old row often has only its key, so there a NULL is taken to be a column that was not sent.
static bool former_mark_presence(Former *former, Columns columns, bool is_before) {
    Binder *binder = &former->binder;
    const Expression *is_new =
        is_before ? make_integer(binder, TYPE_BOOLEAN, false)
                  : make_call(binder, "not", former_change_is(former, CHANGE_RETRACT));
    for (Column *column = columns.items; columns.count > 0; column++, columns.count--) {
        column->value = make_choice(binder, EXPRESSION_OR, is_new,
                                    make_call(binder, "is not null", column->value));
        if (column->value == NULL) return false;
    }
    return true;
}

static bool former_push_image(Former *former, Columns *members, Bytes name, Columns columns,
                              bool is_before) {
    Binder *binder = &former->binder;
    const Expression *image =
        former->plan->structure->of[STRUCTURE_LAYOUT].choice == PAYLOAD_DEFAULT
            ? make_text_map(binder, columns)
            : former_make_record(former, columns);
    if (is_before) {
        image = make_choice(binder, EXPRESSION_CASE, former_change_is(former, CHANGE_UPDATE_NEW),
                            image);
    }
    return former_push(former, members, name, image);
}

// A delimited line has no nesting, so there an image's columns stand in its place.
static bool former_add_image(Former *former, const Reference *member, Columns *members,
                             Columns *presences) {
    const MessagePlan *plan = former->plan;
    bool is_before = member_is(member, "before");
    uint32_t first = is_before ? plan->row->field_count : plan->parts[PART_DATA].start;
    former->form->reads_before |= is_before;
    if (former->request.value_kind == ENCODING_DELIMITED) {
        return former_take_data(former, first, members);
    }
    Columns columns = {0};
    if (!former_take_data(former, first, &columns) ||
        !former_push_image(former, members, member->name, columns, is_before)) {
        return false;
    }
    Bytes presence = is_before ? BYTES("beforepresenceinfo") : BYTES("datapresenceinfo");
    return plan->structure->of[STRUCTURE_LAYOUT].choice != PAYLOAD_NATIVE ||
           (former_mark_presence(former, columns, is_before) &&
            former_push_image(former, presences, presence, columns, is_before));
}

static bool former_make_value(Former *former, Columns *members) {
    const MessagePlan *plan = former->plan;
    References list = plan->structure->of[STRUCTURE_MEMBERS].list;
    if (list.count == 0) return former_take_data(former, plan->parts[PART_DATA].start, members);
    Columns presences = {0};
    uint32_t next = plan->parts[PART_MEMBERS].start;
    for (const Reference *member = list.items; member < list.items + list.count; member++) {
        bool is_added = member_is(member, "data") || member_is(member, "before")
                            ? former_add_image(former, member, members, &presences)
                            : former_push_column(former, members, next++);
        if (!is_added) return false;
    }
    return columns_push_all(&former->binder, members, presences);
}

static bool former_push_of_table(Former *former, Columns *key, const ShapeColumn *column) {
    const MessagePlan *plan = former->plan;
    Span source = plan->parts[PART_KEY];
    Type row = {.fields = plan->row->fields + source.start, .field_count = source.count};
    int32_t index = type_find_field(&row, column->name);
    if (index >= 0) {
        const Expression *value =
            make_column(&former->binder, plan->row, source.start + (uint32_t)index);
        return former_push(former, key, column->name, former_narrow(former, value, column));
    }
    if (column->key_place == 0) return true;
    error_set(former->binder.error, ERROR_SCHEMA,
              "the primary key of table \"%.*s\" has a column \"%.*s\", which FROM does not give",
              BYTES_SHOWN(former->request.shape->table), BYTES_SHOWN(column->name));
    return error_hint(former->binder.error, "select it in the subquery, or declare it");
}

static bool former_take_primary_key(Former *former, Columns *key) {
    const TableShape *shape = former->request.shape;
    uint32_t last_place = 0;
    for (uint32_t at = 0; at < shape->column_count; at++) {
        last_place = MAX(last_place, shape->columns[at].key_place);
    }
    former->form->lacks_primary_key = last_place == 0;
    for (uint32_t place = MIN(last_place, 1); place <= last_place; place++) {
        for (uint32_t at = 0; at < shape->column_count; at++) {
            const ShapeColumn *column = &shape->columns[at];
            if (column->key_place != place) continue;
            if (!former_push_of_table(former, key, column)) return false;
        }
    }
    return true;
}

static bool former_wants_text_key(const Former *former, const Type *type) {
    const MessagePlan *plan = former->plan;
    if (plan->keying == KEYED_AS_DECLARED || plan->keying == KEYED_AS_ARRAY) return false;
    if (former->request.key_kind == ENCODING_JSON) {
        return structure_is(plan->structure, STRUCTURE_LIKE, LIKE_STRIIM);
    }
    return (former->request.key_kind == ENCODING_AVRO && !plan->is_of_change_data) ||
           type->kind == TYPE_JSON || type->kind == TYPE_NULL;
}

static bool former_make_key(Former *former, Columns *key) {
    const MessagePlan *plan = former->plan;
    Span part = plan->parts[PART_KEY];
    former->form->lacks_primary_key = plan->keying == KEYED_BY_ALL_COLUMNS;
    if (plan->keying == KEYED_BY_SHAPE && former->request.shape != NULL) {
        if (!former_take_primary_key(former, key)) return false;
        part.count = 0;
    }
    for (uint32_t at = 0; at < part.count; at++) {
        if (!former_push_column(former, key, part.start + at)) return false;
    }
    for (uint32_t at = 0; at < key->count; at++) {
        const Expression **value = &key->items[at].value;
        if (!former_wants_text_key(former, (*value)->type)) continue;
        *value = make_cast(&former->binder, *value, TYPE_TEXT);
        if (*value == NULL) return false;
    }
    return true;
}

static bool former_make_ddl(Former *former, Columns *key, Columns *value) {
    static const struct {
        const char *name;
        Lane lane;
    } fields[] = {{"TableName", LANE_TABLE},
                  {"OperationName", LANE_OPERATION},
                  {"TimeStamp", LANE_CHANGED_AT},
                  {"DDL", LANE_DDL}};
    Binder *binder = &former->binder;
    for (size_t at = 0; at < COUNT_OF(fields); at++) {
        const Expression *text = make_cast(binder, make_lane(binder, fields[at].lane), TYPE_TEXT);
        if (!former_push(former, value, bytes_of(fields[at].name), text)) return false;
    }
    return columns_push(binder, key, value->items[0]);
}

static bool former_finish_side(Former *former, Columns columns, MessageSide *side) {
    Binder *binder = &former->binder;
    Field *fields = bind_allocate(binder, columns.count, sizeof *fields);
    for (uint32_t at = 0; fields != NULL && at < columns.count; at++) {
        const Column *column = &columns.items[at];
        fields[at] = (Field){column->name, .type = column->value->type};
        if (!expressions_push(binder, &side->columns, column->value)) return false;
    }
    if (fields != NULL) {
        side->row = type_struct(binder->arena, fields, columns.count, binder->error);
    }
    return side->row != NULL;
}

bool message_form(const FormRequest *request, MessageForm *form, Arena *arena, Error *error) {
    Former former = {
        {.builder.arena = arena, .arena = arena, .error = error}, *request, request->plan, form};
    Columns key = {0}, value = {0};
    *form = (MessageForm){0};
    bool is_made = request->is_ddl
                       ? former_make_ddl(&former, &key, &value)
                       : former_make_key(&former, &key) && former_make_value(&former, &value);
    return is_made && former_finish_side(&former, value, &form->value) &&
           (request->plan->keying == KEYED_NOT || former_finish_side(&former, key, &form->key));
}
