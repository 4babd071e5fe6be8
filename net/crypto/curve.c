// What works on a secret does so in a function of its own, whose stack is then wiped.
#include "net/crypto/hmac.h"
#include "net/crypto/point.h"
#include "net/crypto/secret.h"

size_t curve_size(Curve curve) {
    return curve == CURVE_P384 ? 48 : 32;
}

const char *curve_name(Curve curve) {
    static const char *const names[CURVE_COUNT] = {"X25519", "P-256", "P-384"};
    return names[curve];
}

// False unless the number is from 1 to one less than the order.
static bool scalar_read(const PointGroup *group, Limb *to, Bytes number) {
    if (number.size > group->order.size || !modulus_exceeds(&group->order, number)) return false;
    modular_read(&group->order, to, number);
    return !modular_is_zero(&group->order, to);
}

bool curve_accepts(Curve curve, const uint8_t *secret) {
    if (curve == CURVE_X25519) return true;
    PointGroup group;
    Element scalar;
    point_group_set(&group, curve);
    bool is_accepted = scalar_read(&group, scalar, (Bytes){secret, curve_size(curve)});
    secret_wipe_stack();
    secret_wipe(scalar, sizeof scalar);
    return is_accepted;
}

// The secret's multiple of the peer's point, or with none of the generator.
NEVER_INLINE static bool curve_multiply(Curve curve, const uint8_t *secret, const Bytes *peer,
                                        uint8_t *to) {
    if (curve == CURVE_X25519) {
        static const uint8_t generator[X25519_SIZE] = {9}, neutral[X25519_SIZE] = {0};
        if (peer != NULL && peer->size != X25519_SIZE) return false;
        x25519(to, secret, peer != NULL ? peer->data : generator);
        return !secret_equal((Bytes){to, X25519_SIZE}, (Bytes){neutral, X25519_SIZE});
    }
    PointGroup group;
    point_group_set(&group, curve);
    Point point = group.generator;
    if (peer != NULL && !point_read(&group, &point, *peer)) return false;
    point_multiply(&group, &point, &point, secret);
    return point_write(&group, to, &point);
}

Bytes curve_public(Curve curve, const uint8_t *secret, uint8_t room[CURVE_POINT_SIZE_MAX]) {
    CHECK(curve_multiply(curve, secret, NULL, room));
    secret_wipe_stack();
    secret_publish(room, CURVE_POINT_SIZE_MAX);
    return (Bytes){room, curve == CURVE_X25519 ? X25519_SIZE : 1 + 2 * curve_size(curve)};
}

bool curve_agree(Curve curve, const uint8_t *secret, Bytes peer, uint8_t *shared) {
    uint8_t point[CURVE_POINT_SIZE_MAX] = {0};
    bool is_agreed = curve_multiply(curve, secret, &peer, point);
    memcpy(shared, curve == CURVE_X25519 ? point : point + 1, curve_size(curve));
    secret_wipe_stack();
    secret_wipe(point, sizeof point);
    return is_agreed;
}

// K and V of RFC 6979, section 3.2.
typedef struct {
    DigestKind kind;
    uint8_t key[DIGEST_SIZE_MAX], value[DIGEST_SIZE_MAX];
} Nonces;

static Bytes nonces_advance(Nonces *nonces) {
    size_t size = digest_size(nonces->kind);
    return hmac_of(nonces->kind, (Bytes){nonces->key, size}, (Bytes){nonces->value, size},
                   nonces->value);
}

static void nonces_stir(Nonces *nonces, uint8_t mark, Bytes seed) {
    size_t size = digest_size(nonces->kind);
    Hmac hmac;
    hmac_start(&hmac, nonces->kind, (Bytes){nonces->key, size});
    hmac_add(&hmac, (Bytes){nonces->value, size});
    hmac_add(&hmac, (Bytes){&mark, 1});
    hmac_add(&hmac, seed);
    hmac_finish(&hmac, nonces->key);
    nonces_advance(nonces);
}

