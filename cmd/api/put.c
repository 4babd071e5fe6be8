#include "cmd/api/put.h"

#include "base/value/number.h"
#include "sql/ksql/ksql.h"
#include "json/write.h"

void put_in_quotes(Buffer *json, size_t start) {
    size_t size = json->size - start;
    // With room for the longest escapes, the text stays where it is while it is read.
    if (buffer_reserve(json, 6 * size + 2 + BYTES_PADDING) == NULL || json->failed) return;
    json_write_string(json, (Bytes){json->data + start, size});
    memmove(json->data + start, json->data + start + size, json->size - start - size);
    json->size -= size;
}

static void put_argument(Buffer *json, char letter, va_list *arguments) {
    uint8_t digits[NUMBER_TEXT_SIZE];
    size_t start = json->size;
    const char *text;
    switch (letter) {
    case 'b': json_write_string(json, va_arg(*arguments, Bytes)); break;
    case 's':
        text = va_arg(*arguments, const char *);
        if (text == NULL) buffer_append_text(json, "null");
        if (text != NULL) json_write_string(json, bytes_of(text));
        break;
    case 'y':
        ksql_type_format(json, va_arg(*arguments, const Type *));
        put_in_quotes(json, start);
        break;
    case 'u':
        buffer_append(json,
                      (Bytes){digits, number_format_uint64(digits, va_arg(*arguments, uint64_t))});
        break;
    case 'i':
        buffer_append(json,
                      (Bytes){digits, number_format_int64(digits, va_arg(*arguments, int64_t))});
        break;
    default:
        CHECK(letter == 't');
        buffer_append_text(json, va_arg(*arguments, int) ? "true" : "false");
    }
}

void put(Buffer *json, const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    uint8_t last = json->size > 0 ? json->data[json->size - 1] : 0;
    if (pattern[0] == ',' && (last == '[' || last == '{')) pattern++;
    for (;; pattern += 2) {
        size_t size = strcspn(pattern, "%");
        uint8_t *room = buffer_reserve(json, size);
        if (room == NULL) break;
        for (size_t at = 0; at < size; at++) {
            room[at] = pattern[at] == '\'' ? '"' : (uint8_t)pattern[at];
        }
        json->size += size;
        pattern += size;
        if (pattern[0] == '\0') break;
        put_argument(json, pattern[1], &arguments);
    }
    va_end(arguments);
}
