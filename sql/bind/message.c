// message.c: compiles a sink's structure into columns of its query, and refuses what cannot work.
#include "sql/bind/reference.h"

typedef struct {
    Scope *scope;
    Binder *binder;
    MessageDraft *draft;
    MessagePlan *plan;
    const Structure *structure;
    Provenance source;
} Drafter;

static bool drafter_push(Drafter *drafter, MessagePart part, Bytes name, const Expression *value) {
    Columns *columns = &drafter->draft->columns;
    if (drafter->plan->parts[part].count++ == 0) drafter->plan->parts[part].start = columns->count;
    return columns_push(drafter->binder, columns, (Column){BYTES(""), name, .value = value});
}

typedef struct {
    const Scope *scope;
    bool is_lost;
} GroupSearch;

static bool search_ungrouped(void *context, const Expression *node) {
    GroupSearch *search = context;
    if (scope_find_key(search->scope, node) >= 0) return false;
    search->is_lost |= node->kind == EXPRESSION_COLUMN || node->kind == EXPRESSION_LANE;
    return !search->is_lost;
}

// What is not grouped by would be refused later too, but with no word of the setting.
static const Expression *drafter_bind(Drafter *drafter, StructureSetting setting,
                                      const Reference *reference) {
    Scope *scope = drafter->scope;
    Error *error = drafter->binder->error;
    bool is_member = setting == STRUCTURE_MEMBERS;
    const Expression *value =
        is_member && member_is(reference, "metadata")   ? bind_all_metadata(scope)
        : is_member && member_is(reference, "userdata") ? bind_all_user_data(scope)
                                                        : bind_reference(scope, reference);
    GroupSearch search = {scope, false};
    if (value != NULL && scope->aggregates) {
        expression_walk(&drafter->binder->builder, value, search_ungrouped, &search);
    }
    if (search.is_lost) {
        error_set(error, ERROR_BIND, "the groups have no \"%.*s\"", BYTES_SHOWN(reference->name));
        error_hint(error, "name a column of the result, or add this to GROUP BY");
    }
    if (value != NULL && !search.is_lost) return value;
    error_wrap(error, "could not use %s", structure_name(setting));
    return NULL;
}

static bool drafter_add_list(Drafter *drafter, StructureSetting setting, MessagePart part) {
    References list = drafter->structure->of[setting].list;
    for (uint32_t at = 0; at < list.count; at++) {
        const Reference *item = &list.items[at];
        if (part == PART_MEMBERS && (member_is(item, "data") || member_is(item, "before"))) {
            continue;
        }
        const Expression *value = drafter_bind(drafter, setting, item);
        if (value == NULL) return false;
        if (part == PART_TOPIC || (part == PART_HEADERS && value->type->kind != TYPE_BLOB)) {
            value = make_cast(drafter->binder, value, TYPE_TEXT);
        }
        if (!drafter_push(drafter, part, item->name, value)) return false;
    }
    return true;
}

// One value is hashed as its bare text, as it would be as a string key.
static bool drafter_add_partition(Drafter *drafter) {
    Binder *binder = drafter->binder;
    References list = drafter->structure->of[STRUCTURE_CUSTOM_PARTITION_KEY].list;
    if (list.count == 0) return true;
    Expressions parts = {0};
    if (!expressions_push(binder, &parts, make_text(binder, BYTES(",")))) return false;
    for (uint32_t at = 0; at < list.count; at++) {
        const Expression *value =
            drafter_bind(drafter, STRUCTURE_CUSTOM_PARTITION_KEY, &list.items[at]);
        if (!expressions_push(binder, &parts, make_cast(binder, value, TYPE_TEXT))) return false;
    }
    return drafter_push(drafter, PART_PARTITION, BYTES("partition"),
                        list.count == 1
                            ? parts.items[1]
                            : make_call_of(binder, "concat_ws", parts.items, parts.count));
}

