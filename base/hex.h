// hex.h: bytes as two hexadecimal digits each.
#ifndef BASE_HEX_H
#define BASE_HEX_H

#include "base/buffer.h"

typedef enum { HEX_LOWER, HEX_UPPER } HexCase;

void hex_encode(uint8_t *to, Bytes bytes, HexCase letters); // Writes 2 * `bytes.size` bytes.
void hex_append(Buffer *buffer, Bytes bytes, HexCase letters);

// Writes `text.size` / 2 bytes; `to` may be the text itself. Takes either case, but no odd size.
MUST_CHECK bool hex_decode(uint8_t *to, Bytes text);

#endif
