// Bytes and integers spelled as text, and back.
#include "base/base64.h"
#include "base/hex.h"
#include "sql/function/text_common.h"

static const uint8_t spelling_digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";

// The variant of the hexadecimal and binary rows: the number of bits in a digit.
enum { SPELLING_BINARY = 1, SPELLING_HEXADECIMAL = 4 };

static void spelling_hexadecimal_bytes(Call *call, uint32_t row) {
    hex_append(&call->text, text_argument(call, 0, row), HEX_UPPER);
}

static void spelling_binary_bytes(Call *call, uint32_t row) {
    Bytes bytes = text_argument(call, 0, row);
    for (size_t at = 0; at < bytes.size && !text_is_too_long(&call->text); at++) {
        for (int shift = 7; shift >= 0; shift--) {
            buffer_append_byte(&call->text, spelling_digits[bytes.data[at] >> shift & 1]);
        }
    }
}

static void spelling_of_integer(Call *call, uint32_t row) {
    const uint64_t *words = vector_words(call->arguments, row);
    int bits = call->function->variant;
    for (int shift = 8 * (int)call->arguments->type->width - bits; shift >= 0; shift -= bits) {
        uint64_t digit = words[shift / 64] >> shift % 64 & ((1U << bits) - 1);
        if (digit == 0 && call->text.size == 0 && shift > 0) continue;
        buffer_append_byte(&call->text, spelling_digits[digit]);
    }
}

// Digits that do not fill their bytes have zeros put before them.
static void spelling_to_bytes(Call *call, uint32_t row) {
    Bytes text = text_argument(call, 0, row);
    int bits = call->function->variant, byte = 0;
    for (size_t at = 0; at < text.size; at++) {
        int digit = ascii_hex_value(text.data[at]);
        if (digit < 0 || digit >> bits != 0) {
            call_fail(call, row, ERROR_CONVERSION, "character %zu is not a %s digit", at + 1,
                      bits == SPELLING_BINARY ? "binary" : "hexadecimal");
            return;
        }
        byte = (byte << bits | digit) & 0xff;
        size_t bits_left = (text.size - at - 1) * (size_t)bits;
        if (bits_left % 8 == 0) buffer_append_byte(&call->text, (uint8_t)byte);
    }
}

static void spelling_in_base(Call *call, uint32_t row) {
    int64_t number = call->arguments[0].integers[row], base = call->arguments[1].integers[row];
    int64_t least = call->argument_count > 2 ? call->arguments[2].integers[row] : 0;
    uint8_t digits[64], *end = digits + sizeof digits, *at = end;
    const char *fault = number < 0                ? "the number is negative"
                        : base < 2 || base > 36   ? "the base must be from 2 to 36"
                        : least < 0 || least > 64 ? "the length must be from 0 to 64"
                                                  : NULL;
    if (fault != NULL) {
        call_fail(call, row, ERROR_RANGE, "%s", fault);
        return;
    }
    do {
        *--at = spelling_digits[number % base];
        number /= base;
    } while (number > 0 || end - at < least);
    buffer_append(&call->text, bytes_between(at, end));
}

static void spelling_to_base64(Call *call, uint32_t row) {
    base64_append(&call->text, text_argument(call, 0, row));
}

static void spelling_from_base64(Call *call, uint32_t row) {
    Bytes text = text_argument(call, 0, row);
    uint8_t *to = buffer_reserve(&call->text, text.size);
    if (to != NULL && !base64_decode(to, &call->text.size, text)) {
        call_fail(call, row, ERROR_CONVERSION, "it is not base64");
    }
}

static void spelling_url_encode(Call *call, uint32_t row) {
    Bytes text = text_argument(call, 0, row);
    for (size_t at = 0; at < text.size; at++) {
        uint8_t byte = text.data[at];
        bool plain = ascii_is_letter(byte) || ascii_is_digit(byte) || byte == '-' || byte == '.' ||
                     byte == '_' || byte == '~';
        buffer_append_byte(&call->text, plain ? byte : '%');
        if (!plain) hex_append(&call->text, (Bytes){&byte, 1}, HEX_UPPER);
    }
}

static void spelling_url_decode(Call *call, uint32_t row) {
    Bytes text = text_argument(call, 0, row), plain;
    while (bytes_cut(&text, '%', &plain)) {
        uint8_t byte;
        bool is_escape = text.size >= 2 && hex_decode(&byte, bytes_take(text, 2));
        buffer_append(&call->text, plain);
        buffer_append_byte(&call->text, is_escape ? byte : '%');
        if (is_escape) text = bytes_drop(text, 2);
    }
    buffer_append(&call->text, plain);
    if (!utf8_is_valid(buffer_bytes(&call->text))) {
        call_fail(call, row, ERROR_CONVERSION, "its escapes do not spell UTF-8");
    }
}

static void spelling_encode(Call *call, uint32_t row) {
    call->result->texts[row] = text_argument(call, 0, row);
}

static void spelling_decode(Call *call, uint32_t row) {
    Bytes bytes = text_argument(call, 0, row);
    call->result->texts[row] = bytes;
    if (utf8_is_valid(bytes)) return;
    Error reason;
    error_set(&reason, ERROR_CONVERSION, "byte %zu is not UTF-8", utf8_valid_size(bytes) + 1);
    error_hint(&reason, "decode(blob, 'replace') puts a ? for each such byte");
    call_fail_with(call, row, &reason);
}

