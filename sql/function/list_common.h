// list_common.h: what the families of list and map functions share. An *element* here is a row of
// a list's `children`. Rows may share elements, so a kernel reaches them only through their spans.
#ifndef SQL_FUNCTION_LIST_COMMON_H
#define SQL_FUNCTION_LIST_COMMON_H

#include "base/key.h"
#include "sql/function/families.h"

// In one list that a function makes longer than its arguments.
enum { LIST_ELEMENTS_MAX = 1000 * 1000 };

#define FOR_ELEMENTS(element, span) \
    for (uint32_t element = (span).start; (element) < (span).start + (span).count; (element)++)

// A NULL list has no elements.
static inline Span list_span(const Vector *list, uint32_t row) {
    return list->nulls[row] ? (Span){0} : list->lists[row];
}

// The element at a position that counts from 1, or VECTOR_NO_ROW.
static inline uint32_t list_element_at(Span span, int64_t position) {
    return position < 1 || position > span.count ? VECTOR_NO_ROW
                                                 : span.start + (uint32_t)position - 1;
}

// Whether so many elements are within LIST_ELEMENTS_MAX; if not, it fails the row.
MUST_CHECK bool list_fits(Call *call, uint32_t row, uint64_t count);

// Kernels that ksqlDB's functions use too.
bool list_length(Call *call, Error *error);    // Of a map too.
bool list_extract(Call *call, Error *error);   // list[position]
bool list_transform(Call *call, Error *error); // By the lambda that is the second argument.
bool map_value(Call *call, Error *error);      // map[key]
bool struct_pack(Call *call, Error *error);

// A list of each map's keys, values or entries, as the row's variant says.
enum { MAP_KEYS, MAP_VALUES, MAP_ENTRIES }; // The first two are an entry's fields.
bool map_list(Call *call, Error *error);
bool map_bind_list(Binding *binding, Error *error);

// The first element of the span that equals a value, NULL equalling NULL; else VECTOR_NO_ROW.
uint32_t list_find(const Vector *elements, Span span, const Vector *value, uint32_t value_row);

// Appends the elements of a span, as uint32_t, in sorted order. Ties keep their order.
void list_order(Buffer *ordered, const Vector *elements, Span span, KeyOrder order);

// `list_find` for many values, in time that does not grow as the square. Start from zeros, open it
// on one span after another, and close it once.
typedef struct {
    const Vector *elements;
    Span span;
    Buffer ordered; // Empty for a short span.
} ListIndex;

void list_index_open(ListIndex *index, const Vector *elements, Span span);
uint32_t list_index_find(const ListIndex *index, const Vector *value, uint32_t value_row);
MUST_CHECK bool list_index_close(ListIndex *index, Error *error);

// Most results are made by naming, for each row, the elements that it takes from one vector.
typedef struct {
    Call *call;
    void *context;
    Buffer picks;    // A uint32_t for each element so far; VECTOR_NO_ROW is a NULL.
    ListIndex index; // For the picking function's own use.
} ListPicker;

typedef void ListPick(ListPicker *picker, uint32_t row); // It may fail the row.

static inline void list_pick(ListPicker *picker, uint32_t element) {
    buffer_append(&picker->picks, (Bytes){(const uint8_t *)&element, sizeof element});
}

// Fills the call's result, which is a list of the type of `source`.
MUST_CHECK bool list_pick_rows(Call *call, ListPick *pick, void *context, const Vector *source,
                               Error *error);

// The members of a row whose result is what a ListPick takes from its first argument.
bool list_rearrange(Call *call, Error *error);
#define PICKS(function)                                     \
    .run = list_rearrange, .settings = &(ListPick *const) { \
        function                                            \
    }

// Fills the call's result with the one element of `source` that `choose` names for each row.
MUST_CHECK bool list_choose_rows(Call *call, uint32_t (*choose)(const Call *call, uint32_t row),
                                 const Vector *source, Error *error);

// Copies the elements of a span to the end of `to`.
MUST_CHECK bool list_copy_elements(Vector *to, const Vector *from, Span span, Arena *arena,
                                   Error *error);

// The elements of the call's first argument laid end to end, so that expressions can run on them.
typedef struct {
    Vector columns[2]; // The element, and its position from 1.
    uint32_t *owners;  // The row of the call that each comes from.
    Selection all;
} ListSpread;

// Also writes where each selected row's elements went to `spans`, unless that is NULL.
MUST_CHECK bool list_spread(Call *call, ListSpread *spread, Span *spans, Error *error);

// Folds each row's elements into the call's result by a lambda, which takes the total and then the
// element and its position, or a MAP's key and value.
typedef struct {
    const Vector *lists;
    const Vector *initial; // NULL to start from the first element.
    uint32_t lambda;       // Which argument it is.
} ListFold;
MUST_CHECK bool list_fold(Call *call, const ListFold *fold, Error *error);

// For `bind` hooks.
static inline const Type *list_element_type(const Binding *binding, uint32_t argument) {
    return binding->arguments[argument]->type->element;
}

// Gives all of the arguments, and the result, one type.
MUST_CHECK bool list_bind_alike(Binding *binding, Error *error);

// These two take NULL for a type that could not be made.
MUST_CHECK bool list_bind_result(Binding *binding, const Type *element, Error *error);
MUST_CHECK bool list_bind_cast(Binding *binding, uint32_t argument, const Type *element,
                               Error *error);

// Casts an argument so that it can be compared with values of a type, and returns the type that
// those must take.
MUST_CHECK const Type *list_bind_sought(Binding *binding, uint32_t argument, const Type *type,
                                        Error *error);

#endif
