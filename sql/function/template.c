// Reading a template's fields.
#include "sql/function/template.h"

#include "base/utf8.h"

// Reads the next byte if it is one of these; else 0.
static uint8_t template_take(Template *template, const char *choices) {
    uint8_t byte = template->rest.size > 0 ? template->rest.data[0] : 0;
    for (; *choices != '\0'; choices++) {
        if ((uint8_t)*choices != byte) continue;
        template->rest = bytes_drop(template->rest, 1);
        return byte;
    }
    return 0;
}

// -1 if no digit comes next. A number that is too great stays just so.
static int64_t template_number(Template *template) {
    int64_t number = -1;
    while (template->rest.size > 0 && ascii_is_digit(template->rest.data[0])) {
        number = MAX(number, 0) * 10 + (utf8_next(&template->rest) - '0');
        number = MIN(number, TEMPLATE_NUMBER_MAX + 1);
    }
    return number;
}

// index := number "$" from 1 for printf, or a number from 0 between braces; else -1.
static int64_t template_index(Template *template) {
    Bytes start = template->rest;
    int64_t number = template_number(template);
    if (template->syntax == TEMPLATE_BRACES) return number;
    if (number > 0 && template_take(template, "$")) return number - 1;
    template->rest = start;
    return -1;
}

static const Vector *template_value(Template *template, int64_t index, Error *error) {
    if (index < 0) index = template->next_value++;
    if (index < template->value_count) return &template->values[index];
    error_set(error, ERROR_RANGE, "it needs more values than the %" PRIu32 " given",
              template->value_count);
    return NULL;
}

// count := number | "*" [index] | "{" [index] "}". Without one, `*count` stays.
static bool template_count(Template *template, int64_t *count, Error *error) {
    bool braces = template->syntax == TEMPLATE_BRACES;
    if (template_take(template, braces ? "{" : "*")) {
        const Vector *value = template_value(template, template_index(template), error);
        if (value == NULL) return false;
        if (value->type->layout != LAYOUT_INTEGER || (braces && !template_take(template, "}"))) {
            return error_set(error, ERROR_RANGE, "a width or precision must be an integer");
        }
        *count = value->integers[template->row];
    } else {
        int64_t number = template_number(template);
        if (number >= 0) *count = number;
    }
    return (*count >= -TEMPLATE_NUMBER_MAX && *count <= TEMPLATE_NUMBER_MAX) ||
           error_set(error, ERROR_RANGE, "a width or precision exceeds the limit of %d",
                     TEMPLATE_NUMBER_MAX);
}

static void template_pad_with_zeros(TemplateField *field) {
    field->fill = BYTES("0");
    field->align = '=';
}

static bool template_read_percent(Template *template, TemplateField *field, Error *error) {
    int64_t index = template_index(template), width = 0, precision = -1;
    bool left = false, zeros = false;
    for (uint8_t flag; (flag = template_take(template, "-0#+ ,'_")) != 0;) {
        left |= flag == '-';
        zeros |= flag == '0';
        field->alternate |= flag == '#';
        if (flag == '+' || (flag == ' ' && field->sign == 0)) field->sign = flag;
        if (flag == ',' || flag == '\'' || flag == '_') field->separator = flag;
    }
    if (!template_count(template, &width, error)) return false;
    bool has_point = template_take(template, ".");
    if (has_point && !template_count(template, &precision, error)) return false;
    field->stored_bits = !template_take(template, "h")  ? 128
                         : template_take(template, "h") ? 8
                                                        : 16;
    if (template_take(template, "ljztL") == 'l') template_take(template, "l");
    field->letter = template_take(template, "diuxXobBcsfFeEgG");
    if (field->letter == 0) {
        if (template->rest.size > 0) utf8_next(&template->rest);
        return error_set(error, ERROR_RANGE, "it must end with one of d i u x o b c s f e g");
    }
    field->value = template_value(template, index, error);
    if (field->value == NULL) return false;
    if (has_point && precision < 0) { // A bare point separates an integer's thousands.
        if (field->letter == 'd') field->separator = '.';
        precision = 0;
    }
    field->align = left || width < 0 ? '<' : '>';
    if (zeros && field->align == '>' && field->letter != 's') template_pad_with_zeros(field);
    field->width = (uint32_t)(width < 0 ? -width : width);
    field->precision = (int32_t)precision;
    return true;
}

static bool template_read_style(Template *template, TemplateField *field, Error *error) {
    Template after_fill = *template;
    Bytes fill = utf8_take(template->rest, 1);
    after_fill.rest = bytes_drop(template->rest, fill.size);
    field->align = bytes_equal(fill, BYTES("}")) ? 0 : template_take(&after_fill, "<>^=");
    if (field->align != 0) {
        field->fill = fill;
        *template = after_fill;
    } else {
        field->align = template_take(template, "<>^=");
    }
    if (!template_take(template, "-")) field->sign = template_take(template, "+ ");
    field->alternate = template_take(template, "#");
    if (template_take(template, "0")) template_pad_with_zeros(field);
    int64_t width = 0, precision = -1;
    if (!template_count(template, &width, error)) return false;
    field->separator = template_take(template, ",'_");
    if (template_take(template, "t")) field->separator = template_take(template, ",'_. ");
    if (template_take(template, ".") && !template_count(template, &precision, error)) return false;
    field->width = (uint32_t)MAX(width, 0);
    field->precision = (int32_t)MAX(precision, -1);
    field->letter = template_take(template, "dnxXobBcsfFeEgG");
    return true;
}

static bool template_read_braces(Template *template, TemplateField *field, Error *error) {
    field->value = template_value(template, template_index(template), error);
    if (field->value == NULL) return false;
    if (template_take(template, ":") && !template_read_style(template, field, error)) return false;
    if (template_take(template, "}")) return true;
    if (template->rest.size > 0) utf8_next(&template->rest);
    return error_set(error, ERROR_RANGE,
                     "it must look like {}, {0} or {:>8,.2f}; {{ gives a brace");
}

static bool template_fill_field(Template *template, uint8_t opener, Buffer *result, Error *error) {
    TemplateField field = {.row = template->row, .fill = BYTES(" "), .precision = -1};
    if (opener == '}') return error_set(error, ERROR_RANGE, "it closes nothing; }} gives a brace");
    if (!(opener == '%' ? template_read_percent : template_read_braces)(template, &field, error)) {
        return false;
    }
    return template_write_field(result, field) ||
           error_set(error, ERROR_RANGE, "it does not suit this %s",
                     type_name(field.value->type).text);
}

bool template_fill(Template template, Buffer *result, size_t size_max, Error *error) {
    const char *openers = template.syntax == TEMPLATE_PERCENT ? "%" : "{}";
    while (template.rest.size > 0 && result->size <= size_max && !result->failed) {
        const uint8_t *start = template.rest.data;
        uint8_t opener = template_take(&template, openers);
        if (opener == 0 || bytes_start_with(template.rest, (Bytes){start, 1})) {
            buffer_append_byte(result, *start);
            template.rest = bytes_drop(template.rest, 1);
        } else if (!template_fill_field(&template, opener, result, error)) {
            return error_wrap(error, "cannot fill in %.*s",
                              BYTES_SHOWN(bytes_between(start, template.rest.data)));
        }
    }
    return true;
}
