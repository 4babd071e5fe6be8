// window.c: TUMBLE, HOP and SESSION. In GROUP BY one of them is the query's window; the same call
// after grouping is that window's start. Anywhere else TUMBLE is an ordinary function.
#include "base/value/calendar.h"
#include "sql/bind/scope.h"

enum { WINDOW_MONTHS_MAX = 12 * 10000, HOP_OVERLAP_MAX = 1000000 };
#define WINDOW_US_MAX (366 * 10000 * DAY_US)

static const struct {
    const char *function;
    uint32_t argument_count;
    const char *example;
} window_forms[] = {
    [WINDOW_TUMBLE] = {"tumble", 2, "TUMBLE(time, INTERVAL 1 MINUTE)"},
    [WINDOW_HOP] = {"hop", 3, "HOP(time, INTERVAL 1 MINUTE, INTERVAL 5 MINUTE), the slide first"},
    [WINDOW_SESSION] = {"session", 2, "SESSION(time, INTERVAL 30 MINUTE)"},
};

static WindowKind syntax_window_kind(const Syntax *syntax) {
    for (WindowKind kind = WINDOW_TUMBLE; kind < COUNT_OF(window_forms); kind++) {
        if (syntax_is_call(syntax, window_forms[kind].function)) return kind;
    }
    return WINDOW_NONE;
}

bool syntax_is_window(const Syntax *syntax) {
    return syntax_window_kind(syntax) != WINDOW_NONE;
}

static const Expression *window_bind_time(Scope *scope, const Syntax *syntax) {
    Binder *binder = scope->binder;
    const Expression *time = bind_expression(scope, syntax);
    if (time == NULL) return NULL;
    TypeKind kind = time->type->kind;
    if (kind == TYPE_TIMESTAMP || kind == TYPE_TIMESTAMPTZ || kind == TYPE_DATE ||
        kind == TYPE_TEXT || kind == TYPE_JSON || kind == TYPE_NULL) {
        return make_cast(binder, time, TYPE_TIMESTAMP);
    }
    bind_fail(binder, ERROR_BIND, syntax->place, "a window's time must be a TIMESTAMP, not %s",
              type_name(time->type).text);
    if (type_is_numeric(time->type)) {
        bind_hint(binder, "use epoch_ms(x) for milliseconds since 1970, or to_timestamp(x) for "
                          "seconds");
    }
    return NULL;
}

bool window_measure(Interval width, int64_t *length, bool *in_months) {
    *in_months = width.months != 0;
    *length = width.months;
    if (*in_months ? width.days != 0 || width.microseconds != 0
                   : !interval_to_microseconds(width, length)) {
        return false;
    }
    return *length > 0 && *length <= (*in_months ? WINDOW_MONTHS_MAX : WINDOW_US_MAX);
}

static const Expression *window_read_width(Scope *scope, const Syntax *syntax, int64_t *length,
                                           bool *in_months) {
    Binder *binder = scope->binder;
    const Expression *width = bind_expression(scope, syntax);
    if (width != NULL && width->type->kind != TYPE_INTERVAL && width->type->kind != TYPE_TEXT) {
        bind_fail(binder, ERROR_BIND, syntax->place, "a window's width must be an INTERVAL, not %s",
                  type_name(width->type).text);
        bind_hint(binder, "give it a unit, as in INTERVAL 60 SECOND");
        return NULL;
    }
    const Vector *value =
        bind_constant(binder, width, TYPE_INTERVAL, "a window's width", syntax->place);
    if (value == NULL) return NULL;
    if (value->nulls[0] || !window_measure(value->intervals[0], length, in_months)) {
        bind_fail(binder, ERROR_BIND, syntax->place,
                  "a window's width must be above zero, at most 10,000 years, and either whole "
                  "months or no months");
        return NULL;
    }
    return make_cast(binder, width, TYPE_INTERVAL);
}

// ksqlDB's rules have no INTERVAL.
static const Expression *window_bind_width(Scope *scope, const Syntax *syntax, int64_t *length,
                                           bool *in_months) {
    ExpressionBuilder *builder = &scope->binder->builder;
    bool was_standard = builder->standard;
    builder->standard = true;
    const Expression *width = window_read_width(scope, syntax, length, in_months);
    builder->standard = was_standard;
    return width;
}

