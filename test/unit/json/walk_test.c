// Whatever layouts a decoder has learned, and whatever its kernels, it gives the parser's answers.
#include "test/unit/json/decoding.h"
#include "test/unit/test.h"
#include "json/layout.h"

enum { WALK_RECORDS = 300 };

static void append_digits(Buffer *text, uint32_t most) {
    for (uint32_t count = 1 + test_random_below(most); count > 0; count--) {
        buffer_append_byte(text, (uint8_t)('0' + test_random_below(10)));
    }
}

static void append_number(Buffer *text, bool whole) {
    buffer_append_text(text, test_random() % 4 == 0 ? "-" : "");
    buffer_printf(text, "%" PRIu64,
                  test_random() >> (test_random() % 2 ? 52 : 1 + test_random() % 63));
    if (whole || test_random() % 4 == 0) return;
    buffer_append_byte(text, test_random() % 8 == 0 ? 'e' : '.');
    append_digits(text, 6);
}

static void append_object(Buffer *text, uint32_t depth, const char *space);

// A member's number chooses its usual kind of value.
static void append_value(Buffer *text, uint32_t member, uint32_t depth, const char *space) {
    static const char *const strings[] = {"", "plain", "q\\\"", "é\\u00e9",
                                          "a string that is longer than one step"};
    if (test_random() % 8 == 0 || depth > 2) {
        buffer_append_text(text, "null");
        return;
    }
    switch (test_random() % 200 == 0 ? test_random() % 7 : member) {
    case 0: append_number(text, true); break;
    case 1: buffer_printf(text, "\"%s\"", strings[test_random_below(COUNT_OF(strings))]); break;
    case 2: append_object(text, depth + 1, space); break;
    case 3: append_number(text, false); break;
    case 4: buffer_append_text(text, test_random() % 2 ? "true" : "false"); break;
    case 5: buffer_printf(text, "\"2026-01-02 03:04:%02" PRIu32 "\"", test_random_below(60)); break;
    default:
        buffer_append_byte(text, '[');
        for (uint32_t count = test_random_below(4); count > 0; count--) {
            append_value(text, member == 7 ? 1 : depth == 0 ? 2 : 0, depth + 1, space);
            if (count > 1) buffer_printf(text, ",%s", space);
        }
        buffer_append_byte(text, ']');
    }
}

static void append_object(Buffer *text, uint32_t depth, const char *space) {
    static const char *const names[] = {
        "id", "a name that is too long for a single pattern", "o", "Id", "", "t\\u00e9", "l", "w"};
    bool backward = test_random() % 4 == 0;
    const char *comma = "";
    buffer_append_byte(text, '{');
    for (uint32_t at = 0; at < COUNT_OF(names); at++) {
        uint32_t member = backward ? (uint32_t)COUNT_OF(names) - 1 - at : at;
        if (test_random() % (depth == 0 ? 8 : 2) == 0) continue;
        if (test_random() % 100 == 0) member = test_random_below(COUNT_OF(names)); // Likely twice.
        buffer_printf(text, "%s%s\"%s\":%s", comma, space, names[member], space);
        append_value(text, member, depth, space);
        comma = ",";
    }
    buffer_append_byte(text, '}');
}

// One in four is damaged. A record that is cut short keeps its own end as its padding.
static Bytes random_record(void) {
    Buffer text = {0};
    append_object(&text, 0, test_random() % 4 == 0 ? " " : "");
    size_t size = text.size, place = test_random_below((uint32_t)size);
    static const char damage[] = "\"\\{}[],:0-.e \n\xc3";
    switch (test_random() % 12) {
    case 0: text.data[place] = (uint8_t)damage[test_random_below(sizeof damage)]; break;
    case 1: size = test_random() % 2 ? place : size - 1; break;
    case 2:
        buffer_append_byte(&text, (uint8_t)damage[test_random_below(sizeof damage)]), size++;
        break;
    default: break;
    }
    Bytes record = bytes_take(test_padded(buffer_bytes(&text)), size);
    buffer_release(&text);
    return record;
}

