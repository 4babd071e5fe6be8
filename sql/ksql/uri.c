#include "sql/ksql/uri.h"

#include "base/hex.h"
#include "base/utf8.h"
#include "base/value/number.h"
#include "base/value/scan.h"

static bool is_among(uint8_t byte, const char *others) {
    return ascii_is_letter(byte) || ascii_is_digit(byte) || (byte != 0 && strchr(others, byte));
}

static bool is_made_of(Bytes text, const char *others) {
    for (size_t at = 0; at < text.size; at++) {
        if (!is_among(text.data[at], others)) return false;
    }
    return true;
}

static bool is_escape(Bytes text, uint8_t *byte) {
    return text.size >= 3 && text.data[0] == '%' && hex_decode(byte, (Bytes){text.data + 1, 2});
}

static bool part_is_legal(Bytes text, bool takes_brackets) {
    for (uint8_t unused; text.size > 0; text = bytes_drop(text, 1)) {
        uint8_t byte = text.data[0];
        if (byte < 0x80 && !is_among(byte, "-_.!~*'();/?:@&=+$,") && !is_escape(text, &unused) &&
            !(takes_brackets && (byte == '[' || byte == ']'))) {
            return false;
        }
    }
    return true;
}

// Four numbers, or labels of which the last, if there are several, starts with a letter.
static bool host_is_legal(Bytes host) {
    size_t label_count = 0, number_count = 0;
    Bytes label = host;
    for (Bytes rest = host; rest.size > 0; label_count++) {
        uint64_t number;
        bytes_cut(&rest, '.', &label);
        if (label.size == 0 || label.data[0] == '-' || label.data[label.size - 1] == '-' ||
            !is_made_of(label, "-")) {
            return false;
        }
        number_count += number_parse_uint64(label, &number) && number <= UINT8_MAX;
    }
    return label_count == 1 || (label_count > 1 && ascii_is_letter(label.data[0])) ||
           (label_count == 4 && number_count == 4 && !bytes_end_with(host, BYTES(".")));
}

// authority := [user "@"] (name | "[" address "]") [":" digits]
static bool authority_parse(Uri *uri, Bytes text) {
    Bytes rest = text, host, user = BYTES("");
    if (memchr(text.data, '@', text.size) != NULL) bytes_cut(&rest, '@', &user);
    bool bracketed = bytes_start_with(rest, BYTES("["));
    if (bracketed) {
        if (!bytes_cut(&rest, ']', &host) || !is_made_of(bytes_drop(host, 1), ":.%") ||
            memchr(host.data, ':', host.size) == NULL ||
            (rest.size > 0 && !scan_byte(&rest, ':'))) {
            return false;
        }
        host.size++;
    } else {
        bytes_cut(&rest, ':', &host);
    }
    uint64_t port = 0;
    bool has_port = rest.size > 0;
    if (!(bracketed || host_is_legal(host)) || !part_is_legal(user, false) ||
        (has_port && (!number_parse_uint64(rest, &port) || port > INT32_MAX))) {
        return part_is_legal(text, false);
    }
    uri->parts[URI_HOST] = host;
    if (has_port) uri->port = (int32_t)port;
    return true;
}

// Leaves what precedes the separator in `text`, and returns what follows it.
static Bytes cut_tail(Bytes *text, uint8_t separator) {
    Bytes tail = *text;
    return bytes_cut(&tail, separator, text) ? tail : (Bytes){0};
}

static bool is_before_colon(uint8_t byte) {
    return byte != ':' && byte != '/' && byte != '?';
}

static bool is_not_slash(uint8_t byte) {
    return byte != '/';
}

// uri := [scheme ":"] (["//" authority] path ["?" query] | opaque) ["#" fragment]
bool uri_parse(Uri *uri, Bytes text) {
    *uri = (Uri){.port = -1};
    Bytes *parts = uri->parts;
    parts[URI_FRAGMENT] = cut_tail(&text, '#');
    if (!part_is_legal(parts[URI_FRAGMENT], true)) return false;
    Bytes rest = text, scheme = scan_while(&rest, is_before_colon);
    if (scan_byte(&rest, ':')) {
        if (scheme.size == 0 || !ascii_is_letter(scheme.data[0]) || !is_made_of(scheme, "+-.")) {
            return false;
        }
        parts[URI_SCHEME] = scheme;
        text = rest;
        if (!bytes_start_with(text, BYTES("/"))) return text.size > 0 && part_is_legal(text, true);
    }
    parts[URI_QUERY] = cut_tail(&text, '?');
    if (scan_word(&text, BYTES("//"))) {
        bool ends =
            text.size == 0 && parts[URI_QUERY].data == NULL && parts[URI_FRAGMENT].data == NULL;
        if (ends || !authority_parse(uri, scan_while(&text, is_not_slash))) return false;
    }
    parts[URI_PATH] = text;
    return part_is_legal(text, false) && part_is_legal(parts[URI_QUERY], true);
}

bool uri_unescape(Buffer *buffer, Bytes text, bool is_form) {
    while (text.size > 0) {
        uint8_t bytes[UTF8_SIZE_MAX];
        size_t count = 0;
        while (count < UTF8_SIZE_MAX && is_escape(bytes_drop(text, 3 * count), &bytes[count])) {
            count++;
        }
        if (count > 0) {
            Bytes rest = {bytes, count};
            utf8_append(buffer, utf8_next(&rest));
            text = bytes_drop(text, 3 * (count - rest.size));
            continue;
        }
        if (text.data[0] == '%') return false;
        buffer_append_byte(buffer, is_form && text.data[0] == '+' ? ' ' : text.data[0]);
        text = bytes_drop(text, 1);
    }
    return true;
}

void uri_escape_form(Buffer *buffer, Bytes text) {
    for (const uint8_t *at = text.data; at < text.data + text.size; at++) {
        bool plain = is_among(*at, "-_.*");
        buffer_append_byte(buffer, plain ? *at : *at == ' ' ? '+' : '%');
        if (!plain && *at != ' ') hex_append(buffer, (Bytes){at, 1}, HEX_UPPER);
    }
}
