// CAST. A pair of types has one converter, which a batch looks up once.
#include <math.h>

#include "base/base64.h"
#include "base/value/calendar.h"
#include "base/value/decimal.h"
#include "base/value/number.h"
#include "base/value/number_java.h"
#include "sql/expression/rows.h"
#include "sql/ksql/common.h"
#include "sql/ksql/text_forms.h"

// One value on its way. It is not NULL.
typedef struct {
    Vector *to;
    const Vector *from;
    uint32_t to_row, from_row;
} Move;

// False with no error set means that the value does not convert.
typedef bool Converter(Call *call, Move move, Error *error);

static Converter *converter_find(const Type *from, const Type *to);

static Rounding cast_rounding(const Call *call) {
    return (Rounding)call->function->variant;
}

static bool store_decimal(Move move, Bytes text, Rounding rounding) {
    const Type *type = move.to->type;
    uint64_t *words = vector_words(move.to, move.to_row);
    return decimal_parse(words, decimal_word_count(type), type->scale, text, rounding) &&
           decimal_fits_type(words, type);
}

static bool convert_same(Call *call, Move move, Error *error) {
    return vector_copy_value(move.to, move.to_row, move.from, move.from_row, call->arena, error);
}

static bool integer_to_number(Call *call, Move move, Error *error) {
    (void)call, (void)error;
    int64_t value = move.from->integers[move.from_row];
    if (move.to->type->kind == TYPE_DOUBLE) {
        move.to->doubles[move.to_row] = (double)value;
    } else {
        move.to->integers[move.to_row] = ksql_wrap_integer(move.to->type->kind, (uint64_t)value);
    }
    return true;
}

static bool exact_to_decimal(Call *call, Move move, Error *error) {
    (void)error;
    return decimal_convert(vector_words(move.to, move.to_row), move.to->type,
                           vector_words(move.from, move.from_row), move.from->type,
                           cast_rounding(call));
}

static bool decimal_to_number(Call *call, Move move, Error *error) {
    (void)error;
    if (move.to->type->kind == TYPE_DOUBLE) {
        move.to->doubles[move.to_row] =
            ksql_decimal_to_double(move.from, move.from_row, &call->text);
        return true;
    }
    uint64_t whole[DECIMAL_WORDS_MAX];
    const Type *type = move.from->type;
    if (!decimal_rescale(whole, vector_words(move.from, move.from_row), decimal_word_count(type),
                         -(int32_t)type->scale, ROUND_TOWARD_ZERO)) {
        return false;
    }
    move.to->integers[move.to_row] = ksql_wrap_integer(move.to->type->kind, whole[0]);
    return true;
}

static bool double_to_integer(Call *call, Move move, Error *error) {
    (void)call, (void)error;
    int64_t value = ksql_saturate(move.from->doubles[move.from_row]);
    if (move.to->type->kind == TYPE_INTEGER) value = MAX(INT32_MIN, MIN(value, INT32_MAX));
    move.to->integers[move.to_row] = value;
    return true;
}

// The exact binary value is rounded to the precision first, and only then to the scale.
static bool double_to_decimal(Call *call, Move move, Error *error) {
    (void)error;
    double value = move.from->doubles[move.from_row];
    if (!isfinite(value)) return false;
    // Printing rounds a tie to even; a last digit that far out settles it upward, as Java does.
    uint32_t precision = move.to->type->precision;
    number_format_rounded(&call->text, value, 'e', precision + 20);
    Bytes exponent = buffer_bytes(&call->text), digits;
    int64_t power;
    uint64_t words[DECIMAL_WORDS_MAX];
    size_t count = MIN(decimal_word_count(move.to->type) + 1, DECIMAL_WORDS_MAX);
    const Type *type = move.to->type;
    bool fits =
        bytes_cut(&exponent, 'e', &digits) && number_parse_int64(exponent, &power) &&
        decimal_parse(words, count, precision - 1, digits, ROUND_HALF_AWAY) &&
        decimal_rescale(words, words, count, (int32_t)power + type->scale - (int32_t)precision + 1,
                        ROUND_HALF_AWAY) &&
        decimal_fits(words, count, precision) &&
        decimal_resize(vector_words(move.to, move.to_row), decimal_word_count(type), words, count);
    call->text.size = 0;
    return fits;
}

static bool any_to_text(Call *call, Move move, Error *error) {
    if (vector_value_exceeds(move.from, move.from_row, TEXT_BYTES_MAX)) return false;
    ksql_format_value(&call->text, move.from, move.from_row);
    Bytes *text = &move.to->texts[move.to_row];
    *text = buffer_bytes(&call->text);
    call->text.size = 0;
    return buffer_check(&call->text, error) && text->size <= TEXT_BYTES_MAX &&
           arena_keep(call->arena, text, error);
}

