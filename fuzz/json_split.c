// The records are the same for any steps and any kernel, and only punctuation lies between them.
#include "fuzz/fuzz.h"
#include "fuzz/splitting.h"
#include "json/split.h"

static void step_json(void *splitter, Split *split) {
    json_split(splitter, split);
}

static void check_gaps(Bytes text, const Buffer *records) {
    const uint8_t *at = text.data;
    for (size_t index = 0; index <= split_record_count(records); index++) {
        Bytes record = index < split_record_count(records) ? split_records(records)[index]
                                                           : bytes_drop(text, text.size);
        for (; at < record.data; at++) {
            CHECK(*at != 0 && strchr(" \t\r\n,[]\x1e\xef\xbb\xbf", *at) != NULL);
        }
        at += record.size;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0) return 0;
    Buffer text = {0}, whole = {0}, stepped = {0};
    buffer_append(&text, (Bytes){data + 1, size - 1});
    JsonSplitter (*begin)(CpuLevel) = data[0] & 1 ? json_splitter_midway : json_splitter_at_start;
    JsonSplitter scalar = begin(CPU_SCALAR), vector = begin(cpu_best_level());
    split_in_steps(buffer_bytes(&text), SIZE_MAX, step_json, &scalar, &whole);
    split_in_steps(buffer_bytes(&text), data[0] / 2U + 1, step_json, &vector, &stepped);
    CHECK(bytes_equal(buffer_bytes(&whole), buffer_bytes(&stepped)));
    check_gaps(buffer_bytes(&text), &whole);
    buffer_release(&text);
    buffer_release(&whole);
    buffer_release(&stepped);
    return 0;
}
