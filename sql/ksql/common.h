// common.h: what the families of ksqlDB's functions share. Their rows are those of sql/function.h,
// read by the rules of overload.c:
//
//   a TypeKind   that kind, or one that widens to it; a STRING also serves for a time
//   TAKES_ANY    anything, as it is
//   TAKES_SAME   anything, but all such arguments must have one type, or widen to one
//   TAKES_UNIT   a time unit, which comes as a BIGINT of milliseconds
#ifndef SQL_KSQL_COMMON_H
#define SQL_KSQL_COMMON_H

#include "sql/expression/node.h"
#include "sql/function/list_common.h"
#include "sql/function/text_common.h"
#include "sql/ksql/ksql.h"

// A time unit is a constant of a kind that ksqlDB's SQL cannot make.
#define TAKES_UNIT TYPE_SMALLINT

extern const FunctionFamily ksql_arithmetic_operators, ksql_comparison_operators,
    ksql_nested_operators, ksql_null_functions, ksql_math_functions, ksql_rounding_functions,
    ksql_text_functions, ksql_mask_functions, ksql_regex_functions, ksql_bytes_functions,
    ksql_json_functions, ksql_url_functions, ksql_array_functions, ksql_map_functions,
    ksql_lambda_functions, ksql_time_functions, ksql_time_text_functions, ksql_table_functions;

#define KSQL_FAMILY(name, title, rows) const FunctionFamily name = {title, rows, COUNT_OF(rows)}

// The members of `ksql_dialect` that have files of their own.
const Expression *ksql_call(ExpressionBuilder *builder, Bytes name, const Argument *arguments,
                            size_t count, Error *error);
const Expression *ksql_cast(ExpressionBuilder *builder, const Expression *operand, const Type *type,
                            CastMode mode, Error *error);
const Type *ksql_unify(ExpressionBuilder *builder, const Expression **items, size_t count,
                       Error *error);

// `ksql_call` for plain arguments.
MUST_CHECK const Expression *ksql_apply(ExpressionBuilder *builder, const char *name,
                                        const Expression *const *arguments, size_t count,
                                        Error *error);

// A call of a row that no name finds, with one argument.
MUST_CHECK const Expression *ksql_wrap(ExpressionBuilder *builder, const Function *function,
                                       const Expression *operand, const Type *result, Error *error);

// A conversion whose failure is the enclosing expression's. An `exact` one never rounds a DECIMAL.
MUST_CHECK const Expression *ksql_convert(ExpressionBuilder *builder, const Expression *operand,
                                          const Type *type, bool exact, Error *error);
bool ksql_cast_exists(const Type *from, const Type *to);

// Whether values of one kind serve for another, unasked.
bool ksql_kind_widens(TypeKind from, TypeKind to);

// As `ksql_unify`, but a literal counts only by its type: '1' is no number, and 1 no STRING.
MUST_CHECK const Type *ksql_unify_strictly(ExpressionBuilder *builder, const Expression **items,
                                           size_t count, Error *error);

// The value with the entries of every MAP in it ordered by key, so that equal values are alike for
// `vector_compare` and base/key.h.
MUST_CHECK const Expression *ksql_canonical(ExpressionBuilder *builder, const Expression *value,
                                            Error *error);

bool ksql_bind_canonical(Binding *binding, Error *error); // Does so to every argument.

// A BOOLEAN that fails where the condition is NULL.
MUST_CHECK const Expression *ksql_condition(ExpressionBuilder *builder, const Expression *value,
                                            const char *user, Error *error);

// Java's order for two values of one type that is not nested, neither of them NULL: text by UTF-16
// code units, and bytes as signed.
int ksql_order(const Vector *left, uint32_t left_row, const Vector *right, uint32_t right_row);

// For a kernel that sees NULLs: fails the rows in which an argument is NULL, and leaves them out of
// the call's selection.
MUST_CHECK bool ksql_fail_nulls(Call *call, Error *error);

// Leaves each row of the call's result, a MAP, with one entry for each key: the last.
MUST_CHECK bool ksql_map_keep_last(Call *call, Error *error);

// Appends an entry to a MAP<STRING, STRING>, as `text_list_append` does to a list.
MUST_CHECK bool ksql_map_append(Call *call, uint32_t row, Bytes key, Bytes value, Error *error);
bool ksql_bind_text_map(Binding *binding, Error *error);

bool ksql_bind_number(Binding *binding, Error *error); // Refuses any other first argument.

bool ksql_bind_list_of_first(Binding *binding, Error *error); // An ARRAY of the first's type.

// Gives the arguments and the result one type.
bool ksql_bind_alike(Binding *binding, Error *error);

// For a function whose rows need nothing but their own arguments, and may allocate.
typedef bool KsqlRowKernel(Call *call, uint32_t row, Error *error);
bool ksql_run_rows(Call *call, Error *error);
#define EACH_ROW(function)                                \
    ksql_run_rows, .settings = (KsqlRowKernel *const[]) { \
        (function)                                        \
    }

// Java's int and long keep the low bits of what does not fit.
static inline int64_t ksql_wrap_integer(TypeKind kind, uint64_t bits) {
    return kind == TYPE_INTEGER ? (int32_t)(uint32_t)bits : (int64_t)bits;
}

// Java's cast of a double to a long: it cuts the fraction, saturates, and makes NaN 0.
static inline int64_t ksql_saturate(double value) {
    if (__builtin_isnan(value)) return 0;
    return value >= 0x1p63 ? INT64_MAX : value <= -0x1p63 ? INT64_MIN : (int64_t)value;
}

#endif
