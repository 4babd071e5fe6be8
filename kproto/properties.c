#include "kproto/properties.h"

#include "base/hex.h"
#include "base/utf8.h"
#include "net/crypto/secret.h"

static const char *const properties_of_java[] = {
    "sasl.jaas.config", "sasl.login.", "ssl.keystore.", "ssl.truststore.", "key.serializer",
};

// Joins a line and those that backslashes join to it. A comment gives nothing.
static void properties_take_lines(Properties *properties) {
    properties->joined.size = 0;
    for (properties->line = properties->next_line;;) {
        Bytes line;
        bytes_cut(&properties->rest, '\n', &line);
        line = bytes_trim(line);
        bool is_comment = bytes_start_with(line, BYTES("#")) || bytes_start_with(line, BYTES("!"));
        if (properties->next_line++ == properties->line && is_comment) return;
        size_t slashes = 0;
        while (slashes < line.size && line.data[line.size - 1 - slashes] == '\\') {
            slashes++;
        }
        buffer_append(&properties->joined, bytes_take(line, line.size - slashes % 2));
        if (slashes % 2 == 0) return;
    }
}

// Moves `\uXXXX` off the front.
static bool properties_take_unit(Bytes *text, uint32_t *unit) {
    uint8_t pair[2];
    if (text->size < 6 || !bytes_start_with(*text, BYTES("\\u")) ||
        !hex_decode(pair, (Bytes){text->data + 2, 4})) {
        return false;
    }
    *unit = load_be16(pair);
    *text = bytes_drop(*text, 6);
    return true;
}

// In place, since nothing grows.
static void properties_unescape(Buffer *joined) {
    static const char letters[] = "fnrt", controls[] = "\f\n\r\t";
    Bytes text = buffer_bytes(joined);
    for (joined->size = 0; text.size > 0;) {
        uint32_t unit, low;
        if (properties_take_unit(&text, &unit)) {
            if (unit >> 10 == 0xd800 >> 10 && properties_take_unit(&text, &low)) {
                unit = 0x10000 + ((unit & 0x3ff) << 10 | (low & 0x3ff));
            }
            joined->size += utf8_encode(joined->data + joined->size, unit);
            continue;
        }
        bool is_escaped = text.data[0] == '\\' && text.size > 1;
        uint8_t byte = text.data[is_escaped];
        const char *letter = is_escaped ? memchr(letters, byte, sizeof letters - 1) : NULL;
        joined->data[joined->size++] = letter != NULL ? (uint8_t)controls[letter - letters] : byte;
        text = bytes_drop(text, 1 + (size_t)is_escaped);
    }
}

bool properties_next(Properties *properties, Bytes *assignment) {
    while (properties->rest.size > 0) {
        properties_take_lines(properties);
        if (properties->has_escapes) properties_unescape(&properties->joined);
        *assignment = buffer_bytes(&properties->joined);
        if (assignment->size > 0) return true;
    }
    return false;
}

bool properties_open(Properties *properties, Bytes contents, Error *error) {
    if (bytes_start_with(contents, BYTES("\xef\xbb\xbf"))) contents = bytes_drop(contents, 3);
    *properties = (Properties){.rest = contents, .next_line = 1};
    if (buffer_reserve(&properties->joined, contents.size + 1) == NULL) {
        return buffer_check(&properties->joined, error);
    }
    for (Bytes line; contents.size > 0;) {
        bytes_cut(&contents, '\n', &line);
        for (size_t row = 0; row < COUNT_OF(properties_of_java); row++) {
            properties->has_escapes |=
                bytes_start_with(bytes_trim(line), bytes_of(properties_of_java[row]));
        }
    }
    return true;
}

void properties_close(Properties *properties) {
    secret_release(&properties->joined);
}

bool properties_split(Bytes assignment, Bytes *name, Bytes *value, Error *error) {
    assignment = bytes_trim(assignment);
    for (*name = bytes_take(assignment, 0); name->size < assignment.size; name->size++) {
        uint8_t byte = name->data[name->size];
        if (byte == '=' || byte == ':' || ascii_is_space(byte)) break;
    }
    *value = bytes_trim(bytes_drop(assignment, name->size));
    if (name->size == 0 || value->size == 0) {
        return error_set(error, ERROR_USAGE, "a Kafka setting must be written as name=value");
    }
    if (value->data[0] == '=' || value->data[0] == ':') *value = bytes_trim(bytes_drop(*value, 1));
    return true;
}
