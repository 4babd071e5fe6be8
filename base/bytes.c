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

bool bytes_cut(Bytes *rest, uint8_t separator, Bytes *head) {
    const uint8_t *found = memchr(rest->data, separator, rest->size);
    *head = found == NULL ? *rest : bytes_between(rest->data, found);
    *rest = bytes_drop(*rest, head->size + 1);
    return found != NULL;
}
