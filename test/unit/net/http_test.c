#include "net/http_response.h"
#include "net/url.h"
#include "test/unit/test.h"

// Feeds the reply `step` bytes at a time, and then ends it.
static bool feed(HttpResponse *response, Bytes reply, size_t step, Error *error) {
    Bytes waiting = bytes_take(reply, 0);
    for (size_t given = 0; given < reply.size; given += step) {
        waiting.size += MIN(step, reply.size - given);
        if (!http_response_feed(response, &waiting, false, error)) return false;
    }
    return http_response_feed(response, &waiting, true, error);
}

TEST(a_response_reads_the_same_in_any_pieces) {
    static const struct {
        const char *reply;
        int status;
        const char *body;
    } cases[] = {
        {"HTTP/1.1 200 OK\r\ncontent-length:  2 \r\n\r\nhi there", 200, "hi"},
        {"HTTP/1.0 502\n\n<html>", 502, "<html>"},
        {"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 204 \r\nA: b\r\n c\r\n\r\nmore", 204, ""},
        {"HTTP/1.1 404 Not Found\r\nContent-Length: 1\r\nTransfer-Encoding: Chunked\r\n\r\n"
         "2;x=y\r\nab\r\n00A\r\n0123456789\r\n0\r\nTrailer: z\r\n\r\n",
         404, "ab0123456789"},
    };
    for (size_t row = 0; row < COUNT_OF(cases); row++) {
        Bytes reply = bytes_of(cases[row].reply);
        for (size_t step = 1; step <= reply.size; step++) {
            HttpResponse response = {0};
            Error error;
            CHECK_OK(feed(&response, reply, step, &error), &error);
            EXPECT_INT(response.status, cases[row].status);
            EXPECT_TEXT(buffer_bytes(&response.body), cases[row].body);
            buffer_release(&response.body);
        }
    }
}

#define OK "HTTP/1.1 200 OK\r\n"
#define CHUNKED OK "Transfer-Encoding: chunked\r\n\r\n"

TEST(only_a_response_that_was_cut_short_is_worth_another_try) {
    static const struct {
        const char *reply;
        ErrorCode code;
        const char *reason;
    } cases[] = {
        {"", ERROR_NETWORK, "closed before the end"},
        {OK "Content-Length: 3\r\n\r\nab", ERROR_NETWORK, "closed before the end"},
        {OK "Content-Length: 67108864\r\n\r\n", ERROR_NETWORK, "closed before the end"},
        {CHUNKED "1\r\na\r\n", ERROR_NETWORK, "closed before the end"},
        {"\x15\x03\x01", ERROR_PROTOCOL, "is not HTTP"},
        {"HTTP/1.1 OK\r\n", ERROR_PROTOCOL, "no status code"},
        {OK "Content-Length: 1\r\nContent-Length: 2\r\n", ERROR_PROTOCOL, "not one number"},
        {OK "Transfer-Encoding: gzip\r\n", ERROR_PROTOCOL, "unknown Transfer-Encoding"},
        {CHUNKED "1\r\nab\r\n", ERROR_PROTOCOL, "longer than it says"},
        {CHUNKED "-1\r\n", ERROR_PROTOCOL, "chunk with no size"},
        {CHUNKED "10000000000000001\r\n", ERROR_LIMIT, "larger than 64 MiB"},
        {OK "Content-Length: 67108865\r\n\r\n", ERROR_LIMIT, "larger than 64 MiB"},
    };
    for (size_t row = 0; row < COUNT_OF(cases); row++) {
        HttpResponse response = {0};
        Error error;
        CHECK(!feed(&response, bytes_of(cases[row].reply), 5, &error));
        EXPECT_ERROR(&error, cases[row].code, cases[row].reason);
        buffer_release(&response.body);
    }
}

TEST(headers_may_take_256_kib) {
    for (size_t size = 256 * KIB; size <= 256 * KIB + 1; size++) {
        Buffer reply = {0};
        buffer_printf(&reply, OK "A: %0*d\r\n\r\n", (int)(size - strlen(OK "A: \r\n\r\n")), 0);
        HttpResponse response = {0};
        Error error;
        EXPECT(feed(&response, buffer_bytes(&reply), size, &error) == (size == 256 * KIB));
        buffer_release(&response.body);
        buffer_release(&reply);
    }
}

TEST(endless_headers_are_refused) {
    HttpResponse response = {0};
    Error error;
    Bytes input = BYTES(OK);
    for (size_t size = 0; http_response_feed(&response, &input, false, &error);
         size += input.size) {
        CHECK(size <= HTTP_HEAD_BYTES_MAX);
        input = BYTES("Name: value\r\n");
    }
    EXPECT_ERROR(&error, ERROR_LIMIT, "headers are larger than 256 KiB");
}

TEST(a_url_keeps_its_path_and_decodes_its_credentials) {
    static const char *const cases[][5] = {
        {"http://registry", "registry:80", "", "", ""},
        {"HTTPS://[::1]/apis/v7//", "[::1]:443", "/apis/v7", "", ""},
        {"http://a%40b:c/d+@:%z%2@host:8081/x%20y", "host:8081", "/x%20y", "a@b", "c/d+@:%z%2"},
    };
    for (size_t row = 0; row < COUNT_OF(cases); row++) {
        Url url;
        Error error;
        CHECK_OK(url_parse(&url, bytes_of(cases[row][0]), test_arena(), &error), &error);
        EXPECT_TEXT(bytes_of(address_name(&url.address).text), cases[row][1]);
        EXPECT_TEXT(url.path, cases[row][2]);
        EXPECT_TEXT(url.user, cases[row][3]);
        EXPECT_TEXT(url.password, cases[row][4]);
    }
}

TEST(a_bad_url_is_never_quoted) {
    static const char *const urls[] = {"me:secret@host", "http://me:secret", "http://h/?k=secret",
                                       "http://h/secret\r\nName: value", "http://secret@"};
    for (size_t row = 0; row < COUNT_OF(urls); row++) {
        Url url;
        Error error;
        CHECK(!url_parse(&url, bytes_of(urls[row]), test_arena(), &error));
        char text[ERROR_TEXT_SIZE];
        error_text(&error, text);
        EXPECT_THAT(error.code == ERROR_USAGE && strstr(text, "secret") == NULL, "%s", text);
    }
}

TEST(a_segment_stays_one_segment) {
    Buffer path = {0};
    url_append_segment(&path, BYTES(":.ctx:a/b c?\r\n\xc3\xab-value"));
    EXPECT_TEXT(buffer_bytes(&path), "%3A.ctx%3Aa%2Fb%20c%3F%0D%0A%C3%AB-value");
    buffer_release(&path);
}
