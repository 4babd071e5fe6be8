#include "net/crypto/secret.h"

#include <errno.h>
#include <sys/random.h>

enum { SECRET_STACK_BYTES = 32 * 1024 }; // More than the deepest operation, an RSA signature, uses.

bool secret_random(uint8_t *to, size_t size, Error *error) {
    for (size_t filled = 0; filled < size;) {
        ssize_t count = getrandom(to + filled, size - filled, 0);
        if (count < 0 && errno != EINTR) {
            return error_set_errno(error, ERROR_SYSTEM, "the kernel gave no random bytes");
        }
        if (count > 0) filled += (size_t)count;
    }
    return true;
}

void secret_wipe(void *memory, size_t size) {
    memset(memory, 0, size);
    __asm__ volatile("" : : "r"(memory) : "memory");
}

void secret_release(Buffer *buffer) {
    if (buffer->data != NULL) secret_wipe(buffer->data, buffer->capacity);
    buffer_release(buffer);
}

NEVER_INLINE void secret_wipe_stack(void) {
    uint8_t below[SECRET_STACK_BYTES];
    secret_wipe(below, sizeof below);
}

bool secret_equal(Bytes left, Bytes right) {
    if (left.size != right.size) return false;
    uint32_t difference = 0;
    for (size_t index = 0; index < left.size; index++) {
        difference |= (uint32_t)(left.data[index] ^ right.data[index]);
    }
    return secret_verdict(secret_mask_if_zero(difference));
}
