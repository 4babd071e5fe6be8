// splitting.h: drives a splitter over a text in steps, and checks the contract of base/split.h.
#ifndef FUZZ_SPLITTING_H
#define FUZZ_SPLITTING_H

#include "base/split.h"

typedef void SplitStep(void *splitter, Split *split);

// Fills `records` with parts of the padded `text`. Each step sees a copy, followed by bytes that
// would mislead a splitter that trusted its padding.
static inline void split_in_steps(Bytes text, size_t step, SplitStep *run, void *splitter,
                                  Buffer *records) {
    Buffer copy = {0}, found = {0};
    uint64_t lines = 0;
    size_t start = 0, end = 0, covered = 0;
    do {
        end += MIN(step, text.size - end);
        copy.size = found.size = 0;
        buffer_append(&copy, (Bytes){text.data + start, end - start});
        buffer_append_text(&copy, "{\n\"}\\\n}\n,\"\n");
        Split split = {bytes_take(buffer_bytes(&copy), end - start),
                       end < text.size ? SPLIT_MORE : SPLIT_END, &found, 0};
        run(splitter, &split);
        for (size_t index = 0; index < split_record_count(&found); index++) {
            Bytes record = split_records(&found)[index];
            size_t offset = start + (size_t)(record.data - copy.data);
            CHECK(record.size > 0 && offset >= covered);
            covered = offset + record.size;
            split_add(&(Split){.records = records}, (Bytes){text.data + offset, record.size});
        }
        start = end - split.input.size;
        lines += split.lines;
        CHECK(covered <= start);
    } while (end < text.size);
    CHECK(start == text.size && lines == count_line_feeds(text) && !records->failed);
    buffer_release(&copy);
    buffer_release(&found);
}

#endif
