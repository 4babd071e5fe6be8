// The input is a pattern, a line break and a text. What the pattern reads is a time of a real day,
// and any time can be written.
#include "base/utf8.h"
#include "fuzz/fuzz.h"
#include "sql/ksql/pattern.h"

static void check_writing(const JavaPattern *pattern, int64_t instant, const Zone *zone) {
    ShownTime shown = {floor_divide(instant, DAY_US),
                       floor_modulo(instant, DAY_US),
                       ~0U,
                       zone,
                       BYTES("Europe/Oslo"),
                       instant};
    Buffer text = {0};
    if (java_pattern_format(&text, pattern, &shown)) CHECK(utf8_is_valid(buffer_bytes(&text)));
    buffer_release(&text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Bytes text = {data, size}, source;
    if (!utf8_is_valid(text)) return 0;
    bytes_cut(&text, '\n', &source);
    JavaPattern pattern;
    Error error;
    if (!java_pattern_compile(&pattern, source, &error)) {
        CHECK(error.code == ERROR_RANGE);
        return 0;
    }
    ParsedTime parsed;
    pattern.is_lenient = size % 2 == 0;
    if (java_pattern_parse(&pattern, text, &(ZoneCatalog){0}, &parsed)) {
        int64_t instant;
        CHECK(parsed.time >= 0 && parsed.time < DAY_US && parsed.time % MILLISECOND_US == 0);
        CHECK(timestamp_make(parsed.date, parsed.time, &instant));
        check_writing(&pattern, instant, &parsed.zone);
    }
    check_writing(&pattern, TIMESTAMP_MIN, &(Zone){.first_offset = -3723});
    return 0;
}