static bool text_to_bytes(Call *call, Move move, Error *error) {
    Bytes text = move.from->texts[move.from_row], *bytes = &move.to->texts[move.to_row];
    uint8_t *room = arena_reserve(call->arena, text.size, error);
    bytes->data = room;
    return room != NULL && base64_decode(room, &bytes->size, text);
}

static bool text_to_number(Call *call, Move move, Error *error) {
    (void)error;
    Bytes text = java_trim(move.from->texts[move.from_row]);
    TypeKind kind = move.to->type->kind;
    if (kind == TYPE_DECIMAL) return store_decimal(move, text, cast_rounding(call));
    if (kind == TYPE_BOOLEAN) {
        move.to->booleans[move.to_row] = text_is_truth(text, true);
        return true;
    }
    if (kind == TYPE_DOUBLE) {
        double *real = &move.to->doubles[move.to_row];
        return number_parse_java(text, real) && isfinite(*real);
    }
    int64_t *value = &move.to->integers[move.to_row];
    return number_parse_int64(text, value) && ksql_wrap_integer(kind, (uint64_t)*value) == *value;
}

static int64_t timestamp_part(int64_t timestamp, TypeKind kind) {
    if (kind == TYPE_DATE) return floor_divide(timestamp, DAY_US);
    return kind == TYPE_TIME ? floor_modulo(timestamp, DAY_US) : timestamp;
}

static bool text_to_time(Call *call, Move move, Error *error) {
    (void)call, (void)error;
    Bytes text = java_trim(move.from->texts[move.from_row]);
    int64_t *value = &move.to->integers[move.to_row];
    if (move.to->type->kind == TYPE_TIME) return ksql_read_time(text, value);
    if (!ksql_read_timestamp(text, value)) return false;
    *value = timestamp_part(*value, move.to->type->kind);
    return true;
}

static bool time_to_time(Call *call, Move move, Error *error) {
    (void)call, (void)error;
    int64_t value = move.from->integers[move.from_row], *to = &move.to->integers[move.to_row];
    if (move.from->type->kind == TYPE_DATE) return timestamp_from_date(value, to);
    *to = timestamp_part(value, move.to->type->kind);
    return true;
}

static bool convert_part(Call *call, Converter *convert, Move move, Error *error) {
    if (!move.from->nulls[move.from_row]) return convert(call, move, error);
    vector_set_null(move.to, move.to_row);
    return true;
}

static bool convert_sequence(Call *call, Move move, Error *error) {
    Span span = move.from->lists[move.from_row];
    if (!vector_start_list(move.to, move.to_row, span.count, call->arena, error)) return false;
    Converter *convert = converter_find(move.from->type->element, move.to->type->element);
    Move part = {move.to->children, move.from->children, move.to->lists[move.to_row].start, 0};
    for (uint32_t at = 0; at < span.count; at++, part.to_row++) {
        part.from_row = span.start + at;
        if (!convert_part(call, convert, part, error)) return false;
    }
    return true;
}

// The field of `from` that fills a field of `to`, or -1.
static int32_t field_source(const Type *from, const Type *to, uint32_t field) {
    Bytes name = to->fields[field].name;
    if (field < from->field_count && bytes_equal(from->fields[field].name, name)) {
        return (int32_t)field;
    }
    int32_t at = type_find_field(from, name);
    return at >= 0 && bytes_equal(from->fields[at].name, name) ? at : -1;
}

static bool convert_struct(Call *call, Move move, Error *error) {
    for (uint32_t at = 0; at < move.to->type->field_count; at++) {
        int32_t source = field_source(move.from->type, move.to->type, at);
        Move part = move;
        part.to = &move.to->children[at];
        if (source < 0) {
            vector_set_null(part.to, part.to_row);
            continue;
        }
        part.from = &move.from->children[source];
        if (!convert_part(call, converter_find(part.from->type, part.to->type), part, error)) {
            return false;
        }
    }
    return true;
}