static bool window_check(Binder *binder, const Syntax *call, const Windowing *windowing,
                         bool slides_by_months) {
    if (windowing->kind == WINDOW_SESSION && windowing->in_months) {
        bind_fail(binder, ERROR_BIND, call->place, "a session's gap cannot be in months");
        return bind_hint(binder, "months differ in length: give it in days");
    }
    if (slides_by_months != windowing->in_months) {
        return bind_fail(binder, ERROR_BIND, call->place,
                         "HOP's slide and size must both be in months, or neither");
    }
    return windowing->size / windowing->slide <= HOP_OVERLAP_MAX ||
           bind_fail(binder, ERROR_LIMIT, call->place, "each row would be in more than %d windows",
                     HOP_OVERLAP_MAX);
}

// Reads the call in the clause in hand, and returns its last width.
static const Expression *window_read(Scope *scope, const Syntax *call, GroupWindow *window) {
    Binder *binder = scope->binder;
    WindowKind kind = syntax_window_kind(call);
    Syntax *const *arguments = call->arguments.items;
    if (call->arguments.count != window_forms[kind].argument_count || call->clauses != NULL) {
        bind_fail(binder, ERROR_BIND, call->place, "%.*s takes %" PRIu32 " plain arguments",
                  BYTES_SHOWN(call->text), window_forms[kind].argument_count);
        error_hint(binder->error, "write %s", window_forms[kind].example);
        return NULL;
    }
    Windowing *windowing = &window->windowing;
    *windowing = (Windowing){.kind = kind, .origin_us = WINDOW_ORIGIN_US};
    bool slides_by_months;
    window->time = window_bind_time(scope, arguments[0]);
    if (window->time == NULL ||
        window_bind_width(scope, arguments[1], &windowing->slide, &slides_by_months) == NULL) {
        return NULL;
    }
    const Expression *width = window_bind_width(scope, arguments[call->arguments.count - 1],
                                                &windowing->size, &windowing->in_months);
    return width != NULL && window_check(binder, call, windowing, slides_by_months) ? width : NULL;
}

static bool windows_equal(const GroupWindow *left, const GroupWindow *right) {
    const Windowing *first = &left->windowing, *second = &right->windowing;
    return left->time == right->time && first->kind == second->kind &&
           first->in_months == second->in_months && first->size == second->size &&
           first->slide == second->slide;
}

bool window_declare(Scope *scope, const Syntax *call) {
    GroupWindow window;
    if (window_read(scope, call, &window) == NULL) {
        return error_place(scope->binder->error, call->place);
    }
    if (scope->window.time != NULL) {
        if (windows_equal(&window, &scope->window)) return true;
        bind_fail(scope->binder, ERROR_NOT_SUPPORTED, call->place,
                  "a GROUP BY can have only one window");
        return bind_hint(scope->binder, "group by the shorter one in a subquery, and by the longer "
                                        "one over its window_start");
    }
    const Type *edge = scope->binder->catalog != NULL ? type_of(TYPE_BIGINT) : window.time->type;
    const Deferred *start = scope_defer(scope, DEFERRED_WINDOW, call, edge);
    const Deferred *end = start == NULL ? NULL : scope_defer(scope, DEFERRED_WINDOW, call, edge);
    if (end == NULL) return false;
    window.start = start->placeholder;
    window.end = end->placeholder;
    scope->window = window;
    return true;
}

bool window_matches(Scope *scope, const Syntax *call, bool *matches) {
    GroupWindow window;
    if (window_read(scope, call, &window) == NULL) return false;
    *matches = windows_equal(&window, &scope->window);
    return true;
}

const Expression *bind_window(Scope *scope, const Syntax *call) {
    Binder *binder = scope->binder;
    GroupWindow window;
    // Its time is a column of the input, even if an alias or an edge of the window has that name.
    bool after_grouping = scope->clause.aggregates;
    Clause clause = scope->clause;
    scope->clause.prefers_columns = true;
    const Expression *width = window_read(scope, call, &window);
    scope->clause = clause;
    if (width == NULL) return NULL;
    if (after_grouping && windows_equal(&window, &scope->window)) return scope->window.start;
    if (window.windowing.kind == WINDOW_TUMBLE) {
        binder->calls_tumble = true;
        return make_call(binder, "tumble", window.time, width);
    }
    bind_fail(binder, ERROR_BIND, call->place,
              "%.*s has a value only after a GROUP BY that has this same window",
              BYTES_SHOWN(call->text));
    bind_hint(binder, "put it in GROUP BY, and use it or window_start in SELECT and HAVING");
    return NULL;
}
