// modular.h: arithmetic modulo an odd number, which RSA and all three curves share. A residue is
// `count` limbs, low first, in Montgomery's form. A result may overwrite an argument. Only sizes
// choose a branch or an index, so the modulus may be secret too. Numbers in bytes are big-endian.
#ifndef NET_CRYPTO_MODULAR_H
#define NET_CRYPTO_MODULAR_H

#include "base/bytes.h"

#ifdef __SIZEOF_INT128__
typedef uint64_t Limb;
#else
typedef uint32_t Limb;
#endif

enum { MODULUS_SIZE_MAX = 1024, MODULUS_LIMBS_MAX = MODULUS_SIZE_MAX / sizeof(Limb) };

typedef struct {
    size_t size, count; // In bytes and in limbs.
    Limb inverse;       // Of minus the lowest limb.
    Limb value[MODULUS_LIMBS_MAX];
    Limb radix_squared[MODULUS_LIMBS_MAX];
} Modulus;

// The number is odd, above 1, and has no leading zero byte.
void modulus_set(Modulus *modulus, Bytes number);

// The answer is not secret. `number` is no longer than the modulus.
bool modulus_exceeds(const Modulus *modulus, Bytes number);

void modular_read(const Modulus *modulus, Limb *to, Bytes number);            // Of any size.
void modular_write(const Modulus *modulus, uint8_t *to, const Limb *residue); // `size` bytes.
void modular_one(const Modulus *modulus, Limb *to);
bool modular_is_zero(const Modulus *modulus, const Limb *residue); // The answer is not secret.

void modular_add(const Modulus *modulus, Limb *to, const Limb *left, const Limb *right);
void modular_subtract(const Modulus *modulus, Limb *to, const Limb *left, const Limb *right);
void modular_multiply(const Modulus *modulus, Limb *to, const Limb *left, const Limb *right);

// The modulus has at most half the greatest size.
void modular_power(const Modulus *modulus, Limb *to, const Limb *base, Bytes exponent);

// In these two the exponent, or the prime, is not secret. The inverse of zero is zero.
void modular_power_public(const Modulus *modulus, Limb *to, const Limb *base, Bytes exponent);
void modular_invert(const Modulus *prime, Limb *to, const Limb *residue);

// Copies one of a table's 16 rows of `count` limbs, by reading them all.
void limbs_look_up(Limb *to, const Limb *table, size_t count, uint32_t row);
void limbs_swap_if(Limb *left, Limb *right, size_t count, Limb bit);

// A number's digits in base 16, from the highest.
static inline uint32_t number_digit(Bytes number, size_t index) {
    return (uint32_t)number.data[index / 2] >> (index % 2 == 0 ? 4 : 0) & 15;
}

#endif
