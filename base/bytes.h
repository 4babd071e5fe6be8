// bytes.h: a borrowed run of bytes, and loads and stores that need no alignment.
#ifndef BASE_BYTES_H
#define BASE_BYTES_H

#include "base/common.h"

typedef struct {
    const uint8_t *data; // Never NULL, except where a header says that NULL means "absent".
    size_t size;
} Bytes;

// Input is *padded* when this many bytes after its end may be read, whatever they hold. Decoders
// that load whole words ask for it. Every `Buffer` is padded, and so is any part of padded bytes.
enum { BYTES_PADDING = 64 };

#define BYTES(literal) ((Bytes){(const uint8_t *)("" literal), sizeof(literal) - 1})

// The arguments for "%.*s". Messages quote at most 200 bytes of what a user or a record supplied.
#define BYTES_SHOWN(bytes) (int)MIN((bytes).size, 200), (const char *)(bytes).data

static inline Bytes bytes_of(const char *text) {
    return (Bytes){(const uint8_t *)text, strlen(text)};
}

static inline Bytes bytes_between(const uint8_t *start, const uint8_t *end) {
    return (Bytes){start, (size_t)(end - start)};
}

// Both stop at the end of `bytes`.
static inline Bytes bytes_take(Bytes bytes, size_t count) {
    return (Bytes){bytes.data, MIN(count, bytes.size)};
}

static inline Bytes bytes_drop(Bytes bytes, size_t count) {
    count = MIN(count, bytes.size);
    return (Bytes){bytes.data + count, bytes.size - count};
}

static inline bool bytes_equal(Bytes left, Bytes right) {
    return left.size == right.size && memcmp(left.data, right.data, left.size) == 0;
}

static inline bool bytes_start_with(Bytes bytes, Bytes prefix) {
    return bytes_equal(bytes_take(bytes, prefix.size), prefix);
}

static inline bool bytes_end_with(Bytes bytes, Bytes suffix) {
    return bytes.size >= suffix.size &&
           bytes_equal(bytes_drop(bytes, bytes.size - suffix.size), suffix);
}

// Negative, zero or positive, comparing unsigned bytes; a prefix comes first.
static inline int bytes_compare(Bytes left, Bytes right) {
    int order = memcmp(left.data, right.data, MIN(left.size, right.size));
    return order != 0 ? order : (left.size > right.size) - (left.size < right.size);
}

static inline bool ascii_is_digit(uint8_t byte) {
    return (uint8_t)(byte - '0') < 10;
}

static inline bool ascii_is_letter(uint8_t byte) {
    return (uint8_t)((byte | 0x20) - 'a') < 26;
}

static inline bool ascii_is_space(uint8_t byte) {
    return byte == ' ' || (uint8_t)(byte - '\t') < 5;
}

static inline uint8_t ascii_lower(uint8_t byte) {
    return (uint8_t)(byte - 'A') < 26 ? (uint8_t)(byte | 0x20) : byte;
}

// The value of a hexadecimal digit, or -1.
static inline int ascii_hex_value(uint8_t byte) {
    if (ascii_is_digit(byte)) return byte - '0';
    return (uint8_t)((byte | 0x20) - 'a') < 6 ? (byte | 0x20) - 'a' + 10 : -1;
}

bool bytes_equal_any_case(Bytes left, Bytes right); // Folds ASCII letters only.
Bytes bytes_trim(Bytes bytes);                      // Without ASCII white space at either end.

// Where `part` first occurs, or NULL. An empty part is at the start. It takes linear time.
const uint8_t *bytes_find(Bytes bytes, Bytes part);
bool bytes_contain_any_case(Bytes bytes, Bytes part); // For a part that is short.

// Moves what precedes the first `separator` into `head`, and leaves what follows it in `rest`.
// With no separator, all of `rest` moves and the result is false.
bool bytes_cut(Bytes *rest, uint8_t separator, Bytes *head);

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "weir runs on little-endian machines"
#endif

// load_le16, load_be16, store_le16 and store_be16, and the same for 32 and 64 bits.
#define DEFINE_LOADS_AND_STORES(bits)                                      \
    static inline uint##bits##_t load_le##bits(const uint8_t *from) {      \
        uint##bits##_t value;                                              \
        memcpy(&value, from, sizeof value);                                \
        return value;                                                      \
    }                                                                      \
    static inline uint##bits##_t load_be##bits(const uint8_t *from) {      \
        return __builtin_bswap##bits(load_le##bits(from));                 \
    }                                                                      \
    static inline void store_le##bits(uint8_t *to, uint##bits##_t value) { \
        memcpy(to, &value, sizeof value);                                  \
    }                                                                      \
    static inline void store_be##bits(uint8_t *to, uint##bits##_t value) { \
        store_le##bits(to, __builtin_bswap##bits(value));                  \
    }
DEFINE_LOADS_AND_STORES(16)
DEFINE_LOADS_AND_STORES(32)
DEFINE_LOADS_AND_STORES(64)

static inline uint64_t double_to_bits(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline double double_from_bits(uint64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline uint64_t zigzag_encode(int64_t value) {
    return ((uint64_t)value << 1) ^ (0 - ((uint64_t)value >> 63));
}

static inline int64_t zigzag_decode(uint64_t value) {
    return (int64_t)((value >> 1) ^ (0 - (value & 1)));
}

#endif
