#include "avro/resolve.h"
#include "avro/step.h"
#include "base/value/connect.h"

enum {
    AVRO_STEPS_MAX = 4 * AVRO_PLACES_MAX,
    // Within these, the parts of a skipped value get steps, which are faster than a walk.
    AVRO_UNROLLED_STEPS_MAX = 4096,
    AVRO_UNROLLED_DEPTH_MAX = 8,
};

typedef struct {
    Arena *arena;
    Error *error;
    uint32_t step_count;
    bool is_connect; // It keeps Kafka Connect's conventions, as ksqlDB does.
} AvroCompiler;

// Where a value goes.
typedef struct {
    const Type *type;
    const AvroShape *shape; // NULL for a declared field that no version has.
    int32_t field;          // As in a step.
    bool declared;
    uint32_t depth;
    const char *path;
    Bytes column; // The one that it lies in.
} AvroTarget;

// Where the next step of a list is to be linked.
typedef const AvroStep **AvroTail;

static bool avro_compile_value(AvroCompiler *compiler, AvroTail *tail, const AvroSchema *writer,
                               AvroTarget target);

static AvroStep *avro_emit(AvroCompiler *compiler, AvroTail *tail, AvroAction *action,
                           const AvroSchema *schema, AvroTarget target) {
    if (++compiler->step_count > AVRO_STEPS_MAX) {
        error_set(compiler->error, ERROR_LIMIT, "reading the Avro schema takes more than %d steps",
                  AVRO_STEPS_MAX);
        return NULL;
    }
    AvroStep *step = arena_reserve(compiler->arena, sizeof *step, compiler->error);
    if (step == NULL) return NULL;
    *step = (AvroStep){.action = action,
                       .field = target.field,
                       .schema = schema,
                       .depth = target.depth,
                       .path = target.path};
    **tail = step;
    *tail = &step->next;
    return step;
}

static AvroTarget avro_target_unused(uint32_t depth) {
    return (AvroTarget){.type = type_of(TYPE_UNUSED), .field = AVRO_SAME_VECTOR, .depth = depth};
}

// For the steps in the body of one that has chosen the vector.
static AvroTarget avro_target_same(AvroTarget target) {
    target.field = AVRO_SAME_VECTOR;
    return target;
}

// Narrows the target to a field of its STRUCT.
static bool avro_target_enter(AvroCompiler *compiler, AvroTarget *target, const Field *field,
                              const AvroShape *shape) {
    bool is_column = target->path[0] == '\0';
    if (is_column) target->column = field->name;
    target->field = (int32_t)(field - target->type->fields);
    target->type = field->type;
    target->shape = shape;
    target->declared |= field->declared;
    target->path = arena_printf(compiler->arena, compiler->error, "%s%s%.*s", target->path,
                                is_column ? "" : ".", BYTES_SHOWN(field->name));
    return target->path != NULL;
}

static bool avro_compile_skip(AvroCompiler *compiler, AvroTail *tail, const AvroSchema *schema,
                              uint32_t depth) {
    return avro_compile_value(compiler, tail, schema, avro_target_unused(depth));
}

// Every value that comes this way is bad. `holder` is a type to declare for the whole column.
static bool avro_compile_refusal(AvroCompiler *compiler, AvroTail *tail, AvroTarget target,
                                 const char *reason, const Type *holder) {
    Failure *refusal = arena_reserve(compiler->arena, sizeof *refusal, compiler->error);
    Buffer option = {0};
    type_format_option(&option, target.column, holder);
    const char *hint =
        arena_printf(compiler->arena, compiler->error, "add --column %s", buffer_text(&option));
    buffer_release(&option);
    if (reason == NULL || refusal == NULL || hint == NULL) return false;
    if (compiler->is_connect) hint = "";
    *refusal = (Failure){target.declared ? ERROR_CONVERSION : ERROR_MISFIT, reason, hint};
    AvroStep *step = avro_emit(compiler, tail, avro_step_refuse, NULL, avro_target_same(target));
    if (step != NULL) step->refusal = refusal;
    return step != NULL;
}

static bool avro_target_is_column(AvroTarget target) {
    return bytes_equal(bytes_of(target.path), target.column);
}

