#include "net/url.h"

#include "base/hex.h"

// A % that two hexadecimal digits do not follow stands for itself.
bool url_decode(Bytes *decoded, Bytes text, Arena *arena, Error *error) {
    uint8_t *room = arena_reserve(arena, text.size, error);
    if (room == NULL) return false;
    size_t size = 0;
    for (size_t at = 0; at < text.size; at++, size++) {
        if (text.data[at] == '%' && text.size - at > 2 &&
            hex_decode(&room[size], (Bytes){text.data + at + 1, 2})) {
            at += 2;
        } else {
            room[size] = text.data[at];
        }
    }
    *decoded = (Bytes){room, size};
    return true;
}

static bool url_parse_credentials(Url *url, Bytes *rest, Arena *arena, Error *error) {
    size_t end = rest->size;
    while (end > 0 && rest->data[end - 1] != '@') {
        end--;
    }
    Bytes user, password = bytes_take(*rest, end - (end > 0));
    bytes_cut(&password, ':', &user);
    *rest = bytes_drop(*rest, end);
    return url_decode(&url->user, user, arena, error) &&
           url_decode(&url->password, password, arena, error);
}

static bool url_parse_path(Url *url, Bytes path, Arena *arena, Error *error) {
    for (size_t at = 0; at < path.size; at++) {
        uint8_t byte = path.data[at];
        if (byte <= ' ' || byte > '~' || byte == '?' || byte == '#') {
            return error_set(error, ERROR_USAGE,
                             "its path holds a space, a ?, a # or a byte that needs a %% escape");
        }
    }
    while (bytes_end_with(path, BYTES("/"))) {
        path.size--;
    }
    url->path = path;
    return arena_keep(arena, &url->path, error);
}

bool url_parse(Url *url, Bytes text, Arena *arena, Error *error) {
    Bytes rest = bytes_trim(text), scheme, host;
    bytes_cut(&rest, ':', &scheme);
    *url = (Url){.secure = bytes_equal_any_case(scheme, BYTES("https"))};
    if (!(url->secure || bytes_equal_any_case(scheme, BYTES("http"))) ||
        !bytes_start_with(rest, BYTES("//"))) {
        return error_set(error, ERROR_USAGE, "it does not begin with http:// or https://");
    }
    rest = bytes_drop(rest, 2);
    if (!url_parse_credentials(url, &rest, arena, error)) return false;
    Bytes after_host = rest;
    bytes_cut(&after_host, '/', &host);
    if (!address_parse(&url->address, host, url->secure ? 443 : 80, error)) {
        return error_set(error, ERROR_USAGE, "it needs one host, with any port from 1 to 65535");
    }
    return url_parse_path(url, bytes_drop(rest, host.size), arena, error);
}

void url_append_segment(Buffer *buffer, Bytes segment) {
    for (size_t at = 0; at < segment.size; at++) {
        uint8_t byte = segment.data[at];
        bool plain = ascii_is_letter(byte) || ascii_is_digit(byte) || byte == '-' || byte == '_' ||
                     byte == '.' || byte == '~';
        buffer_printf(buffer, plain ? "%c" : "%%%02X", byte);
    }
}
