// point.h: the groups under net/crypto/curve.h. No scalar or coordinate chooses a branch or an
// index.
#ifndef NET_CRYPTO_POINT_H
#define NET_CRYPTO_POINT_H

#include "net/crypto/curve.h"
#include "net/crypto/modular.h"

enum { CURVE_LIMBS_MAX = CURVE_SIZE_MAX / sizeof(Limb), X25519_SIZE = 32 };

typedef Limb Element[CURVE_LIMBS_MAX];

// Projective: (x/z, y/z), or the neutral point when z is zero.
typedef struct {
    Element x, y, z;
} Point;

// y^2 = x^3 - 3x + b
typedef struct {
    Modulus field, order;
    Element b;
    Point generator;
} PointGroup;

void point_group_set(PointGroup *group, Curve curve);

// Reading fails for a point that is off the curve, and writing for the neutral one.
MUST_CHECK bool point_read(const PointGroup *group, Point *to, Bytes bytes);
MUST_CHECK bool point_write(const PointGroup *group, uint8_t *to, const Point *point);

void point_add(const PointGroup *group, Point *to, const Point *left, const Point *right);
void point_multiply(const PointGroup *group, Point *to, const Point *point, const uint8_t *scalar);

void x25519(uint8_t *to, const uint8_t *scalar, const uint8_t *u); // RFC 7748, section 5.

#endif
