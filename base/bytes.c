#include "base/bytes.h"

bool bytes_equal_any_case(Bytes left, Bytes right) {
    if (left.size != right.size) return false;
    for (size_t at = 0; at < left.size; at++) {
        if (ascii_lower(left.data[at]) != ascii_lower(right.data[at])) return false;
    }
    return true;
}

Bytes bytes_trim(Bytes bytes) {
    while (bytes.size > 0 && ascii_is_space(bytes.data[0])) {
        bytes = bytes_drop(bytes, 1);
    }
    while (bytes.size > 0 && ascii_is_space(bytes.data[bytes.size - 1])) {
        bytes.size--;
    }
    return bytes;
}

// `memmem` prepares tables, which costs more than most searches do, so it takes over only once the
// first byte has proved a poor guide.
const uint8_t *bytes_find(Bytes bytes, Bytes part) {
    enum { FALSE_STARTS_MAX = 8 };
    if (part.size == 0) return bytes.data;
    size_t last = part.size - 1;
    for (int tries = 0; tries < FALSE_STARTS_MAX; tries++) {
        if (bytes.size <= last) return NULL;
        const uint8_t *at = memchr(bytes.data, part.data[0], bytes.size - last);
        if (at == NULL || last == 0) return at;
        if (at[last] == part.data[last] && memcmp(at, part.data, last) == 0) return at;
        bytes = bytes_between(at + 1, bytes.data + bytes.size);
    }
    return memmem(bytes.data, bytes.size, part.data, part.size);
}

bool bytes_cut(Bytes *rest, uint8_t separator, Bytes *head) {
    const uint8_t *found = memchr(rest->data, separator, rest->size);
    *head = found == NULL ? *rest : bytes_between(rest->data, found);
    *rest = bytes_drop(*rest, head->size + 1);
    return found != NULL;
}