// Those of a table that is joined to it are not the source's.
static bool column_is_of_source(const Scope *scope, const Column *column) {
    return column->role != COLUMN_IMPLICIT &&
           bytes_equal(column->table, scope->rows.columns.items[0].table);
}

static bool drafter_refuse_primary_key(const Drafter *drafter) {
    bool is_file = (drafter->source.lanes & LANE_BIT(LANE_FILE)) != 0;
    error_set(drafter->binder->error, ERROR_BIND,
              "MESSAGE_KEY is PrimaryKey, but \"%.*s\" %s, so it has no primary key",
              BYTES_SHOWN(drafter->source.name),
              is_file ? "is read from files, which have no structured schema"
                      : "has no structured schema");
    return error_hint(drafter->binder->error,
                      "choose a Custom key; or, if it holds change data, name its envelope");
}

static bool drafter_add_primary_key(Drafter *drafter, bool is_grouped) {
    Scope *scope = drafter->scope;
    MessagePlan *plan = drafter->plan;
    Columns columns = scope->rows.columns;
    if (!plan->is_of_change_data && !drafter->source.has_schema) {
        return drafter_refuse_primary_key(drafter);
    }
    plan->tombstones_deletes = true;
    plan->keying = is_grouped                ? KEYED_BY_COLUMNS
                   : plan->is_of_change_data ? KEYED_BY_SHAPE
                                             : KEYED_BY_ALL_COLUMNS;
    if (is_grouped) return true;
    for (uint32_t at = 0; plan->keying == KEYED_BY_ALL_COLUMNS && at < columns.count; at++) {
        const Column *column = &columns.items[at];
        if (column->in_key && column_is_of_source(scope, column)) plan->keying = KEYED_BY_COLUMNS;
    }
    scope->passes_all = true; // A column that is yet to come may be a part of the key.
    for (uint32_t at = 0; at < columns.count; at++) {
        const Column *column = &columns.items[at];
        if (!column_is_of_source(scope, column)) continue;
        if (plan->keying == KEYED_BY_COLUMNS && !column->in_key) continue;
        if (!drafter_push(drafter, PART_KEY, column->name, column->value)) return false;
    }
    return true;
}

// With no columns in PART_KEY, an aggregate's own take their place when the plan is finished.
static bool drafter_add_key(Drafter *drafter, bool is_declared, bool is_table) {
    const Structure *structure = drafter->structure;
    MessagePlan *plan = drafter->plan;
    const StructureValue *key = &structure->of[STRUCTURE_MESSAGE_KEY];
    bool is_grouped = drafter->scope->aggregates || drafter->scope->rows.key.exists;
    if (is_table && key->is_given && key->choice != MESSAGE_KEY_PRIMARY) {
        error_set(drafter->binder->error, ERROR_BIND,
                  "a table's messages are keyed by its primary key, so MESSAGE_KEY cannot differ");
        return error_hint(drafter->binder->error, "declare a stream over its topic, and key that");
    }
    if (is_declared && !structure_rekeys(structure, is_table)) {
        plan->keying = KEYED_AS_DECLARED;
        plan->tombstones_deletes = is_table;
        return true;
    }
    if (!key->is_given && is_grouped) {
        bool has_format = structure->of[STRUCTURE_KEY_FORMAT].is_given;
        plan->keying = has_format ? KEYED_BY_COLUMNS : KEYED_AS_ARRAY;
        plan->tombstones_deletes = true;
    }
    if (key->choice == MESSAGE_KEY_PRIMARY) return drafter_add_primary_key(drafter, is_grouped);
    if (key->choice == MESSAGE_KEY_CUSTOM) plan->keying = KEYED_BY_COLUMNS;
    return drafter_add_list(drafter, STRUCTURE_CUSTOM_MESSAGE_KEY, PART_KEY);
}

static const Column *scope_find_copied(const Scope *scope, const Expression *value) {
    for (uint32_t at = 0; at < scope->rows.columns.count; at++) {
        const Column *column = &scope->rows.columns.items[at];
        if (column->value == value) return column;
    }
    return NULL;
}