static const struct {
    TypeKind from_first, from_last, to_first, to_last;
    Converter *convert;
} converters[] = {
    {TYPE_TINYINT, TYPE_DECIMAL, TYPE_DECIMAL, TYPE_DECIMAL, exact_to_decimal},
    {TYPE_TINYINT, TYPE_BIGINT, TYPE_INTEGER, TYPE_DOUBLE, integer_to_number},
    {TYPE_DECIMAL, TYPE_DECIMAL, TYPE_INTEGER, TYPE_DOUBLE, decimal_to_number},
    {TYPE_DOUBLE, TYPE_DOUBLE, TYPE_INTEGER, TYPE_BIGINT, double_to_integer},
    {TYPE_DOUBLE, TYPE_DOUBLE, TYPE_DECIMAL, TYPE_DECIMAL, double_to_decimal},
    {TYPE_BOOLEAN, TYPE_TIMESTAMP, TYPE_TEXT, TYPE_TEXT, any_to_text},
    {TYPE_LIST, TYPE_STRUCT, TYPE_TEXT, TYPE_TEXT, any_to_text},
    {TYPE_TEXT, TYPE_TEXT, TYPE_BOOLEAN, TYPE_DOUBLE, text_to_number},
    {TYPE_TEXT, TYPE_TEXT, TYPE_DATE, TYPE_TIMESTAMP, text_to_time},
    {TYPE_TEXT, TYPE_TEXT, TYPE_BLOB, TYPE_BLOB, text_to_bytes},
    {TYPE_DATE, TYPE_DATE, TYPE_TIMESTAMP, TYPE_TIMESTAMP, time_to_time},
    {TYPE_TIMESTAMP, TYPE_TIMESTAMP, TYPE_DATE, TYPE_TIME, time_to_time},
    {TYPE_LIST, TYPE_LIST, TYPE_LIST, TYPE_LIST, convert_sequence},
    {TYPE_MAP, TYPE_MAP, TYPE_MAP, TYPE_MAP, convert_sequence},
    {TYPE_STRUCT, TYPE_STRUCT, TYPE_STRUCT, TYPE_STRUCT, convert_struct},
};

static Converter *converter_find(const Type *from, const Type *to) {
    bool plain = from->kind != TYPE_DECIMAL && !type_is_nested(from);
    if (from->kind == TYPE_NULL || (plain && from->kind == to->kind)) return convert_same;
    for (size_t row = 0; row < COUNT_OF(converters); row++) {
        if (from->kind >= converters[row].from_first && from->kind <= converters[row].from_last &&
            to->kind >= converters[row].to_first && to->kind <= converters[row].to_last) {
            return converters[row].convert;
        }
    }
    return NULL;
}

bool ksql_cast_exists(const Type *from, const Type *to) {
    Converter *convert = converter_find(from, to);
    if (convert == convert_sequence) return ksql_cast_exists(from->element, to->element);
    for (uint32_t at = 0; convert == convert_struct && at < to->field_count; at++) {
        int32_t source = field_source(from, to, at);
        if (source >= 0 && !ksql_cast_exists(from->fields[source].type, to->fields[at].type)) {
            return false;
        }
    }
    return convert != NULL;
}

static void cast_fail_row(Call *call, uint32_t row) {
    Buffer shown = {0};
    if (!call->failures->muted) value_show(&shown, call->arguments, row);
    failures_add(call->failures, row, ERROR_CONVERSION, "could not cast %s to %s",
                 buffer_text(&shown),
                 call->failures->muted ? "" : ksql_type_name(call->result->type).text);
    buffer_release(&shown);
    vector_set_null(call->result, row);
}

static bool cast_rows(Call *call, Error *error) {
    const Vector *from = call->arguments;
    Vector *to = call->result;
    if (from->type->kind == TYPE_INTEGER && to->type->kind == TYPE_BIGINT) {
        to->integers = from->integers;
        return true;
    }
    Converter *convert = converter_find(from->type, to->type);
    error->code = ERROR_NONE;
    FOR_SELECTED (row, call->selection) {
        if (convert(call, (Move){to, from, row, row}, error)) continue;
        if (error->code != ERROR_NONE) return false;
        cast_fail_row(call, row);
    }
    bool changes_keys =
        to->type->kind == TYPE_MAP &&
        !type_equal(from->type->element->fields[0].type, to->type->element->fields[0].type);
    return !changes_keys || ksql_map_keep_last(call, error);
}

const Expression *ksql_convert(ExpressionBuilder *builder, const Expression *operand,
                               const Type *type, bool exact, Error *error) {
    static const Function rows[] = {{"cast", .run = cast_rows, .variant = ROUND_HALF_AWAY},
                                    {"cast", .run = cast_rows, .variant = ROUND_NEVER}};
    if (type_equal(operand->type, type)) {
        return operand->literal ? expression_constant(builder, &operand->value, 0, error) : operand;
    }
    if (operand->kind == EXPRESSION_CONSTANT && operand->value.nulls[0]) {
        return expression_null(builder, type, error);
    }
    return ksql_wrap(builder, &rows[exact], operand, type, error);
}
