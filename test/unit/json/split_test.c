#include "fuzz/splitting.h"
#include "test/unit/test.h"
#include "json/split.h"

static void step_json(void *splitter, Split *split) {
    json_split(splitter, split);
}

// The records, each followed by a bar.
static void expect_records(const char *text, JsonSplitter splitter, size_t step,
                           const char *expected) {
    Buffer records = {0}, shown = {0};
    split_in_steps(test_padded(bytes_of(text)), step, step_json, &splitter, &records);
    for (size_t index = 0; index < split_record_count(&records); index++) {
        buffer_append(&shown, split_records(&records)[index]);
        buffer_append_byte(&shown, '|');
    }
    EXPECT_TEXT(buffer_bytes(&shown), expected);
    buffer_release(&records);
    buffer_release(&shown);
}

TEST(json_splits_every_layout) {
    static const char *const cases[][2] = {
        {"{\"a\":1}\r\n\r\n  \n {\"a\":2} ", "{\"a\":1}|{\"a\":2}|"},
        {"{}{\"a\":\"}{\\\"\\\\\"} {},{},\n{}", "{}|{\"a\":\"}{\\\"\\\\\"}|{}|{}|{}|"},
        {"{\n  \"a\": [\n    {}\n  ]\n}{\n\n\"b\"\n:\n1\n,\"c\":[\n{\n}]}",
         "{\n  \"a\": [\n    {}\n  ]\n}|{\n\n\"b\"\n:\n1\n,\"c\":[\n{\n}]}|"},
        {"{\"all\":[\n{},\n{}\n]}\n", "{\"all\":[\n{},\n{}\n]}|"},
        {" [ {\"a\":[1]} ,null,\"x,]\"\n,{},]\n[{}][]", "{\"a\":[1]}|null|\"x,]\"|{}|{}|"},
        {"[1,2]\n{}\n[{}]\n5\n", "[1,2]|{}|[{}]|5|"},
        {"\x1e{}\n\xef\xbb\xbf{}\xef\xbb\xbf{}", "{}|{}|{}|"},
        // A fault costs its own line, or its own indented block, and no more.
        {"{\"a\":\"x\n{}\n", "{\"a\":\"x|{}|"},
        {"{\"a\":\n{\"b\":2}\n{}\n", "{\"a\":|{\"b\":2}|{}|"},
        {"{\"a\":[\n{\"b\":2}\n", "{\"a\":[|{\"b\":2}|"},
        {"{\"a\":1,\noops\n{}", "{\"a\":1,|oops|{}|"},
        {"{\"a\":1,\n {}\n", "{\"a\":1,|{}|"},
        {"{\"a\":1}}\n{} x\n{}", "{\"a\":1}}|{} x|{}|"},
        {"{\"a\":\n{\n \"b\":1\n}\n{}", "{\"a\":|{\n \"b\":1\n}|{}|"},
        {"{\n \"a\": \"x\n \"b\": [\n  {}\n ]\n}\n{}",
         "{\n \"a\": \"x\n \"b\": [\n  {}\n ]\n}|{}|"},
        {"[\n {\n  \"a\": \"x\n },\n {}\n]", "{\n  \"a\": \"x\n }|{}|"},
        {"{}\n{\"a\":", "{}|{\"a\":|"},
    };
    for (size_t row = 0; row < COUNT_OF(cases); row++) {
        for (size_t step = 1; step < 100; step += step) {
            expect_records(cases[row][0], json_splitter_at_start(CPU_SCALAR), step, cases[row][1]);
        }
    }
}

TEST(json_plain_run_still_sees_odd_lines) {
    for (CpuLevel level = 0; level < CPU_LEVEL_COUNT; level++) {
        if (!cpu_supports(level)) continue;
        JsonSplitter midway = json_splitter_midway(level);
        expect_records("{}\r\n\n{\"a\":1}{}\n{}\n", midway, SIZE_MAX, "{}|{\"a\":1}|{}|{}|");
        expect_records("{}\n{\"a\":\n{}\n{\n}\n", midway, SIZE_MAX, "{}|{\"a\":|{}|{\n}|");
    }
}

TEST(json_kernels_agree_with_the_lines_written) {
    Buffer text = {0}, expected = {0};
    while (text.size < 40000) {
        size_t start = text.size, size = test_random_below(test_random_below(9) == 0 ? 300 : 9);
        buffer_append_text(&text, "{\"");
        buffer_append_repeated(&text, 'x', size);
        buffer_append_text(&text, test_random_below(50) == 0 ? "}{\":1}" : "\":1}");
        buffer_append(&expected, bytes_drop(buffer_bytes(&text), start));
        buffer_append_byte(&expected, '|');
        buffer_append_text(&text, test_random_below(4) == 0 ? "\r\n" : "\n");
    }
    for (CpuLevel level = 0; level < CPU_LEVEL_COUNT; level++) {
        for (size_t step = 1; cpu_supports(level) && step < 100000; step = step * 5 + 2) {
            expect_records(buffer_text(&text), json_splitter_midway(level), step,
                           buffer_text(&expected));
        }
    }
    buffer_release(&text);
    buffer_release(&expected);
}

TEST(json_pause_hands_on_only_what_is_whole) {
    Buffer records = {0};
    JsonSplitter splitter = json_splitter_midway(CPU_SCALAR);
    Split split = {test_padded(BYTES("{\"a\":1}")), SPLIT_PAUSE, &records, 0};
    json_split(&splitter, &split);
    EXPECT_INT(split_record_count(&records), 1);
    split.input = test_padded(BYTES("\n{\"a\":{}"));
    json_split(&splitter, &split);
    EXPECT_INT(split_record_count(&records), 1);
    EXPECT_TEXT(split.input, "{\"a\":{}");
    buffer_release(&records);
}

TEST(json_array_must_end) {
    Buffer records = {0};
    JsonSplitter splitter = json_splitter_at_start(CPU_SCALAR);
    EXPECT(!json_split(&splitter, &(Split){test_padded(BYTES("[{},")), SPLIT_END, &records, 0}));
    buffer_release(&records);
}
