// Chooses the steps that take a message's fields to the wanted columns. The wanted type leads, so a
// recursive message is followed only as deep as that goes.
#include "protobuf/read/step.h"

typedef struct {
    ProtobufProgram *program;
    Arena *arena;
    Error *error;
} ProtobufCompiler;

// Where a value goes.
typedef struct {
    const Type *type;
    bool declared;
    const char *path;
    Bytes column;        // The one that it lies in.
    uint32_t first_slot; // Of the run's cells, the first that no enclosing message is using.
} ProtobufTarget;

// The steps for one message's fields, as they are chosen.
typedef struct {
    const ProtobufMessage *message;
    const ProtobufTable *table;
    const ProtobufStep **tail; // Where the next is to be linked.
} ProtobufBody;

static ProtobufStep *protobuf_compile_field(ProtobufCompiler *compiler, const ProtobufField *field,
                                            ProtobufTarget target);

static ProtobufStep *protobuf_emit(ProtobufCompiler *compiler, ProtobufAction *action,
                                   const ProtobufField *field, ProtobufTarget target) {
    ProtobufStep *step = arena_reserve(compiler->arena, sizeof *step, compiler->error);
    if (step == NULL) return NULL;
    *step = (ProtobufStep){.action = action,
                           .field = field,
                           .child = PROTOBUF_SAME_VECTOR,
                           .grandchild = PROTOBUF_SAME_VECTOR,
                           .path = target.path};
    return step;
}

static void protobuf_link(ProtobufBody *body, ProtobufStep *step) {
    *body->tail = step;
    body->tail = &step->next;
}

// Narrows the target to a field of its STRUCT.
static bool protobuf_target_enter(ProtobufCompiler *compiler, ProtobufTarget *target,
                                  const Field *field) {
    bool is_column = target->path[0] == '\0';
    if (is_column) target->column = field->name;
    target->type = field->type;
    target->declared |= field->declared;
    target->path = arena_printf(compiler->arena, compiler->error, "%s%s%.*s", target->path,
                                is_column ? "" : ".", BYTES_SHOWN(field->name));
    return target->path != NULL;
}

// Every value that comes this way is bad. The hint names a type to declare for the whole column.
static ProtobufStep *protobuf_compile_refusal(ProtobufCompiler *compiler,
                                              const ProtobufField *field, ProtobufTarget target,
                                              const char *reason) {
    Arena *arena = compiler->arena;
    Error untyped;
    const Type *holder = NULL;
    if (bytes_equal(bytes_of(target.path), target.column)) {
        holder = protobuf_field_type(field, PROTOBUF_NATURAL, arena, &untyped);
    }
    if (holder != NULL && target.type->kind != TYPE_NULL) {
        holder = protobuf_type_merge(target.type, holder, arena, &untyped);
    }
    if (holder == NULL || type_is_nested(holder)) holder = type_of(TYPE_JSON);
    Buffer option = {0};
    if (compiler->program->mapping == PROTOBUF_NATURAL) {
        buffer_append_text(&option, "add --column ");
        type_format_option(&option, target.column, holder);
    }
    const char *hint = arena_printf(arena, compiler->error, "%s", buffer_text(&option));
    buffer_release(&option);
    Failure *refusal = arena_reserve(arena, sizeof *refusal, compiler->error);
    ProtobufStep *step = protobuf_emit(compiler, protobuf_step_refuse, field, target);
    if (reason == NULL || hint == NULL || refusal == NULL || step == NULL) return NULL;
    *refusal = (Failure){target.declared ? ERROR_CONVERSION : ERROR_MISFIT, reason, hint};
    step->refusal = refusal;
    return step;
}

static ProtobufStep *protobuf_compile_mismatch(ProtobufCompiler *compiler,
                                               const ProtobufField *field, ProtobufTarget target,
                                               bool is_whole) {
    const char *reason =
        arena_printf(compiler->arena, compiler->error, "expected %s, but found Protobuf's %s%.*s",
                     type_name(target.type).text, is_whole ? "repeated " : "",
                     BYTES_SHOWN(protobuf_field_type_name(field)));
    return protobuf_compile_refusal(compiler, field, target, reason);
}

// Makes the step that scans a message, and moves the target past the slots that it takes.
static ProtobufStep *protobuf_compile_scan(ProtobufCompiler *compiler,
                                           const ProtobufMessage *message, const bool *wanted,
                                           ProtobufTarget *target) {
    ProtobufProgram *program = compiler->program;
    ProtobufStep *step = protobuf_emit(compiler, protobuf_step_message, NULL, *target);
    if (step == NULL) return NULL;
    step->table = wanted == NULL ? message->table
                                 : protobuf_table_create(message, wanted, program->mapping,
                                                         compiler->arena, compiler->error);
    if (step->table == NULL) return NULL;
    step->first_slot = target->first_slot;
    target->first_slot += step->table->slot_count;
    program->slot_count = MAX(program->slot_count, target->first_slot);
    return step;
}

