#include "base/value/value_text.h"
#include "test/unit/test.h"
#include "text/csv_decode.h"
#include "text/csv_sniff.h"
#include "text/csv_split.h"
#include "text/csv_write.h"

typedef struct {
    const char *text;
    const char *expected; // The row's type, then each row or its failure after a bar.
    CsvOptions options;
    uint32_t sampled;  // 0 for every record.
    TypeKind declared; // For the first column.
} CsvCase;

typedef struct {
    const Type *row;
    Batch batch;
    Failures failures;
} CsvResult;

static CsvResult read_csv(const CsvCase *given) {
    Error error;
    Arena *arena = test_arena();
    Bytes text = test_padded(bytes_of(given->text));
    CsvSniff sniff;
    CHECK_OK(csv_sniff(text, true, &given->options, arena, &sniff, &error), &error);
    Buffer records = {0};
    csv_split(&(CsvSplitter){.delimiter = sniff.layout.delimiter, .header = sniff.header},
              &(Split){bytes_drop(text, sniff.start), SPLIT_END, &records, 0});
    uint32_t count = (uint32_t)split_record_count(&records);
    CsvSample sample = {.options = given->options};
    CHECK(csv_sample_observe(&sample, &sniff.layout, split_records(&records),
                             given->sampled > 0 ? given->sampled : count, &error));
    CsvResult result = {csv_sample_row(&sample, arena, &error),
                        .failures = {.arena = arena, .row_count = count}};
    CHECK(result.row != NULL);
    if (given->declared != TYPE_UNUSED) {
        Field *first = (Field *)result.row->fields;
        *first = (Field){first->name, type_of(given->declared), true};
    }
    CsvDecoder *decoder = csv_decoder_create(result.row, &sample, &error);
    CHECK(decoder != NULL && batch_create(&result.batch, result.row, count, arena, &error));
    CHECK(csv_decode(decoder, &sniff.layout, split_records(&records), &result.batch, arena,
                     &result.failures, &error));
    csv_decoder_destroy(decoder);
    arena_release(&sample.arena);
    buffer_release(&records);
    return result;
}

static void expect_cases(const CsvCase *cases, size_t count) {
    for (const CsvCase *given = cases; given < cases + count; given++) {
        CsvResult result = read_csv(given);
        Buffer shown = {0};
        type_format(&shown, result.row);
        buffer_consume(&shown, strlen("STRUCT("));
        shown.size--;
        for (uint32_t row = 0; row < result.batch.count; row++) {
            const Failure *failure = failures_find(&result.failures, row);
            if (failure != NULL) buffer_printf(&shown, "|%s; %s", failure->reason, failure->hint);
            for (uint32_t column = 0; failure == NULL && column < result.row->field_count;
                 column++) {
                buffer_append_byte(&shown, column == 0 ? '|' : '~');
                value_format(&shown, &result.batch.columns[column], row);
            }
        }
        EXPECT_TEXT(buffer_bytes(&shown), given->expected);
        buffer_release(&shown);
    }
}

#define CASE(text_, expected_) .text = (text_), .expected = (expected_)
#define PLAIN "a BIGINT, b VARCHAR|1~x|2~y"

