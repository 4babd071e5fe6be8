// Between BYTES, their encodings as text, numbers and UUIDs.
#include <sys/random.h>

#include "base/base64.h"
#include "base/hex.h"
#include "base/value/scan.h"
#include "sql/ksql/common.h"

typedef enum {
    ENCODING_HEX,
    ENCODING_UTF8,
    ENCODING_ASCII,
    ENCODING_BASE64,
    ENCODING_NONE
} Encoding;

// It fails the row for ENCODING_NONE.
static Encoding encoding_argument(Call *call, uint32_t argument, uint32_t row) {
    static const char *const names[] = {"hex", "utf8", "ascii", "base64"};
    for (Encoding encoding = 0; encoding < ENCODING_NONE; encoding++) {
        if (bytes_equal_any_case(text_argument(call, argument, row), bytes_of(names[encoding]))) {
            return encoding;
        }
    }
    call_fail(call, row, ERROR_RANGE, "an encoding must be 'hex', 'utf8', 'ascii' or 'base64'");
    return ENCODING_NONE;
}

// The digits may also be written 0xABC, with any number of them, or X'0ABC'.
static bool hex_read(uint8_t *to, size_t *size, Bytes text) {
    size_t odd = 0;
    if (scan_word(&text, BYTES("0x"))) {
        odd = text.size % 2;
        if (odd && !hex_decode(to, (Bytes){(const uint8_t[]){'0', text.data[0]}, 2})) return false;
    } else if (text.size > 2 && text.data[text.size - 1] == '\'' && scan_word(&text, BYTES("x'"))) {
        text.size--;
    }
    *size = odd + text.size / 2;
    return hex_decode(to + odd, bytes_drop(text, odd));
}

// `to` has room for as many bytes as the text has.
static bool text_decode(uint8_t *to, size_t *size, Bytes text, Encoding encoding) {
    if (encoding == ENCODING_HEX) return hex_read(to, size, text);
    *size = 0;
    for (const uint8_t *at = text.data; at < text.data + text.size; at++) {
        bool dropped = encoding == ENCODING_BASE64
                           ? ascii_is_space(*at)
                           : encoding == ENCODING_ASCII && utf8_is_continuation(*at);
        if (!dropped) to[(*size)++] = encoding == ENCODING_ASCII && *at >= 0x80 ? '?' : *at;
    }
    return encoding != ENCODING_BASE64 || base64_decode(to, size, (Bytes){to, *size});
}

// Leaves the bytes as the row's value, or fails the row.
static bool decode_row(Call *call, uint32_t row, Error *error) {
    Encoding encoding = encoding_argument(call, 1, row);
    if (encoding == ENCODING_NONE) return true;
    Bytes text = text_argument(call, 0, row);
    uint8_t *room = call_reserve_text(call, row, text.size, error);
    if (room != NULL && !text_decode(room, &call->result->texts[row].size, text, encoding)) {
        call_fail(call, row, ERROR_CONVERSION, "the text is not in that encoding");
    }
    return room != NULL;
}

static void bytes_encode(Buffer *text, Bytes bytes, Encoding encoding, HexCase letters) {
    if (encoding == ENCODING_HEX) hex_append(text, bytes, letters);
    if (encoding == ENCODING_BASE64) base64_append(text, bytes);
    while (encoding == ENCODING_UTF8 && bytes.size > 0) {
        utf8_append(text, utf8_next(&bytes));
    }
    for (size_t at = 0; encoding == ENCODING_ASCII && at < bytes.size; at++) {
        utf8_append(text, bytes.data[at] < 0x80 ? bytes.data[at] : UTF8_REPLACEMENT);
    }
}

static void from_bytes_row(Call *call, uint32_t row) {
    bytes_encode(&call->text, text_argument(call, 0, row), encoding_argument(call, 1, row),
                 HEX_UPPER);
}

static bool encode_row(Call *call, uint32_t row, Error *error) {
    if (!decode_row(call, row, error)) return false;
    if (call->result->nulls[row]) return true;
    bytes_encode(&call->text, call->result->texts[row], encoding_argument(call, 2, row), HEX_LOWER);
    return call_keep_text(call, row, error);
}

