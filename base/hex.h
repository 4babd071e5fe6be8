// hex.h: bytes as two hexadecimal digits each.
#ifndef BASE_HEX_H
#define BASE_HEX_H

#include "base/buffer.h"

typedef enum { HEX_LOWER, HEX_UPPER } HexCase;

void hex_encode(uint8_t *to, Bytes bytes, HexCase letters); // Writes 2 * `bytes.size` bytes.
void hex_append(Buffer *buffer, Bytes bytes, HexCase letters);

// Writes `text.size` / 2 bytes; `to` may be the text itself. Takes either case, but no odd size.
MUST_CHECK bool hex_decode(uint8_t *to, Bytes text);

// Writes a UUID as 8-4-4-4-12 lower-case digits.
enum { UUID_SIZE = 16, UUID_TEXT_SIZE = 36 };
void hex_encode_uuid(uint8_t to[UUID_TEXT_SIZE], const uint8_t uuid[UUID_SIZE]);

#endif
