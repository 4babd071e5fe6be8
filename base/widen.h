// widen.h: carries stored values over to a wider type, when a sampled type proves too narrow. The
// result is what reading the input with the wider type would have given, or else there is none: a
// TIMESTAMP cannot become VARCHAR, because its spelling is gone.
#ifndef BASE_WIDEN_H
#define BASE_WIDEN_H

#include "base/key.h"

// Reads one ascending value of base/key.h and appends it as the wider type. A STRUCT's fields are
// matched by name, in order, and new ones are NULL. ERROR_MISFIT when it cannot be exact.
MUST_CHECK bool key_widen(Reader *reader, const Type *narrow, const Type *wide, Buffer *buffer,
                          Error *error);

// The same for a descending value, and for the fields of a STRUCT without its mark: a row.
MUST_CHECK bool key_widen_descending(Reader *reader, const Type *narrow, const Type *wide,
                                     Buffer *buffer, Error *error);
MUST_CHECK bool key_widen_fields(Reader *reader, const Type *narrow, const Type *wide,
                                 Buffer *buffer, Error *error);

// For state that cannot follow a change of type. Always false, with ERROR_MISFIT.
bool widen_refuse(const Type *narrow, const Type *wide, Error *error);

#endif
