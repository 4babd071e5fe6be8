#include "text/encoding.h"

#include "base/utf8.h"

static uint32_t encoding_load_unit(const uint8_t *at, Encoding encoding) {
    return encoding == ENCODING_UTF16_LE ? load_le16(at) : load_be16(at);
}

// Even Chinese text has separators, digits and line ends in ASCII, and no text has many controls.
static bool encoding_shows_utf16(Bytes start, Encoding encoding) {
    size_t units = MIN(start.size, KIB) / 2, ascii = 0, controls = 0;
    for (size_t index = 0; index < units; index++) {
        uint32_t unit = encoding_load_unit(start.data + 2 * index, encoding);
        bool control = unit < ' ' && !ascii_is_space((uint8_t)unit);
        controls += control;
        ascii += unit < 0x80 && !control;
    }
    return ascii >= MAX(units / 8, 2) && 16 * controls < ascii;
}

Encoding encoding_detect(Bytes start, size_t *mark_size) {
    static const struct {
        const char *mark;
        size_t size;
        Encoding encoding;
    } marks[] = {
        {"\xef\xbb\xbf", 3, ENCODING_UTF8},  {"\xff\xfe\0\0", 4, ENCODING_UTF32},
        {"\0\0\xfe\xff", 4, ENCODING_UTF32}, {"\xff\xfe", 2, ENCODING_UTF16_LE},
        {"\xfe\xff", 2, ENCODING_UTF16_BE},
    };
    for (size_t row = 0; row < COUNT_OF(marks); row++) {
        *mark_size = marks[row].size;
        if (bytes_start_with(start, (Bytes){(const uint8_t *)marks[row].mark, *mark_size})) {
            return marks[row].encoding;
        }
    }
    *mark_size = 0;
    if (encoding_shows_utf16(start, ENCODING_UTF16_LE)) return ENCODING_UTF16_LE;
    return encoding_shows_utf16(start, ENCODING_UTF16_BE) ? ENCODING_UTF16_BE : ENCODING_UTF8;
}

size_t encoding_append_utf16(Buffer *to, Bytes units, Encoding encoding, bool last) {
    uint8_t *room = buffer_reserve(to, units.size / 2 * 3 + 2 * UTF8_SIZE_MAX);
    if (room == NULL) return units.size;
    size_t at = 0, size = 0;
    for (; units.size - at >= 2; at += 2) {
        uint32_t code_point = encoding_load_unit(units.data + at, encoding);
        if (LIKELY(code_point < 0x80)) {
            room[size++] = (uint8_t)code_point;
            continue;
        }
        if ((code_point & 0xfc00) == 0xd800) {
            if (units.size - at < 4 && !last) break;
            uint32_t low =
                units.size - at < 4 ? 0 : encoding_load_unit(units.data + at + 2, encoding);
            if ((low & 0xfc00) == 0xdc00) {
                code_point = 0x10000 + ((code_point & 0x3ff) << 10 | (low & 0x3ff));
                at += 2;
            }
        }
        size += utf8_encode(room + size, code_point);
    }
    if (last && at < units.size) {
        size += utf8_encode(room + size, UTF8_REPLACEMENT);
        at = units.size;
    }
    to->size += size;
    return at;
}

bool encoding_make_utf8(Bytes *text, Arena *arena, Error *error) {
    // From 0x80. The other bytes, and the five that it leaves undefined, are their own code points.
    static const uint16_t code_points[32] = {
        0x20ac, 0x0081, 0x201a, 0x0192, 0x201e, 0x2026, 0x2020, 0x2021, 0x02c6, 0x2030, 0x0160,
        0x2039, 0x0152, 0x008d, 0x017d, 0x008f, 0x0090, 0x2018, 0x2019, 0x201c, 0x201d, 0x2022,
        0x2013, 0x2014, 0x02dc, 0x2122, 0x0161, 0x203a, 0x0153, 0x009d, 0x017e, 0x0178,
    };
    if (utf8_is_valid(*text)) return true;
    uint8_t *to = arena_reserve_array(arena, text->size, UTF8_SIZE_MAX, error);
    if (to == NULL) return false;
    size_t size = 0;
    for (size_t at = 0; at < text->size; at++) {
        uint8_t byte = text->data[at];
        size += utf8_encode(to + size, (byte & 0xe0) == 0x80 ? code_points[byte & 0x1f] : byte);
    }
    *text = (Bytes){to, size};
    return true;
}

bool encoding_has_return_lines(Bytes start) {
    size_t returns = 0, feeds = 0;
    for (size_t at = 0; at < start.size; at++) {
        if (start.data[at] == '\n' && returns == 0) return false;
        feeds += start.data[at] == '\n';
        returns += start.data[at] == '\r' && at + 1 < start.size && start.data[at + 1] != '\n' &&
                   start.data[at + 1] != '\r';
    }
    return returns > feeds;
}

size_t encoding_returns_to_feeds(uint8_t *text, size_t size, bool *after_return) {
    size_t kept = 0;
    for (size_t at = 0; at < size; at++) {
        uint8_t byte = text[at];
        if (byte != '\n' || !*after_return) text[kept++] = byte == '\r' ? '\n' : byte;
        *after_return = byte == '\r';
    }
    return kept;
}
