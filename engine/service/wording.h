// wording.h: a statement's text in a form that is the same however it is laid out, by which a
// statement of a script is known again.
#ifndef ENGINE_SERVICE_WORDING_H
#define ENGINE_SERVICE_WORDING_H

#include "sql/catalog.h"

// The tokens, each followed by a space, with the variables written in and words in upper case. It
// leaves out OR REPLACE and IF NOT EXISTS, which do not change what a statement makes.
MUST_CHECK bool wording_of(Bytes text, Assignments variables, Bytes *wording, Arena *arena,
                           Error *error);

#endif
