// wording.h: a statement's text in a form that is the same however it is laid out, by which a
// statement of a script is known again.
#ifndef ENGINE_SERVICE_WORDING_H
#define ENGINE_SERVICE_WORDING_H

#include "sql/catalog.h"

// Writes the variables in, drops comments and the semicolon, folds what is not quoted to lower case
// and parts the tokens by one space. It drops OR REPLACE and IF NOT EXISTS too, since they do not
// change what a statement makes.
MUST_CHECK bool wording_of(Bytes text, Assignments variables, Bytes *wording, Arena *arena,
                           Error *error);

#endif
