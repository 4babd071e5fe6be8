// function.h: scalar functions and operators. Each overload is one row of its family's table, which
// serves binding, the manual and the tests alike. sql/function/families.c lists the families.
//
//   static bool text_size(Call *call, Error *error) {
//       (void)error;
//       FOR_SELECTED (row, call->selection) {
//           call->result->integers[row] = (int64_t)call->arguments[0].texts[row].size;
//       }
//       return true;
//   }
//   {"strlen", {TYPE_TEXT}, TYPE_BIGINT, .run = text_size,
//    .manual = {"text", "The number of bytes.", "strlen('né')", "3"}},
//
// A row's result depends on that row's arguments alone, unless the function `varies`.
#ifndef SQL_FUNCTION_H
#define SQL_FUNCTION_H

#include "sql/expression.h"

enum { FUNCTION_PARAMETERS_MAX = 7 };
#define TEXT_BYTES_MAX (64 * MIB) // Of one value that a function makes.
#define TEXT_TOO_LONG "the result would exceed the limit of 64 MiB"

// A parameter is a TypeKind, to which the argument is cast, or one of these. TYPE_DECIMAL takes any
// DECIMAL, or an integer as the least one that holds it. TYPE_LIST, TYPE_MAP and TYPE_STRUCT take
// any of their kind; a NULL comes as a NULL[] or a MAP(NULL, NULL), or stays as it is for a STRUCT.
enum {
    TAKES_ANY = TYPE_STRUCT + 1, // As it is, TYPE_NULL included.
    TAKES_AS_TEXT,               // Anything, cast to VARCHAR.
    TAKES_INTEGER,               // TINYINT to HUGEINT: all such arguments are cast to one type.
    TAKES_NUMBER,     // Likewise for any number, except that each DECIMAL keeps its own digits.
    TAKES_SAME,       // Anything: all such arguments are unified as values,
    TAKES_ORDERED,    // or as for `<`,
    TAKES_COMPARABLE, // or as for `=`.
    TAKES_LAMBDA,     // The `bind` hook calls `binding_lambda`.
};

// One run of a kernel over a batch.
struct Call {
    const Function *function;
    const void *settings;
    const Vector *arguments; // Constants too have a value in each selected row. A lambda has none.
    uint32_t argument_count;
    Selection selection; // Never empty. Without `sees_nulls`, no argument is NULL in these rows.
    // Fresh, as from `vector_create`, but values that are not nested are not zeroed. A kernel gives
    // each selected row a value, or calls `vector_set_null` or `call_fail`. It may borrow text and
    // list elements from its arguments and settings, or replace the whole handle.
    Vector *result;
    Arena *arena; // The batch's.
    Failures *failures;
    Buffer text; // Empty at first: where a text is put together for `call_keep_text`.

    const Expression *expression;
    const struct EvaluationFrame *frame;
};

// False only when the whole batch fails, as when memory runs out.
typedef bool Kernel(Call *call, Error *error);

// One call being bound. The arguments have been cast as the row asks, and the other members hold
// the row's values; a hook changes what it needs to, and allocates from `builder->arena`.
typedef struct {
    ExpressionBuilder *builder;
    const Function *function;
    const Argument *written; // For the names.
    const Expression *
        *arguments; // A lambda is NULL at first. See `expression_value` for constants.
    uint32_t argument_count;
    uint32_t passed_count; // Lower it to spare the kernel trailing constants that `settings` holds.
    const Type *result;
    Kernel *run;
    const void *settings; // Immutable, and decided by the arguments and the result's type alone.
    const Expression *replacement; // Set it when the call is only a way to write this.
} Binding;

