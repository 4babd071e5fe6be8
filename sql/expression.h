// expression.h: typed expressions, and the builders that check and fold them as DuckDB does.
//
// A builder makes each distinct expression once, so two of its expressions are structurally equal
// exactly when they are the same pointer, and a shared part is stored, walked and computed once.
// Whatever reads no row becomes a constant; if computing it fails it is left as it is, to fail only
// the rows that reach it. Once binding ends, nodes are immutable.
//
// Every builder returns NULL with `error` set, and the caller adds the place in the SQL. Arrays
// are copied. A literal keeps its power to adapt until a call or a cast gives it a type.
#ifndef SQL_EXPRESSION_H
#define SQL_EXPRESSION_H

#include "sql/evaluate.h"

typedef struct Function Function;
typedef struct Call Call;
typedef struct Dialect Dialect;

enum { EXPRESSION_DEPTH_MAX = 500, LAMBDA_PARAMETERS_MAX = 3 };

typedef enum {
    EXPRESSION_CONSTANT,    // `value`.
    EXPRESSION_COLUMN,      // Column `index` of the batch.
    EXPRESSION_LANE,        // Lane `index`; NULL where the batch has none.
    EXPRESSION_PLACEHOLDER, // The binder's own, by `index`. It is replaced before evaluation.
    EXPRESSION_PARAMETER,   // Of a lambda. `index` counts those of enclosing lambdas too.
    EXPRESSION_FIELD,       // Field `index` of a STRUCT.
    EXPRESSION_CAST,
    EXPRESSION_TRY, // NULL where its argument fails. If `index` is 1, that counts as excused.
    EXPRESSION_CALL,
    EXPRESSION_AND, // From here on, an argument is computed only for the rows that need it.
    EXPRESSION_OR,
    EXPRESSION_CASE, // Pairs of a condition and a result, then the ELSE.
    EXPRESSION_COALESCE,
    EXPRESSION_LAMBDA, // Its argument is the body, and `index` that of its first parameter.
} ExpressionKind;

struct Expression {
    ExpressionKind kind;
    const Type *type;
    const Expression *const *arguments;
    uint32_t argument_count;
    uint32_t index;

    Vector value;  // CONSTANT: one row.
    bool literal;  // An integer that takes any type it fits, or text that takes any type at all.
    bool forgives; // CAST: it is TRY_CAST.
    bool excused;  // Computed as a whole, it is NULL where it fails, and the row is not a bad one.

    // CALL: the row that was chosen, and what its `bind` hook decided.
    const Function *function;
    bool (*run)(Call *call, Error *error);
    const void *settings;
    uint32_t passed_count;

    // Kept by the builder.
    Bytes spelling; // What tells one constant from another.
    bool varies;    // It calls a function that `varies`, so it is neither folded nor remembered.
    uint32_t depth, use_count, walk_number;
    uint32_t weight; // Its nodes, counting a shared one at each use, up to UINT32_MAX.
    uint32_t reach;  // 0 if it reads the row; else 1 + its least free parameter; else UINT32_MAX.
    uint64_t hash;
    const Expression *rewritten;
};

// Start with `ExpressionBuilder builder = {.arena = arena}`, and use one for a whole query.
typedef struct {
    Arena *arena;
    Expression **nodes; // A hash table.
    uint32_t node_count, slot_count;
    struct OverloadSet *overload_sets; // Of the names called so far.
    uint32_t walk_count;
    uint32_t parameter_count; // Of the lambdas whose bodies are being bound.
    const int64_t *now_us;    // NULL in a query that no one moment stands for.
    const Dialect *dialect;   // NULL for standard rules. See sql/ksql/ksql.h.
    bool standard;            // For the moment the dialect is set aside, as in `expression_apply`.
} ExpressionBuilder;

// Literals. A number is spelled as in SQL, without underscores: "-12" is an integer literal, "1.50"
// a DECIMAL(3,2), and "1e3", or one of more than 38 digits, a DOUBLE.
MUST_CHECK const Expression *expression_number(ExpressionBuilder *builder, Bytes digits,
                                               Error *error);
MUST_CHECK const Expression *expression_text(ExpressionBuilder *builder, Bytes text, Error *error);
MUST_CHECK const Expression *expression_null(ExpressionBuilder *builder, const Type *type,
                                             Error *error);

// A constant of a BOOLEAN or LAYOUT_INTEGER kind, and a copy of any value.
MUST_CHECK const Expression *expression_integer(ExpressionBuilder *builder, TypeKind kind,
                                                int64_t value, Error *error);
MUST_CHECK const Expression *expression_constant(ExpressionBuilder *builder, const Vector *vector,
                                                 uint32_t row, Error *error);

// A COLUMN, LANE or PLACEHOLDER.
MUST_CHECK const Expression *expression_input(ExpressionBuilder *builder, ExpressionKind kind,
                                              uint32_t index, const Type *type, Error *error);
