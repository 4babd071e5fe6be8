#include "base/base64.h"
#include "base/hex.h"
#include "base/suggest.h"
#include "base/utf8.h"
#include "test/unit/test.h"

TEST(every_code_point_reads_back) {
    for (uint32_t code_point = 0; code_point <= UTF8_CODE_POINT_MAX + 1; code_point++) {
        uint8_t room[UTF8_SIZE_MAX];
        Bytes text = {room, utf8_encode(room, code_point)};
        uint32_t back = 0;
        CHECK(utf8_decode(text, &back) == text.size);
        CHECK(back == (utf8_is_encodable(code_point) ? code_point : UTF8_REPLACEMENT));
    }
}

TEST(bad_utf8_is_found_wherever_it_is) {
    static const char *const faults[] = {"80",       "c080",     "c1bf",       "e09fbf", "eda080",
                                         "f08fbfbf", "f4908080", "f888808080", "e282",   "ff"};
    for (size_t row = 0; row < COUNT_OF(faults); row++) {
        Bytes fault = test_hex(faults[row]);
        for (size_t before = 0; before < 20; before++) {
            uint8_t room[40];
            memset(room, 'a', sizeof room);
            memcpy(room + before, fault.data, fault.size);
            for (size_t size = before + fault.size; size < sizeof room; size++) {
                EXPECT(!utf8_is_valid((Bytes){room, size}));
                EXPECT_INT(utf8_valid_size((Bytes){room, size}), before);
            }
        }
        EXPECT_INT(utf8_next(&fault), UTF8_REPLACEMENT);
    }
}

TEST(characters_are_counted_and_taken) {
    Bytes text = BYTES("né €1 😀 and then plain text, é");
    EXPECT(utf8_is_valid(text) && !utf8_is_ascii(text));
    EXPECT_INT(utf8_count(text), 30);
    EXPECT_TEXT(utf8_take(text, 4), "né €");
    EXPECT_BYTES(utf8_take(text, 99), text);
}

TEST(base64_goes_both_ways) {
    static const char *const cases[][2] = {
        {"", ""}, {"w", "dw=="}, {"we", "d2U="}, {"weir", "d2Vpcg=="}, {"\xfb\xff\xb4", "+/+0"}};
    uint8_t room[16];
    size_t size = 0;
    for (size_t row = 0; row < COUNT_OF(cases); row++) {
        Buffer text = {0};
        base64_append(&text, bytes_of(cases[row][0]));
        EXPECT_TEXT(buffer_bytes(&text), cases[row][1]);
        EXPECT(base64_decode(room, &size, buffer_bytes(&text)));
        EXPECT_TEXT(((Bytes){room, size}), cases[row][0]);
        buffer_release(&text);
    }
    EXPECT(base64_decode(room, &size, BYTES("d2U")) && size == 2);
    static const char *const faults[] = {"d", "dw=", "d===", "dw==dw==", "d2 U", "d2U\xff"};
    for (size_t row = 0; row < COUNT_OF(faults); row++) {
        EXPECT_THAT(!base64_decode(room, &size, bytes_of(faults[row])), "%s", faults[row]);
    }
}

TEST(hex_goes_both_ways) {
    Buffer text = {0};
    hex_append(&text, BYTES("\x0a\xf0"), HEX_LOWER);
    hex_append(&text, BYTES("\xbc"), HEX_UPPER);
    EXPECT_TEXT(buffer_bytes(&text), "0af0BC");
    uint8_t room[3];
    EXPECT(hex_decode(room, buffer_bytes(&text)));
    EXPECT_TEXT(((Bytes){room, 3}), "\x0a\xf0\xbc");
    EXPECT(!hex_decode(room, BYTES("0af")) && !hex_decode(room, BYTES("0g")));
    buffer_release(&text);
}

TEST(only_a_near_name_is_suggested) {
    static const char *const names[] = {"id", "amount", "merchant", "merchants", "event_time"};
    static const char *const cases[][2] = {{"amuont", "amount"},
                                           {"MERCHNT", "merchant"},
                                           {"event", "event_time"},
                                           {"x", ""},
                                           {"country", ""}};
    for (size_t row = 0; row < COUNT_OF(cases); row++) {
        Suggestion suggestion = {.wanted = bytes_of(cases[row][0])};
        for (size_t name = 0; name < COUNT_OF(names); name++) {
            suggest(&suggestion, bytes_of(names[name]));
        }
        EXPECT_TEXT(suggestion.found ? suggestion.best : BYTES(""), cases[row][1]);
    }
}
