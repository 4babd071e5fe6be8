// Functions of URLs.
#include "sql/ksql/common.h"
#include "sql/ksql/uri.h"

static bool url_argument(Call *call, uint32_t row, Uri *uri) {
    if (uri_parse(uri, text_argument(call, 0, row))) return true;
    call_fail(call, row, ERROR_CONVERSION, "the text is not a URL");
    return false;
}

static void unescape(Call *call, uint32_t row, Bytes text, bool is_form) {
    if (text.data == NULL) {
        vector_set_null(call->result, row);
    } else if (!uri_unescape(&call->text, text, is_form)) {
        call_fail(call, row, ERROR_CONVERSION, "a %% is not followed by two hexadecimal digits");
    }
}

// The variant is the part.
static void part_row(Call *call, uint32_t row) {
    Uri uri;
    if (url_argument(call, row, &uri)) {
        unescape(call, row, uri.parts[call->function->variant], false);
    }
}

static void port_row(Call *call, uint32_t row) {
    Uri uri;
    if (!url_argument(call, row, &uri)) return;
    call->result->integers[row] = uri.port;
    if (uri.port < 0) vector_set_null(call->result, row);
}

// As in ksqlDB, the query is unescaped before it is divided.
static void parameter_row(Call *call, uint32_t row) {
    part_row(call, row);
    Bytes rest = buffer_bytes(&call->text), value, name;
    call->text.size = 0;
    while (rest.size > 0) {
        bytes_cut(&rest, '&', &value);
        bytes_cut(&value, '=', &name);
        if (!bytes_equal(name, text_argument(call, 1, row))) continue;
        memmove(call->text.data, value.data, value.size);
        call->text.size = value.size;
        return;
    }
    vector_set_null(call->result, row);
}

static void encode_row(Call *call, uint32_t row) {
    uri_escape_form(&call->text, text_argument(call, 0, row));
}

static void decode_row(Call *call, uint32_t row) {
    unescape(call, row, text_argument(call, 0, row), true);
}

#define EXTRACTS(part) {TYPE_TEXT}, TYPE_TEXT, WRITES(part_row), .variant = (part)

// clang-format off
static const Function url_rows[] = {
    {"url_extract_protocol", EXTRACTS(URI_SCHEME),
     .manual = {"url", "Its scheme. Each part is unescaped, and NULL if it is absent.",
                "URL_EXTRACT_PROTOCOL('https://a.example')", "https"}},
    {"url_extract_host", EXTRACTS(URI_HOST),
     .manual = {"url", "Its host.", "URL_EXTRACT_HOST('ftp://me@a.example:21')", "a.example"}},
    {"url_extract_port", {TYPE_TEXT}, TYPE_INTEGER, COMPUTES(port_row),
     .manual = {"url", "Its port.", "URL_EXTRACT_PORT('http://[::1]:81/')", "81"}},
    {"url_extract_path", EXTRACTS(URI_PATH),
     .manual = {"url", "Its path.", "URL_EXTRACT_PATH('//a.example/b%20c?d')", "/b c"}},
    {"url_extract_query", EXTRACTS(URI_QUERY),
     .manual = {"url", "Its query.", "URL_EXTRACT_QUERY('/a?b=1&c#d')", "b=1&c"}},
    {"url_extract_fragment", EXTRACTS(URI_FRAGMENT),
     .manual = {"url", "Its fragment.", "URL_EXTRACT_FRAGMENT('/a#top')", "top"}},
    {"url_extract_parameter", {TYPE_TEXT, TYPE_TEXT}, TYPE_TEXT, WRITES(parameter_row),
     .variant = URI_QUERY,
     .manual = {"url, name", "The first value of this name in its query.",
                "URL_EXTRACT_PARAMETER('/a?b=1&c=2', 'c')", "2"}},
    {"url_encode_param", {TYPE_TEXT}, TYPE_TEXT, WRITES(encode_row),
     .manual = {"text", "Escaped as in a form.", "URL_ENCODE_PARAM('a é')", "a+%C3%A9"}},
    {"url_decode_param", {TYPE_TEXT}, TYPE_TEXT, WRITES(decode_row),
     .manual = {"text", "The reverse.", "URL_DECODE_PARAM('a+%C3%A9')", "a é"}},
};
// clang-format on

KSQL_FAMILY(ksql_url_functions, "URLs", url_rows);
