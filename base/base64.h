// base64.h: base64 as RFC 4648 has it, with + and /.
#ifndef BASE_BASE64_H
#define BASE_BASE64_H

#include "base/buffer.h"

static inline size_t base64_encoded_size(size_t size) {
    return (size + 2) / 3 * 4;
}

void base64_encode(uint8_t *to, Bytes bytes); // Writes `base64_encoded_size` bytes, padded with =.
void base64_append(Buffer *buffer, Bytes bytes);

// `to` has room for `text.size` bytes, and may be the text itself. The = padding may be left out;
// white space and any other byte are refused.
MUST_CHECK bool base64_decode(uint8_t *to, size_t *size, Bytes text);

// The same, but white space is skipped, as MIME and PEM need.
MUST_CHECK bool base64_decode_lines(uint8_t *to, size_t *size, Bytes text);

#endif
