#include "base/value/number.h"
#include "base/value/time_text.h"

static inline uint8_t *time_put(uint8_t *to, Bytes text) {
    memcpy(to, text.data, text.size);
    return to + text.size;
}

static inline uint8_t *time_put_pair(uint8_t *to, uint32_t value) {
    static const char pairs[] = "00010203040506070809101112131415161718192021222324"
                                "25262728293031323334353637383940414243444546474849"
                                "50515253545556575859606162636465666768697071727374"
                                "75767778798081828384858687888990919293949596979899";
    memcpy(to, pairs + 2 * (size_t)value, 2);
    return to + 2;
}

static inline uint8_t *time_put_field(uint8_t *to, uint8_t separator, uint32_t value) {
    *to = separator;
    return time_put_pair(to + 1, value);
}

static uint8_t *time_put_clock(uint8_t *to, uint64_t microseconds) {
    uint64_t hours = microseconds / HOUR_US;
    uint32_t in_hour = (uint32_t)(microseconds % HOUR_US);
    uint32_t seconds = in_hour / 1000000, fraction = in_hour % 1000000;
    to = hours < 100 ? time_put_pair(to, (uint32_t)hours) : to + number_format_uint64(to, hours);
    to = time_put_field(time_put_field(to, ':', seconds / 60), ':', seconds % 60);
    if (fraction == 0) return to;
    to = time_put_field(to, '.', fraction / 10000);
    to = time_put_pair(time_put_pair(to, fraction / 100 % 100), fraction % 100);
    while (to[-1] == '0') {
        to--;
    }
    return to;
}

size_t date_format(uint8_t *to, int64_t date) {
    if (UNLIKELY(!date_is_finite(date))) {
        return (size_t)(time_put(to, date < 0 ? BYTES("-infinity") : BYTES("infinity")) - to);
    }
    CivilDate civil = date_to_civil(date);
    uint32_t year = (uint32_t)(civil.year > 0 ? civil.year : 1 - civil.year);
    uint8_t *at = year < 10000 ? time_put_pair(time_put_pair(to, year / 100), year % 100)
                               : to + number_format_uint64(to, year);
    at = time_put_field(time_put_field(at, '-', (uint32_t)civil.month), '-', (uint32_t)civil.day);
    if (civil.year <= 0) at = time_put(at, BYTES(" (BC)"));
    return (size_t)(at - to);
}

size_t time_format(uint8_t *to, int64_t time) {
    return (size_t)(time_put_clock(to, (uint64_t)time) - to);
}

size_t timestamp_format(uint8_t *to, int64_t timestamp) {
    size_t size = date_format(to, timestamp_to_date(timestamp));
    if (UNLIKELY(!timestamp_is_finite(timestamp))) return size;
    to[size++] = ' ';
    return size + time_format(to + size, floor_modulo(timestamp, DAY_US));
}

size_t timestamptz_format(uint8_t *to, int64_t instant) {
    size_t size = timestamp_format(to, instant);
    return timestamp_is_finite(instant) ? (size_t)(time_put(to + size, BYTES("+00")) - to) : size;
}

// Writes "3 days ", or nothing for 0.
static uint8_t *time_put_count(uint8_t *to, int32_t count, Bytes unit) {
    if (count == 0) return to;
    to = time_put(to + number_format_int64(to, count), unit);
    return time_put(to, count == 1 || count == -1 ? BYTES(" ") : BYTES("s "));
}

size_t interval_format(uint8_t *to, Interval interval) {
    uint8_t *at = time_put_count(to, interval.months / 12, BYTES(" year"));
    at = time_put_count(at, interval.months % 12, BYTES(" month"));
    at = time_put_count(at, interval.days, BYTES(" day"));
    if (at > to && interval.microseconds == 0) return (size_t)(at - 1 - to);
    uint64_t magnitude = (uint64_t)interval.microseconds;
    if (interval.microseconds < 0) {
        *at++ = '-';
        magnitude = 0 - magnitude;
    }
    return (size_t)(time_put_clock(at, magnitude) - to);
}