static bool avro_compile_mismatch(AvroCompiler *compiler, AvroTail *tail, const AvroSchema *branch,
                                  AvroTarget target) {
    const Type *holder = type_of(TYPE_JSON);
    if (avro_target_is_column(target) && branch->type != NULL) {
        AvroPromotion both = avro_promotion_of(branch->type);
        if (target.type->kind != TYPE_NULL) {
            both = avro_promote(both, avro_promotion_of(target.type));
        }
        if (both.kind != TYPE_UNUSED) {
            holder = avro_promotion_type(both, compiler->arena, compiler->error);
        }
    }
    const char *reason =
        arena_printf(compiler->arena, compiler->error, "expected %s, but found Avro's %.*s",
                     type_name(target.type).text, BYTES_SHOWN(avro_branch_name(branch)));
    return holder != NULL && avro_compile_refusal(compiler, tail, target, reason, holder) &&
           avro_compile_skip(compiler, tail, branch, target.depth);
}

static bool avro_compile_new_field(AvroCompiler *compiler, AvroTail *tail, const AvroField *field,
                                   AvroTarget target) {
    const Type *holder = target.path[0] == '\0' ? field->schema->type : NULL;
    if (holder == NULL || holder->kind == TYPE_NULL) holder = type_of(TYPE_JSON);
    Field stranger = {.name = field->name, .type = holder};
    target.type = &(Type){.fields = &stranger};
    return avro_target_enter(compiler, &target, &stranger, NULL) &&
           avro_compile_refusal(compiler, tail, target, "no earlier schema has this field", holder);
}

// Avro resolves an integer by its kind alone, and the reader says what it means.
static const AvroSchema *avro_reinterpret(AvroCompiler *compiler, const AvroSchema *branch,
                                          const AvroChoice *choice, const Type *wanted) {
    const AvroLogical *meaning = NULL;
    if (avro_is_plain_integer(branch) && choice != NULL && !type_is_numeric(wanted)) {
        meaning = choice->temporal;
    }
    if (avro_is_plain_integer(branch) && compiler->is_connect) {
        meaning = avro_connect_logical(wanted->kind);
    }
    bool wants_count =
        type_is_integer(wanted) || (compiler->is_connect && wanted->kind == TYPE_TEXT);
    if (meaning == NULL && !(avro_is_temporal(branch) && wants_count)) return branch;
    AvroSchema *schema = avro_schema_create(branch->kind, compiler->arena, compiler->error);
    if (schema != NULL && meaning != NULL) {
        schema->logical = meaning;
        schema->type = type_of(meaning->type);
    }
    return schema;
}

static bool avro_compile_scalar(AvroCompiler *compiler, AvroTail *tail, const AvroSchema *branch,
                                const AvroChoice *choice, AvroTarget target) {
    const AvroSchema *schema = avro_reinterpret(compiler, branch, choice, target.type);
    if (schema == NULL) return false;
    AvroAction *action = avro_step_convert;
    if (avro_promotes_to(schema->type, avro_promotion_of(target.type))) {
        action = avro_action_to_read(schema, target.type);
    } else if (!target.declared || type_is_nested(target.type) || target.type->kind == TYPE_NULL) {
        return avro_compile_mismatch(compiler, tail, schema, target);
    }
    return avro_emit(compiler, tail, action, schema, target) != NULL;
}

// What feeds one field of the wanted STRUCT.
typedef struct {
    const AvroMember *member; // NULL if no version that the row holds has it.
    const AvroField *source;  // NULL if this writer lacks it.
    const Field *next_fed;    // Another field, also in use, that has the same source.
} AvroFeed;

static AvroFeed avro_find_feed(const AvroSchema *record, const AvroChoice *choice,
                               const Field *field, uint32_t guess) {
    AvroFeed feed = {0};
    if (choice != NULL) feed.member = avro_choice_member(choice, field->name, guess);
    // A column that was declared, or bound earlier, may go by a member's former name.
    for (uint32_t at = 0; choice != NULL && feed.member == NULL && at < choice->member_count;
         at++) {
        if (avro_names_have(choice->members[at].names, field->name)) {
            feed.member = &choice->members[at];
        }
    }
    AvroNames names = feed.member == NULL ? (AvroNames){0} : feed.member->names;
    feed.source = avro_resolve_field(record, field->name, names, guess);
    // A name that the user typed matches in any case.
    for (uint32_t at = 0; feed.member == NULL && feed.source == NULL && at < record->count; at++) {
        if (bytes_equal_any_case(record->fields[at].name, field->name)) {
            feed.source = &record->fields[at];
        }
    }
    return feed;
}

