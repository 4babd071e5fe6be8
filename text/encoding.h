// encoding.h: turns text as other systems save it into UTF-8 with line feeds.
#ifndef TEXT_ENCODING_H
#define TEXT_ENCODING_H

#include "base/arena.h"
#include "base/buffer.h"

typedef enum { ENCODING_UTF8, ENCODING_UTF16_LE, ENCODING_UTF16_BE, ENCODING_UTF32 } Encoding;

// Judges by the byte-order mark, whose size it gives, or else by where the zero bytes lie.
Encoding encoding_detect(Bytes start, size_t *mark_size);

// Appends the characters of `units`, and returns how many bytes they took. A character that is cut
// off is left for the next call, unless this is the `last`. Half a pair becomes U+FFFD.
size_t encoding_append_utf16(Buffer *to, Bytes units, Encoding encoding, bool last);

// Leaves valid UTF-8 alone. Anything else is taken for Windows-1252, and copied to the arena.
MUST_CHECK bool encoding_make_utf8(Bytes *text, Arena *arena, Error *error);

// Whether the lines of a text that starts so end with a carriage return alone.
bool encoding_has_return_lines(Bytes start);

// Makes each CR or CR LF a line feed, in place, and returns the new size. `after_return` starts
// false, and carries over from one piece of a text to the next.
size_t encoding_returns_to_feeds(uint8_t *text, size_t size, bool *after_return);

#endif