MUST_CHECK const Expression *expression_field(ExpressionBuilder *builder, const Expression *parent,
                                              uint32_t index, Error *error);

typedef enum {
    CAST_IMPLICIT, // Only what a function's argument would undergo.
    CAST_EXPLICIT,
    CAST_TRY,
} CastMode;

// A cast to the type that the operand has makes no node.
MUST_CHECK const Expression *expression_cast(ExpressionBuilder *builder, const Expression *operand,
                                             const Type *type, CastMode mode, Error *error);
MUST_CHECK const Expression *expression_try(ExpressionBuilder *builder, const Expression *operand,
                                            Error *error);

typedef enum {
    UNIFY_VALUES,     // As the branches of a CASE, or the elements of a list.
    UNIFY_ORDER,      // As the sides of `<`: JSON yields to a BOOLEAN, a number or a time.
    UNIFY_COMPARISON, // As the sides of `=`, or a pair of join keys: text too yields to any type.
} UnifyMode;

// Casts each of the items, in place, to their common type, and returns it.
MUST_CHECK const Type *expression_unify(ExpressionBuilder *builder, const Expression **items,
                                        size_t count, UnifyMode mode, Error *error);

// What to order a value by, so that its key (base/key.h) sorts as `vector_compare` does.
MUST_CHECK const Expression *expression_order_key(ExpressionBuilder *builder,
                                                  const Expression *value, Error *error);

// An argument as it was written. A lambda has no `value`: once the function knows the types of the
// parameters, `bind_body` is called with an expression for each.
typedef struct {
    const Expression *value;
    Bytes name; // `name := value`; else of size 0.
    uint32_t parameter_count;
    const Expression *(*bind_body)(void *context, const Expression *const *parameters,
                                   Error *error);
    void *context;
} Argument;

// Chooses among the functions of this name, in any case. Operators are functions too:
//   + - * / // % ^ & | << >> ~ @ ||     = <> < <= > >=     and + and - with one argument
//   "not", "is null", "is not null", "is distinct from", "is not distinct from"
//   "between" (value, low, high), "in" (value, item...), and "coalesce", "nullif", "if"
MUST_CHECK const Expression *expression_call(ExpressionBuilder *builder, Bytes name,
                                             const Argument *arguments, size_t count, Error *error);

// The same for plain arguments, and always the standard function, whatever the dialect. This
// and the next take NULL for an argument that could not be made.
MUST_CHECK const Expression *expression_apply(ExpressionBuilder *builder, const char *name,
                                              const Expression *const *arguments, size_t count,
                                              Error *error);

// An AND, OR, COALESCE or CASE. A CASE with an even number of arguments has no ELSE; for
// `CASE x WHEN y`, pass `x = y`. Conditions are cast to BOOLEAN.
MUST_CHECK const Expression *expression_choice(ExpressionBuilder *builder, ExpressionKind kind,
                                               const Expression *const *arguments, size_t count,
                                               Error *error);

// Another tradition's rules: each member stands in for the builder of its name.
struct Dialect {
    const Expression *(*number)(ExpressionBuilder *builder, Bytes digits, Error *error);
    const Expression *(*cast)(ExpressionBuilder *builder, const Expression *operand,
                              const Type *type, CastMode mode, Error *error);
    const Type *(*unify)(ExpressionBuilder *builder, const Expression **items, size_t count,
                         Error *error);
    const Expression *(*call)(ExpressionBuilder *builder, Bytes name, const Argument *arguments,
                              size_t count, Error *error);
    const Expression *(*choice)(ExpressionBuilder *builder, ExpressionKind kind,
                                const Expression *const *arguments, size_t count, Error *error);
};

// Calls `visit` for each distinct node, parents first, and goes below it if that returns true.
void expression_walk(ExpressionBuilder *builder, const Expression *expression,
                     bool (*visit)(void *context, const Expression *node), void *context);

// Substitutes, parents first. `replace` finds `*replacement` NULL and leaves it so to go below the
// node, or sets it to an expression of the node's type; it returns false to fail.
typedef bool ExpressionReplacer(void *context, const Expression *node,
                                const Expression **replacement, Error *error);
MUST_CHECK const Expression *expression_rewrite(ExpressionBuilder *builder,
                                                const Expression *expression,
                                                ExpressionReplacer *replace, void *context,
                                                Error *error);

// The one row of a constant that is not NULL; else NULL.
static inline const Vector *expression_value(const Expression *expression) {
    bool known = expression->kind == EXPRESSION_CONSTANT && !expression->value.nulls[0];
    return known ? &expression->value : NULL;
}

// For a place that demands a constant: its one row, NULL or not, or else the reason why computing
// it fails, or ERROR_BIND "`what` must be a constant".
MUST_CHECK const Vector *expression_require_constant(ExpressionBuilder *builder,
                                                     const Expression *expression, const char *what,
                                                     Error *error);

#endif