static bool drafter_find_origins(Drafter *drafter) {
    const Scope *scope = drafter->scope;
    Binder *binder = drafter->binder;
    struct ColumnOrigin *origins = bind_allocate(binder, scope->item_count, sizeof *origins);
    if (origins == NULL) return false;
    drafter->plan->origins = origins;
    const Type *source = drafter->source.row;
    for (uint32_t at = 0; at < scope->item_count; at++) {
        const Item *item = &scope->items[at];
        const Column *column = scope_find_copied(scope, item->value);
        if (!bind_spend(binder, scope->rows.columns.count / 64, scope->query->place)) return false;
        if (column == NULL || !column_is_of_source(scope, column)) continue;
        int32_t index = type_find_field(source, column->name);
        if (index < 0 || !type_equal(source->fields[index].type, item->value->type)) continue;
        origins[at] = (struct ColumnOrigin){column->name, item->syntax->kind == SYNTAX_STAR};
    }
    return true;
}

static bool drafter_name_group(Drafter *drafter) {
    const Scope *scope = drafter->scope;
    MessageDraft *draft = drafter->draft;
    draft->group_count = scope->keys.count;
    draft->group_names = bind_allocate(drafter->binder, scope->keys.count, sizeof(Bytes));
    for (uint32_t key = 0; draft->group_names != NULL && key < scope->keys.count; key++) {
        const Column *column = scope_find_copied(scope, scope->keys.items[key]);
        if (column != NULL) draft->group_names[key] = column->name;
        for (uint32_t at = scope->item_count; at-- > 0;) {
            const Item *item = &scope->items[at];
            if (item->value == scope->keys.items[key]) draft->group_names[key] = item->name;
        }
    }
    return draft->group_names != NULL;
}

static bool drafter_settle_choices(Drafter *drafter, bool is_declared) {
    const Structure *structure = drafter->structure;
    MessagePlan *plan = drafter->plan;
    Error *error = drafter->binder->error;
    if (structure->of[STRUCTURE_ON_DELETE].is_given) {
        plan->tombstones_deletes =
            structure_is(structure, STRUCTURE_ON_DELETE, ON_DELETE_TOMBSTONE);
    }
    if (plan->keying == KEYED_NOT && plan->tombstones_deletes) {
        error_set(error, ERROR_BIND, "ON_DELETE is tombstone, but the messages have no key");
        return error_hint(error, "set MESSAGE_KEY to PrimaryKey or Custom");
    }
    bool is_asked = structure_is(structure, STRUCTURE_KEEP_HEADERS, KEEP_HEADERS_TRUE);
    plan->keeps_headers = structure->of[STRUCTURE_KEEP_HEADERS].is_given ? is_asked : is_declared;
    bool is_grouped = drafter->scope->aggregates || drafter->source.is_grouped;
    if (!is_asked) return true;
    if ((drafter->source.lanes & LANE_BIT(LANE_HEADERS)) == 0) {
        return error_set(error, ERROR_BIND, "KEEP_HEADERS needs a topic to read: files have none");
    }
    return is_declared || !is_grouped ||
           error_set(error, ERROR_BIND, "KEEP_HEADERS cannot keep them through an aggregate");
}

