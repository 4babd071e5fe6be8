// syntax.h: a query as it was written, with no name resolved. Operators and special forms are
// already calls under DuckDB's names. The tree lives in its arena and borrows the query's text.
// A part may have several parents, and a chain of operators may be of any height, so whoever walks
// the tree must count steps and depth.
#ifndef SQL_PARSE_SYNTAX_H
#define SQL_PARSE_SYNTAX_H

#include "base/type.h"

enum {
    SQL_BYTES_MAX = 1 << 20,
    SQL_NESTING_MAX = 200, // Brackets, calls, subqueries and the like, inside each other.
    // A named type, or a column's, can double in size with each statement that builds on it.
    SQL_TYPE_PARTS_MAX = 100000,
};

typedef struct Syntax Syntax;
typedef struct Query Query;
typedef struct From From;

// Bytes of the query's text.
typedef struct {
    uint32_t offset, size;
} Place;

typedef struct {
    Bytes text; // Without quotes. `data` is NULL where no name was given.
    Place place;
} Name;

typedef struct {
    Name *items;
    uint32_t count;
} Names;

typedef struct {
    Syntax **items;
    uint32_t count;
} SyntaxList;

typedef enum { NULLS_UNSAID, NULLS_FIRST, NULLS_LAST } NullsOrder;

typedef struct {
    Syntax *key;                // NULL for ORDER BY ALL.
    bool ascending, descending; // Neither, unless it was written.
    NullsOrder nulls;
} OrderTerm;

typedef struct {
    OrderTerm *items;
    uint32_t count;
} OrderBy;

typedef enum { FRAME_UNSAID, FRAME_ROWS, FRAME_RANGE } FrameUnit;

typedef struct {
    int direction;    // -1 PRECEDING, 0 CURRENT ROW, 1 FOLLOWING.
    Syntax *distance; // NULL for UNBOUNDED and CURRENT ROW.
} FrameEdge;

// What follows OVER, or one definition of a WINDOW clause.
typedef struct {
    Name name; // Of a definition.
    Name base; // The definition that this one adds to.
    SyntaxList partition;
    OrderBy order;
    FrameUnit unit;
    FrameEdge start, end;
} OverClause;

// What a call may have besides its arguments.
typedef struct {
    bool distinct, ignore_nulls;
    bool within_group; // `order` was written as WITHIN GROUP.
    OrderBy order;
    Syntax *filter;
    OverClause *over;
} CallClauses;

// `*`, `t.*`, `* LIKE ...` or COLUMNS(...).
typedef struct {
    Syntax *owner;              // A table or a STRUCT; NULL for all of FROM.
    SyntaxList exclude, rename; // Column names, perhaps qualified. A new name is the `alias`.
    SyntaxList replace;         // Each `alias` names the column that it replaces.
    Syntax *pattern;            // Keeps the columns for which `matcher(name, pattern)` is true,
    const char *matcher;        // or, for a list, those that it names.
    bool negated;
    bool of_struct;  // `owner->*`.
    bool in_columns; // It may stand inside an expression.
} Star;

typedef enum {
    SYNTAX_NULL,
    SYNTAX_BOOLEAN, // `text` is "true" or "false".
    SYNTAX_NUMBER,  // `text`, perhaps with a minus sign and underscores.
    SYNTAX_STRING,
    SYNTAX_NAME,
    SYNTAX_POSITION,    // `#2`: `text` is the number.
    SYNTAX_RECORD_TIME, // The time of a ksqlDB window.
    SYNTAX_MEMBER,      // `argument.text`: a table's column or a value's field.
    SYNTAX_FIELD,       // `argument->text`, under ksqlDB's rules.
    SYNTAX_STAR,
    SYNTAX_CALL, // `text` is in lower case.
    SYNTAX_CAST,
    SYNTAX_AND,
    SYNTAX_OR,
    SYNTAX_CASE,       // Pairs of a condition and a result, then the ELSE.
    SYNTAX_LAMBDA,     // Its parameters, then its body.
    SYNTAX_QUANTIFIED, // `first text ANY (second)`, over a list. ALL is written with NOT.
    SYNTAX_SUBQUERY,   // Its one value.
    SYNTAX_EXISTS,
    SYNTAX_IN_QUERY, // Its argument is the value sought.
} SyntaxKind;

