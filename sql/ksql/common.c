#include "sql/ksql/common.h"

#include "sql/expression/rows.h"

const Expression *ksql_apply(ExpressionBuilder *builder, const char *name,
                             const Expression *const *arguments, size_t count, Error *error) {
    Argument *written = arena_reserve_array(builder->arena, count, sizeof *written, error);
    if (written == NULL) return NULL;
    for (size_t at = 0; at < count; at++) {
        if (arguments[at] == NULL) return NULL;
        written[at] = (Argument){.value = arguments[at], .name = BYTES("")};
    }
    return ksql_call(builder, bytes_of(name), written, count, error);
}

const Expression *ksql_wrap(ExpressionBuilder *builder, const Function *function,
                            const Expression *operand, const Type *result, Error *error) {
    Expression model = {.kind = EXPRESSION_CALL,
                        .type = result,
                        .arguments = &operand,
                        .argument_count = 1,
                        .function = function,
                        .run = function->run,
                        .passed_count = 1};
    return expression_make(builder, &model, error);
}

bool ksql_run_rows(Call *call, Error *error) {
    KsqlRowKernel *compute = *(KsqlRowKernel *const *)call->function->settings;
    FOR_SELECTED (row, call->selection) {
        if (!compute(call, row, error)) return false;
    }
    return true;
}

bool ksql_fail_nulls(Call *call, Error *error) {
    for (uint32_t at = 0; at < call->argument_count; at++) {
        const Vector *argument = &call->arguments[at];
        if (!vector_has_nulls(argument)) continue;
        FOR_SELECTED (row, call->selection) {
            if (!argument->nulls[row]) continue;
            if (call->failures->muted) {
                failures_add(call->failures, row, ERROR_RANGE, "NULL");
                vector_set_null(call->result, row);
            } else {
                call_fail(call, row, ERROR_RANGE, "an operand is NULL");
            }
        }
        if (!selection_drop_nulls(&call->selection, argument, call->arena, error)) return false;
    }
    return true;
}

// The characters from U+E000 to U+FFFF follow all surrogates, so their lead bytes go last.
static int utf16_rank(uint8_t byte) {
    return byte == 0xee || byte == 0xef ? byte + 0x10 : byte;
}

static int order_bytes(Bytes left, Bytes right, bool is_text) {
    size_t common = MIN(left.size, right.size), at = 0;
    while (at < common && left.data[at] == right.data[at]) {
        at++;
    }
    if (at == common) return (left.size > right.size) - (left.size < right.size);
    if (is_text) return utf16_rank(left.data[at]) - utf16_rank(right.data[at]);
    return (left.data[at] ^ 0x80) - (right.data[at] ^ 0x80);
}

int ksql_order(const Vector *left, uint32_t left_row, const Vector *right, uint32_t right_row) {
    if (left->type->layout != LAYOUT_BYTES) return vector_compare(left, left_row, right, right_row);
    return order_bytes(left->texts[left_row], right->texts[right_row],
                       left->type->kind == TYPE_TEXT);
}

bool ksql_bind_canonical(Binding *binding, Error *error) {
    for (uint32_t at = 0; at < binding->argument_count; at++) {
        binding->arguments[at] = ksql_canonical(binding->builder, binding->arguments[at], error);
        if (binding->arguments[at] == NULL) return false;
    }
    return true;
}

bool ksql_bind_number(Binding *binding, Error *error) {
    const Type *type = binding->arguments[0]->type;
    return type_is_numeric(type) ||
           error_set(error, ERROR_BIND, "%.*s needs a number, not %s",
                     BYTES_SHOWN(function_name(binding->function)), ksql_type_name(type).text);
}

bool ksql_bind_list_of_first(Binding *binding, Error *error) {
    return list_bind_result(binding, binding->arguments[0]->type, error);
}

bool ksql_bind_alike(Binding *binding, Error *error) {
    const Expression **items = binding->arguments;
    for (uint32_t at = 0; at < binding->argument_count; at++) {
        if (binding->written[at].value->type->kind == TYPE_NULL) {
            items[at] = binding->written[at].value;
        }
    }
    const Type *type = ksql_unify_strictly(binding->builder, items, binding->argument_count, error);
    if (type == NULL) return false;
    binding->result = type;
    return type->kind != TYPE_NULL ||
           error_set(error, ERROR_BIND, "every argument is NULL, so the result has no type");
}