static AvroFeed avro_find_folded_feed(const AvroSchema *record, const Field *field) {
    AvroFeed feed = {0};
    for (const AvroField *each = record->fields; each < record->fields + record->count; each++) {
        if (bytes_equal(each->name, field->name)) return (AvroFeed){.source = each};
        if (connect_folds_to(each->name, field->name)) feed.source = each;
    }
    return feed;
}

static bool avro_compile_field(AvroCompiler *compiler, AvroTail *tail, const Field *field,
                               const AvroFeed *feed, AvroTarget target) {
    const AvroMember *member = feed->member;
    if (!avro_target_enter(compiler, &target, field, member == NULL ? NULL : &member->shape)) {
        return false;
    }
    const AvroSchema *schema = feed->source != NULL ? feed->source->schema
                               : member != NULL     ? member->default_schema
                                                    : NULL;
    if (schema == NULL) return avro_emit(compiler, tail, avro_step_null, NULL, target) != NULL;
    if (feed->source != NULL && feed->next_fed == NULL) {
        return avro_compile_value(compiler, tail, schema, target);
    }
    AvroAction *action = feed->source != NULL ? avro_step_peek : avro_step_default;
    AvroStep *step = avro_emit(compiler, tail, action, NULL, target);
    if (step == NULL) return false;
    if (feed->source == NULL) step->datum = member->default_datum;
    AvroTail body = &step->body;
    return avro_compile_value(compiler, &body, schema, avro_target_same(target));
}

static bool avro_compile_fields(AvroCompiler *compiler, AvroTail *tail, const AvroSchema *record,
                                const AvroChoice *choice, AvroTarget target) {
    const Type *type = target.type;
    Arena *arena = compiler->arena;
    AvroFeed *feeds = arena_reserve_array(arena, type->field_count, sizeof *feeds, compiler->error);
    const Field **fed = arena_allocate_array(arena, record->count, sizeof *fed, compiler->error);
    bool *known = arena_allocate(arena, record->count, compiler->error);
    if (feeds == NULL || fed == NULL || known == NULL) return false;
    for (uint32_t at = 0; at < type->field_count; at++) {
        const Field *field = &type->fields[at];
        bool used = field->type->kind != TYPE_UNUSED;
        feeds[at] = compiler->is_connect ? avro_find_folded_feed(record, field)
                                         : avro_find_feed(record, choice, field, at);
        if (feeds[at].source == NULL) {
            if (used && !avro_compile_field(compiler, tail, field, &feeds[at], target)) {
                return false;
            }
            continue;
        }
        ptrdiff_t source = feeds[at].source - record->fields;
        known[source] = true;
        feeds[at].next_fed = fed[source];
        if (used) fed[source] = field;
    }
    for (uint32_t at = 0; at < record->count; at++) {
        const AvroField *source = &record->fields[at];
        bool is_new = !known[at] && type->whole && !target.declared;
        if (is_new && !avro_compile_new_field(compiler, tail, source, target)) return false;
        if (fed[at] == NULL && !avro_compile_skip(compiler, tail, source->schema, target.depth)) {
            return false;
        }
        for (const Field *field = fed[at]; field != NULL;) {
            const AvroFeed *feed = &feeds[field - type->fields];
            if (!avro_compile_field(compiler, tail, field, feed, target)) return false;
            field = feed->next_fed;
        }
    }
    return true;
}

