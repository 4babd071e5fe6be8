// Whatever two readers could frame in two ways is refused: a bare CR or LF, a folded line, a space
// before a colon, and Content-Length beside Transfer-Encoding.
#include "net/server/http1.h"

#include "base/value/number.h"

#define LINE_END BYTES("\r\n")

static void http1_refuse(Http1 *http, Refusal refusal, News *news) {
    http->phase = HTTP1_CLOSING;
    news->kind = NEWS_REFUSAL;
    news->head.refusal = refusal;
}

// False if the line ends in a bare LF.
static bool line_cut(Bytes *lines, Bytes *line) {
    bytes_cut(lines, '\n', line);
    if (line->size == 0 || line->data[line->size - 1] != '\r') return false;
    line->size--;
    return true;
}

static bool list_has(Bytes list, Bytes wanted) {
    for (Bytes item; list.size > 0;) {
        bytes_cut(&list, ',', &item);
        if (bytes_equal_any_case(bytes_trim(item), wanted)) return true;
    }
    return false;
}

// A client that speaks to a proxy sends the whole URL, whose host must then agree with Host.
static Bytes target_drop_host(Head *head, Bytes target) {
    if (!bytes_start_with(target, BYTES("http://")) &&
        !bytes_start_with(target, BYTES("https://"))) {
        return target;
    }
    Bytes rest = bytes_drop(target, target.data[4] == 's' ? 8 : 7), host;
    bool has_path = bytes_cut(&rest, '/', &host);
    head_add_field(head, BYTES("host"), host);
    return has_path ? (Bytes){rest.data - 1, rest.size + 1} : BYTES("/");
}

// request-line := method SP target SP version
static void http1_read_request_line(Http1 *http, Bytes line, Head *head) {
    Bytes method, target;
    bytes_cut(&line, ' ', &method);
    bytes_cut(&line, ' ', &target);
    http->closes = http->is_old = bytes_equal(line, BYTES("HTTP/1.0"));
    if (!http->is_old && !bytes_equal(line, BYTES("HTTP/1.1"))) {
        head_refuse(head, bytes_start_with(line, BYTES("HTTP/")) ? 505 : 400,
                    "the request is not HTTP/1.1, or HTTP/2 with prior knowledge");
    }
    head_set_method(head, method);
    head_set_target(head, target_drop_host(head, target));
}

static Bytes value_trim(Bytes value) {
    while (value.size > 0 && (value.data[0] == ' ' || value.data[0] == '\t')) {
        value = bytes_drop(value, 1);
    }
    while (value.size > 0 &&
           (value.data[value.size - 1] == ' ' || value.data[value.size - 1] == '\t')) {
        value.size--;
    }
    return value;
}

// field-line := name ":" value
static void http1_read_field(Http1 *http, Bytes line, Head *head, bool *is_chunked) {
    Bytes name;
    if (!bytes_cut(&line, ':', &name)) head_refuse(head, 400, "a header has no colon");
    Bytes value = value_trim(line);
    head_add_field(head, name, value);
    if (bytes_equal_any_case(name, BYTES("connection"))) {
        if (http->is_old && list_has(value, BYTES("keep-alive"))) http->closes = false;
        if (list_has(value, BYTES("close"))) http->closes = true;
    } else if (bytes_equal_any_case(name, BYTES("transfer-encoding"))) {
        if (*is_chunked || !bytes_equal_any_case(value, BYTES("chunked"))) {
            head_refuse(head, 501, "the only transfer encoding is chunked");
        }
        *is_chunked = true;
    }
}