static ProtobufMember protobuf_member_of(const ProtobufCompiler *compiler,
                                         const ProtobufMessage *message, int32_t oneof,
                                         ProtobufTarget target, uint32_t at) {
    Field column = target.type->fields[at];
    column.declared |= target.declared;
    return protobuf_member_find(message, oneof, &column, compiler->program->mapping);
}

// Notes which fields have a column, and which of those are used.
static void protobuf_mark_fields(const ProtobufCompiler *compiler, const ProtobufMessage *message,
                                 ProtobufTarget target, bool *named, bool *wanted) {
    for (uint32_t at = 0; at < target.type->field_count; at++) {
        ProtobufMember member =
            protobuf_member_of(compiler, message, PROTOBUF_NO_ONEOF, target, at);
        bool is_used = target.type->fields[at].type->kind != TYPE_UNUSED;
        if (member.field != NULL) {
            named[member.field - message->fields] = true;
            wanted[member.field - message->fields] |= is_used;
        }
        for (uint32_t each = 0; member.oneof != PROTOBUF_NO_ONEOF && each < message->field_count;
             each++) {
            wanted[each] |= is_used && message->fields[each].oneof == member.oneof;
        }
    }
}

// `outer` is the place of the oneof's STRUCT, if the members are a oneof's.
static bool protobuf_compile_members(ProtobufCompiler *compiler, ProtobufBody *body, int32_t oneof,
                                     int32_t outer, ProtobufTarget owner) {
    for (uint32_t at = 0; at < owner.type->field_count; at++) {
        ProtobufTarget target = owner;
        if (owner.type->fields[at].type->kind == TYPE_UNUSED) continue;
        if (!protobuf_target_enter(compiler, &target, &owner.type->fields[at])) return false;
        ProtobufMember member = protobuf_member_of(compiler, body->message, oneof, owner, at);
        uint32_t slot = 0;
        ProtobufStep *step;
        if (member.field != NULL) {
            step = protobuf_compile_field(compiler, member.field, target);
            slot = body->table->field_slots[member.field - body->message->fields];
        } else if (member.oneof != PROTOBUF_NO_ONEOF && target.type->kind == TYPE_STRUCT) {
            if (!protobuf_compile_members(compiler, body, member.oneof, (int32_t)at, target)) {
                return false;
            }
            slot = body->table->oneof_slots[member.oneof];
            step = protobuf_emit(compiler, slot == 0 ? protobuf_step_null : protobuf_step_absent,
                                 NULL, target);
        } else {
            step = protobuf_emit(compiler, protobuf_step_null, NULL, target);
        }
        if (step == NULL) return false;
        step->slot = slot;
        step->is_required = member.field != NULL && member.field->label == LABEL_REQUIRED;
        step->child = oneof == PROTOBUF_NO_ONEOF ? (int32_t)at : outer;
        if (oneof != PROTOBUF_NO_ONEOF) step->grandchild = (int32_t)at;
        protobuf_link(body, step);
    }
    return true;
}

// A STRUCT that is used whole must have a place for every field.
static bool protobuf_compile_stranger(ProtobufCompiler *compiler, ProtobufBody *body,
                                      const bool *named, ProtobufTarget target) {
    for (uint32_t at = 0; target.type->whole && !target.declared && at < body->message->field_count;
         at++) {
        const ProtobufField *field = &body->message->fields[at];
        if (named[at]) continue;
        if (!protobuf_target_enter(compiler, &target,
                                   &(Field){field->name, type_of(TYPE_NULL), false})) {
            return false;
        }
        ProtobufStep *step =
            protobuf_compile_refusal(compiler, field, target, "no earlier schema has this field");
        if (step == NULL) return false;
        step->field = NULL;
        protobuf_link(body, step);
        break;
    }
    return true;
}

static ProtobufStep *protobuf_compile_message(ProtobufCompiler *compiler,
                                              const ProtobufMessage *message,
                                              ProtobufTarget target) {
    bool *named = arena_allocate_array(compiler->arena, message->field_count, 2, compiler->error);
    if (named == NULL) return NULL;
    bool *wanted = named + message->field_count;
    protobuf_mark_fields(compiler, message, target, named, wanted);
    ProtobufStep *step = protobuf_compile_scan(compiler, message, wanted, &target);
    if (step == NULL) return NULL;
    ProtobufBody body = {message, step->table, &step->body};
    bool compiled = protobuf_compile_stranger(compiler, &body, named, target) &&
                    protobuf_compile_members(compiler, &body, PROTOBUF_NO_ONEOF, 0, target);
    return compiled ? step : NULL;
}

