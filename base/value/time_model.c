#include "base/value/time_model.h"

#include "base/value/time_text.h"

enum { FRACTION_DIGITS_MAX = 6, HALF_SIZE = sizeof(TimeModelHalf) };

static void time_model_take_halves(TimeModelHalf halves[2], const uint8_t *bytes, size_t size) {
    memcpy(&halves[0], bytes, HALF_SIZE);
    memcpy(&halves[1], bytes + size - HALF_SIZE, HALF_SIZE);
}

void time_model_learn(TimeModel *model, Bytes text, int64_t timestamp, Bytes seconds,
                      Bytes fraction) {
    uint8_t fixed[2 * HALF_SIZE];
    model->size = SIZE_MAX;
    if (text.size < HALF_SIZE || text.size > sizeof fixed || seconds.size != 2 ||
        fraction.size > FRACTION_DIGITS_MAX) {
        return;
    }
    size_t fraction_at = fraction.size == 0 ? 0 : (size_t)(fraction.data - text.data);
    model->size = text.size;
    model->seconds_at = (uint32_t)(seconds.data - text.data);
    model->fraction_word_at = (uint32_t)MIN(fraction_at, text.size - sizeof(uint64_t));
    model->fraction_shift = 8 * ((uint32_t)fraction_at - model->fraction_word_at);
    model->digits = UINT64_MAX >> 8 * (FRACTION_DIGITS_MAX - fraction.size);
    model->minute = timestamp - number_eight_digits(time_model_seconds(model, text.data));
    memset(fixed, UINT8_MAX, text.size);
    memset(fixed + model->seconds_at, 0, seconds.size);
    memset(fixed + fraction_at, 0, fraction.size);
    time_model_take_halves(model->text, text.data, text.size);
    time_model_take_halves(model->fixed, fixed, text.size);
}

void time_model_learn_plain(TimeModel *model, Bytes text) {
    static const uint8_t shape[] = "0000-00-00 00:00:00.000000";
    enum { HOURS_AT = 11, SECONDS_AT = 17, FRACTION_AT = 20 };
    size_t fitting = 0; // Any separator will do, but for the seconds' own.
    for (; fitting < MIN(text.size, sizeof shape - 1); fitting++) {
        uint8_t byte = text.data[fitting];
        if (ascii_is_digit(byte) != (shape[fitting] == '0')) break;
        if ((shape[fitting] == ':' || shape[fitting] == '.') && byte != shape[fitting]) break;
    }
    int64_t timestamp;
    // No second follows 24:00:00.
    if (fitting < FRACTION_AT - 1 || bytes_start_with(bytes_drop(text, HOURS_AT), BYTES("24")) ||
        !timestamp_parse_strictly(text, &timestamp)) {
        return;
    }
    time_model_learn(model, text, timestamp, (Bytes){text.data + SECONDS_AT, 2},
                     bytes_drop(bytes_take(text, fitting), MIN(fitting, FRACTION_AT)));
}
