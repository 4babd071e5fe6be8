#include "sql/ksql/pattern.h"
#include "test/unit/test.h"

// Each sample has a few of its bytes changed, and all ways of reading must agree on it.
TEST(a_plain_pattern_reads_what_the_general_way_does) {
    static const char *const samples[][2] = {
        {"yyyy-MM-dd HH:mm:ss.SSS", "2024-02-29 23:59:50.123"},
        {"dd/MM/yyyy'T'HH", "30/04/0001T20"},
        {"yyyyMMddHHmmssSSSSS", "1999123100000098765"},
        {"ss SS dd.MM.yyyy HH:mm", "07 25 31.12.1969 23:59"},
        {"mm:ss.S", "05:09.7"},
        {"MM-dd", "02-28"},
    };
    uint32_t modelled_count = 0;
    for (size_t row = 0; row < COUNT_OF(samples); row++) {
        JavaPattern plain, general;
        Error error;
        CHECK_OK(java_pattern_compile(&plain, bytes_of(samples[row][0]), &error), &error);
        general = plain;
        general.plain.size = 0;
        ParsedTime sample;
        TimeModel model = TIME_MODEL_NONE;
        EXPECT(pattern_parse_plain(&plain, bytes_of(samples[row][1]), &sample));
        pattern_make_model(&plain, bytes_of(samples[row][1]), sample.date * DAY_US + sample.time,
                           &model);
        uint32_t read_count = 0;
        for (uint32_t trial = 0; trial < 3000; trial++) {
            uint8_t bytes[PLAIN_BYTES_MAX];
            Bytes text = {bytes, strlen(samples[row][1])};
            memcpy(bytes, samples[row][1], text.size);
            for (uint32_t change = 0; change < trial % 4; change++) {
                bytes[test_random_below((uint32_t)text.size)] =
                    (uint8_t) "01234567890123+-t "[test_random_below(18)];
            }
            ParsedTime ours, theirs = {0};
            int64_t modelled;
            bool is_modelled = time_model_read(&model, text, &modelled);
            bool is_plain = pattern_parse_plain(&plain, text, &ours);
            EXPECT_THAT(!is_modelled || (is_plain && modelled == ours.date * DAY_US + ours.time),
                        "%.*s", BYTES_SHOWN(text));
            modelled_count += is_modelled;
            if (!is_plain) continue;
            read_count++;
            EXPECT_THAT(java_pattern_parse(&general, text, &(ZoneCatalog){0}, &theirs) &&
                            ours.date == theirs.date && ours.time == theirs.time &&
                            ours.subjects == theirs.subjects,
                        "%.*s", BYTES_SHOWN(text));
        }
        EXPECT(read_count > 750);
    }
    EXPECT(modelled_count > 1500);
}