static void http1_parse_head(Http1 *http, Bytes lines, News *news) {
    Head *head = &news->head;
    bool is_chunked = false;
    Bytes line;
    bool is_sound = line_cut(&lines, &line);
    http1_read_request_line(http, line, head);
    while (is_sound && (is_sound = line_cut(&lines, &line)) && line.size > 0) {
        http1_read_field(http, line, head, &is_chunked);
    }
    if (!is_sound) head_refuse(head, 400, "a line does not end in CR and LF");
    if (is_chunked && (head->has_length || http->is_old)) {
        head_refuse(head, 400, "chunks need HTTP/1.1 and no Content-Length");
    }
    if (!http->is_old && head->request.headers[HEADER_HOST].data == NULL) {
        head_refuse(head, 400, "the request has no Host");
    }
    http->remaining = head->length;
    http->extra_size = 0;
    http->phase = is_chunked         ? HTTP1_CHUNK_SIZE
                  : head->length > 0 ? HTTP1_SIZED_BODY
                                     : HTTP1_ANSWERING;
    news->kind = NEWS_HEAD;
    news->is_last = http->phase == HTTP1_ANSWERING;
    if (head->refusal.status != 0) http1_refuse(http, head->refusal, news);
}

static void http1_read_head(Http1 *http, Bytes *input, News *news) {
    while (bytes_start_with(*input, LINE_END)) {
        *input = bytes_drop(*input, LINE_END.size);
        http->scanned = 0;
    }
    Bytes window = bytes_take(*input, HEAD_BYTES_MAX);
    // A TLS handshake begins so, and would never end a line.
    if (window.size > 0 && window.data[0] == 0x16) {
        http1_refuse(http, (Refusal){400, "this port does not speak TLS"}, news);
        return;
    }
    for (const uint8_t *feed;
         (feed = memchr(window.data + http->scanned, '\n', window.size - http->scanned)) != NULL;) {
        size_t size = http->scanned = (size_t)(feed - window.data) + 1;
        if (size > 2 && feed[-1] == '\r' && feed[-2] != '\n') continue;
        http->scanned = 0;
        *input = bytes_drop(*input, size);
        http1_parse_head(http, bytes_take(window, size), news);
        return;
    }
    http->scanned = window.size;
    if (window.size == HEAD_BYTES_MAX) http1_refuse(http, HEAD_TOO_LARGE, news);
}

static void http1_read_piece(Http1 *http, Bytes *input, News *news) {
    if (input->size == 0) return;
    news->kind = NEWS_BODY;
    news->piece = bytes_take(*input, (size_t)MIN(http->remaining, input->size));
    *input = bytes_drop(*input, news->piece.size);
    http->remaining -= news->piece.size;
    if (http->remaining > 0) return;
    news->is_last = http->phase == HTTP1_SIZED_BODY;
    http->phase = news->is_last ? HTTP1_ANSWERING : HTTP1_CHUNK_END;
}

// chunk-size := hex-digits [ ";" extensions ]
static bool http1_take_chunk_size(Http1 *http, Bytes line) {
    size_t digits = 0;
    for (http->remaining = 0; digits < line.size && ascii_hex_value(line.data[digits]) >= 0;
         digits++) {
        http->remaining = http->remaining << 4 | (uint64_t)ascii_hex_value(line.data[digits]);
    }
    Bytes extensions = value_trim(bytes_drop(line, digits));
    http->extra_size += line.size - digits;
    http->phase = http->remaining > 0 ? HTTP1_CHUNK : HTTP1_TRAILERS;
    return digits > 0 && digits <= 16 && (extensions.size == 0 || extensions.data[0] == ';');
}

// False if the line is not all there yet.
static bool http1_read_chunk_line(Http1 *http, Bytes *input, News *news) {
    enum { LINE_BYTES_MAX = 1024 };
    Bytes window = bytes_take(*input, LINE_BYTES_MAX), line = BYTES("");
    bool is_whole = memchr(window.data, '\n', window.size) != NULL;
    if (!is_whole && window.size < LINE_BYTES_MAX) return false;
    bool is_sound =
        is_whole && line_cut(input, &line) && memchr(line.data, '\r', line.size) == NULL;
    if (http->phase == HTTP1_CHUNK_SIZE) {
        is_sound = is_sound && http1_take_chunk_size(http, line);
    } else if (http->phase == HTTP1_CHUNK_END) {
        is_sound = is_sound && line.size == 0;
        http->phase = HTTP1_CHUNK_SIZE;
    } else if (line.size > 0) {
        http->extra_size += line.size;
    } else {
        http->phase = HTTP1_ANSWERING;
        news->kind = NEWS_BODY;
        news->is_last = true;
    }
    if (http->extra_size > HEAD_BYTES_MAX) http1_refuse(http, HEAD_TOO_LARGE, news);
    if (!is_sound) http1_refuse(http, (Refusal){400, "the body's chunks are malformed"}, news);
    return true;
}

