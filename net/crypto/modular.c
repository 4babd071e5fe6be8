#include "net/crypto/modular.h"

#include "net/crypto/secret.h"

#ifdef __SIZEOF_INT128__
__extension__ typedef unsigned __int128 LimbPair;
#else
typedef uint64_t LimbPair;
#endif

enum { LIMB_BITS = 8 * sizeof(Limb) };

static inline Limb limb_mask(Limb bit) {
    return 0 - (Limb)secret_opaque((uint32_t)bit);
}

static void limbs_read(Limb *to, size_t count, Bytes number) {
    CHECK(number.size <= count * sizeof *to);
    memset(to, 0, count * sizeof *to);
    for (size_t place = 0; place < number.size; place++) {
        ((uint8_t *)to)[place] = number.data[number.size - 1 - place];
    }
}

static void limbs_write(uint8_t *to, size_t size, const Limb *limbs) {
    for (size_t place = 0; place < size; place++) {
        to[size - 1 - place] = ((const uint8_t *)limbs)[place];
    }
}

// to = left + (right & mask). Returns the carry.
static Limb limbs_add(Limb *to, const Limb *left, const Limb *right, size_t count, Limb mask) {
    Limb carry = 0;
    for (size_t index = 0; index < count; index++) {
        LimbPair sum = (LimbPair)left[index] + (right[index] & mask) + carry;
        to[index] = (Limb)sum;
        carry = (Limb)(sum >> LIMB_BITS);
    }
    return carry;
}

// Returns the borrow.
static Limb limbs_subtract(Limb *to, const Limb *left, const Limb *right, size_t count) {
    Limb borrow = 0;
    for (size_t index = 0; index < count; index++) {
        LimbPair difference = (LimbPair)left[index] - right[index] - borrow;
        to[index] = (Limb)difference;
        borrow = (Limb)(difference >> LIMB_BITS) & 1;
    }
    return borrow;
}

void limbs_look_up(Limb *to, const Limb *table, size_t count, uint32_t row) {
    memset(to, 0, count * sizeof *to);
    for (uint32_t each = 0; each < 16; each++) {
        Limb mask = limb_mask(secret_mask_if_zero(each ^ row) & 1);
        for (size_t index = 0; index < count; index++) {
            to[index] |= table[each * count + index] & mask;
        }
    }
}

void limbs_swap_if(Limb *left, Limb *right, size_t count, Limb bit) {
    Limb mask = limb_mask(bit);
    for (size_t index = 0; index < count; index++) {
        Limb differing = (left[index] ^ right[index]) & mask;
        left[index] ^= differing;
        right[index] ^= differing;
    }
}

// Reduces a number below twice the modulus, whose bit above the last limb is `top`.
static void modular_settle(const Modulus *modulus, Limb *to, const Limb *number, Limb top) {
    Limb borrow = limbs_subtract(to, number, modulus->value, modulus->count);
    limbs_add(to, to, modulus->value, modulus->count, limb_mask(borrow & ~top));
}

void modular_add(const Modulus *modulus, Limb *to, const Limb *left, const Limb *right) {
    modular_settle(modulus, to, to, limbs_add(to, left, right, modulus->count, ~(Limb)0));
}

void modular_subtract(const Modulus *modulus, Limb *to, const Limb *left, const Limb *right) {
    Limb borrow = limbs_subtract(to, left, right, modulus->count);
    limbs_add(to, to, modulus->value, modulus->count, limb_mask(borrow));
}

// Each step adds one limb's product and the multiple of the modulus that clears the lowest limb,
// and drops that limb. It is enough that one of the factors is below the modulus.
void modular_multiply(const Modulus *modulus, Limb *to, const Limb *left, const Limb *right) {
    size_t count = modulus->count;
    CHECK(count > 0);
    Limb sum[MODULUS_LIMBS_MAX], top = 0;
    memset(sum, 0, count * sizeof *sum);
    for (size_t step = 0; step < count; step++) {
        LimbPair product = (LimbPair)left[step] * right[0] + sum[0];
        Limb multiple = (Limb)product * modulus->inverse;
        LimbPair cleared = (LimbPair)multiple * modulus->value[0] + (Limb)product;
        for (size_t index = 1; index < count; index++) {
            product = (LimbPair)left[step] * right[index] + sum[index] + (product >> LIMB_BITS);
            cleared =
                (LimbPair)multiple * modulus->value[index] + (Limb)product + (cleared >> LIMB_BITS);
            sum[index - 1] = (Limb)cleared;
        }
        LimbPair last = (product >> LIMB_BITS) + (cleared >> LIMB_BITS) + top;
        sum[count - 1] = (Limb)last;
        top = (Limb)(last >> LIMB_BITS);
    }
    modular_settle(modulus, to, sum, top);
}

