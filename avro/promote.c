#include "avro/promote.h"

static const struct {
    TypeKind narrow, wide, both;
    bool exact;
} avro_promotions[] = {
    {TYPE_INTEGER, TYPE_BIGINT, TYPE_BIGINT, true}, {TYPE_INTEGER, TYPE_FLOAT, TYPE_DOUBLE, true},
    {TYPE_INTEGER, TYPE_DOUBLE, TYPE_DOUBLE, true}, {TYPE_FLOAT, TYPE_DOUBLE, TYPE_DOUBLE, true},
    {TYPE_BIGINT, TYPE_FLOAT, TYPE_DOUBLE, false},  {TYPE_BIGINT, TYPE_DOUBLE, TYPE_DOUBLE, false},
    {TYPE_TEXT, TYPE_BLOB, TYPE_BLOB, false},
};

AvroPromotion avro_promotion_of(const Type *type) {
    if (type->kind != TYPE_DECIMAL) return (AvroPromotion){.kind = type->kind};
    return (AvroPromotion){TYPE_DECIMAL, type->precision, type->scale};
}

const Type *avro_promotion_type(AvroPromotion promotion, Arena *arena, Error *error) {
    if (promotion.kind == TYPE_JSON) return type_of_mixed_kinds();
    if (promotion.kind != TYPE_DECIMAL) return type_of(promotion.kind);
    return type_decimal(arena, promotion.precision, promotion.scale, error);
}

static AvroPromotion avro_promote_if(AvroPromotion left, AvroPromotion right, bool only_exact) {
    AvroPromotion none = {.kind = TYPE_UNUSED};
    if (left.kind == right.kind) {
        uint32_t scale = MAX(left.scale, right.scale);
        uint32_t whole = MAX(left.precision - left.scale, right.precision - right.scale);
        if (whole + scale > DECIMAL_DIGITS_MAX) return none;
        return (AvroPromotion){left.kind, whole + scale, scale};
    }
    for (size_t row = 0; row < COUNT_OF(avro_promotions); row++) {
        if (avro_promotions[row].narrow == MIN(left.kind, right.kind) &&
            avro_promotions[row].wide == MAX(left.kind, right.kind) &&
            (avro_promotions[row].exact || !only_exact)) {
            return (AvroPromotion){.kind = avro_promotions[row].both};
        }
    }
    return none;
}

AvroPromotion avro_promote(AvroPromotion left, AvroPromotion right) {
    return avro_promote_if(left, right, false);
}

bool avro_promotes_to(const Type *from, AvroPromotion to) {
    AvroPromotion both = avro_promote(avro_promotion_of(from), to);
    return both.kind == to.kind && both.precision == to.precision && both.scale == to.scale;
}

bool avro_is_wide(const AvroSchema *schema) {
    AvroPromotion all = {.kind = TYPE_NULL};
    for (uint32_t at = 0; at < avro_branch_count(schema); at++) {
        const AvroSchema *branch = avro_branch(schema, at);
        if (branch->kind == AVRO_NULL) continue;
        AvroPromotion own = {.kind = TYPE_UNUSED};
        if (branch->type != NULL) own = avro_promotion_of(branch->type);
        if (all.kind == TYPE_NULL) {
            all = own;
            continue;
        }
        all = avro_promote_if(all, own, true);
        if (all.kind == TYPE_UNUSED) return true;
    }
    return false;
}