// The first `taught` records are decoded twice beforehand, to learn their edges and shortcuts.
// Returns how many records the last pass then left to the parser without need.
static uint64_t expect_plain_answers(const Type *wanted, const JsonSample *sample,
                                     const Bytes *records, uint32_t taught, Arena *arena) {
    Bytes expected[WALK_RECORDS];
    uint64_t bad_count = 0, needless = 0;
    for (size_t row = 0; row < WALK_RECORDS; row++) {
        expected[row] = decode_plainly(wanted, sample, records[row], arena);
        bad_count += expected[row].data[0] != '{';
    }
    for (CpuLevel level = CPU_SCALAR; level < CPU_LEVEL_COUNT; level++) {
        if (!cpu_supports(level)) continue;
        Error error;
        JsonDecoder *decoder = json_decoder_create(wanted, sample, level, &error);
        CHECK_OK(decoder != NULL, &error);
        decode_to_lines(decoder, wanted, records, taught, arena);
        decode_to_lines(decoder, wanted, records, taught, arena);
        uint64_t parsed_before = json_decoder_parsed_count(decoder);
        Bytes *lines = decode_to_lines(decoder, wanted, records, WALK_RECORDS, arena);
        for (size_t row = 0; row < WALK_RECORDS; row++) {
            EXPECT_BYTES(lines[row], expected[row]);
        }
        needless = json_decoder_parsed_count(decoder) - parsed_before - bad_count;
        json_decoder_destroy(decoder);
    }
    return needless;
}

TEST(json_walk_agrees_with_the_parser) {
    enum { ROUNDS = 12 };
    uint64_t needless = 0;
    for (int round = 0; round < ROUNDS; round++) {
        Error error;
        Arena arena = {0};
        JsonSample *sample = json_sample_create(&error);
        Bytes records[WALK_RECORDS];
        for (size_t row = 0; row < WALK_RECORDS; row++) {
            records[row] = random_record();
            if (row < 20) CHECK_OK(json_sample_observe(sample, records[row], &error), &error);
        }
        uint64_t choices = round % 3 == 0 ? 0 : test_random();
        if (round % 3 == 1) choices &= UINT64_C(0xaaaaaaaaaaaaaaaa); // None is declared.
        const Type *wanted =
            wanted_type(json_sample_row(sample, &arena, &error), round % 2, &choices, &arena);
        needless += expect_plain_answers(wanted, sample, records, WALK_RECORDS, &arena);
        json_sample_destroy(sample);
        arena_release(&arena);
    }
    EXPECT_THAT(needless < ROUNDS * WALK_RECORDS / 4, "%" PRIu64 " records were not walked",
                needless);
}

// The first records are alike, so their values join the patterns. Each later one is damaged, at
// every place in turn, by the bytes at the ends of those patterns' ranges.
TEST(json_shortcuts_take_only_what_the_parser_does) {
    static const char *const models[] = {
        "{\"b\":\"Ax !\",\"n\":1,\"a\":10}", "{\"a\":-0.5e1,\"b\":null,\"n\":1}",
        "{\"n\":1,\"a\":[7,\"z\",-12],\"b\":0}", "{\"a\":1,\"o\":{\"b\":2,\"c\":3},\"n\":1}"};
    static const char damage[] = "\"!#[\\]\x7f\x80\x1f/019:-.n";
    enum { ALIKE = 40, DAMAGED = WALK_RECORDS - ALIKE };
    for (size_t round = 0; round < 3 * COUNT_OF(models); round++) {
        Error error;
        Arena arena = {0};
        Bytes model = bytes_of(models[round / 3]), records[WALK_RECORDS];
        JsonSample *sample = json_sample_create(&error);
        CHECK_OK(json_sample_observe(sample, model, &error), &error);
        for (size_t row = 0; row < WALK_RECORDS; row++) {
            records[row] = test_padded(model);
            size_t trial = round % 3 * DAMAGED + row - ALIKE;
            if (row < ALIKE) continue;
            ((uint8_t *)records[row].data)[trial % model.size] =
                (uint8_t)damage[trial / model.size % sizeof damage];
        }
        Field inner = {BYTES("c"), type_of(TYPE_BIGINT), false};
        Field fields[] = {{BYTES("n"), type_of(TYPE_BIGINT), false},
                          {BYTES("o"), type_struct(&arena, &inner, 1, &error), false}};
        const Type *wanted = type_struct(&arena, fields, COUNT_OF(fields), &error);
        expect_plain_answers(wanted, sample, records, ALIKE, &arena);
        json_sample_destroy(sample);
        arena_release(&arena);
    }
}

