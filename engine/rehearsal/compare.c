#include "engine/rehearsal/compare.h"

#include <math.h>

#include "base/value/number.h"
#include "base/value/numeral.h"

#define NEARLY 1e-6

// Zeros follow the last digit.
static uint8_t numeral_digit(const Numeral *numeral, size_t at) {
    if (at < numeral->whole.size) return numeral->whole.data[at];
    at -= numeral->whole.size;
    return at < numeral->fraction.size ? numeral->fraction.data[at] : '0';
}

static bool numerals_equal(const Numeral *left, const Numeral *right) {
    size_t left_count = numeral_digit_count(left), right_count = numeral_digit_count(right);
    if (left_count == 0 || right_count == 0) return left_count == right_count;
    for (size_t at = 0; at < MAX(left_count, right_count); at++) {
        if (numeral_digit(left, at) != numeral_digit(right, at)) return false;
    }
    return left->negative == right->negative &&
           left->exponent + (int64_t)left_count == right->exponent + (int64_t)right_count;
}

static bool text_is_integer(Bytes text) {
    for (size_t at = 0; at < text.size; at++) {
        if (text.data[at] == '.' || ascii_lower(text.data[at]) == 'e') return false;
    }
    return true;
}

static bool number_is_as_expected(Bytes expected, Bytes actual, const Type *type,
                                  Nearness nearness) {
    if (type != NULL && type_is_integer(type)) nearness = NUMBERS_BY_VALUE;
    if (type != NULL && type->kind == TYPE_DECIMAL) nearness = NUMBERS_BY_DIGITS;
    if (type != NULL && type->layout == LAYOUT_DOUBLE) nearness = NUMBERS_NEARLY;
    Numeral wanted, found;
    if (!numeral_split(expected, &wanted) || !numeral_split(actual, &found)) return false;
    if (nearness == NUMBERS_NEARLY && (type != NULL || !text_is_integer(actual))) {
        double one, other;
        return number_parse_double(expected, &one) && number_parse_double(actual, &other) &&
               (fabs(one - other) < NEARLY || double_to_bits(one) == double_to_bits(other));
    }
    bool has_no_scale = type == NULL && text_is_integer(actual);
    return numerals_equal(&wanted, &found) && (nearness != NUMBERS_BY_DIGITS || has_no_scale ||
                                               MIN(wanted.exponent, 0) == MIN(found.exponent, 0));
}

static const JsonNode *member_find(const JsonNode *object, Bytes name) {
    const JsonNode *exact = json_find(object, name);
    for (const JsonNode *member = object->first; exact == NULL && member != NULL;
         member = member->next) {
        bool is_upper = bytes_equal_any_case(member->name, name);
        for (size_t at = 0; is_upper && at < name.size; at++) {
            is_upper = (uint8_t)(member->name.data[at] - 'a') >= 26;
        }
        if (is_upper) return member;
    }
    return exact;
}

static const Type *member_type(const Type *type, Bytes name) {
    if (type == NULL) return NULL;
    if (type->kind == TYPE_MAP) return type->element->fields[1].type;
    int32_t at = type->kind == TYPE_STRUCT ? type_find_field(type, name) : -1;
    return at < 0 ? NULL : type->fields[at].type;
}

static uint32_t object_count_nulls(const JsonNode *object) {
    uint32_t count = 0;
    for (const JsonNode *member = object->first; member != NULL; member = member->next) {
        count += member->kind == JSON_NULL;
    }
    return count;
}

static bool parts_are_as_expected(const JsonNode *expected, const JsonNode *actual,
                                  const Type *type, Nearness untyped) {
    if (expected->kind != actual->kind || expected->count != actual->count) return false;
    const JsonNode *found = NULL;
    for (const JsonNode *wanted = expected->first; wanted != NULL; wanted = wanted->next) {
        if (expected->kind == JSON_OBJECT) {
            found = member_find(actual, wanted->name);
        } else {
            found = found == NULL ? actual->first : found->next;
        }
        if (found == NULL) {
            if (wanted->kind == JSON_NULL &&
                object_count_nulls(expected) == object_count_nulls(actual)) {
                continue;
            }
            return false;
        }
        const Type *part = expected->kind == JSON_OBJECT ? member_type(type, found->name)
                           : type == NULL                ? NULL
                                                         : type->element;
        if (!value_is_as_expected(wanted, found, part, untyped)) return false;
    }
    return true;
}

bool value_is_as_expected(const JsonNode *expected, const JsonNode *actual, const Type *type,
                          Nearness untyped) {
    if (actual == NULL || actual->kind == JSON_NULL) {
        return expected == NULL || expected->kind == JSON_NULL;
    }
    if (expected == NULL || expected->kind == JSON_NULL) {
        // Protobuf cannot tell the two apart.
        return type != NULL && type->kind == TYPE_BLOB && actual->text.size == 0;
    }
    if (actual->kind >= JSON_ARRAY) return parts_are_as_expected(expected, actual, type, untyped);
    if (actual->kind == JSON_NUMBER) {
        return number_is_as_expected(expected->text, actual->text, type, untyped);
    }
    return expected->kind == actual->kind && bytes_equal(expected->text, actual->text);
}