void modulus_set(Modulus *modulus, Bytes number) {
    CHECK(number.size > 0 && number.size <= MODULUS_SIZE_MAX);
    size_t count = (number.size + sizeof(Limb) - 1) / sizeof(Limb);
    modulus->size = number.size;
    modulus->count = count;
    limbs_read(modulus->value, count, number);

    // An odd number is its own inverse to 3 bits, and each of Newton's steps doubles them.
    Limb inverse = modulus->value[0];
    for (size_t bits = 3; bits < LIMB_BITS; bits *= 2) {
        inverse *= 2 - modulus->value[0] * inverse;
    }
    modulus->inverse = 0 - inverse;

    // Doubling reaches the residue of 2^count, and squaring that reaches the residue of the radix.
    Limb *power = modulus->radix_squared;
    memset(power, 0, count * sizeof *power);
    power[count - 1] = 1;
    for (size_t times = 0; times < LIMB_BITS + count; times++) {
        modular_add(modulus, power, power, power);
    }
    for (size_t bits = 1; bits < LIMB_BITS; bits *= 2) {
        modular_multiply(modulus, power, power, power);
    }
}

bool modulus_exceeds(const Modulus *modulus, Bytes number) {
    Limb limbs[MODULUS_LIMBS_MAX];
    limbs_read(limbs, modulus->count, number);
    return secret_verdict((uint32_t)limbs_subtract(limbs, limbs, modulus->value, modulus->count));
}

// Horner's rule, in digits as long as the radix.
void modular_read(const Modulus *modulus, Limb *to, Bytes number) {
    size_t digit_size = modulus->count * sizeof(Limb);
    CHECK(digit_size > 0);
    memset(to, 0, digit_size);
    for (bool is_first = true; number.size > 0; is_first = false) {
        Limb digit[MODULUS_LIMBS_MAX];
        size_t size = (number.size - 1) % digit_size + 1;
        limbs_read(digit, modulus->count, bytes_take(number, size));
        number = bytes_drop(number, size);
        modular_multiply(modulus, digit, digit, modulus->radix_squared);
        if (!is_first) modular_multiply(modulus, to, to, modulus->radix_squared);
        modular_add(modulus, to, to, digit);
    }
}

void modular_write(const Modulus *modulus, uint8_t *to, const Limb *residue) {
    Limb plain[MODULUS_LIMBS_MAX] = {1};
    modular_multiply(modulus, plain, plain, residue);
    limbs_write(to, modulus->size, plain);
}

void modular_one(const Modulus *modulus, Limb *to) {
    modular_read(modulus, to, BYTES("\1"));
}

bool modular_is_zero(const Modulus *modulus, const Limb *residue) {
    Limb any = 0;
    for (size_t index = 0; index < modulus->count; index++) {
        any |= residue[index];
    }
    return secret_verdict(secret_mask_if_zero((uint32_t)(any | any >> LIMB_BITS / 2)));
}

void modular_power(const Modulus *modulus, Limb *to, const Limb *base, Bytes exponent) {
    size_t count = modulus->count;
    CHECK(count <= MODULUS_LIMBS_MAX / 2);
    Limb powers[16 * MODULUS_LIMBS_MAX / 2], power[MODULUS_LIMBS_MAX / 2];
    modular_one(modulus, powers);
    for (size_t row = 1; row < 16; row++) {
        modular_multiply(modulus, powers + row * count, powers + (row - 1) * count, base);
    }
    modular_one(modulus, to);
    for (size_t digit = 0; digit < 2 * exponent.size; digit++) {
        for (size_t bit = 0; bit < 4; bit++) {
            modular_multiply(modulus, to, to, to);
        }
        limbs_look_up(power, powers, count, number_digit(exponent, digit));
        modular_multiply(modulus, to, to, power);
    }
}

void modular_power_public(const Modulus *modulus, Limb *to, const Limb *base, Bytes exponent) {
    Limb power[MODULUS_LIMBS_MAX];
    modular_one(modulus, power);
    for (size_t bit = 0; bit < 8 * exponent.size; bit++) {
        modular_multiply(modulus, power, power, power);
        if (exponent.data[bit / 8] << bit % 8 & 0x80) modular_multiply(modulus, power, power, base);
    }
    memcpy(to, power, modulus->count * sizeof *to);
}

// By Fermat's little theorem.
void modular_invert(const Modulus *prime, Limb *to, const Limb *residue) {
    Limb limbs[MODULUS_LIMBS_MAX] = {2};
    uint8_t exponent[MODULUS_SIZE_MAX];
    limbs_subtract(limbs, prime->value, limbs, prime->count);
    limbs_write(exponent, prime->size, limbs);
    modular_power_public(prime, to, residue, (Bytes){exponent, prime->size});
}