// How a call was written, which only the name of its column shows.
typedef enum {
    STYLE_FUNCTION,
    STYLE_METHOD, // a.upper()
    STYLE_PREFIX,
    STYLE_INFIX,
    STYLE_REVERSED_INFIX,
    STYLE_NEGATED_INFIX, // The NOT of `a NOT LIKE b`.
    STYLE_SUFFIX,
    STYLE_BETWEEN,
    STYLE_IN,
    STYLE_INDEX,
    STYLE_SLICE,
} CallStyle;

typedef struct {
    const Type *type;
    Bytes spelling; // Of a simple type, or of a list's simple element; else of size 0.
    bool forgives;  // TRY_CAST.
} CastTarget;

struct Syntax {
    SyntaxKind kind;
    CallStyle style;
    Place place; // All of it.
    Place focus; // The name or operator within it.
    Bytes text;
    const char *symbol; // How a column's name shows an operator.
    Name alias;         // Of an item of a SELECT, or of a named argument.
    bool bracketed;     // It stood in round brackets.
    bool implied;       // It stands for something left out, such as the end of a slice.
    SyntaxList arguments;
    const Syntax *expands; // The star at or below this node, which makes one item into many.
    union {
        CallClauses *clauses; // CALL. May be NULL.
        Star *star;
        CastTarget *target;
        Query *query;
    };
};

typedef enum { FROM_NAME, FROM_QUERY, FROM_UNNEST, FROM_JOIN } FromKind;

typedef struct {
    From *left, *right;
    bool keep_left, keep_right;
    bool asof, semi, anti, natural;
    Syntax *on; // With no ON, USING or NATURAL, it is a cross join.
    Names using;
    // WITHIN: how far the right side's time may be before and after the left's; NULL without it.
    Syntax *before, *after, *grace;
} JoinClause;

struct From {
    FromKind kind;
    Place place;
    Name name; // NAME: the relation or CTE. UNNEST: the function.
    Name alias;
    Names column_aliases;
    Query *query;
    SyntaxList lists; // UNNEST.
    bool ordinality;
    JoinClause join;
};

typedef struct {
    Name name;
    Names column_aliases;
    Query *query;
} CommonTable;

typedef enum { EMIT_UNSAID, EMIT_CHANGES, EMIT_FINAL } Emit;

struct Query {
    Bytes text; // Of the whole statement, which places count from.
    Place place;
    bool ksql; // It was parsed, and is to be bound, under ksqlDB's rules.
    CommonTable *tables;
    uint32_t table_count;
    bool distinct;
    SyntaxList distinct_on;
    SyntaxList items;
    From *from; // NULL when there is none.
    Syntax *where;
    Syntax *window; // WINDOW TUMBLING and its kin, as a call to tumble, hop or session.
    Syntax *grace, *retention;
    bool grouped, group_all;
    SyntaxList group, partition;
    Syntax *having;
    OverClause *overs;
    uint32_t over_count;
    Syntax *qualify;
    OrderBy order;
    Syntax *limit, *offset;
    Emit emit;
    Place group_place, partition_place, order_place, emit_place;
};

// Adds the parts of a type, counting a shared one at each use. False once they are too many.
MUST_CHECK bool type_count_parts(const Type *type, uint32_t *count, Error *error);

static inline bool name_given(Name name) {
    return name.text.data != NULL;
}

static inline bool syntax_is_call(const Syntax *syntax, const char *function) {
    return syntax->kind == SYNTAX_CALL && bytes_equal(syntax->text, bytes_of(function));
}

// `a` or `a.b.c`, with no brackets inside it.
static inline bool syntax_is_path(const Syntax *syntax) {
    while (syntax->kind == SYNTAX_MEMBER && !syntax->arguments.items[0]->bracketed) {
        syntax = syntax->arguments.items[0];
    }
    return syntax->kind == SYNTAX_NAME;
}

// Gives a place to an error that has none. Always false.
static inline bool error_place(Error *error, Place place) {
    if (error->sql_size == 0) {
        error->sql_offset = place.offset;
        error->sql_size = MAX(place.size, 1);
    }
    return false;
}

#endif
