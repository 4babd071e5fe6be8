// promote.h: which SQL type holds the values of two Avro scalars.
#ifndef AVRO_PROMOTE_H
#define AVRO_PROMOTE_H

#include "avro/schema.h"

// What a scalar's SQL type is made from, so that promoting allocates nothing. TYPE_UNUSED: none.
typedef struct {
    TypeKind kind;
    uint32_t precision, scale; // Of a DECIMAL.
} AvroPromotion;

AvroPromotion avro_promotion_of(const Type *type);
MUST_CHECK const Type *avro_promotion_type(AvroPromotion promotion, Arena *arena, Error *error);

// The least type that both promote to by Avro's rules, which take a long to a double and a string
// to bytes. Two decimals keep every digit.
AvroPromotion avro_promote(AvroPromotion left, AvroPromotion right);

bool avro_promotes_to(const Type *from, AvroPromotion to);

// A union is *wide* unless, null aside, it has one branch, or scalars that one type holds exactly.
bool avro_is_wide(const AvroSchema *schema);

// An int or a long that counts days or parts of a second. Avro resolves it as the plain number.
static inline bool avro_is_temporal(const AvroSchema *schema) {
    return schema->logical != NULL && schema->logical->divisor != 0;
}

static inline bool avro_is_plain_integer(const AvroSchema *schema) {
    return schema->logical == NULL && (schema->kind == AVRO_INT || schema->kind == AVRO_LONG);
}

static inline const Type *avro_plain_integer_type(const AvroSchema *schema) {
    return type_of(schema->kind == AVRO_INT ? TYPE_INTEGER : TYPE_BIGINT);
}

#endif