bool message_bind(Scope *scope, MessageDraft *draft, bool is_declared, bool is_table) {
    static const Structure plain;
    Binder *binder = scope->binder;
    const Structure *structure = binder->structure != NULL ? binder->structure : &plain;
    Provenance source = step_provenance(binder, scope->rows.step);
    Drafter drafter = {scope, binder, draft, &draft->plan, structure, source};
    MessagePlan *plan = &draft->plan;
    *plan =
        (MessagePlan){structure, .is_of_change_data = (source.lanes & LANE_BIT(LANE_SHAPE)) != 0};
    plan->has_shapes = plan->is_of_change_data && !source.is_grouped && !scope->aggregates;
    binder->builder.standard = true;
    bool is_bound = drafter_add_list(&drafter, STRUCTURE_MESSAGE_HEADER, PART_HEADERS) &&
                    drafter_add_list(&drafter, STRUCTURE_MEMBERS, PART_MEMBERS) &&
                    drafter_add_partition(&drafter) &&
                    drafter_add_list(&drafter, STRUCTURE_TOPIC_KEY, PART_TOPIC) &&
                    drafter_add_key(&drafter, is_declared, is_table) &&
                    drafter_settle_choices(&drafter, is_declared) && drafter_name_group(&drafter) &&
                    (!plan->has_shapes || is_declared || drafter_find_origins(&drafter));
    binder->builder.standard = false;
    draft->has_failed = !is_bound;
    return is_bound;
}

// What has no name in the query is key_1, key_2 and so on.
static const Type *message_name_group(Binder *binder, const MessageDraft *draft, const Type *row,
                                      Span group) {
    Field *fields = bind_allocate(binder, row->field_count, sizeof *fields);
    if (fields == NULL) return NULL;
    memcpy(fields, row->fields, row->field_count * sizeof *fields);
    for (uint32_t at = 0; at < group.count; at++) {
        const char *numbered = arena_printf(binder->arena, binder->error, "key_%" PRIu32, at + 1);
        if (numbered == NULL) return NULL;
        bool is_named = at < draft->group_count && draft->group_names[at].size > 0;
        fields[group.start + at].name = is_named ? draft->group_names[at] : bytes_of(numbered);
    }
    return type_struct(binder->arena, fields, row->field_count, binder->error);
}

static LaneSet message_lanes(const MessagePlan *plan, Provenance source) {
    const Structure *structure = plan->structure;
    LaneSet lanes = plan->keeps_headers ? LANE_BIT(LANE_HEADERS) : 0;
    if (!plan->has_shapes) return lanes;
    int evolution = structure->of[STRUCTURE_SCHEMA_EVOLUTION].choice;
    bool writes_ddl = plan->keying == KEYED_BY_SHAPE && evolution == EVOLUTION_AUTO &&
                      structure->of[STRUCTURE_PERSIST_SCHEMA].choice == PERSIST_SCHEMA_ON;
    if (source.is_straight && (writes_ddl || evolution == EVOLUTION_HALT)) {
        lanes |= LANE_BIT(LANE_DDL) | LANE_BIT(LANE_TABLE) | LANE_BIT(LANE_CHANGED_AT);
    }
    return lanes | LANE_BIT(LANE_SHAPE) | LANE_BIT(LANE_OPERATION) | LANE_BIT(LANE_CHANGE);
}

const PlanNode *message_finish(Binder *binder, const MessageDraft *draft, Step *root,
                               const Definition *definition, ResultKey key) {
    MessagePlan *plan = bind_allocate(binder, 1, sizeof *plan);
    if (plan == NULL) return NULL;
    *plan = draft->plan;
    if (!step_prune(binder, root, message_lanes(plan, step_provenance(binder, root)))) return NULL;
    Span group = {step_width(root) - key.column_count, key.column_count};
    uint32_t first = group.start - draft->columns.count;
    for (MessagePart part = 0; part < PART_COUNT; part++) {
        plan->parts[part].start += first;
    }
    plan->parts[PART_DATA] = (Span){0, first};
    if (definition != NULL) {
        MessagePlan declared = message_plan_of(definition);
        plan->definition = definition;
        plan->time_column = declared.time_column;
        plan->parts[PART_DATA] = declared.parts[PART_DATA];
        if (plan->keying == KEYED_AS_DECLARED) plan->parts[PART_KEY] = declared.parts[PART_KEY];
    } else if (plan->keying != KEYED_NOT && plan->parts[PART_KEY].count == 0) {
        plan->parts[PART_KEY] = group;
    }
    plan->row = message_name_group(binder, draft, root->node.row, group);
    root->node.message = plan;
    return plan->row != NULL ? &root->node : NULL;
}
