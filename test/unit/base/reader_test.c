#include "base/reader.h"

#include "base/buffer.h"
#include "test/unit/test.h"

TEST(a_reader_gives_back_what_a_buffer_took) {
    Buffer buffer = {0};
    buffer_append_uint16(&buffer, 0x0102);
    buffer_append_uint32(&buffer, 0x03040506);
    buffer_append_varint(&buffer, zigzag_encode(-65));
    buffer_append_varint(&buffer, UINT64_MAX);
    EXPECT_BYTES(buffer_bytes(&buffer), test_hex("0102 03040506 8101 ffffffffffffffffff01"));
    Reader reader = {.input = buffer_bytes(&buffer)};
    EXPECT_INT(reader_uint16(&reader), 0x0102);
    EXPECT_INT(reader_uint32(&reader), 0x03040506);
    EXPECT_INT(reader_zigzag(&reader), -65);
    EXPECT(reader_varint(&reader) == UINT64_MAX && !reader.failed);
    buffer_release(&buffer);
}

TEST(a_reader_that_has_failed_stays_where_it_was) {
    Reader reader = {.input = test_hex("010203")};
    EXPECT_INT(reader_uint8(&reader), 1);
    EXPECT_INT(reader_bytes(&reader, UINT64_MAX).size, 0);
    EXPECT_INT(reader_uint8(&reader), 0);
    EXPECT(reader.failed && reader.offset == 1);
    reader = (Reader){.input = test_hex("ffffffffffffffffff02")};
    EXPECT(reader_varint(&reader) == 0 && reader.failed);
}

TEST(a_buffer_that_cannot_grow_says_so_once_asked) {
    Buffer buffer = {0};
    Error error;
    EXPECT(buffer_reserve(&buffer, SIZE_MAX) == NULL);
    buffer_append_text(&buffer, "lost");
    EXPECT(!buffer_check(&buffer, &error));
    EXPECT_ERROR(&error, ERROR_MEMORY, "out of memory");
    buffer_release(&buffer);
}