// The first timestamp of a block is a model for the others, so each is tried beside its neighbours.
TEST(json_walk_reads_similar_timestamps_as_the_parser_does) {
    static const char *const models[] = {
        "2026-01-02 03:04:05",    "2026-01-02T03:04:59.9Z", "1969-12-31 23:59:59.123456+02:30",
        "2026-01-02 03:04:05-01", "2026-01-02 24:00:00",    "2026/01/02 03:04:05.123456789",
        "2026-1-2 3:04:05.678",
    };
    for (size_t model = 0; model < COUNT_OF(models); model++) {
        Error error;
        Arena arena = {0};
        Bytes records[WALK_RECORDS];
        for (size_t row = 0; row < WALK_RECORDS; row++) {
            char *text = arena_printf(&arena, &error, "{\"t\":\"%s\"}", models[model]);
            size_t size = strlen(models[model]),
                   place = size - 1 - test_random_below(row % 2 ? 8 : (uint32_t)size);
            if (row > 0) text[sizeof "{'t':'" - 1 + place] = "01569:/.Z+"[test_random_below(10)];
            records[row] = test_padded(bytes_of(text));
        }
        JsonSample *sample = json_sample_create(&error);
        Field field = {BYTES("t"), type_of(TYPE_TIMESTAMP), false};
        EXPECT_INT(expect_plain_answers(type_struct(&arena, &field, 1, &error), sample, records,
                                        WALK_RECORDS, &arena),
                   0);
        json_sample_destroy(sample);
        arena_release(&arena);
    }
}

// Decodes `count` records, each with its number between two texts. Returns how many were parsed.
static uint64_t decode_numbered(JsonDecoder *decoder, const Type *wanted, const char *before,
                                const char *after, uint32_t count) {
    uint64_t parsed_before = json_decoder_parsed_count(decoder);
    for (uint32_t number = 0; number < count;) {
        Error error;
        Arena arena = {0};
        Bytes records[100];
        for (size_t row = 0; row < COUNT_OF(records); row++) {
            records[row] =
                bytes_of(arena_printf(&arena, &error, "%s%" PRIu32 "%s", before, number++, after));
            CHECK_OK(arena_keep_padded(&arena, &records[row], &error), &error);
        }
        EXPECT_TEXT(decode_to_lines(decoder, wanted, records, COUNT_OF(records), &arena)[99],
                    "{\"n\":1}");
        arena_release(&arena);
    }
    return json_decoder_parsed_count(decoder) - parsed_before;
}

TEST(json_walk_copes_with_names_that_never_repeat) {
    Error error;
    const Type *wanted =
        type_struct(test_arena(), &(Field){BYTES("n"), type_of(TYPE_BIGINT), false}, 1, &error);
    JsonSample *sample = json_sample_create(&error);
    JsonDecoder *decoder = json_decoder_create(wanted, sample, cpu_best_level(), &error);
    CHECK_OK(decoder != NULL, &error);
    EXPECT_INT(decode_numbered(decoder, wanted, "{\"n\":1,\"m\":{\"", "\":{\"x\":1}}}", 1000), 100);

    // At the top they fill the layout, which is in time forgotten and learns the newer records.
    EXPECT_INT(decode_numbered(decoder, wanted, "{\"", "\":0,\"n\":1}", 100), 100);
    uint64_t parsed = decode_numbered(decoder, wanted, "{\"z\":", ",\"n\":1}", 34000);
    EXPECT(parsed > JSON_MISSES_BEFORE_FORGETTING - 100 &&
           parsed < JSON_MISSES_BEFORE_FORGETTING + 100);
    json_decoder_destroy(decoder);
    json_sample_destroy(sample);
}