// The point's x, modulo the order. False for the neutral point.
static bool ecdsa_abscissa(const PointGroup *group, Limb *to, const Point *point) {
    uint8_t bytes[CURVE_POINT_SIZE_MAX];
    if (!point_write(group, bytes, point)) return false;
    modular_read(&group->order, to, (Bytes){bytes + 1, group->field.size});
    return true;
}

// s = (e + r d) / k
static bool ecdsa_try_nonce(const PointGroup *group, const Limb *d, const Limb *e,
                            const uint8_t *nonce, uint8_t *to) {
    const Modulus *order = &group->order;
    Element k, r, s;
    if (!scalar_read(group, k, (Bytes){nonce, order->size})) return false;
    Point point;
    point_multiply(group, &point, &group->generator, nonce);
    if (!ecdsa_abscissa(group, r, &point)) return false;
    modular_multiply(order, s, r, d);
    modular_add(order, s, s, e);
    modular_invert(order, k, k);
    modular_multiply(order, s, s, k);
    modular_write(order, to, r);
    modular_write(order, to + order->size, s);
    return !modular_is_zero(order, r) && !modular_is_zero(order, s);
}

NEVER_INLINE static void ecdsa_compute(Curve curve, const uint8_t *secret, DigestKind kind,
                                       Bytes digest, uint8_t *to) {
    PointGroup group;
    point_group_set(&group, curve);
    size_t size = curve_size(curve);
    Element d, e;
    modular_read(&group.order, d, (Bytes){secret, size});
    modular_read(&group.order, e, bytes_take(digest, size));

    uint8_t seed[2 * CURVE_SIZE_MAX], nonce[CURVE_SIZE_MAX + DIGEST_SIZE_MAX];
    memcpy(seed, secret, size);
    modular_write(&group.order, seed + size, e);
    Nonces nonces = {.kind = kind};
    memset(nonces.value, 1, sizeof nonces.value);
    nonces_stir(&nonces, 0, (Bytes){seed, 2 * size});
    nonces_stir(&nonces, 1, (Bytes){seed, 2 * size});
    for (;; nonces_stir(&nonces, 0, BYTES(""))) {
        for (size_t filled = 0; filled < size; filled += digest_size(kind)) {
            memcpy(nonce + filled, nonces_advance(&nonces).data, digest_size(kind));
        }
        if (ecdsa_try_nonce(&group, d, e, nonce, to)) return;
    }
}

void ecdsa_sign(Curve curve, const uint8_t *secret, DigestKind kind, Bytes digest, uint8_t *to) {
    ecdsa_compute(curve, secret, kind, digest, to);
    secret_wipe_stack();
    secret_publish(to, 2 * curve_size(curve));
}

static void ecdsa_scale(const PointGroup *group, Point *point, const Limb *left,
                        const Limb *right) {
    Element product;
    uint8_t scalar[CURVE_SIZE_MAX];
    modular_multiply(&group->order, product, left, right);
    modular_write(&group->order, scalar, product);
    point_multiply(group, point, point, scalar);
}

// (e G + r Q) / s must have r as its x.
bool ecdsa_verify(Curve curve, Bytes point, Bytes digest, Bytes r, Bytes s) {
    PointGroup group;
    point_group_set(&group, curve);
    Point key, sum = group.generator;
    Element claimed, divisor, e, found;
    if (!point_read(&group, &key, point) || !scalar_read(&group, claimed, r) ||
        !scalar_read(&group, divisor, s)) {
        return false;
    }
    modular_read(&group.order, e, bytes_take(digest, group.order.size));
    modular_invert(&group.order, divisor, divisor);
    ecdsa_scale(&group, &sum, e, divisor);
    ecdsa_scale(&group, &key, claimed, divisor);
    point_add(&group, &sum, &sum, &key);
    if (!ecdsa_abscissa(&group, found, &sum)) return false;
    modular_subtract(&group.order, found, found, claimed);
    return modular_is_zero(&group.order, found);
}
