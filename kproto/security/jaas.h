// jaas.h: reads the value of `sasl.jaas.config`, whose words are those of Java's StreamTokenizer.
//
//   config := module flag { name "=" value } ";"
//   value  := word | '"' text '"' | "'" text "'"
//
// Faults are ERROR_USAGE, and quote none of it; a module that is not for PLAIN, SCRAM or
// OAUTHBEARER is ERROR_NOT_SUPPORTED.
#ifndef KPROTO_SECURITY_JAAS_H
#define KPROTO_SECURITY_JAAS_H

#include "base/buffer.h"

typedef struct {
    Bytes rest;
    Buffer value;
} Jaas;

MUST_CHECK bool jaas_open(Jaas *jaas, Bytes text, Error *error); // Close it even if this fails.
void jaas_close(Jaas *jaas);

// The value lives until the next call. At the end, the name is empty.
MUST_CHECK bool jaas_next(Jaas *jaas, Bytes *name, Bytes *value, Error *error);

#endif
