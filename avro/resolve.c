#include "avro/resolve.h"

const AvroSchema *avro_row_record(const AvroSchema *schema, AvroHolder *holder) {
    if (schema->kind == AVRO_RECORD) return schema;
    holder->field = (AvroField){.name = BYTES("value"), .schema = schema};
    holder->record = (AvroSchema){.kind = AVRO_RECORD, .count = 1, .fields = &holder->field};
    return &holder->record;
}

static const AvroField *avro_find_field(const AvroSchema *record, Bytes name, uint32_t guess) {
    for (uint32_t tried = 0; tried < record->count; tried++) {
        const AvroField *field = &record->fields[(guess + tried) % record->count];
        if (bytes_equal(field->name, name)) return field;
    }
    return NULL;
}

const AvroField *avro_resolve_field(const AvroSchema *record, Bytes name, AvroNames names,
                                    uint32_t guess) {
    const AvroField *field = avro_find_field(record, name, guess);
    for (uint32_t at = 0; field == NULL && at < names.count; at++) {
        field = avro_find_field(record, names.items[at], guess);
    }
    for (uint32_t at = 0; field == NULL && at < record->count; at++) {
        AvroNames aliases = record->fields[at].aliases;
        for (uint32_t alias = 0; alias < aliases.count; alias++) {
            Bytes former = aliases.items[alias];
            if (bytes_equal(former, name) || avro_names_have(names, former)) {
                field = &record->fields[at];
            }
        }
    }
    return field;
}

const AvroMember *avro_choice_member(const AvroChoice *choice, Bytes name, uint32_t guess) {
    for (uint32_t tried = 0; tried < choice->member_count; tried++) {
        const AvroMember *member = &choice->members[(guess + tried) % choice->member_count];
        if (bytes_equal(member->name, name)) return member;
    }
    return NULL;
}

const AvroChoice *avro_shape_find(const AvroShape *shape, Bytes label) {
    for (uint32_t at = 0; at < shape->count; at++) {
        if (bytes_equal_any_case(shape->choices[at].label, label)) return &shape->choices[at];
    }
    return NULL;
}

Bytes avro_branch_name(const AvroSchema *branch) {
    return branch->name.size > 0 ? branch->name : bytes_of(avro_type_name(branch));
}

AvroPromotion avro_choice_promote(const AvroChoice *choice, const AvroSchema *branch,
                                  bool published) {
    AvroPromotion type = choice->type, none = {.kind = TYPE_UNUSED};
    switch (branch->kind) {
    case AVRO_RECORD: return type.kind == TYPE_STRUCT || type.kind == TYPE_JSON ? type : none;
    case AVRO_ARRAY: return type.kind == TYPE_LIST ? type : none;
    case AVRO_MAP: return type.kind == TYPE_MAP ? type : none;
    default: break;
    }
    if (choice->temporal != NULL && avro_is_plain_integer(branch)) return type;
    if (avro_is_temporal(branch) && (type.kind == TYPE_INTEGER || type.kind == TYPE_BIGINT)) {
        if (!published) return avro_promotion_of(branch->type);
        return avro_promote(type, avro_promotion_of(avro_plain_integer_type(branch)));
    }
    return avro_promote(type, avro_promotion_of(branch->type));
}

// From the best evidence that a branch belongs to a choice to the weakest.
typedef enum { AVRO_BY_NAME, AVRO_BY_SHORT_NAME, AVRO_BY_TYPE, AVRO_BY_PLACE } AvroEvidence;

static bool avro_choice_is_named(const AvroChoice *choice, const AvroSchema *branch) {
    for (uint32_t at = 0; at < choice->names.count; at++) {
        Bytes name = avro_short_name(choice->names.items[at]);
        if (bytes_equal(name, avro_short_name(avro_branch_name(branch))) ||
            avro_names_have(branch->aliases, name)) {
            return true;
        }
    }
    return false;
}

static bool avro_choice_is_claimed(const AvroChoice *choice, const AvroSchema *writer) {
    for (uint32_t at = 0; at < avro_branch_count(writer); at++) {
        if (avro_names_have(choice->names, avro_branch_name(avro_branch(writer, at)))) return true;
    }
    return false;
}

static bool avro_choice_takes(const AvroShape *shape, const AvroChoice *choice,
                              const AvroSchema *writer, const AvroSchema *branch,
                              AvroEvidence evidence) {
    if (avro_choice_promote(choice, branch, true).kind == TYPE_UNUSED) return false;
    if (evidence == AVRO_BY_NAME) return avro_names_have(choice->names, avro_branch_name(branch));
    bool wide = avro_is_wide(writer), plausible;
    switch (evidence) {
    case AVRO_BY_SHORT_NAME: plausible = avro_choice_is_named(choice, branch); break;
    case AVRO_BY_TYPE:
        plausible = branch->type != NULL && avro_promotes_to(branch->type, choice->type);
        break;
    default: plausible = branch->kind != AVRO_RECORD || (shape->count == 1 && !wide);
    }
    return plausible && !(wide && avro_choice_is_claimed(choice, writer));
}

AvroChoice *avro_shape_choose(const AvroShape *shape, const AvroSchema *writer,
                              const AvroSchema *branch) {
    for (AvroEvidence evidence = AVRO_BY_NAME; evidence <= AVRO_BY_PLACE; evidence++) {
        for (uint32_t at = 0; at < shape->count; at++) {
            AvroChoice *choice = &shape->choices[at];
            if (avro_choice_takes(shape, choice, writer, branch, evidence)) return choice;
        }
    }
    return NULL;
}
