// Any text is sniffed and split alike in any steps. Under the type of its first record, a record
// may be a misfit; under the type of them all, none is, and that type only widens the first.
#include "base/utf8.h"
#include "fuzz/fuzz.h"
#include "fuzz/splitting.h"
#include "text/csv_decode.h"
#include "text/csv_sniff.h"
#include "text/csv_split.h"

static void step_csv(void *splitter, Split *split) {
    csv_split(splitter, split);
}

static void check_names(const CsvLayout *layout) {
    for (uint32_t column = 0; column < layout->column_count; column++) {
        CHECK(layout->names[column].size > 0 && utf8_is_valid(layout->names[column]));
        for (uint32_t other = 0; other < column; other++) {
            CHECK(!bytes_equal(layout->names[column], layout->names[other]));
        }
    }
}

static const Type *decode_all(CsvSample *sample, const CsvLayout *layout, const Bytes *records,
                              uint32_t count, bool all_seen, Arena *arena) {
    Error error;
    Batch batch;
    Failures failures = {.arena = arena, .row_count = count};
    const Type *row = csv_sample_row(sample, arena, &error);
    CHECK(row != NULL && batch_create(&batch, row, count, arena, &error));
    CsvDecoder *decoder = csv_decoder_create(row, sample, &error);
    CHECK(decoder != NULL &&
          csv_decode(decoder, layout, records, &batch, arena, &failures, &error));
    for (uint32_t record = 0; record < count; record++) {
        const Failure *failure = failures_find(&failures, record);
        CHECK(failure == NULL || !all_seen || failure->code != ERROR_MISFIT);
        CHECK(failure == NULL || failure->code == ERROR_DECODE || failure->hint[0] != '\0');
        for (Vector *vector = batch.columns; vector < batch.columns + row->field_count; vector++) {
            if (vector->type->kind != TYPE_TEXT || vector->nulls[record]) continue;
            CHECK(utf8_is_valid(vector->texts[record]));
        }
    }
    csv_decoder_destroy(decoder);
    return row;
}

static void check_decoding(const CsvOptions *options, const CsvLayout *layout, const Bytes *records,
                           uint32_t count, Arena *arena) {
    Error error;
    CsvSample sample = {.options = *options};
    CHECK(csv_sample_observe(&sample, layout, records, 1, &error));
    const Type *narrow = decode_all(&sample, layout, records, count, false, arena);
    CHECK(csv_sample_observe(&sample, layout, records, count, &error));
    const Type *wide = decode_all(&sample, layout, records, count, true, arena);
    CHECK(narrow->field_count == layout->column_count && wide->field_count == layout->column_count);
    for (uint32_t field = 0; field < wide->field_count; field++) {
        TypeKind before = narrow->fields[field].type->kind, after = wide->fields[field].type->kind;
        CHECK(csv_kind_join(before, after) == after);
    }
    arena_release(&sample.arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 2) return 0;
    CsvOptions options = {
        .decimal_mark = (uint8_t) "\0.,"[data[0] % 3],
        .date_order = (CsvDateOrder)(data[0] / 3 % 3),
        .header = (CsvHeader)(data[0] / 9 % 3),
    };
    Arena arena = {0};
    Error error;
    Bytes text = {data + 2, size - 2};
    CsvSniff sniff;
    CHECK(arena_keep_padded(&arena, &text, &error));
    if (csv_sniff(text, true, &options, &arena, &sniff, &error) && sniff.layout.column_count > 0) {
        check_names(&sniff.layout);
        CHECK(sniff.start <= text.size);
        text = bytes_drop(text, sniff.start);
        Buffer whole = {0}, stepped = {0};
        CsvSplitter first = {.delimiter = sniff.layout.delimiter, .header = sniff.header};
        CsvSplitter second = first;
        split_in_steps(text, SIZE_MAX, step_csv, &first, &whole);
        split_in_steps(text, data[1] + 1U, step_csv, &second, &stepped);
        CHECK(bytes_equal(buffer_bytes(&whole), buffer_bytes(&stepped)));
        uint32_t count = (uint32_t)MIN(split_record_count(&whole), BATCH_ROWS_MAX);
        if (count > 0) {
            check_decoding(&options, &sniff.layout, split_records(&whole), count, &arena);
        }
        buffer_release(&whole);
        buffer_release(&stepped);
    }
    arena_release(&arena);
    return 0;
}
