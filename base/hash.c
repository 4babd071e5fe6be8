#include "base/hash.h"

#include <sys/random.h>

#include "base/clock.h"

uint64_t hash_random_seed(void) {
    uint64_t seed;
    if (getrandom(&seed, sizeof seed, GRND_NONBLOCK) == (ssize_t)sizeof seed) return seed;
    // A box that has just booted may have no entropy yet, and a query must not wait for it.
    return hash_mix((uint64_t)clock_wall_us() ^ (uintptr_t)&seed, HASH_GOLDEN);
}
