#include "sql/function/text_common.h"

bool text_run_rows(Call *call, Error *error) {
    TextRowFunction function = *(const TextRowFunction *)call->settings;
    FOR_SELECTED (row, call->selection) {
        if (function.compute != NULL) {
            function.compute(call, row);
            continue;
        }
        function.write(call, row);
        if (!call_keep_text(call, row, error)) return false;
    }
    return true;
}

uint32_t text_list_grow(Call *call, uint32_t row, Error *error) {
    Vector *elements = call->result->children;
    uint32_t index = elements->count;
    if (!vector_extend(elements, 1, call->arena, error)) return VECTOR_NO_ROW;
    Span *list = &call->result->lists[row];
    if (list->count++ == 0) list->start = index;
    return index;
}

bool text_list_append(Call *call, uint32_t row, Bytes text, Error *error) {
    uint32_t index = text_list_grow(call, row, error);
    if (index == VECTOR_NO_ROW) return false;
    call->result->children->texts[index] = text;
    return true;
}

bool text_list_bind(Binding *binding, Error *error) {
    binding->result = type_list(binding->builder->arena, type_of(TYPE_TEXT), error);
    return binding->result != NULL;
}
