#include "net/server/head.h"

#include "base/value/number.h"

#define NAME(literal) \
    { (const uint8_t *)(literal), sizeof(literal) - 1 }

static const Bytes header_names[HEADER_COUNT] = {
    [HEADER_HOST] = NAME("host"),
    [HEADER_ORIGIN] = NAME("origin"),
    [HEADER_FETCH_SITE] = NAME("sec-fetch-site"),
    [HEADER_ACCEPT] = NAME("accept"),
    [HEADER_AUTHORIZATION] = NAME("authorization"),
};

void head_refuse(Head *head, int status, const char *reason) {
    if (head->refusal.status == 0) head->refusal = (Refusal){status, reason};
}

static bool bytes_are_token(Bytes text) {
    for (size_t at = 0; at < text.size; at++) {
        uint8_t byte = text.data[at];
        if (ascii_is_letter(byte) || ascii_is_digit(byte) || byte == '-') continue;
        if (byte == '\0' || strchr("!#$%&'*+.^_`|~", byte) == NULL) return false;
    }
    return text.size > 0;
}

static bool bytes_have_control(Bytes text) {
    bool has = false;
    for (size_t at = 0; at < text.size; at++) {
        has |= (text.data[at] < ' ' && text.data[at] != '\t') || text.data[at] == 0x7f;
    }
    return has;
}

void head_set_method(Head *head, Bytes method) {
    if (!bytes_are_token(method)) head_refuse(head, 400, "the request's method is malformed");
    head->request.method = method;
}

void head_set_target(Head *head, Bytes target) {
    if (!bytes_start_with(target, BYTES("/")) || bytes_have_control(target)) {
        head_refuse(head, 400, "the request's target is not a path");
    }
    bytes_cut(&target, '?', &head->request.path);
}

static void head_set_length(Head *head, Bytes value) {
    uint64_t length = 0;
    if (!number_parse_uint64(value, &length) || (head->has_length && head->length != length)) {
        head_refuse(head, 400, "Content-Length must be one number");
    }
    head->has_length = true;
    head->length = length;
}

// Two readers could take a repeated header two ways, which matters for all but Accept.
static void head_keep(Head *head, HeaderKind kind, Bytes value) {
    Bytes *kept = &head->request.headers[kind];
    if (kept->data == NULL) *kept = value;
    if (kind != HEADER_ACCEPT && !bytes_equal(*kept, value)) {
        head_refuse(head, 400, "a header is repeated with another value");
    }
}

void head_add_field(Head *head, Bytes name, Bytes value) {
    if (!bytes_are_token(name) || bytes_have_control(value)) {
        head_refuse(head, 400, "a header is malformed");
    } else if (bytes_equal_any_case(name, BYTES("content-length"))) {
        head_set_length(head, value);
    } else if (bytes_equal_any_case(name, BYTES("expect"))) {
        head->awaits_continue = bytes_equal_any_case(value, BYTES("100-continue"));
        if (!head->awaits_continue) head_refuse(head, 417, "only 100-continue can be expected");
    }
    for (HeaderKind kind = 0; kind < HEADER_COUNT; kind++) {
        if (name.size == header_names[kind].size &&
            bytes_equal_any_case(name, header_names[kind])) {
            head_keep(head, kind, value);
        }
    }
}
