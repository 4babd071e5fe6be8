// properties.h: a file of `name=value` lines, as kcat and Java's clients read them. Both have
// comments and lines that a backslash continues. Only Java has escapes, so they count only in a
// file that has a setting which is Java's alone.
#ifndef KPROTO_PROPERTIES_H
#define KPROTO_PROPERTIES_H

#include "base/buffer.h"

typedef struct {
    Bytes rest;
    bool has_escapes;
    size_t line, next_line; // Where the latest assignment began, and the next line's number.
    Buffer joined;
} Properties;

MUST_CHECK bool properties_open(Properties *properties, Bytes contents, Error *error);
void properties_close(Properties *properties); // Wipes what it has copied.

// The next assignment, which lives until the next call. False at the end.
bool properties_next(Properties *properties, Bytes *assignment);

// As in Java, the name ends at `=`, `:` or white space. A failure quotes nothing.
MUST_CHECK bool properties_split(Bytes assignment, Bytes *name, Bytes *value, Error *error);

#endif
