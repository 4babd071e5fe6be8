// Montgomery's ladder, with the names of RFC 7748, section 5.
#include "net/crypto/point.h"

typedef struct {
    Element x, z;
} Rung;

static void x25519_reverse(uint8_t *to, const uint8_t *from) {
    for (size_t index = 0; index < X25519_SIZE; index++) {
        to[index] = from[X25519_SIZE - 1 - index];
    }
}

static void x25519_swap_if(const Modulus *field, Rung *two, Rung *three, Limb bit) {
    limbs_swap_if(two->x, three->x, field->count, bit);
    limbs_swap_if(two->z, three->z, field->count, bit);
}

static void x25519_step(const Modulus *field, const Limb *a24, const Limb *x1, Rung *two,
                        Rung *three) {
    Element a, b, da, cb, e;
    modular_add(field, a, two->x, two->z);
    modular_subtract(field, b, two->x, two->z);
    modular_subtract(field, da, three->x, three->z);
    modular_multiply(field, da, da, a);
    modular_add(field, cb, three->x, three->z);
    modular_multiply(field, cb, cb, b);

    modular_add(field, three->x, da, cb);
    modular_multiply(field, three->x, three->x, three->x);
    modular_subtract(field, three->z, da, cb);
    modular_multiply(field, three->z, three->z, three->z);
    modular_multiply(field, three->z, three->z, x1);

    modular_multiply(field, a, a, a);
    modular_multiply(field, b, b, b);
    modular_subtract(field, e, a, b);
    modular_multiply(field, two->x, a, b);
    modular_multiply(field, two->z, a24, e);
    modular_add(field, two->z, two->z, a);
    modular_multiply(field, two->z, two->z, e);
}

void x25519(uint8_t *to, const uint8_t *scalar, const uint8_t *u) {
    uint8_t number[X25519_SIZE];
    memset(number, 0xff, sizeof number); // 2^255 - 19
    number[0] = 0x7f;
    number[X25519_SIZE - 1] = 0xed;
    Modulus field;
    modulus_set(&field, (Bytes){number, sizeof number});

    Element a24, x1 = {0};
    modular_read(&field, a24, BYTES("\x01\xdb\x41")); // 121665
    x25519_reverse(number, u);
    number[0] &= 0x7f;
    modular_read(&field, x1, (Bytes){number, sizeof number});
    Rung two = {0}, three = {0};
    modular_one(&field, two.x);
    memcpy(three.x, x1, sizeof x1);
    modular_one(&field, three.z);

    memcpy(number, scalar, sizeof number);
    number[0] &= 0xf8;
    number[X25519_SIZE - 1] |= 0x40;
    for (size_t place = 255; place-- > 0;) {
        Limb bit = (Limb)(number[place / 8] >> place % 8) & 1;
        x25519_swap_if(&field, &two, &three, bit);
        x25519_step(&field, a24, x1, &two, &three);
        x25519_swap_if(&field, &two, &three, bit);
    }
    modular_invert(&field, two.z, two.z);
    modular_multiply(&field, two.x, two.x, two.z);
    modular_write(&field, number, two.x);
    x25519_reverse(to, number);
}
