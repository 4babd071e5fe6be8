// The input is a template. In either syntax it gives valid UTF-8, or a reason.
#include "sql/function/template.h"

#include "base/utf8.h"
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Bytes text = {data, utf8_valid_size((Bytes){data, size})};
    uint8_t no = 0, yes = 1;
    Vector values[] = {
        {type_of(TYPE_BIGINT), .nulls = &no, .integers = &(int64_t){-12}},
        {type_of(TYPE_DOUBLE), .nulls = &no, .doubles = &(double){1234.5}},
        {type_of(TYPE_TEXT), .nulls = &no, .texts = &BYTES("né")},
        {type_of(TYPE_HUGEINT), .nulls = &no, .words = (uint64_t[]){0, UINT64_C(1) << 63}},
        {type_of(TYPE_BOOLEAN), .nulls = &no, .booleans = &yes},
        {type_of(TYPE_BIGINT), .nulls = &no, .integers = &(int64_t){INT64_MIN}},
        {type_of(TYPE_DOUBLE), .nulls = &no, .doubles = &(double){-5e-324}},
        {type_of(TYPE_DOUBLE), .nulls = &no, .doubles = &(double){__builtin_inf()}},
    };
    for (TemplateSyntax syntax = TEMPLATE_PERCENT; syntax <= TEMPLATE_BRACES; syntax++) {
        Buffer result = {0};
        Error error;
        Template template = {syntax, text, values, COUNT_OF(values), .row = 0};
        if (template_fill(template, &result, 4 * KIB, &error)) {
            CHECK(utf8_is_valid(buffer_bytes(&result)));
        } else {
            CHECK(error.code == ERROR_RANGE && error.cause[0] != '\0');
        }
        buffer_release(&result);
    }
    return 0;
}
