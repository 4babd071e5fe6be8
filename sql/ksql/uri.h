// uri.h: a URI cut into its parts as java.net.URI cuts it (RFC 2396). The parts are borrowed and
// still escaped, and one whose `data` is NULL is absent.
#ifndef SQL_KSQL_URI_H
#define SQL_KSQL_URI_H

#include "base/buffer.h"

typedef enum { URI_SCHEME, URI_HOST, URI_PATH, URI_QUERY, URI_FRAGMENT, URI_PART_COUNT } UriPart;

typedef struct {
    Bytes parts[URI_PART_COUNT]; // An authority that is not a server's has no host or port.
    int32_t port;                // -1 if there is none.
} Uri;

MUST_CHECK bool uri_parse(Uri *uri, Bytes text);

// Appends text with its %XX escapes undone; what is then not UTF-8 becomes U+FFFD. In a form, + is
// a space. False for a % with no two digits.
MUST_CHECK bool uri_unescape(Buffer *buffer, Bytes text, bool is_form);

void uri_escape_form(Buffer *buffer, Bytes text);

#endif