static void spelling_decode_anyway(Call *call, uint32_t row) {
    Bytes bytes = text_argument(call, 0, row), mode = text_argument(call, 1, row);
    bool replaces = bytes_equal_any_case(mode, BYTES("replace"));
    if (bytes_equal_any_case(mode, BYTES("strict"))) {
        spelling_decode(call, row);
    } else if (!replaces && !bytes_equal_any_case(mode, BYTES("ignore"))) {
        call_fail(call, row, ERROR_RANGE, "the mode must be strict, replace or ignore");
    }
    while (bytes.size > 0) {
        size_t size = utf8_valid_size(bytes);
        buffer_append(&call->text, bytes_take(bytes, size));
        if (replaces && size < bytes.size) buffer_append_byte(&call->text, '?');
        bytes = bytes_drop(bytes, size + 1);
    }
}

// clang-format off
#define IN_HEX(type, function) {type}, TYPE_TEXT, WRITES(function), .variant = SPELLING_HEXADECIMAL
#define IN_BINARY(type, function) {type}, TYPE_TEXT, WRITES(function), .variant = SPELLING_BINARY

static const Function text_encoding_rows[] = {
    {"hex,to_hex", IN_HEX(TYPE_TEXT, spelling_hexadecimal_bytes),
     .manual = {"text, blob or integer", "Its bytes or its value, in hexadecimal.", "hex(255)", "FF"}},
    {"hex,to_hex", IN_HEX(TYPE_BLOB, spelling_hexadecimal_bytes)},
    {"hex,to_hex", IN_HEX(TYPE_BIGINT, spelling_of_integer)},
    {"hex,to_hex", IN_HEX(TYPE_HUGEINT, spelling_of_integer)},
    {"unhex,from_hex", {TYPE_TEXT}, TYPE_BLOB, WRITES(spelling_to_bytes),
     .variant = SPELLING_HEXADECIMAL,
     .manual = {"text", "The bytes that hexadecimal digits spell.", "unhex('4869')", "Hi"}},
    {"bin,to_binary", IN_BINARY(TYPE_TEXT, spelling_binary_bytes),
     .manual = {"text, blob or integer", "Its bytes or its value, in binary.", "bin(10)", "1010"}},
    {"bin,to_binary", IN_BINARY(TYPE_BLOB, spelling_binary_bytes)},
    {"bin,to_binary", IN_BINARY(TYPE_BIGINT, spelling_of_integer)},
    {"bin,to_binary", IN_BINARY(TYPE_HUGEINT, spelling_of_integer)},
    {"unbin,from_binary", {TYPE_TEXT}, TYPE_BLOB, WRITES(spelling_to_bytes),
     .variant = SPELLING_BINARY,
     .manual = {"text", "The bytes that binary digits spell.", "unbin('1000001')", "A"}},
    {"to_base", {TYPE_BIGINT, TYPE_BIGINT, TYPE_BIGINT}, TYPE_TEXT, WRITES(spelling_in_base),
     .optional_count = 1,
     .manual = {"number, base[, length]", "In a base from 2 to 36, with zeros up to this length.",
                "to_base(255, 36, 4)", "0073"}},
    {"to_base64,base64", {TYPE_TEXT}, TYPE_TEXT, WRITES(spelling_to_base64),
     .manual = {"text or blob", "Its bytes in base64.", "to_base64('Hi')", "SGk="}},
    {"to_base64,base64", {TYPE_BLOB}, TYPE_TEXT, WRITES(spelling_to_base64)},
    {"from_base64", {TYPE_TEXT}, TYPE_BLOB, WRITES(spelling_from_base64),
     .manual = {"text", "The bytes that base64 spells.", "from_base64('SGk=')", "Hi"}},
    {"encode", {TYPE_TEXT}, TYPE_BLOB, COMPUTES(spelling_encode),
     .manual = {"text", "Its UTF-8 bytes.", "encode('né')", "n\\xC3\\xA9"}},
    {"decode", {TYPE_BLOB}, TYPE_TEXT, COMPUTES(spelling_decode),
     .manual = {"blob[, mode]",
                "The text that UTF-8 bytes spell. Bad ones fail, unless the mode is `replace` or "
                "`ignore`.", "decode(unhex('6EC3A9'))", "né"}},
    {"decode", {TYPE_BLOB, TYPE_TEXT}, TYPE_TEXT, WRITES(spelling_decode_anyway)},
    {"url_encode", {TYPE_TEXT}, TYPE_TEXT, WRITES(spelling_url_encode),
     .manual = {"text", "With % escapes for all but letters, digits and -._~",
                "url_encode('a b/é')", "a%20b%2F%C3%A9"}},
    {"url_decode", {TYPE_TEXT}, TYPE_TEXT, WRITES(spelling_url_decode),
     .manual = {"text", "Undoes % escapes. A + stays.", "url_decode('a%20b+c')", "a b+c"}},
};
// clang-format on

const FunctionFamily text_encoding_functions = {"Hashes and encodings", text_encoding_rows,
                                                COUNT_OF(text_encoding_rows)};
