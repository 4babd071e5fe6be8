#include "engine/format/json.h"
#include "test/unit/test.h"

TEST(json_format_strips_a_frame_from_any_record_that_has_one) {
    Bytes values[] = {
        test_padded(BYTES("{\"a\":0}")),
        test_padded(BYTES("\0\0\0\0{{\"a\":1}")),
        test_padded(BYTES("\xef\xbb\xbf{\"a\":2}")),
        test_padded(BYTES("\0\0\0")),
    };
    Chunk chunk = {.count = COUNT_OF(values), .values = values};
    Error error;
    Format *format = json_format_create(&error);
    CHECK_OK(format != NULL, &error);
    const FormatMethods *methods = format->methods;
    CHECK_OK(methods->observe(format, &chunk, 0, 1, &error), &error);
    EXPECT_TEXT(bytes_of(format->name), "json");
    CHECK_OK(methods->observe(format, &chunk, 1, 3, &error), &error);
    EXPECT_TEXT(bytes_of(format->name), "confluent-json");

    const Type *row = methods->row(format, test_arena(), &error);
    Decoder *decoder = methods->create_decoder(format, row, &error);
    Batch batch;
    Failures failures = {.arena = test_arena(), .row_count = 3};
    CHECK_OK(decoder != NULL && batch_create(&batch, row, 3, test_arena(), &error) &&
                 methods->decode(decoder, &chunk, 1, &batch, test_arena(), &failures, &error),
             &error);
    EXPECT_INT(batch.columns[0].integers[0], 1);
    EXPECT_INT(batch.columns[0].integers[1], 2);
    EXPECT(failures.count == 1 && failures_find(&failures, 2)->code == ERROR_DECODE);
    methods->destroy_decoder(decoder);
    methods->destroy(format);
}
