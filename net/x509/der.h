// der.h: a cursor over DER. A cursor and all those entered from it share one flag, which the first
// fault sets. From then on reads yield nothing and no cursor has more, so read a whole structure
// and check once, before trusting any of it. Nothing allocates or recurses.
#ifndef NET_X509_DER_H
#define NET_X509_DER_H

#include "base/bytes.h"

enum {
    DER_BOOLEAN = 1,
    DER_INTEGER = 2,
    DER_BITS = 3,
    DER_OCTETS = 4,
    DER_NULL = 5,
    DER_OID = 6,
    DER_UTC_TIME = 23,
    DER_GENERALIZED_TIME = 24,
    DER_SEQUENCE = 0x30,
    DER_SET = 0x31,
    DER_IMPLICIT = 0x80, // Plus the field's number.
    DER_EXPLICIT = 0xa0,
};

typedef struct {
    Bytes rest;
    bool *failed;
} Der;

static inline void der_require(const Der *der, bool condition) {
    if (!condition) *der->failed = true;
}

static inline bool der_has_more(const Der *der) {
    return der->rest.size > 0 && !*der->failed;
}

static inline bool der_is_next(const Der *der, uint8_t tag) {
    return der_has_more(der) && der->rest.data[0] == tag;
}

static inline void der_end(const Der *der) {
    der_require(der, der->rest.size == 0);
}

// Each takes the next element. The first three yield its contents.
Bytes der_any(Der *der, uint8_t *tag);
Bytes der_take(Der *der, uint8_t tag);
Der der_enter(Der *der, uint8_t tag);
Bytes der_whole(Der *der, uint8_t tag); // With its tag and length.
Bytes der_natural(Der *der);            // With no leading zero byte, so 0 has no bytes.
uint32_t der_small(Der *der);           // A natural number that fits.
Bytes der_bit_bytes(Der *der);          // A bit string of whole bytes.
bool der_flag(Der *der);                // A boolean that is false when left out.
int64_t der_time_s(Der *der);           // Since 1970.

// Takes an AlgorithmIdentifier and yields its OID.
Bytes der_algorithm(Der *der, Der *parameters);

// As people write it: "2.5.29.19". A long one is cut.
typedef struct {
    char text[64];
} OidName;
OidName der_oid_name(Bytes oid);

#endif