// The target's type holds the value's own.
static ProtobufStep *protobuf_compile_scalar(ProtobufCompiler *compiler, const ProtobufField *field,
                                             ProtobufTarget target) {
    const ProtobufMessage *message = field->message;
    if (message == NULL) {
        return protobuf_emit(compiler, protobuf_action_to_read(field, target.type), field, target);
    }
    ProtobufStep *scan = protobuf_compile_scan(compiler, message, NULL, &target);
    ProtobufStep *read = message->meaning == MEANING_WRAPPER
                             ? protobuf_compile_scalar(compiler, message->fields, target)
                             : protobuf_emit(compiler, protobuf_step_parts, field, target);
    if (scan == NULL || read == NULL) return NULL;
    read->slot = 1;
    scan->body = read;
    return scan;
}

// What has no better text than JSON is written so for a declared VARCHAR.
static bool protobuf_wants_json(const ProtobufCompiler *compiler, ProtobufTarget target,
                                bool is_nested) {
    return target.type->kind == TYPE_JSON ||
           (is_nested && target.declared && target.type->kind == TYPE_TEXT &&
            compiler->program->mapping == PROTOBUF_NATURAL);
}

static ProtobufStep *protobuf_compile_value(ProtobufCompiler *compiler, const ProtobufField *field,
                                            ProtobufTarget target) {
    ProtobufMapping mapping = compiler->program->mapping;
    TypeKind kind = protobuf_value_kind(field, mapping);
    const Type *type = target.type;
    bool is_nested = kind == TYPE_STRUCT || kind == TYPE_JSON;
    if (protobuf_wants_json(compiler, target, is_nested)) {
        return protobuf_emit(compiler, protobuf_step_json, field, target);
    }
    if (type->kind == TYPE_STRUCT && (kind == TYPE_STRUCT || (field->message && target.declared))) {
        return protobuf_compile_message(compiler, field->message, target);
    }
    if (is_nested || type_is_nested(type)) {
        return protobuf_compile_mismatch(compiler, field, target, false);
    }
    const Type *own = protobuf_scalar_type(field, mapping, compiler->arena, compiler->error);
    if (own == NULL) return NULL;
    // A decimal carries its own scale, so it is read straight into any type that is declared.
    bool is_decimal = protobuf_field_meaning(field) == MEANING_DECIMAL;
    if ((is_decimal && target.declared &&
         (type->kind == TYPE_DECIMAL || type->kind == TYPE_TEXT)) ||
        protobuf_type_holds(type, own)) {
        return protobuf_compile_scalar(compiler, field, target);
    }
    if (mapping == PROTOBUF_CONNECT ? !protobuf_connect_converts(own, type) : !target.declared) {
        return protobuf_compile_mismatch(compiler, field, target, false);
    }
    ProtobufStep *step = protobuf_emit(compiler, protobuf_step_convert, field, target);
    if (step == NULL) return NULL;
    step->own = target.type = own;
    step->body = protobuf_compile_scalar(compiler, field, target);
    return step->body == NULL ? NULL : step;
}

static uint32_t protobuf_weight(const Type *type) {
    uint32_t weight = type->kind != TYPE_UNUSED;
    for (uint32_t at = 0; at < type->field_count; at++) {
        weight += protobuf_weight(type->fields[at].type);
    }
    return weight;
}

static ProtobufStep *protobuf_compile_items(ProtobufCompiler *compiler, const ProtobufField *field,
                                            ProtobufTarget target) {
    bool is_map = protobuf_field_is_map(field);
    if (protobuf_wants_json(compiler, target, true)) {
        return protobuf_emit(compiler, protobuf_step_json, field, target);
    }
    if (target.type->kind == TYPE_MAP
            ? !is_map
            : target.type->kind != TYPE_LIST || (is_map && !target.declared)) {
        return protobuf_compile_mismatch(compiler, field, target, true);
    }
    ProtobufStep *step = protobuf_emit(compiler, protobuf_step_items, field, target);
    if (step == NULL) return NULL;
    target.type = target.type->element;
    step->weight = protobuf_weight(target.type);
    if (target.type->kind == TYPE_UNUSED) return step;
    step->body = protobuf_compile_value(compiler, field, target);
    return step->body == NULL ? NULL : step;
}

static ProtobufStep *protobuf_compile_field(ProtobufCompiler *compiler, const ProtobufField *field,
                                            ProtobufTarget target) {
    if (field->label != LABEL_REPEATED) return protobuf_compile_value(compiler, field, target);
    ProtobufStep *step = protobuf_compile_items(compiler, field, target);
    if (step != NULL) step->is_whole = true;
    return step;
}

const ProtobufProgram *protobuf_compile(const ProtobufMessage *message, const Type *wanted,
                                        ProtobufMapping mapping, Arena *arena, Error *error) {
    ProtobufProgram *program = arena_allocate(arena, sizeof *program, error);
    if (program == NULL) return NULL;
    program->mapping = mapping;
    ProtobufCompiler compiler = {program, arena, error};
    ProtobufTarget target = {wanted, mapping == PROTOBUF_CONNECT, "", BYTES(""), 0};
    program->root = protobuf_compile_message(&compiler, message, target);
    return program->root == NULL ? NULL : program;
}
