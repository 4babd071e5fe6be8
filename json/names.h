// names.h: the member names of one kind of object, numbered as they were added. `JsonNames names =
// {0}` is empty and ready. It lives in an arena, and borrows the names.
#ifndef JSON_NAMES_H
#define JSON_NAMES_H

#include "base/arena.h"

#define JSON_NO_NAME UINT32_MAX

typedef struct {
    Bytes *names;
    uint32_t count;
    uint32_t slot_count; // A power of two, or 0.
    uint32_t *slots;     // Open addressing: a name's number plus one, or 0.
} JsonNames;

// The name must be new. Its number is the count before the call.
MUST_CHECK bool json_names_add(JsonNames *names, Bytes name, Arena *arena, Error *error);

// The name's number, or JSON_NO_NAME. Members tend to keep their order, so `guess` is tried first.
uint32_t json_names_find(const JsonNames *names, Bytes name, uint32_t guess);

#endif