static void number_row(Call *call, uint32_t row) {
    Bytes bytes = text_argument(call, 0, row);
    Bytes order = call->argument_count > 1 ? text_argument(call, 1, row) : BYTES("BIG_ENDIAN");
    bool little = bytes_equal_any_case(order, BYTES("LITTLE_ENDIAN"));
    size_t size = call->result->type->kind == TYPE_INTEGER ? sizeof(int32_t) : sizeof(int64_t);
    if (!little && !bytes_equal_any_case(order, BYTES("BIG_ENDIAN"))) {
        call_fail(call, row, ERROR_RANGE, "the order must be 'BIG_ENDIAN' or 'LITTLE_ENDIAN'");
    } else if (bytes.size != size) {
        call_fail(call, row, ERROR_RANGE, "it needs %zu bytes, not %zu", size, bytes.size);
    } else if (size == sizeof(int32_t)) {
        call->result->integers[row] =
            (int32_t)(little ? load_le32(bytes.data) : load_be32(bytes.data));
    } else {
        call->result->words[row] = little ? load_le64(bytes.data) : load_be64(bytes.data);
    }
}

static bool uuid_write(Call *call, uint32_t row, const uint8_t *uuid, Error *error) {
    uint8_t *room = call_reserve_text(call, row, UUID_TEXT_SIZE, error);
    if (room != NULL) hex_encode_uuid(room, uuid);
    return room != NULL;
}

static bool uuid_row(Call *call, uint32_t row, Error *error) {
    Bytes bytes = text_argument(call, 0, row);
    if (bytes.size == UUID_SIZE) return uuid_write(call, row, bytes.data, error);
    call_fail(call, row, ERROR_RANGE, "it needs %d bytes, not %zu", UUID_SIZE, bytes.size);
    return true;
}

static bool random_uuid_rows(Call *call, Error *error) {
    uint8_t random[256]; // The most that one call of getentropy gives.
    for (uint32_t at = 0; at < call->selection.count; at++) {
        uint8_t *uuid = random + at * UUID_SIZE % sizeof random;
        if (uuid == random && getentropy(random, sizeof random) != 0) {
            return error_set_errno(error, ERROR_SYSTEM, "could not get random bytes for UUID");
        }
        uuid[6] = (uuid[6] & 0x0f) | 0x40; // Version 4,
        uuid[8] = (uuid[8] & 0x3f) | 0x80; // and RFC 9562's variant.
        if (!uuid_write(call, call->selection.rows[at], uuid, error)) return false;
    }
    return true;
}

#define READS(kind) {TYPE_BLOB, TYPE_TEXT}, kind, COMPUTES(number_row), .optional_count = 1

// clang-format off
static const Function bytes_rows[] = {
    {"to_bytes", {TYPE_TEXT, TYPE_TEXT}, TYPE_BLOB, EACH_ROW(decode_row),
     .manual = {"text, encoding", "The bytes that it spells in 'hex', 'utf8', 'ascii' or 'base64'.",
                "LEN(TO_BYTES('né', 'utf8'))", "3"}},
    {"from_bytes", {TYPE_BLOB, TYPE_TEXT}, TYPE_TEXT, WRITES(from_bytes_row),
     .manual = {"bytes, encoding", "The reverse.", "FROM_BYTES(TO_BYTES('Z', 'ascii'), 'hex')", "5A"}},
    {"encode", {TYPE_TEXT, TYPE_TEXT, TYPE_TEXT}, TYPE_TEXT, EACH_ROW(encode_row),
     .manual = {"text, from, to", "The text in another of those encodings.",
                "ENCODE('d2Vpcg==', 'base64', 'utf8')", "weir"}},
    {"int_from_bytes", READS(TYPE_INTEGER),
     .manual = {"bytes[, order]", "Four bytes as an INTEGER: 'BIG_ENDIAN', or 'LITTLE_ENDIAN'.",
                "INT_FROM_BYTES(TO_BYTES('FFFFFFFE', 'hex'))", "-2"}},
    {"bigint_from_bytes", READS(TYPE_BIGINT),
     .manual = {"bytes[, order]", "Eight bytes as a BIGINT.",
                "BIGINT_FROM_BYTES(TO_BYTES('0001000000000000', 'hex'), 'LITTLE_ENDIAN')", "256"}},
    {"double_from_bytes", READS(TYPE_DOUBLE),
     .manual = {"bytes[, order]", "Eight bytes as a DOUBLE.",
                "DOUBLE_FROM_BYTES(TO_BYTES('3FF8000000000000', 'hex'))", "1.5"}},
    {"uuid", {TYPE_BLOB}, TYPE_TEXT, EACH_ROW(uuid_row),
     .manual = {"[bytes]", "Sixteen bytes as a UUID; by default a random one, new in each call.",
                "UUID() = UUID()", "false"}},
    {"uuid", {0}, TYPE_TEXT, random_uuid_rows, .varies = true},
};
// clang-format on

KSQL_FAMILY(ksql_bytes_functions, "Bytes", bytes_rows);
