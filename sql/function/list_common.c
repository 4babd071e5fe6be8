#include "sql/function/list_common.h"

#include <stdlib.h>

enum { LIST_SCANNED_MAX = 32 }; // Up to this length, looking at each element beats sorting them.

bool list_fits(Call *call, uint32_t row, uint64_t count) {
    if (count <= LIST_ELEMENTS_MAX) return true;
    call_fail(call, row, ERROR_RANGE, "the result would exceed the limit of %d elements",
              LIST_ELEMENTS_MAX);
    return false;
}

bool list_length(Call *call, Error *error) {
    (void)error;
    FOR_SELECTED (row, call->selection) {
        call->result->integers[row] = call->arguments[0].lists[row].count;
        if (call->argument_count > 1 && call->arguments[1].integers[row] != 1) {
            call_fail(call, row, ERROR_RANGE, "only dimension 1 can be measured");
        }
    }
    return true;
}

uint32_t list_find(const Vector *elements, Span span, const Vector *value, uint32_t value_row) {
    Layout layout = value->nulls[value_row] ? LAYOUT_NONE : value->type->layout;
    FOR_ELEMENTS (element, span) {
        bool equal = false;
        if (layout != LAYOUT_BYTES && layout != LAYOUT_INTEGER) {
            equal = vector_compare(elements, element, value, value_row) == 0;
        } else if (!elements->nulls[element]) {
            equal = layout == LAYOUT_BYTES
                        ? bytes_equal(elements->texts[element], value->texts[value_row])
                        : elements->integers[element] == value->integers[value_row];
        }
        if (equal) return element;
    }
    return VECTOR_NO_ROW;
}

typedef struct {
    const Vector *elements;
    KeyOrder order;
} ListOrdering;

static int list_compare_elements(const void *left_at, const void *right_at, void *context) {
    const ListOrdering *ordering = context;
    const Vector *elements = ordering->elements;
    uint32_t left = load_le32(left_at), right = load_le32(right_at);
    int order = vector_compare(elements, left, elements, right);
    if (order == 0) return (left > right) - (left < right);
    bool has_null = elements->nulls[left] || elements->nulls[right];
    bool reversed = has_null ? ordering->order.nulls_first : ordering->order.descending;
    return (order < 0) == reversed ? 1 : -1;
}

void list_order(Buffer *ordered, const Vector *elements, Span span, KeyOrder order) {
    uint8_t *to = buffer_reserve(ordered, span.count * sizeof(uint32_t));
    if (to == NULL) return;
    for (uint32_t at = 0; at < span.count; at++) {
        store_le32(to + at * sizeof(uint32_t), span.start + at);
    }
    qsort_r(to, span.count, sizeof(uint32_t), list_compare_elements,
            &(ListOrdering){elements, order});
    ordered->size += span.count * sizeof(uint32_t);
}

void list_index_open(ListIndex *index, const Vector *elements, Span span) {
    index->elements = elements;
    index->span = span;
    index->ordered.size = 0;
    if (span.count > LIST_SCANNED_MAX) list_order(&index->ordered, elements, span, (KeyOrder){0});
}

