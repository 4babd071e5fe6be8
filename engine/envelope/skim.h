// skim.h: finds the parts of a JSON object or array without building anything. It checks all that
// it passes over. A value is its text as it was written, and one whose data is NULL is absent.
#ifndef ENGINE_ENVELOPE_SKIM_H
#define ENGINE_ENVELOPE_SKIM_H

#include "base/arena.h"

typedef struct {
    const uint8_t *at, *end;
    uint8_t closer; // 0 once there is no more to find.
    bool failed;
    Bytes known; // An object that is known to be valid, and so needs only comparing.

    uint32_t count;    // The parts found so far. The rest describe the last of them.
    Bytes name, value; // A name has its quotes.
} Skimmer;

// Anything but an object or an array, as `opener` says, has no parts. Unless it is absent it fails.
Skimmer skim_start(Bytes value, uint8_t opener);
bool skim_next(Skimmer *skimmer);

static inline bool skim_is(Bytes value, uint8_t opener) {
    return value.data != NULL && value.size > 0 && value.data[0] == opener;
}

// A member to look for. `value` is left absent if the member is missing or null.
typedef struct {
    const char *name;
    Bytes *value;
} Wanted;

// False if the object is not valid.
bool skim_pick(Skimmer skimmer, const Wanted *wanted, size_t count);
#define SKIM_PICK(skimmer, ...) \
    skim_pick(skimmer, (Wanted[]){__VA_ARGS__}, sizeof((Wanted[]){__VA_ARGS__}) / sizeof(Wanted))

// Makes a string its contents, and leaves any other value as it is.
MUST_CHECK bool skim_unquote(Bytes *value, Arena *arena, Error *error);

// Whether it is this string, in any case.
bool skim_says(Bytes value, const char *text);

// Makes `object` a padded one with the members of `under`, of which those that `over` has take its
// values, and then the rest of `over`. Either may be absent. With `bares_numbers`, a string that
// holds a number with no exponent becomes that number.
MUST_CHECK bool skim_overlay(Bytes *object, Bytes under, Bytes over, bool bares_numbers,
                             Arena *arena, Error *error);

#endif
