// unicode.h: what SQL's text functions need from Unicode 15.1. It is all constant tables: no locale
// and no allocation. Texts are valid UTF-8.
#ifndef SQL_UNICODE_UNICODE_H
#define SQL_UNICODE_UNICODE_H

#include "base/utf8.h"

// The simple mappings, of one character to one.
uint32_t unicode_lower(uint32_t code_point);
uint32_t unicode_upper(uint32_t code_point);

// The same character for all those that differ only in case: k for k, K and the kelvin sign.
uint32_t unicode_fold(uint32_t code_point);

// The first code point from this one on that has another case; else one past the last of all.
uint32_t unicode_next_cased(uint32_t code_point);

// clang-format off
typedef enum {
    CATEGORY_CN, CATEGORY_CC, CATEGORY_CF, CATEGORY_CO, CATEGORY_CS,
    CATEGORY_LL, CATEGORY_LM, CATEGORY_LO, CATEGORY_LT, CATEGORY_LU,
    CATEGORY_MC, CATEGORY_ME, CATEGORY_MN,
    CATEGORY_ND, CATEGORY_NL, CATEGORY_NO,
    CATEGORY_PC, CATEGORY_PD, CATEGORY_PE, CATEGORY_PF, CATEGORY_PI, CATEGORY_PO, CATEGORY_PS,
    CATEGORY_SC, CATEGORY_SK, CATEGORY_SM, CATEGORY_SO,
    CATEGORY_ZL, CATEGORY_ZP, CATEGORY_ZS,
    CATEGORY_COUNT,
} UnicodeCategory;
// clang-format on

UnicodeCategory unicode_category(uint32_t code_point);

// Calls `add` with ascending ranges that make up a general category (L, Lu), a widely used script
// (Greek) or Any. False if the name is none of these.
typedef void UnicodeRangeVisitor(void *context, uint32_t first, uint32_t last);
MUST_CHECK bool unicode_visit_property(Bytes name, UnicodeRangeVisitor *add, void *context);

uint8_t unicode_combining_class(uint32_t code_point);

// The size of the first extended grapheme cluster, which a reader sees as one character, of a text
// that is not empty.
size_t unicode_grapheme_size(Bytes text);

// Appends the text in normal form C, or that with its combining marks taken out. `scratch` is
// working room, which may be kept from call to call; if it fails, so does `result`.
typedef enum { UNICODE_KEEP_MARKS, UNICODE_STRIP_MARKS } UnicodeMarks;
void unicode_normalize(Buffer *result, Bytes text, UnicodeMarks marks, Buffer *scratch);

#endif
