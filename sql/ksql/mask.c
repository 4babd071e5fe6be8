// The masking functions. Each replaces letters, digits and other characters by four masks, of which
// a NULL leaves its kind as it is.
#include "sql/ksql/common.h"
#include "sql/unicode/unicode.h"

enum { MASK_ALL, MASK_LEFT, MASK_RIGHT, MASK_KEEP_LEFT, MASK_KEEP_RIGHT };
enum { MASK_COUNT = 4 };

static size_t mask_kind(Bytes character) {
    UnicodeCategory category = unicode_category(utf8_next(&character));
    return category == CATEGORY_LU   ? 0
           : category == CATEGORY_LL ? 1
           : category == CATEGORY_ND ? 2
                                     : 3;
}

// An absent mask keeps its characters.
static bool masks_read(const Call *call, uint32_t row, Bytes masks[MASK_COUNT]) {
    for (size_t at = 0; at < MASK_COUNT; at++) {
        masks[at] = (Bytes){(const uint8_t *)"Xxn-" + at, 1};
        if (call->argument_count <= MASK_COUNT) continue;
        const Vector *given = &call->arguments[call->argument_count - MASK_COUNT + at];
        masks[at] = given->nulls[row] ? (Bytes){0} : utf8_take(given->texts[row], 1);
        if (masks[at].data != NULL && masks[at].size == 0) return false;
    }
    return true;
}

static void mask_row(Call *call, uint32_t row) {
    const Vector *given = call->arguments;
    int variant = call->function->variant;
    int64_t count = variant == MASK_ALL ? 0 : given[1].nulls[row] ? -1 : given[1].integers[row];
    Bytes masks[MASK_COUNT];
    if (given->nulls[row]) {
        vector_set_null(call->result, row);
        return;
    }
    if (count < 0 || !masks_read(call, row, masks)) {
        call_fail(call, row, ERROR_RANGE, "%s",
                  count < 0 ? "the count is below 0" : "a mask is empty");
        return;
    }
    Bytes rest = given->texts[row];
    bool from_right = variant == MASK_RIGHT || variant == MASK_KEEP_RIGHT;
    bool masks_head = variant == MASK_LEFT || variant == MASK_KEEP_RIGHT;
    int64_t head_count = from_right ? (int64_t)utf8_count(rest) - count : count;
    for (int64_t at = 0; rest.size > 0; at++) {
        Bytes character = utf8_take(rest, 1), mask = masks[mask_kind(character)];
        bool masked = (at < head_count) == masks_head && mask.data != NULL;
        buffer_append(&call->text, masked ? mask : character);
        rest = bytes_drop(rest, character.size);
    }
}

#define MASKS(part) TYPE_TEXT, WRITES(mask_row), .variant = (part), .sees_nulls = true
#define OWN_MASKS TYPE_TEXT, TYPE_TEXT, TYPE_TEXT, TYPE_TEXT

// clang-format off
static const Function mask_rows[] = {
    {"mask", {TYPE_TEXT}, MASKS(MASK_ALL),
     .manual = {"text[, upper, lower, digit, other]", "With each kind of character replaced: by "
                "default with X, x, n and -. A NULL mask keeps its kind.", "MASK('Ab 1')", "Xx-n"}},
    {"mask", {TYPE_TEXT, OWN_MASKS}, MASKS(MASK_ALL)},
    {"mask_left", {TYPE_TEXT, TYPE_INTEGER}, MASKS(MASK_LEFT),
     .manual = {"text, n[, the four masks]", "Masks the first n characters.",
                "MASK_LEFT('12-34', 4, NULL, NULL, '*', NULL)", "**-*4"}},
    {"mask_left", {TYPE_TEXT, TYPE_INTEGER, OWN_MASKS}, MASKS(MASK_LEFT)},
    {"mask_right", {TYPE_TEXT, TYPE_INTEGER}, MASKS(MASK_RIGHT),
     .manual = {"text, n[, the four masks]", "Masks the last n.", "MASK_RIGHT('1234', 1)", "123n"}},
    {"mask_right", {TYPE_TEXT, TYPE_INTEGER, OWN_MASKS}, MASKS(MASK_RIGHT)},
    {"mask_keep_left", {TYPE_TEXT, TYPE_INTEGER}, MASKS(MASK_KEEP_LEFT),
     .manual = {"text, n[, the four masks]", "Masks all but the first n.",
                "MASK_KEEP_LEFT('1234', 1)", "1nnn"}},
    {"mask_keep_left", {TYPE_TEXT, TYPE_INTEGER, OWN_MASKS}, MASKS(MASK_KEEP_LEFT)},
    {"mask_keep_right", {TYPE_TEXT, TYPE_INTEGER}, MASKS(MASK_KEEP_RIGHT),
     .manual = {"text, n[, the four masks]", "Masks all but the last n.",
                "MASK_KEEP_RIGHT('1234', 1)", "nnn4"}},
    {"mask_keep_right", {TYPE_TEXT, TYPE_INTEGER, OWN_MASKS}, MASKS(MASK_KEEP_RIGHT)},
};
// clang-format on

KSQL_FAMILY(ksql_mask_functions, "Masking", mask_rows);
