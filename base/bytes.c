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

// Tries eight places at once by the part's first and last bytes. `memmem` prepares tables, which
// costs more than most searches do, so it takes over only once those bytes prove a poor guide.
const uint8_t *bytes_find(Bytes bytes, Bytes part) {
    enum { FALSE_STARTS_MAX = 16 };
    if (part.size > bytes.size) return NULL;
    if (part.size == 0) return bytes.data;
    if (part.size == 1) return memchr(bytes.data, part.data[0], bytes.size);
    const uint64_t ones = UINT64_MAX / 0xff;
    size_t last = part.size - 1, false_starts = 0;
    const uint8_t *at = bytes.data, *end = at + bytes.size - last;
    uint64_t firsts = ones * part.data[0], lasts = ones * part.data[last];
    for (; end - at >= 8; at += 8) {
        uint64_t differ = (load_le64(at) ^ firsts) | (load_le64(at + last) ^ lasts);
        for (uint64_t same = (differ - ones) & ~differ & ones << 7; same != 0; same &= same - 1) {
            const uint8_t *start = at + __builtin_ctzll(same) / 8;
            if (memcmp(start, part.data, part.size) == 0) return start;
            if (++false_starts < FALSE_STARTS_MAX) continue;
            return memmem(start, (size_t)(end - start) + last, part.data, part.size);
        }
    }
    for (; at < end; at++) {
        if (at[0] == part.data[0] && memcmp(at, part.data, part.size) == 0) return at;
    }
    return NULL;
}

bool bytes_contain_any_case(Bytes bytes, Bytes part) {
    if (part.size == 0) return true;
    for (size_t at = 0; part.size <= bytes.size - at; at++) {
        if ((bytes.data[at] | 0x20) == (part.data[0] | 0x20) &&
            bytes_equal_any_case((Bytes){bytes.data + at, part.size}, part)) {
            return true;
        }
    }
    return false;
}

bool bytes_cut(Bytes *rest, uint8_t separator, Bytes *head) {
    const uint8_t *found = memchr(rest->data, separator, rest->size);
    *head = found == NULL ? *rest : bytes_between(rest->data, found);
    *rest = bytes_drop(*rest, head->size + 1);
    return found != NULL;
}
