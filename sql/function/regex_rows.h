// regex_rows.h: from a call of a regular-expression function to a matcher for each of its rows.
// The arguments are the text, the pattern, perhaps a group, names or a replacement, and options.
#ifndef SQL_FUNCTION_REGEX_ROWS_H
#define SQL_FUNCTION_REGEX_ROWS_H

#include "sql/function/text_common.h"
#include "sql/regex/regex.h"

// The variant of such a function.
typedef enum {
    REGEX_USE_TEST,
    REGEX_USE_TEST_WHOLE,
    REGEX_USE_SPLIT,
    REGEX_USE_REPLACE,
    REGEX_USE_EXTRACT,
    REGEX_USE_EXTRACT_ALL,
} RegexUse;

typedef struct {
    const Regex *regex; // NULL when the pattern is not a constant.
    unsigned flags;
    uint32_t last_group; // That the function may ask for.
    bool replaces_all, keeps_text;
    bool replacement_checked;
} RegexSettings;

// The `bind` hook. The kernel is passed neither the options nor the names.
MUST_CHECK bool regex_bind(Binding *binding, Error *error);

typedef struct {
    Call *call;
    Error *error;
    const RegexSettings *settings;
    const Regex *regex; // This row's,
    RegexMatcher *matcher;
} RegexRows;

// Calls `compute` for each row but those whose pattern is bad, which fail.
typedef bool RegexRowKernel(RegexRows *rows, uint32_t row, Bytes text);
MUST_CHECK bool regex_run_rows(Call *call, RegexRowKernel *compute, Error *error);

// Whether each backslash is followed by another, or by the digit of a group that exists.
MUST_CHECK bool regex_check_replacement(const Regex *regex, Bytes replacement, Error *error);

#endif
