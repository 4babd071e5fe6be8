// secret.h: making, comparing, choosing between and wiping secrets, in time that does not depend
// on their values.
#ifndef NET_CRYPTO_SECRET_H
#define NET_CRYPTO_SECRET_H

#include "base/buffer.h"

#ifdef SECRETS_UNDER_VALGRIND
#include <valgrind/memcheck.h>
#endif

// From the kernel. Early in a boot it waits until the kernel has gathered enough.
MUST_CHECK bool secret_random(uint8_t *to, size_t size, Error *error);

void secret_wipe(void *memory, size_t size); // The compiler may not leave it out.
void secret_release(Buffer *buffer);         // Wipes it first. What it outgrew is not wiped.
void secret_wipe_stack(void); // Clears what calls that have just returned left on the stack.

bool secret_equal(Bytes left, Bytes right); // The sizes are not secret, nor is the answer.

// Hides a value from the optimiser, which could else turn arithmetic on a mask into a branch.
static inline uint32_t secret_opaque(uint32_t value) {
    __asm__("" : "+r"(value));
    return value;
}

// All ones if the value is zero, else zero.
static inline uint32_t secret_mask_if_zero(uint32_t value) {
    return secret_opaque(((value | (0 - value)) >> 31) - 1);
}

// Marks what was computed from secrets, but may be known. The constant-time test has valgrind
// report every branch or index that depends on a secret and has not passed through here.
static inline void secret_publish(const void *memory, size_t size) {
#ifdef SECRETS_UNDER_VALGRIND
    VALGRIND_MAKE_MEM_DEFINED(memory, size);
#endif
    (void)memory, (void)size;
}

static inline bool secret_verdict(uint32_t mask) {
    secret_publish(&mask, sizeof mask);
    return mask != 0;
}

#endif
