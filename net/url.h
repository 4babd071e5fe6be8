// url.h: the base URL of an HTTP service: `http[s]://[user:password@]host[:port][/path]`.
#ifndef NET_URL_H
#define NET_URL_H

#include "base/arena.h"
#include "base/buffer.h"
#include "net/address.h"

typedef struct {
    bool secure; // https.
    Address address;
    Bytes user, password; // Decoded. Empty if not given.
    Bytes path;           // As written, less any slashes at its end. Safe in a request line.
} Url;

// The credentials end at the last `@`, so a password needs no escapes but for `%`. Fails with
// ERROR_USAGE, quoting none of the text, since a misplaced secret could be any part of it.
MUST_CHECK bool url_parse(Url *url, Bytes text, Arena *arena, Error *error);

// Undoes percent escapes. A `%` that begins none stands for itself.
MUST_CHECK bool url_decode(Bytes *decoded, Bytes text, Arena *arena, Error *error);

// Appends any bytes as one segment of a path.
void url_append_segment(Buffer *buffer, Bytes segment);

#endif
