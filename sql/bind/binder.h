// binder.h: what all parts of the binder share. A function that fails returns false or NULL with
// `binder->error` set. Those that build expressions pass on a NULL argument as their own failure,
// so that a formula needs one check.
#ifndef SQL_BIND_BINDER_H
#define SQL_BIND_BINDER_H

#include "base/suggest.h"
#include "sql/catalog.h"
#include "sql/expression.h"
#include "sql/parse/syntax.h"
#include "sql/sql.h"

enum {
    // A CTE is bound again wherever it is used, and an alias in each clause: all of that counts.
    BIND_WORK_MAX = 1000000, // Terms and columns.
    BIND_DEPTH_MAX = 500,    // Expressions, aliases, CTEs and joins inside each other.
    PLAN_STEPS_MAX = 1000,
};

typedef struct MessageDraft MessageDraft;

typedef struct {
    const BindOptions *options;
    const Structure *structure; // Of the sink; may be NULL.
    MessageDraft *message;      // If the results are for a topic that nobody has declared.
    ExpressionBuilder builder;
    Arena *arena;
    Error *error;
    Missing *missing;
    size_t work;
    uint32_t depth, step_count;
    bool calls_tumble; // As a function, outside GROUP BY.

    // Under ksqlDB's rules, what FROM can name, and what it has named. Else `catalog` is NULL.
    const Catalog *catalog;
    const Definition **sources;
    uint32_t source_count;
} Binder;

// Whether the expression in hand is ksqlDB's. Durations are standard under either set of rules.
static inline bool binder_follows_ksql(const Binder *binder) {
    return binder->catalog != NULL && !binder->builder.standard;
}

// All three are always false.
bool bind_fail(Binder *binder, ErrorCode code, Place place, const char *format, ...)
    PRINTF_LIKE(4, 5);
bool bind_hint(Binder *binder, const char *hint);
bool bind_hint_nearest(Binder *binder, const Suggestion *suggestion); // If it found any.

MUST_CHECK bool bind_spend(Binder *binder, size_t work, Place place);
MUST_CHECK bool bind_enter(Binder *binder, Place place); // On success, `bind_leave` must follow.
void bind_leave(Binder *binder);

MUST_CHECK void *bind_allocate(Binder *binder, size_t count, size_t size);
MUST_CHECK bool expressions_push(Binder *binder, Expressions *list, const Expression *item);
MUST_CHECK bool expressions_push_all(Binder *binder, Expressions *list, Expressions more);
MUST_CHECK bool sort_keys_push(Binder *binder, SortKeys *list, const Expression *key,
                               KeyOrder order);
MUST_CHECK bool sort_keys_push_all(Binder *binder, SortKeys *list, SortKeys more);
bool expressions_equal(Expressions left, Expressions right);
bool sort_keys_equal(SortKeys left, SortKeys right);

// Building. `make_call(binder, "+", left, right)` takes any number of arguments but none.
#define ARGUMENTS(...)                        \
    (const Expression *const[]){__VA_ARGS__}, \
        sizeof((const Expression *const[]){__VA_ARGS__}) / sizeof(const Expression *)
#define make_call(binder, name, ...) make_call_of(binder, name, ARGUMENTS(__VA_ARGS__))
#define make_choice(binder, kind, ...) make_choice_of(binder, kind, ARGUMENTS(__VA_ARGS__))
const Expression *make_call_of(Binder *binder, const char *name, const Expression *const *arguments,
                               size_t count);
const Expression *make_choice_of(Binder *binder, ExpressionKind kind,
                                 const Expression *const *arguments, size_t count);
// The same whatever the dialect, for the binder's own formulas.
const Expression *make_standard_choice(Binder *binder, ExpressionKind kind,
                                       const Expression *const *arguments, size_t count);
const Expression *make_cast(Binder *binder, const Expression *operand, TypeKind kind);
const Expression *make_integer(Binder *binder, TypeKind kind, int64_t value);
const Expression *make_null(Binder *binder);
const Expression *make_text(Binder *binder, Bytes text);
const Expression *make_column(Binder *binder, const Type *row, uint32_t index);
const Expression *make_lane(Binder *binder, Lane lane);

// The same expression over a row in which its columns stand `shift` places further on.
const Expression *make_shifted(Binder *binder, const Expression *expression, int64_t shift);

// Inspecting.
bool expression_is_call(const Expression *expression, const char *function);
bool expression_contains(Binder *binder, const Expression *whole, const Expression *part);

typedef enum { READS_NOTHING, READS_LEFT, READS_RIGHT, READS_BOTH } Sides;

// Lanes and the first `left_count` columns are on the left.
Sides expression_sides(Binder *binder, const Expression *expression, uint32_t left_count);

// Adds the terms of an AND, or else the condition itself.
MUST_CHECK bool expressions_push_terms(Binder *binder, Expressions *terms,
                                       const Expression *condition);

// A constant cast to `kind`, NULL or not. `what` names it if it is no constant.
MUST_CHECK const Vector *bind_constant(Binder *binder, const Expression *expression, TypeKind kind,
                                       const char *what, Place place);

#endif