static bool avro_compile_nested(AvroCompiler *compiler, AvroTail *tail, const AvroSchema *schema,
                                const AvroChoice *choice, AvroTarget target) {
    bool is_record = schema->kind == AVRO_RECORD;
    AvroStep *step =
        avro_emit(compiler, tail, is_record ? avro_step_body : avro_step_items, schema, target);
    if (step == NULL) return false;
    AvroTail body = &step->body;
    target = avro_target_same(target);
    target.depth++;
    if (is_record) return avro_compile_fields(compiler, &body, schema, choice, target);
    const AvroShape *items = choice == NULL ? NULL : &choice->items;
    target.type = target.type->element;
    if (schema->kind == AVRO_MAP) {
        AvroTarget key = target;
        return avro_target_enter(compiler, &key, &target.type->fields[0], NULL) &&
               avro_compile_value(compiler, &body, schema->keys, key) &&
               avro_target_enter(compiler, &target, &target.type->fields[1], items) &&
               avro_compile_value(compiler, &body, schema->items, target);
    }
    target.shape = items;
    target.path = arena_printf(compiler->arena, compiler->error, "%s[]", target.path);
    return target.path != NULL && avro_compile_value(compiler, &body, schema->items, target);
}

// The target is the type of the branch's own choice, or one that was declared.
static bool avro_compile_chosen(AvroCompiler *compiler, AvroTail *tail, const AvroSchema *branch,
                                const AvroChoice *choice, AvroTarget target) {
    TypeKind kind = target.type->kind;
    if (kind == TYPE_UNUSED) return avro_compile_skip(compiler, tail, branch, target.depth);
    if (kind == TYPE_JSON || (kind == TYPE_TEXT && target.declared && branch->type == NULL)) {
        return avro_emit(compiler, tail, avro_step_json, branch, target) != NULL;
    }
    if (branch->type != NULL) return avro_compile_scalar(compiler, tail, branch, choice, target);
    bool alike = kind == (branch->kind == AVRO_RECORD  ? TYPE_STRUCT
                          : branch->kind == AVRO_ARRAY ? TYPE_LIST
                                                       : TYPE_MAP);
    alike |= kind == TYPE_MAP && target.declared && avro_holds_entries(branch);
    if (alike && (choice != NULL || target.declared)) {
        return avro_compile_nested(compiler, tail, branch, choice, target);
    }
    return avro_compile_mismatch(compiler, tail, branch, target);
}

// The shape may have gained choices since the wanted type was made, so both are asked.
static bool avro_target_has_choices(AvroTarget target) {
    if (target.shape == NULL || target.shape->count < 2) return false;
    for (uint32_t at = 0; at < target.type->field_count; at++) {
        if (avro_shape_find(target.shape, target.type->fields[at].name) != NULL) return true;
    }
    return false;
}

static bool avro_compile_branch(AvroCompiler *compiler, AvroTail *tail, const AvroSchema *writer,
                                const AvroSchema *branch, AvroTarget target) {
    if (target.type->kind == TYPE_UNUSED) {
        return avro_compile_skip(compiler, tail, branch, target.depth);
    }
    if (branch->kind == AVRO_NULL) {
        return avro_emit(compiler, tail, avro_step_null, NULL, target) != NULL;
    }
    const AvroChoice *choice =
        target.shape == NULL ? NULL : avro_shape_choose(target.shape, writer, branch);
    bool is_labelled =
        compiler->is_connect && target.type->kind == TYPE_STRUCT && avro_has_alternatives(writer);
    if (!is_labelled && !avro_target_has_choices(target)) {
        return avro_compile_chosen(compiler, tail, branch, choice, target);
    }
    int32_t field = is_labelled      ? connect_find_field(target.type, avro_branch_label(branch))
                    : choice == NULL ? -1
                                     : type_find_field(target.type, choice->label);
    if (field < 0 && target.type->whole) {
        return avro_compile_mismatch(compiler, tail, branch, target);
    }
    AvroStep *step = avro_emit(compiler, tail, avro_step_choice, NULL, target);
    if (step == NULL) return false;
    step->chosen = (uint32_t)field;
    AvroTail body = &step->body;
    if (field < 0) return avro_compile_skip(compiler, &body, branch, target.depth);
    return avro_target_enter(compiler, &target, &target.type->fields[field], NULL) &&
           avro_compile_chosen(compiler, &body, branch, choice, target);
}