TEST(csv_finds_the_table) {
    static const CsvCase cases[] = {
        {CASE("a,b\r\n1,x\r\n2,y", PLAIN)},
        {CASE("a\tb\n1\tx\n2\ty\n", PLAIN)},
        {CASE("a|b\n1|x\n2|y\n\x1a", PLAIN)},
        {CASE("a b\n1 x\n2 y\n", PLAIN)},
        {CASE("sep=:\na:b\n1:x\n2:y\n", PLAIN)},
        {CASE("a , b,\n\n 1, \"x\" ,\n,,\n  \n2,y\n", PLAIN)},
        {CASE("a,b\n1,x\n\xef\xbb\xbf"
              "a,b\n2,y\n",
              PLAIN)},
        {CASE("Sales\nby day\nin 2026\nall shops\n\na;b\n1;x\n2;y\n", PLAIN)},
        {CASE("Sales,\n,\na,b\n1,x\n2,y\n", PLAIN)},
        {CASE("# made, today\na,b\n1,x\n2,y\n", PLAIN)},
        {CASE("a,b\n(kg),\n1,x\n2,y\n", PLAIN)},
        {CASE("a,b\nn/a,x\n2,y\n3,z\n", "a VARCHAR, b VARCHAR|n/a~x|2~y|3~z")},
        {CASE("1,x\n2,y\n", "column0 BIGINT, column1 VARCHAR|1~x|2~y")},
        {CASE("1,5;2,5\n3,5;4,5\n", "column0 DOUBLE, column1 DOUBLE|1.5~2.5|3.5~4.5")},
        {CASE("a,b\nx,y\n", "column0 VARCHAR, column1 VARCHAR|a~b|x~y"),
         .options.header = CSV_HEADER_NO},
        {CASE("1,2\n3,4\n", "\"1\" BIGINT, \"2\" BIGINT|3~4"), .options.header = CSV_HEADER_YES},
        {CASE("c,2025,2026\nx,1,2\n", "c VARCHAR, \"2025\" BIGINT, \"2026\" BIGINT|x~1~2")},
        {CASE(",a,a,a_1,A\n1,2,3,4,5\n",
              "column0 BIGINT, a BIGINT, a_7 BIGINT, a_1 BIGINT, A BIGINT|1~2~3~4~5")},
        {CASE(",b\nx,y\nz,w\n", "column0 VARCHAR, b VARCHAR|x~y|z~w")},
        {CASE("Title,\na,b\nx,y\n", "a VARCHAR, b VARCHAR|x~y")},
        {CASE("name\nAda L\nAlan T\n", "name VARCHAR|Ada L|Alan T")},
        {CASE("price\n1,5\n22,75\n", "price DOUBLE|1.5|22.75")},
    };
    expect_cases(cases, COUNT_OF(cases));
}

TEST(csv_reads_quotes_and_keeps_faults_to_their_line) {
    static const CsvCase cases[] = {
        {CASE("a,b\n1,\"x,\r\n\"\"y\"\"\"\n2,5\" nail\n3,\"\"\n\"\",\n",
              "a BIGINT, b VARCHAR|1~x,\r\n\"y\"|2~5\" nail|3~|NULL~NULL")},
        {CASE("a\tb\n1\t\"Hi\" he said\n", "a BIGINT, b VARCHAR|1~\"Hi\" he said")},
        {CASE("a,b\n1,Zo\xeb \x80\n", "a BIGINT, b VARCHAR|1~Zo\u00eb \u20ac")},
        {CASE("a,b\n1,\"x\n2,y\n3,\"z\nz\"\n",
              "a BIGINT, b VARCHAR|cell 2 opens a quote and never closes it; |2~y|3~z\nz")},
        {CASE("a,b\n1,x\n2\n3,y,z\n4,w\n",
              "a BIGINT, b VARCHAR|1~x|the row has 1 cell, but the table has 2; |the row has 3 "
              "cells, but the table has 2; a cell that holds the separator must be in quotes|4~w")},
    };
    expect_cases(cases, COUNT_OF(cases));
}

