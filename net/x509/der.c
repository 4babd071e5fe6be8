#include "net/x509/der.h"

#include <stdio.h>

#include "base/reader.h"
#include "base/value/calendar.h"

// A length takes one byte below 128, and else the fewest bytes that hold it, after their count.
Bytes der_any(Der *der, uint8_t *tag) {
    Reader reader = {.input = der->rest, .failed = *der->failed};
    *tag = reader_uint8(&reader);
    uint32_t size = reader_uint8(&reader);
    if (size >= 0x80) {
        Bytes digits = reader_bytes(&reader, size - 0x80);
        size = 0;
        for (size_t index = 0; index < digits.size; index++) {
            size = size << 8 | digits.data[index];
        }
        der_require(der, size >= 0x80 && digits.size <= 3 && digits.data[0] != 0);
    }
    Bytes contents = reader_bytes(&reader, size);
    der_require(der, !reader.failed && (*tag & 0x1f) != 0x1f);
    der->rest = reader_rest(&reader);
    return *der->failed ? BYTES("") : contents;
}

Bytes der_take(Der *der, uint8_t tag) {
    der_require(der, der_is_next(der, tag));
    return der_any(der, &tag);
}

Der der_enter(Der *der, uint8_t tag) {
    return (Der){der_take(der, tag), der->failed};
}

Bytes der_whole(Der *der, uint8_t tag) {
    const uint8_t *start = der->rest.data;
    der_take(der, tag);
    return *der->failed ? BYTES("") : bytes_between(start, der->rest.data);
}

Bytes der_natural(Der *der) {
    Bytes number = der_take(der, DER_INTEGER);
    der_require(der, number.size > 0 && number.data[0] < 0x80);
    if (number.size == 0 || number.data[0] != 0) return number;
    der_require(der, number.size == 1 || number.data[1] >= 0x80);
    return bytes_drop(number, 1);
}

uint32_t der_small(Der *der) {
    Bytes number = der_natural(der);
    der_require(der, number.size <= 4);
    uint32_t value = 0;
    for (size_t index = 0; index < number.size; index++) {
        value = value << 8 | number.data[index];
    }
    return value;
}

Bytes der_bit_bytes(Der *der) {
    Bytes bits = der_take(der, DER_BITS);
    der_require(der, bits.size > 0 && bits.data[0] == 0);
    return bytes_drop(bits, 1);
}

// Strictly a default is never written, but some authorities write it.
bool der_flag(Der *der) {
    if (!der_is_next(der, DER_BOOLEAN)) return false;
    Bytes value = der_take(der, DER_BOOLEAN);
    bool is_true = bytes_equal(value, BYTES("\xff"));
    der_require(der, is_true || bytes_equal(value, BYTES("\0")));
    return is_true;
}

static int64_t der_two_digits(const Der *der, Reader *text, int64_t most) {
    uint8_t tens = reader_uint8(text), ones = reader_uint8(text);
    int64_t value = (tens - '0') * 10 + ones - '0';
    der_require(der, ascii_is_digit(tens) && ascii_is_digit(ones) && value <= most);
    return value;
}

// [YY]YYMMDDHHMMSSZ, as RFC 5280 allows it.
int64_t der_time_s(Der *der) {
    bool is_short = der_is_next(der, DER_UTC_TIME);
    Reader text = {.input = der_take(der, is_short ? DER_UTC_TIME : DER_GENERALIZED_TIME)};
    int64_t year = der_two_digits(der, &text, 99), date = 0;
    year =
        is_short ? year + (year < 50 ? 2000 : 1900) : year * 100 + der_two_digits(der, &text, 99);
    int64_t month = der_two_digits(der, &text, 12);
    int64_t day = der_two_digits(der, &text, 31);
    der_require(der, !*der->failed && date_make(year, month, day, &date));
    int64_t hours = date * 24 + der_two_digits(der, &text, 23);
    int64_t minutes = hours * 60 + der_two_digits(der, &text, 59);
    int64_t seconds = minutes * 60 + der_two_digits(der, &text, 59);
    der_require(der, bytes_equal(reader_rest(&text), BYTES("Z")));
    return seconds;
}

Bytes der_algorithm(Der *der, Der *parameters) {
    *parameters = der_enter(der, DER_SEQUENCE);
    return der_take(parameters, DER_OID);
}

// Arcs take seven bits a byte, and the first two share one number.
OidName der_oid_name(Bytes oid) {
    OidName name = {""};
    uint64_t arc = 0;
    for (size_t index = 0; index < oid.size; index++) {
        arc = arc << 7 | (oid.data[index] & 0x7f);
        if (oid.data[index] >= 0x80) continue;
        if (name.text[0] == '\0') {
            uint64_t first = MIN(arc / 40, 2);
            name.text[0] = (char)('0' + first);
            arc -= 40 * first;
        }
        size_t used = strlen(name.text);
        snprintf(name.text + used, sizeof name.text - used, ".%" PRIu64, arc);
        arc = 0;
    }
    return name;
}
