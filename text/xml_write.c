#include "text/xml_write.h"

#include "base/utf8.h"
#include "base/value/value_text.h"

static bool xml_looks_escaped(Bytes text) {
    size_t digits = 0;
    while (2 + digits < text.size && digits < 6 && ascii_hex_value(text.data[2 + digits]) >= 0) {
        digits++;
    }
    // Whatever follows the digits may itself be escaped, and so come to start with an underscore.
    return digits >= 4 && text.data[0] == '_' && text.data[1] == 'x';
}

// Beyond ASCII, only Latin-1's letters, which every edition of XML allows. A colon needs a
// namespace.
static bool xml_name_may_hold(uint32_t point, bool is_first) {
    if (point >= 0x80) return point >= 0xc0 && point <= 0xff && point != 0xd7 && point != 0xf7;
    uint8_t byte = (uint8_t)point;
    return ascii_is_letter(byte) || byte == '_' ||
           (!is_first && (ascii_is_digit(byte) || byte == '-' || byte == '.'));
}

static void xml_write_name(Buffer *buffer, Bytes name) {
    if (name.size == 0) buffer_append_text(buffer, "_x_");
    for (Bytes rest = name; rest.size > 0;) {
        Bytes before = rest;
        uint32_t point = utf8_next(&rest);
        if (xml_name_may_hold(point, before.size == name.size) && !xml_looks_escaped(before)) {
            buffer_append(buffer, bytes_between(before.data, rest.data));
        } else {
            buffer_printf(buffer, "_x%04" PRIX32 "_", point);
        }
    }
}

// A parser would turn a bare carriage return into a line feed.
static void xml_write_text(Buffer *buffer, Bytes text) {
    static const char *const entities['>' + 1] = {
        ['\t'] = "&#9;", ['\n'] = "&#10;", ['\r'] = "&#13;",
        ['&'] = "&amp;", ['<'] = "&lt;",   ['>'] = "&gt;"};
    size_t plain = 0;
    for (size_t at = 0; at < text.size; at++) {
        uint8_t byte = text.data[at];
        const char *entity = byte < COUNT_OF(entities) ? entities[byte] : NULL;
        if (LIKELY(entity == NULL && byte >= ' ' && byte != '_' && byte != 0xef)) continue;
        Bytes rest = bytes_drop(text, at);
        if (byte == '_' && !xml_looks_escaped(rest)) continue;
        uint32_t point = utf8_next(&rest);
        if (byte == 0xef && point < 0xfffe) continue;
        buffer_append(buffer, bytes_drop(bytes_take(text, at), plain));
        plain = text.size - rest.size;
        if (entity != NULL) {
            buffer_append_text(buffer, entity);
        } else {
            buffer_printf(buffer, "_x%04" PRIX32 "_", point);
        }
    }
    buffer_append(buffer, bytes_drop(text, plain));
}

// The text of a value that is not nested, as a name or as content.
static void xml_write_scalar(Buffer *buffer, const Vector *vector, uint32_t row,
                             void (*write)(Buffer *, Bytes)) {
    if (vector->type->kind == TYPE_TEXT) {
        write(buffer, vector->texts[row]);
        return;
    }
    if (vector->type->kind < TYPE_TEXT && write == xml_write_text) {
        value_format(buffer, vector, row);
        return;
    }
    Buffer text = {0};
    value_format(&text, vector, row);
    write(buffer, buffer_bytes(&text));
    buffer->failed |= text.failed;
    buffer_release(&text);
}

static void xml_write_fields(Buffer *buffer, const Type *type, const Vector *columns, uint32_t row);
static void xml_finish_element(Buffer *buffer, size_t name_start, const Vector *vector,
                               uint32_t row);

static void xml_write_list(Buffer *buffer, const Vector *vector, uint32_t row) {
    Span span = vector->lists[row];
    const Vector *items = vector->children;
    bool is_map = vector->type->kind == TYPE_MAP;
    for (uint32_t at = span.start; at < span.start + span.count; at++) {
        buffer_append_byte(buffer, '<');
        size_t name_start = buffer->size;
        if (is_map && !items->children[0].nulls[at]) {
            xml_write_scalar(buffer, &items->children[0], at, xml_write_name);
        } else {
            buffer_append_text(buffer, "item");
        }
        xml_finish_element(buffer, name_start, is_map ? &items->children[1] : items, at);
    }
}

// The buffer ends with "<" and the element's name.
static void xml_finish_element(Buffer *buffer, size_t name_start, const Vector *vector,
                               uint32_t row) {
    size_t name_size = buffer->size - name_start;
    if (vector->nulls[row]) {
        buffer_append_text(buffer, " null=\"true\"/>");
        return;
    }
    buffer_append_byte(buffer, '>');
    if (vector->type->kind == TYPE_STRUCT) {
        xml_write_fields(buffer, vector->type, vector->children, row);
    } else if (type_is_nested(vector->type)) {
        xml_write_list(buffer, vector, row);
    } else {
        xml_write_scalar(buffer, vector, row, xml_write_text);
    }
    buffer_append_text(buffer, "</");
    if (buffer_reserve(buffer, name_size) == NULL || buffer->failed) return;
    buffer_append(buffer, (Bytes){buffer->data + name_start, name_size});
    buffer_append_byte(buffer, '>');
}

static void xml_write_fields(Buffer *buffer, const Type *type, const Vector *columns,
                             uint32_t row) {
    for (uint32_t at = 0; at < type->field_count; at++) {
        buffer_append_byte(buffer, '<');
        size_t name_start = buffer->size;
        xml_write_name(buffer, type->fields[at].name);
        xml_finish_element(buffer, name_start, &columns[at], row);
    }
}

void xml_write_document(Buffer *buffer, Bytes root, const Type *row_type, const Vector *columns,
                        uint32_t row) {
    buffer_append_text(buffer, "<?xml version=\"1.0\" encoding=\"UTF-8\"?><");
    buffer_append(buffer, root);
    buffer_append_byte(buffer, '>');
    xml_write_fields(buffer, row_type, columns, row);
    buffer_append_text(buffer, "</");
    buffer_append(buffer, root);
    buffer_append_byte(buffer, '>');
}
