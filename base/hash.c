#include "base/hash.h"

#include <pthread.h>
#include <sys/random.h>

#include "base/clock.h"

uint64_t hash_random_seed(void) {
    uint64_t seed;
    if (getrandom(&seed, sizeof seed, GRND_NONBLOCK) == (ssize_t)sizeof seed) return seed;
    // A box that has just booted may have no entropy yet, and a query must not wait for it.
    return hash_mix((uint64_t)clock_wall_us() ^ (uintptr_t)&seed, HASH_GOLDEN);
}

static uint64_t run_seed;

static void hash_draw_run_seed(void) {
    run_seed = hash_random_seed();
}

uint64_t hash_run_seed(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, hash_draw_run_seed);
    return run_seed;
}

uint64_t hash_of_input(Bytes bytes) {
    return hash_bytes(bytes, hash_run_seed());
}