static bool avro_compile_union(AvroCompiler *compiler, AvroTail *tail, const AvroSchema *writer,
                               AvroTarget target) {
    AvroStep *step = avro_emit(compiler, tail, avro_step_union, writer, target);
    if (step == NULL) return false;
    step->branches = arena_allocate_array(compiler->arena, writer->count, sizeof *step->branches,
                                          compiler->error);
    bool compiled = step->branches != NULL;
    for (uint32_t at = 0; compiled && at < writer->count; at++) {
        AvroTail body = &step->branches[at];
        compiled = avro_compile_branch(compiler, &body, writer, writer->branches[at],
                                       avro_target_same(target));
    }
    return compiled;
}

static bool avro_compile_unused(AvroCompiler *compiler, AvroTail *tail, const AvroSchema *schema,
                                uint32_t depth) {
    if (schema->size == 0) return true;
    bool unrolled = schema->size < 0 && depth < AVRO_UNROLLED_DEPTH_MAX &&
                    compiler->step_count + schema->count < AVRO_UNROLLED_STEPS_MAX;
    if (unrolled && schema->kind == AVRO_UNION) {
        return avro_compile_union(compiler, tail, schema, avro_target_unused(depth));
    }
    bool keyed = schema->kind == AVRO_MAP;
    if (unrolled && (keyed || (schema->kind == AVRO_ARRAY && schema->items->size != 0))) {
        AvroStep *step =
            avro_emit(compiler, tail, avro_step_pass, schema, avro_target_unused(depth));
        if (step == NULL) return false;
        AvroTail body = &step->body;
        return (!keyed || avro_compile_unused(compiler, &body, schema->keys, depth + 1)) &&
               avro_compile_unused(compiler, &body, schema->items, depth + 1);
    }
    if (!unrolled || schema->kind != AVRO_RECORD) {
        return avro_emit(compiler, tail, avro_action_to_skip(schema), schema,
                         avro_target_unused(depth)) != NULL;
    }
    for (uint32_t at = 0; at < schema->count; at++) {
        if (!avro_compile_unused(compiler, tail, schema->fields[at].schema, depth + 1)) {
            return false;
        }
    }
    return true;
}

static bool avro_compile_value(AvroCompiler *compiler, AvroTail *tail, const AvroSchema *writer,
                               AvroTarget target) {
    if (target.type->kind == TYPE_UNUSED) {
        return avro_compile_unused(compiler, tail, writer, target.depth);
    }
    if (writer->kind == AVRO_UNION) return avro_compile_union(compiler, tail, writer, target);
    return avro_compile_branch(compiler, tail, writer, writer, target);
}

const AvroProgram *avro_compile(const AvroSchema *writer, const AvroRow *row, const Type *wanted,
                                Arena *arena, Error *error) {
    AvroProgram *program = arena_allocate(arena, sizeof *program, error);
    if (program == NULL) return NULL;
    program->schema = writer;
    AvroCompiler compiler = {.arena = arena, .error = error};
    AvroHolder holder;
    const AvroSchema *record = avro_row_record(writer, &holder);
    AvroTarget target = {
        .type = wanted, .field = AVRO_SAME_VECTOR, .depth = record == writer, .path = ""};
    AvroTail tail = &program->steps;
    return avro_compile_fields(&compiler, &tail, record, &row->record, target) ? program : NULL;
}

const AvroProgram *avro_compile_declared(const AvroSchema *writer, const Type *wanted, bool is_bare,
                                         Arena *arena, Error *error) {
    if (!is_bare && writer->kind != AVRO_RECORD) {
        error_set(error, ERROR_DECODE, "expected a record, but found Avro's %s",
                  avro_type_name(writer));
        error_hint(error, "read a lone value as one column, with WRAP_SINGLE_VALUE=false");
        return NULL;
    }
    AvroProgram *program = arena_allocate(arena, sizeof *program, error);
    if (program == NULL) return NULL;
    program->schema = writer;
    AvroCompiler compiler = {.arena = arena, .error = error, .is_connect = true};
    AvroTarget target = {.type = wanted, .field = AVRO_SAME_VECTOR, .declared = true, .path = ""};
    AvroTail tail = &program->steps;
    target.depth = !is_bare;
    bool compiled = is_bare ? avro_target_enter(&compiler, &target, wanted->fields, NULL) &&
                                  avro_compile_value(&compiler, &tail, writer, target)
                            : avro_compile_fields(&compiler, &tail, writer, NULL, target);
    return compiled ? program : NULL;
}
