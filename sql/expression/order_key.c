// Sorting compares keys (base/key.h), where mixed kinds are text. So a value is sorted by a copy in
// which each of its mixed kinds has its size in front: see `type_of_sized_kinds`.
#include "sql/expression/node.h"
#include "sql/function.h"

static const Type *sized_type(const Type *type, Arena *arena, Error *error) {
    if (!type_holds_mixed_kinds(type)) return type;
    if (type->mixed) return type_of_sized_kinds();
    if (type->layout == LAYOUT_LIST) {
        const Type *element = sized_type(type->element, arena, error);
        if (element == NULL) return NULL;
        return type->kind == TYPE_LIST
                   ? type_list(arena, element, error)
                   : type_map(arena, element->fields[0].type, element->fields[1].type, error);
    }
    Field *fields = arena_reserve_array(arena, type->field_count, sizeof *fields, error);
    if (fields == NULL) return NULL;
    for (uint32_t at = 0; at < type->field_count; at++) {
        fields[at] = type->fields[at];
        fields[at].type = sized_type(fields[at].type, arena, error);
        if (fields[at].type == NULL) return NULL;
    }
    return type_struct(arena, fields, type->field_count, error);
}

static bool sized_copy(Vector *to, uint32_t to_row, const Vector *from, uint32_t row, Arena *arena,
                       Error *error) {
    const Type *type = from->type;
    if (!type_is_nested(to->type) || from->nulls[row]) {
        return vector_copy_value(to, to_row, from, row, arena, error);
    }
    to->nulls[to_row] = 0;
    Vector *parts = to->children;
    if (type->mixed) {
        parts[0].nulls[to_row] = !mixed_read_size(from->texts[row], &parts[0].doubles[to_row]);
        return vector_copy_value(&parts[1], to_row, from, row, arena, error);
    }
    Span span = type->layout == LAYOUT_LIST ? from->lists[row] : (Span){0};
    bool copied =
        type->layout != LAYOUT_LIST || vector_start_list(to, to_row, span.count, arena, error);
    for (uint32_t at = 0; copied && at < span.count; at++) {
        copied = sized_copy(parts, to->lists[to_row].start + at, from->children, span.start + at,
                            arena, error);
    }
    for (uint32_t field = 0; copied && field < type->field_count; field++) {
        copied = sized_copy(&parts[field], to_row, &from->children[field], row, arena, error);
    }
    return copied;
}

static bool sized_run(Call *call, Error *error) {
    FOR_SELECTED (row, call->selection) {
        if (!sized_copy(call->result, row, call->arguments, row, call->arena, error)) return false;
    }
    return true;
}

const Expression *expression_order_key(ExpressionBuilder *builder, const Expression *value,
                                       Error *error) {
    static const Function sized = {.names = "order key", .run = sized_run};
    if (!type_holds_mixed_kinds(value->type)) return value;
    Expression model = {.kind = EXPRESSION_CALL,
                        .type = sized_type(value->type, builder->arena, error),
                        .arguments = &value,
                        .argument_count = 1,
                        .function = &sized,
                        .run = sized.run,
                        .passed_count = 1};
    return model.type == NULL ? NULL : expression_make(builder, &model, error);
}