uint32_t list_index_find(const ListIndex *index, const Vector *value, uint32_t value_row) {
    if (index->ordered.size == 0) return list_find(index->elements, index->span, value, value_row);
    uint32_t found = VECTOR_NO_ROW;
    for (uint32_t low = 0, high = index->span.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        uint32_t element = load_le32(index->ordered.data + middle * sizeof element);
        int order = vector_compare(index->elements, element, value, value_row);
        if (order == 0) found = element;
        if (order < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return found;
}

bool list_index_close(ListIndex *index, Error *error) {
    bool sound = buffer_check(&index->ordered, error);
    buffer_release(&index->ordered);
    return sound;
}

static bool list_check_total(uint64_t count, Error *error) {
    return count <= VECTOR_ROWS_MAX ||
           error_set(error, ERROR_LIMIT, "a batch holds more than %d list elements",
                     VECTOR_ROWS_MAX);
}

bool list_pick_rows(Call *call, ListPick *pick, void *context, const Vector *source, Error *error) {
    ListPicker picker = {.call = call, .context = context};
    uint32_t count = 0;
    FOR_SELECTED (row, call->selection) {
        if (count > VECTOR_ROWS_MAX) break;
        pick(&picker, row);
        uint32_t end = (uint32_t)(picker.picks.size / sizeof(uint32_t));
        call->result->lists[row] = (Span){count, end - count};
        count = end;
    }
    const void *picks = picker.picks.data;
    bool done = list_index_close(&picker.index, error) && buffer_check(&picker.picks, error) &&
                list_check_total(count, error) &&
                vector_gather(call->result->children, source, picks, count, call->arena, error);
    buffer_release(&picker.picks);
    return done;
}

bool list_rearrange(Call *call, Error *error) {
    ListPick *pick = *(ListPick *const *)call->settings;
    return list_pick_rows(call, pick, NULL, call->arguments->children, error);
}

bool list_choose_rows(Call *call, uint32_t (*choose)(const Call *call, uint32_t row),
                      const Vector *source, Error *error) {
    uint32_t count = call->result->count;
    uint32_t *chosen = arena_reserve_array(call->arena, count, sizeof *chosen, error);
    if (chosen == NULL) return false;
    memset(chosen, 0xff, count * sizeof *chosen); // VECTOR_NO_ROW.
    FOR_SELECTED (row, call->selection) {
        chosen[row] = choose(call, row);
    }
    return vector_gather(call->result, source, chosen, count, call->arena, error);
}

bool list_copy_elements(Vector *to, const Vector *from, Span span, Arena *arena, Error *error) {
    uint32_t next = to->count;
    if (!vector_extend(to, span.count, arena, error)) return false;
    FOR_ELEMENTS (element, span) {
        if (!vector_copy_value(to, next++, from, element, arena, error)) return false;
    }
    return true;
}

bool list_spread(Call *call, ListSpread *spread, Span *spans, Error *error) {
    const Vector *lists = call->arguments;
    Arena *arena = call->arena;
    uint64_t total = 0;
    FOR_SELECTED (row, call->selection) {
        total += lists->lists[row].count;
    }
    if (!list_check_total(total, error)) return false;
    uint32_t count = (uint32_t)total, next = 0;
    uint32_t *sources = arena_reserve_array(arena, count, sizeof *sources, error);
    spread->owners = arena_reserve_array(arena, count, sizeof *spread->owners, error);
    if (sources == NULL || spread->owners == NULL ||
        !vector_create(&spread->columns[1], type_of(TYPE_BIGINT), count, arena, error)) {
        return false;
    }
    FOR_SELECTED (row, call->selection) {
        Span span = lists->lists[row];
        if (spans != NULL) spans[row] = (Span){next, span.count};
        for (uint32_t at = 0; at < span.count; at++, next++) {
            sources[next] = span.start + at;
            spread->owners[next] = row;
            spread->columns[1].integers[next] = at + 1;
        }
    }
    return selection_all(&spread->all, count, arena, error) &&
           vector_gather(&spread->columns[0], lists->children, sources, count, arena, error);
}

bool list_bind_alike(Binding *binding, Error *error) {
    binding->result = expression_unify(binding->builder, binding->arguments,
                                       binding->argument_count, UNIFY_VALUES, error);
    return binding->result != NULL;
}

bool list_bind_result(Binding *binding, const Type *element, Error *error) {
    binding->result = element == NULL ? NULL : type_list(binding->builder->arena, element, error);
    return binding->result != NULL;
}

bool list_bind_cast(Binding *binding, uint32_t argument, const Type *element, Error *error) {
    const Type *type = element == NULL ? NULL : type_list(binding->builder->arena, element, error);
    return type != NULL && binding_cast(binding, argument, type, error);
}

const Type *list_bind_sought(Binding *binding, uint32_t argument, const Type *type, Error *error) {
    const Expression *pair[] = {expression_null(binding->builder, type, error),
                                binding->arguments[argument]};
    if (pair[0] == NULL) return NULL;
    type = expression_unify(binding->builder, pair, COUNT_OF(pair), UNIFY_ORDER, error);
    binding->arguments[argument] = pair[1];
    return type;
}