void http1_read(Http1 *http, Bytes *input, News *news) {
    *news = (News){.piece = BYTES("")};
    while (news->kind == NEWS_NONE) {
        switch (http->phase) {
        case HTTP1_HEAD: http1_read_head(http, input, news); return;
        case HTTP1_SIZED_BODY:
        case HTTP1_CHUNK: http1_read_piece(http, input, news); return;
        case HTTP1_ANSWERING:
        case HTTP1_CLOSING: return;
        default:
            if (!http1_read_chunk_line(http, input, news)) return;
        }
    }
}

void http1_write_continue(const Http1 *http, Buffer *output) {
    if (!http->is_old) buffer_append_text(output, "HTTP/1.1 100 Continue\r\n\r\n");
}

static const char *status_phrase(int status) {
    static const struct {
        int status;
        const char *phrase;
    } phrases[] = {
        {200, "OK"},
        {204, "No Content"},
        {307, "Temporary Redirect"},
        {400, "Bad Request"},
        {401, "Unauthorized"},
        {403, "Forbidden"},
        {404, "Not Found"},
        {405, "Method Not Allowed"},
        {406, "Not Acceptable"},
        {408, "Request Timeout"},
        {413, "Content Too Large"},
        {417, "Expectation Failed"},
        {428, "Precondition Required"},
        {431, "Request Header Fields Too Large"},
        {500, "Internal Server Error"},
        {501, "Not Implemented"},
        {503, "Service Unavailable"},
        {505, "HTTP Version Not Supported"},
    };
    for (size_t at = 0; at < COUNT_OF(phrases); at++) {
        if (phrases[at].status == status) return phrases[at].phrase;
    }
    return "";
}

static void output_add_number(Buffer *output, uint64_t number) {
    uint8_t *room = buffer_reserve(output, NUMBER_TEXT_SIZE);
    if (room != NULL) output->size += number_format_uint64(room, number);
}

static void http1_end_response(Http1 *http) {
    http->phase = http->closes || http->phase != HTTP1_ANSWERING ? HTTP1_CLOSING : HTTP1_HEAD;
}

void http1_write_head(Http1 *http, const ResponseHead *head, Buffer *output) {
    const Response *response = head->response;
    // Where a body is left unread, the next request cannot be found.
    http->closes |= head->has_length ? http->phase != HTTP1_ANSWERING : http->is_old;
    http->sends_chunks = !head->has_length && !http->is_old;
    buffer_append_text(output, "HTTP/1.1 ");
    output_add_number(output, (uint64_t)response->status);
    buffer_append_byte(output, ' ');
    buffer_append_text(output, status_phrase(response->status));
    buffer_append_text(output, "\r\ndate: ");
    buffer_append_text(output, head->date);
    if (response->content_type != NULL) {
        buffer_append_text(output, "\r\ncontent-type: ");
        buffer_append_text(output, response->content_type);
    }
    if (head->has_length) {
        buffer_append_text(output, "\r\ncontent-length: ");
        output_add_number(output, response->body.size);
    }
    if (http->sends_chunks) buffer_append_text(output, "\r\ntransfer-encoding: chunked");
    if (http->closes) buffer_append_text(output, "\r\nconnection: close");
    if (!http->closes && http->is_old) buffer_append_text(output, "\r\nconnection: keep-alive");
    buffer_append(output, LINE_END);
    if (response->headers != NULL) buffer_append_text(output, response->headers);
    buffer_append(output, LINE_END);
    if (head->is_last) http1_end_response(http);
}

void http1_write_body(Http1 *http, Bytes piece, bool is_last, Buffer *output) {
    bool is_chunk = http->sends_chunks && piece.size > 0;
    if (is_chunk) buffer_printf(output, "%zx\r\n", piece.size);
    buffer_append(output, piece);
    if (is_chunk) buffer_append(output, LINE_END);
    if (is_last && http->sends_chunks) buffer_append_text(output, "0\r\n\r\n");
    if (is_last) http1_end_response(http);
}