// The program holds many hundreds of these, so their members leave no gaps.
struct Function {
    const char *names; // In lower case; aliases follow the name after commas: "ceil,ceiling".
    uint8_t parameters[FUNCTION_PARAMETERS_MAX];
    uint8_t result; // A TypeKind. If 0, the first argument's type, unless `bind` sets another.
    Kernel *run;
    bool (*bind)(Binding *binding, Error *error); // May be NULL.
    const void *settings;                         // For a kernel that serves several rows,
    int variant;                                  // as is this.
    uint8_t optional_count;                       // So many of the last parameters may be left out.
    bool variadic : 1;                            // The last parameter may be repeated.
    bool takes_names : 1;                         // Arguments may be written `name := value`.
    // Otherwise a NULL argument makes the result NULL, and neither hook nor kernel sees a constant
    // NULL or TYPE_NULL, unless the hook is needed for the result's type (`result` is 0).
    bool sees_nulls : 1;
    // For the hottest kernels: a constant argument has only row 0. See `call_row_mask`.
    bool takes_constants : 1;
    bool varies : 1;     // Its result is not decided by its arguments, as with a random number.
    bool multiplies : 1; // Its list can be far larger than its arguments, as a series is.
    // Optional, for a BOOLEAN result that never fails: writes the selected rows for which it is
    // true, and returns their number. It has no `result`, and must pass over NULL rows itself.
    // It also serves where `run` is NULL.
    size_t (*filter)(const Call *call, uint32_t *rows);
    // A further overload that needs no entry of its own leaves this out.
    struct {
        const char *parameters; // "text, start[, length]"
        const char *summary;    // One sentence.
        const char *example;    // An expression,
        const char *gives;      // and its value cast to VARCHAR, or "NULL".
    } manual;
};

typedef struct {
    const char *title; // Its heading in the manual. Neighbouring families may share one.
    const Function *functions;
    size_t count;
} FunctionFamily;

// The families in the manual's order; NULL past the last. Of overloads that fit equally well, the
// first is chosen.
const FunctionFamily *function_family(size_t index);

bool function_exists(Bytes name);
Bytes function_name(const Function *function);                  // The first of its names.
void function_format(Buffer *buffer, const Function *function); // "round(DOUBLE, [INTEGER])".

// For `bind` hooks. Casts an argument in place, as CAST does.
MUST_CHECK bool binding_cast(Binding *binding, uint32_t argument, const Type *type, Error *error);

// A `bind` hook for a call whose result is its first argument.
MUST_CHECK bool binding_pass_through(Binding *binding, Error *error);

// Binds a lambda that may name from `least` to `count` parameters of these types. Its body is cast
// to `result` unless that is NULL; the lambda's type is then the body's.
MUST_CHECK bool binding_lambda(Binding *binding, uint32_t argument, const Type *const *types,
                               uint32_t least, uint32_t count, const Type *result, Error *error);

// For kernels. A loop over the rows of a selection.
#define FOR_SELECTED(row, selection)       \
    for (uint32_t row##_at = 0, (row) = 0; \
         row##_at < (selection).count && ((row) = (selection).rows[row##_at], true); row##_at++)

// With `takes_constants`, an argument's value for a row is at `row & mask`.
static inline uint32_t call_row_mask(const Call *call, uint32_t argument) {
    return call->expression->arguments[argument]->kind == EXPRESSION_CONSTANT ? 0 : UINT32_MAX;
}

// Fail one row, and make it NULL. The reason is put after the call and its values, so say only why:
// "could not compute factorial(-1): " "the number is negative".
void call_fail(Call *call, uint32_t row, ErrorCode code, const char *format, ...) PRINTF_LIKE(4, 5);
void call_fail_with(Call *call, uint32_t row, const Error *reason);

// Whether a text of this size is within TEXT_BYTES_MAX; if not, it fails the row.
MUST_CHECK bool call_text_fits(Call *call, uint32_t row, uint64_t size);

// Makes the row's value `size` bytes for the kernel to fill; it may then lower the value's size.
MUST_CHECK uint8_t *call_reserve_text(Call *call, uint32_t row, size_t size, Error *error);

// Moves `call->text` into the row, leaving it empty. A text that is too long fails the row.
MUST_CHECK bool call_keep_text(Call *call, uint32_t row, Error *error);

// Computes a lambda for the selected rows of `parameters`, which are vectors of `count` rows: one
// for each type that it was bound with. Row i stands in row `owners[i]` of the call, whose columns
// it reads, and which fails and becomes NULL if it does. Each of the `count` owners must be a row
// of the call, or VECTOR_NO_ROW where it is not selected.
MUST_CHECK bool call_lambda(Call *call, uint32_t argument, const Vector *parameters,
                            const uint32_t *owners, uint32_t count, Selection selection,
                            Vector *result, Error *error);

#endif
