#include "net/crypto/point.h"

// NIST SP 800-186, section 3.2.1.
// clang-format off
static const struct {
    const char *prime, *order, *b, *x, *y;
} point_groups[] = {
    [CURVE_P256] = {
        .prime = "ffffffff00000001000000000000000000000000ffffffffffffffffffffffff",
        .order = "ffffffff00000000ffffffffffffffffbce6faada7179e84f3b9cac2fc632551",
        .b     = "5ac635d8aa3a93e7b3ebbd55769886bc651d06b0cc53b0f63bce3c3e27d2604b",
        .x     = "6b17d1f2e12c4247f8bce6e563a440f277037d812deb33a0f4a13945d898c296",
        .y     = "4fe342e2fe1a7f9b8ee7eb4a7c0f9e162bce33576b315ececbb6406837bf51f5",
    },
    [CURVE_P384] = {
        .prime = "ffffffffffffffffffffffffffffffffffffffffffffffff"
                 "fffffffffffffffeffffffff0000000000000000ffffffff",
        .order = "ffffffffffffffffffffffffffffffffffffffffffffffff"
                 "c7634d81f4372ddf581a0db248b0a77aecec196accc52973",
        .b     = "b3312fa7e23ee7e4988e056be3f82d19181d9c6efe814112"
                 "0314088f5013875ac656398d8a2ed19d2a85c8edd3ec2aef",
        .x     = "aa87ca22be8b05378eb1c71ef320ad746e1d3b628ba79b98"
                 "59f741e082542a385502f25dbf55296c3a545e3872760ab7",
        .y     = "3617de4a96262c6f5d9e98bf9292dc29f8f41dbd289a147c"
                 "e9da3113b5f0b8c00a60b1ce1d7e819d7a431d7c90ea0e5f",
    },
};
// clang-format on

static Bytes point_constant(const char *hex, uint8_t room[CURVE_SIZE_MAX]) {
    size_t size = strlen(hex) / 2;
    for (size_t index = 0; index < size; index++) {
        const uint8_t *pair = (const uint8_t *)hex + 2 * index;
        room[index] = (uint8_t)(ascii_hex_value(pair[0]) * 16 + ascii_hex_value(pair[1]));
    }
    return (Bytes){room, size};
}

void point_group_set(PointGroup *group, Curve curve) {
    CHECK(curve == CURVE_P256 || curve == CURVE_P384);
    uint8_t room[CURVE_SIZE_MAX];
    modulus_set(&group->field, point_constant(point_groups[curve].prime, room));
    modulus_set(&group->order, point_constant(point_groups[curve].order, room));
    modular_read(&group->field, group->b, point_constant(point_groups[curve].b, room));
    modular_read(&group->field, group->generator.x, point_constant(point_groups[curve].x, room));
    modular_read(&group->field, group->generator.y, point_constant(point_groups[curve].y, room));
    modular_one(&group->field, group->generator.z);
}

static void element_triple(const Modulus *field, Limb *element) {
    Element twice;
    modular_add(field, twice, element, element);
    modular_add(field, element, element, twice);
}

bool point_read(const PointGroup *group, Point *to, Bytes bytes) {
    const Modulus *field = &group->field;
    if (bytes.size != 1 + 2 * field->size || bytes.data[0] != 4) return false;
    Bytes x = {bytes.data + 1, field->size}, y = bytes_drop(bytes, 1 + field->size);
    if (!modulus_exceeds(field, x) || !modulus_exceeds(field, y)) return false;
    modular_read(field, to->x, x);
    modular_read(field, to->y, y);
    modular_one(field, to->z);

    Element sum, term;
    modular_multiply(field, sum, to->x, to->x);
    modular_read(field, term, BYTES("\3"));
    modular_subtract(field, sum, sum, term);
    modular_multiply(field, sum, sum, to->x);
    modular_add(field, sum, sum, group->b);
    modular_multiply(field, term, to->y, to->y);
    modular_subtract(field, sum, sum, term);
    return modular_is_zero(field, sum);
}

bool point_write(const PointGroup *group, uint8_t *to, const Point *point) {
    const Modulus *field = &group->field;
    Element scale, affine;
    modular_invert(field, scale, point->z);
    to[0] = 4;
    modular_multiply(field, affine, point->x, scale);
    modular_write(field, to + 1, affine);
    modular_multiply(field, affine, point->y, scale);
    modular_write(field, to + 1 + field->size, affine);
    return !modular_is_zero(field, point->z);
}

// to = a1 b2 + a2 b1, in one multiplication, given a1 a2 and b1 b2.
static void element_cross(const Modulus *field, Limb *to, const Limb *a1, const Limb *b1,
                          const Limb *a2, const Limb *b2, const Limb *aa, const Limb *bb) {
    Element other;
    modular_add(field, to, a1, b1);
    modular_add(field, other, a2, b2);
    modular_multiply(field, to, to, other);
    modular_subtract(field, to, to, aa);
    modular_subtract(field, to, to, bb);
}

// The complete formulas of Renes, Costello and Batina (2015): equal, opposite and neutral points
// are no special case.
void point_add(const PointGroup *group, Point *to, const Point *left, const Point *right) {
    const Modulus *field = &group->field;
    Element xx, yy, zz, xy, yz, xz, u, v, w, below, above, term;
    modular_multiply(field, xx, left->x, right->x);
    modular_multiply(field, yy, left->y, right->y);
    modular_multiply(field, zz, left->z, right->z);
    element_cross(field, xy, left->x, left->y, right->x, right->y, xx, yy);
    element_cross(field, yz, left->y, left->z, right->y, right->z, yy, zz);
    element_cross(field, xz, left->x, left->z, right->x, right->z, xx, zz);

    modular_multiply(field, u, group->b, zz); // u = 3 (xz - b zz)
    modular_subtract(field, u, xz, u);
    element_triple(field, u);
    modular_subtract(field, below, yy, u);
    modular_add(field, above, yy, u);

    modular_subtract(field, w, xx, zz); // w = 3 (xx - zz)
    element_triple(field, w);

    element_triple(field, zz); // v = 3 (b xz - 3 zz - xx)
    modular_multiply(field, v, group->b, xz);
    modular_subtract(field, v, v, zz);
    modular_subtract(field, v, v, xx);
    element_triple(field, v);

    modular_multiply(field, to->x, above, xy);
    modular_multiply(field, term, yz, v);
    modular_subtract(field, to->x, to->x, term);
    modular_multiply(field, to->y, above, below);
    modular_multiply(field, term, w, v);
    modular_add(field, to->y, to->y, term);
    modular_multiply(field, to->z, below, yz);
    modular_multiply(field, term, xy, w);
    modular_add(field, to->z, to->z, term);
}

void point_multiply(const PointGroup *group, Point *to, const Point *point, const uint8_t *scalar) {
    Point multiples[16] = {0}, multiple;
    modular_one(&group->field, multiples[0].y);
    for (size_t row = 1; row < 16; row++) {
        point_add(group, &multiples[row], &multiples[row - 1], point);
    }
    *to = multiples[0];
    Bytes number = {scalar, group->order.size};
    for (size_t digit = 0; digit < 2 * number.size; digit++) {
        for (size_t bit = 0; bit < 4; bit++) {
            point_add(group, to, to, to);
        }
        limbs_look_up((Limb *)&multiple, (const Limb *)multiples, sizeof multiple / sizeof(Limb),
                      number_digit(number, digit));
        point_add(group, to, to, &multiple);
    }
}
