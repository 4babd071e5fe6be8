#include "base/value/natural.h"

static void natural_trim(Natural *value) {
    while (value->count > 0 && value->limbs[value->count - 1] == 0) {
        value->count--;
    }
}

static void natural_push(Natural *value, uint32_t limb) {
    CHECK(value->count < NATURAL_LIMBS_MAX);
    value->limbs[value->count++] = limb;
}

static uint32_t natural_limb(const Natural *value, size_t index) {
    return index < value->count ? value->limbs[index] : 0;
}

void natural_set(Natural *value, const uint64_t *words, size_t word_count) {
    value->count = 0;
    for (size_t word = 0; word < word_count; word++) {
        natural_push(value, (uint32_t)words[word]);
        natural_push(value, (uint32_t)(words[word] >> 32));
    }
    natural_trim(value);
}

uint64_t natural_word(const Natural *value, size_t index) {
    return (uint64_t)natural_limb(value, 2 * index + 1) << 32 | natural_limb(value, 2 * index);
}

size_t natural_bit_count(const Natural *value) {
    if (value->count == 0) return 0;
    return 32 * value->count - (size_t)__builtin_clz(value->limbs[value->count - 1]);
}

int natural_compare(const Natural *left, const Natural *right) {
    for (size_t limb = MAX(left->count, right->count); limb-- > 0;) {
        uint32_t ours = natural_limb(left, limb), theirs = natural_limb(right, limb);
        if (ours != theirs) return ours < theirs ? -1 : 1;
    }
    return 0;
}

void natural_multiply_add(Natural *value, uint32_t factor, uint32_t addend) {
    uint64_t carry = addend;
    for (size_t limb = 0; limb < value->count; limb++) {
        carry += (uint64_t)value->limbs[limb] * factor;
        value->limbs[limb] = (uint32_t)carry;
        carry >>= 32;
    }
    if (carry != 0) natural_push(value, (uint32_t)carry);
}

void natural_multiply_power(Natural *value, uint32_t base, size_t exponent) {
    while (exponent > 0) {
        uint64_t factor = 1;
        for (; exponent > 0 && factor * base <= UINT32_MAX; exponent--) {
            factor *= base;
        }
        natural_multiply_add(value, (uint32_t)factor, 0);
    }
}

void natural_shift_left(Natural *value, size_t bits) {
    if (value->count == 0) return;
    natural_multiply_add(value, (uint32_t)1 << bits % 32, 0);
    size_t whole = bits / 32;
    CHECK(whole <= NATURAL_LIMBS_MAX - value->count);
    memmove(value->limbs + whole, value->limbs, value->count * sizeof(uint32_t));
    memset(value->limbs, 0, whole * sizeof(uint32_t));
    value->count += whole;
}

void natural_multiply(Natural *product, const Natural *left, const Natural *right) {
    product->count = left->count + right->count;
    CHECK(product->count <= NATURAL_LIMBS_MAX);
    memset(product->limbs, 0, product->count * sizeof(uint32_t));
    for (size_t row = 0; row < left->count; row++) {
        uint64_t carry = 0;
        for (size_t column = 0; column < right->count; column++) {
            carry += (uint64_t)left->limbs[row] * right->limbs[column];
            carry += product->limbs[row + column];
            product->limbs[row + column] = (uint32_t)carry;
            carry >>= 32;
        }
        product->limbs[row + right->count] = (uint32_t)carry;
    }
    natural_trim(product);
}

// The 64 bits of a value from bit `lowest` up.
static uint64_t natural_bits_from(const Natural *value, size_t lowest) {
    uint64_t low = natural_word(value, lowest / 64), high = natural_word(value, lowest / 64 + 1);
    return lowest % 64 == 0 ? low : low >> lowest % 64 | high << (64 - lowest % 64);
}

// Takes divisor * factor from the limbs at `limbs`, which are one more than the divisor's. Returns
// whether that went below zero.
static bool natural_subtract_multiple(uint32_t *limbs, const Natural *divisor, uint32_t factor) {
    uint64_t owed = 0;
    for (size_t limb = 0; limb <= divisor->count; limb++) {
        owed += (uint64_t)natural_limb(divisor, limb) * factor;
        bool borrow = limbs[limb] < (uint32_t)owed;
        limbs[limb] -= (uint32_t)owed;
        owed = (owed >> 32) + borrow;
    }
    return owed != 0;
}

// Returns whether the sum wrapped back up past zero.
static bool natural_add_back(uint32_t *limbs, const Natural *divisor) {
    uint64_t carry = 0;
    for (size_t limb = 0; limb <= divisor->count; limb++) {
        carry += (uint64_t)limbs[limb] + natural_limb(divisor, limb);
        limbs[limb] = (uint32_t)carry;
        carry >>= 32;
    }
    return carry != 0;
}

// Long division. Each limb is guessed from the divisor's leading 32 bits; such a guess is never too
// small, and at most 2 too great (Knuth, volume 2, section 4.3.1).
void natural_divide(Natural *quotient, Natural *value, const Natural *divisor) {
    CHECK(divisor->count > 0);
    quotient->count = value->count < divisor->count ? 0 : value->count - divisor->count + 1;
    size_t ignored_bits = MAX(natural_bit_count(divisor), 32) - 32;
    uint64_t leading = natural_bits_from(divisor, ignored_bits);
    CHECK(leading != 0);
    natural_push(value, 0);
    for (size_t limb = quotient->count; limb-- > 0;) {
        uint64_t estimate = natural_bits_from(value, 32 * limb + ignored_bits) / leading;
        uint32_t guess = (uint32_t)MIN(estimate, UINT32_MAX);
        bool negative = natural_subtract_multiple(value->limbs + limb, divisor, guess);
        for (; negative; guess--) {
            negative = !natural_add_back(value->limbs + limb, divisor);
        }
        quotient->limbs[limb] = guess;
    }
    natural_trim(quotient);
    natural_trim(value);
}

Bytes natural_digits(Natural *value, uint8_t room[NATURAL_DIGITS_MAX]) {
    uint8_t *end = room + NATURAL_DIGITS_MAX, *at = end;
    while (value->count > 0) {
        uint64_t rest = 0;
        for (size_t limb = value->count; limb-- > 0;) {
            rest = rest << 32 | value->limbs[limb];
            value->limbs[limb] = (uint32_t)(rest / 1000000000);
            rest %= 1000000000;
        }
        natural_trim(value);
        for (int digit = 0; digit < 9 && (rest != 0 || value->count > 0); digit++, rest /= 10) {
            *--at = (uint8_t)('0' + rest % 10);
        }
    }
    return bytes_between(at, end);
}