TEST(csv_types_come_from_every_cell) {
    static const CsvCase cases[] = {
        {CASE("a,b,c,d\n007,+49,1e400,12\n1,2,3,n/a\n",
              "a VARCHAR, b VARCHAR, c VARCHAR, d VARCHAR|007~+49~1e400~12|1~2~3~n/a")},
        {CASE("a,b,c,d\n1,-1,TRUE,9:05\nNaN,18446744073709551615,false,1:02:03 PM\n",
              "a DOUBLE, b HUGEINT, c BOOLEAN, d TIME|1.0~-1~true~09:05:00|"
              "nan~18446744073709551615~false~13:02:03")},
        {CASE("a,b\n\"1,234\",\"1,23,456.5\"\n5,(1.5)\n6,2.5-\n7,\u22123\n",
              "a BIGINT, b DOUBLE|1234~123456.5|5~-1.5|6~-2.5|7~-3.0")},
        {CASE("a;b\n1.234;1 234,5\n", "a BIGINT, b DOUBLE|1234~1234.5")},
        {CASE("a;b\n1.234;0.5\n", "a DOUBLE, b DOUBLE|1.234~0.5")},
        {CASE("a,b\n1.234,555.123.456\n", "a DOUBLE, b VARCHAR|1.234~555.123.456")},
        {CASE("a;b\n1.234;x\n", "a BIGINT, b VARCHAR|1234~x"), .options.decimal_mark = ','},
        {CASE("a;b\n1.234;x\n",
              "a DOUBLE, b VARCHAR|column \"a\" does not show whether its decimal "
              "mark is a point or a comma, and holds \"1.234\"; add "
              "--decimal-mark . or --decimal-mark ,")},
        {CASE("a,b\n2026-01-02,4 Mar 2026\n2026-01-02T10:00:00+02:00,\"July 8, 2026\"\n",
              "a TIMESTAMP, b DATE|2026-01-02 00:00:00~2026-03-04|2026-01-02 08:00:00~2026-07-08")},
        {CASE("a,b\n03/04/2026,1/31/2026 12:05 am\n",
              "a DATE, b TIMESTAMP|2026-03-04~2026-01-31 00:05:00")},
        {CASE("a\n03.04.2026\n", "a DATE|2026-04-03")},
        {CASE("a\n03/04/26\n", "a DATE|2026-04-03"), .options.date_order = CSV_DATES_DAY_FIRST},
        {CASE("a\n04/04/2026\n03/04/2026\n",
              "a DATE|2026-04-04|column \"a\" does not show whether the day or the month comes "
              "first, and holds \"03/04/2026\"; add --date-order dmy or --date-order mdy")},
    };
    expect_cases(cases, COUNT_OF(cases));
}

TEST(csv_value_never_bends_to_its_type) {
    static const CsvCase cases[] = {
        {CASE("a\n1\n2.5\n02\n",
              "a BIGINT|1|column \"a\" was sampled as BIGINT, but holds \"2.5\"; add --column "
              "'a=DOUBLE'|column \"a\" was sampled as BIGINT, but holds \"02\"; add --column "
              "'a=VARCHAR'"),
         .sampled = 1},
        {CASE("a\n007\n\"1,234\"\n2.5\n",
              "a INTEGER|7|1234|column \"a\" is declared as INTEGER, but holds \"2.5\"; "),
         .declared = TYPE_INTEGER},
        {CASE("a;b\n1,5;x\n", "a VARCHAR, b VARCHAR|1,5~x"), .declared = TYPE_TEXT},
    };
    expect_cases(cases, COUNT_OF(cases));
}

TEST(csv_output_stays_text_and_keeps_null_apart) {
    CsvResult result = read_csv(&(CsvCase){
        .text =
            "=a,b\n-1,=1+1\n2,\"\"\n3,\n4,-5\n5,\" @x,\"\"y\"\"\"\n6,-2+3\n7,\"\tx\"\n8,a;=1\n"});
    Buffer written = {0};
    csv_write_header(&written, ',', result.row);
    csv_write_rows(&written, ',', &result.batch);
    EXPECT_TEXT(buffer_bytes(&written), "'=a,b\n-1,'=1+1\n2,\"\"\n3,\n4,-5\n5,\"' @x,\"\"y\"\"\"\n"
                                        "6,'-2+3\n7,\"'\tx\"\n8,\"a;=1\"\n");
    buffer_release(&written);
}
