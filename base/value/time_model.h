// time_model.h: one timestamp's text as a model for its neighbours in a column, which mostly differ
// from it only in their seconds. A text that fits is read with two wide compares and one conversion
// of eight digits. A model changes how soon an answer comes, and never the answer.
#ifndef BASE_VALUE_TIME_MODEL_H
#define BASE_VALUE_TIME_MODEL_H

#include "base/value/number.h"

typedef uint64_t TimeModelHalf __attribute__((vector_size(16), aligned(8))); // As arenas align.

typedef struct {
    size_t size;            // Of the text.
    TimeModelHalf text[2];  // Its first and its last 16 bytes,
    TimeModelHalf fixed[2]; // and those of them that must be the same.
    uint64_t digits;        // The bytes of SSffffff that it has.
    int64_t minute;         // Its value, less the seconds.
    uint32_t seconds_at, fraction_word_at, fraction_shift;
    uint32_t misses;
} TimeModel;

#define TIME_MODEL_NONE ((TimeModel){.size = SIZE_MAX})

// Takes a text that was read as `timestamp`, in microseconds, given where it has its two digits of
// seconds and its fraction, which may be empty. One that can be no model leaves none.
void time_model_learn(TimeModel *model, Bytes text, int64_t timestamp, Bytes seconds,
                      Bytes fraction);

// The same for any text, if `timestamp_parse_strictly` takes it.
void time_model_learn_plain(TimeModel *model, Bytes text);

// Call it for each text that did not fit. It is true now and then, so that a model follows the
// column, and a column with no two times in a minute pays little.
static inline bool time_model_is_stale(TimeModel *model) {
    return model->misses++ % 32 == 0;
}

// The bytes at SSffffff, each digit as its value: as one number, they are microseconds.
static ALWAYS_INLINE uint64_t time_model_seconds(const TimeModel *model, const uint8_t *text) {
    uint64_t fraction = load_le64(text + model->fraction_word_at) >> model->fraction_shift;
    uint64_t seconds = load_le16(text + model->seconds_at) | fraction << 16;
    return (seconds ^ EIGHT_ZERO_DIGITS) & model->digits;
}

// False decides nothing. No byte past the text is read.
static ALWAYS_INLINE bool time_model_read(const TimeModel *model, Bytes text, int64_t *timestamp) {
    if (text.size != model->size) return false;
    TimeModelHalf first, last;
    memcpy(&first, text.data, sizeof first);
    memcpy(&last, text.data + text.size - sizeof last, sizeof last);
    TimeModelHalf changed =
        ((first ^ model->text[0]) & model->fixed[0]) | ((last ^ model->text[1]) & model->fixed[1]);
    uint64_t seconds = time_model_seconds(model, text.data);
    // Added to a byte, each sets its high bit if that is above 5 (the first) or 9 (the rest).
    uint64_t large = (seconds | (seconds + UINT64_C(0x767676767676767a))) & 0x8080808080808080;
    if (UNLIKELY((changed[0] | changed[1] | large) != 0)) return false;
    *timestamp = model->minute + number_eight_digits(seconds);
    return true;
}

// For a column in the spelling of time_text.h, where both of its parsers would give this answer.
static ALWAYS_INLINE bool time_model_read_plain(TimeModel *model, Bytes text, int64_t *timestamp) {
    if (LIKELY(time_model_read(model, text, timestamp))) return true;
    if (time_model_is_stale(model)) time_model_learn_plain(model, text);
    return false;
}

#endif
