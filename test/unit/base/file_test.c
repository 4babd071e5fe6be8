#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "test/unit/test.h"

TEST(file_is_read_whole_up_to_a_limit) {
    Error error;
    Buffer contents = {0};
    char path[] = "/tmp/weir-file-XXXXXX";
    int descriptor = mkstemp(path);
    CHECK_OK(file_write_all(descriptor, path, BYTES("12345"), &error), &error);
    CHECK_OK(file_read_all(path, 5, &contents, &error), &error);
    EXPECT_TEXT(buffer_bytes(&contents), "12345");
    EXPECT(!file_read_all(path, 4, &contents, &error));
    EXPECT_ERROR(&error, ERROR_LIMIT, "4 bytes");

    uint8_t part[10];
    size_t size = sizeof part;
    CHECK_OK(file_read_at(descriptor, path, 3, part, &size, &error), &error);
    EXPECT_TEXT(((Bytes){part, size}), "45");

    CHECK(close(descriptor) == 0 && unlink(path) == 0);
    EXPECT(!file_read_all(path, 5, &contents, &error));
    EXPECT_ERROR(&error, ERROR_SYSTEM, path);
    buffer_release(&contents);
}

TEST(file_write_to_a_closed_pipe_is_a_stop) {
    Error error;
    int ends[2];
    CHECK(signal(SIGPIPE, SIG_IGN) != SIG_ERR && pipe(ends) == 0 && close(ends[0]) == 0);
    EXPECT(!file_write_all(ends[1], "the pipe", BYTES("x"), &error));
    EXPECT_ERROR(&error, ERROR_STOPPED, "the pipe");
    close(ends[1]);
}
