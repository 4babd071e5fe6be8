#include "net/http_response.h"

#include "base/value/number.h"

static bool http_refuse(const char *fault, Error *error) {
    return error_set(error, ERROR_PROTOCOL, "the reply %s", fault);
}

static bool http_check_body_room(const HttpResponse *response, uint64_t more, Error *error) {
    return more <= HTTP_BODY_BYTES_MAX - response->body.size ||
           error_set(error, ERROR_LIMIT, "the reply is larger than %zu MiB",
                     HTTP_BODY_BYTES_MAX / MIB);
}

// status-line := "HTTP/1." digit SP 3digit [SP reason]
static bool http_read_status(HttpResponse *response, Bytes line, Error *error) {
    Bytes version, code;
    bytes_cut(&line, ' ', &version);
    bytes_cut(&line, ' ', &code);
    uint64_t status;
    if (version.size != sizeof "HTTP/1.1" - 1 || code.size != 3 ||
        !number_parse_uint64(code, &status) || status < 100) {
        return http_refuse("has no status code", error);
    }
    response->status = (int)status;
    response->chunked = response->sized = false;
    response->phase = HTTP_HEADERS;
    return true;
}

static bool http_read_header(HttpResponse *response, Bytes line, Error *error) {
    Bytes name;
    if (line.data[0] == ' ' || line.data[0] == '\t') return true; // The one before, continued.
    if (!bytes_cut(&line, ':', &name)) return http_refuse("has a header with no colon", error);
    Bytes value = bytes_trim(line);
    if (bytes_equal_any_case(name, BYTES("Content-Length"))) {
        uint64_t size;
        if (!number_parse_uint64(value, &size) ||
            (response->sized && size != response->remaining)) {
            return http_refuse("has a Content-Length that is not one number", error);
        }
        response->sized = true;
        response->remaining = size;
    } else if (bytes_equal_any_case(name, BYTES("Transfer-Encoding"))) {
        response->chunked = bytes_equal_any_case(value, BYTES("chunked"));
        if (!response->chunked) return http_refuse("has an unknown Transfer-Encoding", error);
    }
    return true;
}

static bool http_end_headers(HttpResponse *response, Error *error) {
    if (response->status < 200) {
        response->phase = HTTP_STATUS_LINE;
    } else if (response->status == 204 || response->status == 304) {
        response->phase = HTTP_COMPLETE;
    } else if (response->chunked) {
        response->phase = HTTP_CHUNK_SIZE;
    } else if (response->sized) {
        response->phase = response->remaining > 0 ? HTTP_SIZED_BODY : HTTP_COMPLETE;
        return http_check_body_room(response, response->remaining, error);
    } else {
        response->phase = HTTP_OPEN_BODY;
    }
    return true;
}

// chunk-size := hex-digits [";" extensions]
static bool http_read_chunk_size(HttpResponse *response, Bytes line, Error *error) {
    Bytes digits;
    bytes_cut(&line, ';', &digits);
    digits = bytes_trim(digits);
    if (digits.size == 0) return http_refuse("has a chunk with no size", error);
    uint64_t size = 0;
    for (size_t at = 0; at < digits.size; at++) {
        int digit = ascii_hex_value(digits.data[at]);
        if (digit < 0) return http_refuse("has a chunk with no size", error);
        size = size * 16 + (unsigned)digit;
        if (!http_check_body_room(response, size, error)) return false;
    }
    response->remaining = size;
    response->phase = size > 0 ? HTTP_CHUNK : HTTP_TRAILERS;
    return true;
}

static bool http_read_line(HttpResponse *response, Bytes line, Error *error) {
    if (bytes_end_with(line, BYTES("\r"))) line.size--;
    switch (response->phase) {
    case HTTP_STATUS_LINE: return http_read_status(response, line, error);
    case HTTP_HEADERS:
        return line.size > 0 ? http_read_header(response, line, error)
                             : http_end_headers(response, error);
    case HTTP_CHUNK_SIZE: return http_read_chunk_size(response, line, error);
    case HTTP_CHUNK_END:
        response->phase = HTTP_CHUNK_SIZE;
        return line.size == 0 || http_refuse("has a chunk that is longer than it says", error);
    default:
        if (line.size == 0) response->phase = HTTP_COMPLETE;
        return true;
    }
}

static bool http_feed_line(HttpResponse *response, Bytes *input, Error *error) {
    Bytes rest = *input, line, protocol = BYTES("HTTP/1.");
    bool whole = bytes_cut(&rest, '\n', &line);
    if (response->phase == HTTP_STATUS_LINE &&
        !bytes_start_with(protocol, bytes_take(*input, protocol.size))) {
        return http_refuse("is not HTTP", error);
    }
    if (line.size >= HTTP_HEAD_BYTES_MAX - response->head_size) {
        return error_set(error, ERROR_LIMIT, "the reply's headers are larger than %zu KiB",
                         HTTP_HEAD_BYTES_MAX / KIB);
    }
    if (!whole) return true;
    bool frames_chunk = response->phase == HTTP_CHUNK_SIZE || response->phase == HTTP_CHUNK_END;
    if (!frames_chunk) response->head_size += line.size + 1;
    *input = rest;
    return http_read_line(response, line, error);
}

static bool http_feed_body(HttpResponse *response, Bytes *input, Error *error) {
    bool open = response->phase == HTTP_OPEN_BODY;
    Bytes piece = open ? *input : bytes_take(*input, (size_t)response->remaining);
    if (!http_check_body_room(response, piece.size, error)) return false;
    buffer_append(&response->body, piece);
    *input = bytes_drop(*input, piece.size);
    if (!open) response->remaining -= piece.size;
    if (!open && response->remaining == 0) {
        response->phase = response->phase == HTTP_CHUNK ? HTTP_CHUNK_END : HTTP_COMPLETE;
    }
    return buffer_check(&response->body, error);
}

bool http_response_feed(HttpResponse *response, Bytes *input, bool ended, Error *error) {
    while (input->size > 0 && response->phase != HTTP_COMPLETE) {
        size_t before = input->size;
        bool in_body = response->phase == HTTP_SIZED_BODY || response->phase == HTTP_OPEN_BODY ||
                       response->phase == HTTP_CHUNK;
        if (!(in_body ? http_feed_body : http_feed_line)(response, input, error)) return false;
        if (input->size == before) break;
    }
    if (ended && response->phase == HTTP_OPEN_BODY) response->phase = HTTP_COMPLETE;
    return !ended || response->phase == HTTP_COMPLETE ||
           error_set(error, ERROR_NETWORK, "the connection closed before the end of the reply");
}
