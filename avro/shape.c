#include "avro/shape.h"

#include "avro/default.h"
#include "avro/resolve.h"

typedef struct {
    AvroRow *row;
    Error *error;
    const AvroSchema *open[TYPE_DEPTH_MAX]; // The records, arrays and maps around this place.
    uint32_t depth;
} AvroMerger;

static bool avro_merge(AvroMerger *merger, AvroShape *shape, const AvroSchema *writer);

static bool avro_merge_count_place(AvroMerger *merger) {
    return ++merger->row->place_count <= AVRO_PLACES_MAX ||
           error_set(merger->error, ERROR_LIMIT,
                     "the Avro schema has more than %d fields and branches in all",
                     AVRO_PLACES_MAX);
}

static bool avro_merge_names(AvroMerger *merger, AvroNames *names, Bytes name, AvroNames aliases) {
    bool added = avro_names_add(names, name, merger->row->arena, merger->error);
    for (uint32_t at = 0; added && at < aliases.count; at++) {
        added = avro_names_add(names, aliases.items[at], merger->row->arena, merger->error);
    }
    return added;
}

static bool avro_merge_member(AvroMerger *merger, AvroMember *member, const AvroField *field,
                              bool published) {
    if (!published || member->default_schema == NULL) {
        Bytes datum;
        if (!avro_default_encode(field, &datum, merger->row->arena, merger->error)) return false;
        if (datum.data != NULL) {
            member->default_schema = field->schema;
            member->default_datum = datum;
        }
    }
    return avro_merge_names(merger, &member->names, field->name, field->aliases) &&
           avro_merge(merger, &member->shape, field->schema);
}

static bool avro_merge_new_member(AvroMerger *merger, AvroChoice *choice, const AvroField *field) {
    if (!avro_merge_count_place(merger)) return false;
    AvroMember *members = arena_grow_array(merger->row->arena, choice->members,
                                           choice->member_count, sizeof *members, merger->error);
    if (members == NULL) return false;
    choice->members = members;
    AvroMember *member = &members[choice->member_count++];
    member->name = field->name;
    return avro_merge_member(merger, member, field, false);
}

// A field that renames a member takes it over. But a query may already use a published name, so
// then the member stays, and the new name gets a member of its own, fed by the same fields.
static bool avro_merge_fields(AvroMerger *merger, AvroChoice *choice, const AvroSchema *record) {
    bool *placed = arena_allocate(merger->row->arena, record->count, merger->error);
    if (placed == NULL) return false;
    for (uint32_t at = 0; at < choice->member_count; at++) {
        AvroMember *member = &choice->members[at];
        const AvroField *field = avro_resolve_field(record, member->name, member->names, at);
        if (field == NULL) continue;
        bool published = at < choice->published;
        bool renames = avro_names_have(field->aliases, member->name) &&
                       avro_choice_member(choice, field->name, at) == NULL;
        if (renames && !published) member->name = field->name;
        placed[field - record->fields] |= !(renames && published);
        if (!avro_merge_member(merger, member, field, published)) return false;
    }
    for (uint32_t at = 0; at < record->count; at++) {
        if (!placed[at] && !avro_merge_new_member(merger, choice, &record->fields[at])) {
            return false;
        }
    }
    return true;
}

static bool avro_merge_nested(AvroMerger *merger, AvroChoice *choice, const AvroSchema *schema) {
    if (merger->depth == TYPE_DEPTH_MAX) {
        return error_set(merger->error, ERROR_LIMIT, "the Avro schema is nested more than %d deep",
                         TYPE_DEPTH_MAX);
    }
    merger->open[merger->depth++] = schema;
    bool merged = schema->kind == AVRO_RECORD ? avro_merge_fields(merger, choice, schema)
                                              : avro_merge(merger, &choice->items, schema->items);
    merger->depth--;
    return merged;
}

// A label is the branch's short name, spelled so that SQL needs no quotes, and numbered if taken.
static bool avro_merge_label(AvroMerger *merger, const AvroShape *shape, AvroChoice *choice,
                             const AvroSchema *branch) {
    Bytes name = avro_short_name(avro_branch_name(branch));
    choice->label = BYTES("");
    for (uint32_t number = 1;; number++) {
        Arena *arena = merger->row->arena;
        char *label = number == 1 ? arena_printf(arena, merger->error, "%.*s", BYTES_SHOWN(name))
                                  : arena_printf(arena, merger->error, "%.*s_%" PRIu32,
                                                 BYTES_SHOWN(name), number);
        if (label == NULL) return false;
        for (char *dash = strchr(label, '-'); dash != NULL; dash = strchr(dash, '-')) {
            *dash = '_';
        }
        if (avro_shape_find(shape, bytes_of(label)) != NULL) continue;
        choice->label = bytes_of(label);
        return true;
    }
}

static AvroPromotion avro_merge_first_type(const AvroMerger *merger, const AvroSchema *branch) {
    if (branch->type != NULL) return avro_promotion_of(branch->type);
    if (branch->kind == AVRO_ARRAY) return (AvroPromotion){.kind = TYPE_LIST};
    if (branch->kind == AVRO_MAP) return (AvroPromotion){.kind = TYPE_MAP};
    for (uint32_t at = 0; at < merger->depth; at++) {
        if (merger->open[at] == branch) return (AvroPromotion){.kind = TYPE_JSON};
    }
    return (AvroPromotion){.kind = TYPE_STRUCT};
}

static AvroChoice *avro_merge_new_choice(AvroMerger *merger, AvroShape *shape,
                                         const AvroSchema *branch) {
    if (!avro_merge_count_place(merger)) return NULL;
    AvroChoice *choices = arena_grow_array(merger->row->arena, shape->choices, shape->count,
                                           sizeof *choices, merger->error);
    if (choices == NULL) return NULL;
    shape->choices = choices;
    AvroChoice *choice = &choices[shape->count++];
    choice->type = avro_merge_first_type(merger, branch);
    return avro_merge_label(merger, shape, choice, branch) ? choice : NULL;
}

static bool avro_merge_scalar(AvroMerger *merger, AvroShape *shape, AvroChoice *choice,
                              const AvroSchema *branch) {
    TypeKind before = choice->type.kind, own = branch->type->kind;
    choice->type = avro_choice_promote(choice, branch, choice < shape->choices + shape->published);
    if (choice->type.kind != own) return true;
    if (choice->temporal == NULL && avro_is_temporal(branch)) choice->temporal = branch->logical;
    bool label_is_known = shape->published > 1;
    return before == own || label_is_known || avro_merge_label(merger, shape, choice, branch);
}

static bool avro_merge(AvroMerger *merger, AvroShape *shape, const AvroSchema *writer) {
    for (uint32_t at = 0; at < avro_branch_count(writer); at++) {
        const AvroSchema *branch = avro_branch(writer, at);
        if (branch->kind == AVRO_NULL) continue;
        AvroChoice *choice = avro_shape_choose(shape, writer, branch);
        if (choice == NULL) choice = avro_merge_new_choice(merger, shape, branch);
        if (choice == NULL ||
            !avro_merge_names(merger, &choice->names, avro_branch_name(branch), branch->aliases)) {
            return false;
        }
        if (choice->type.kind == TYPE_JSON) continue;
        bool merged = branch->type != NULL ? avro_merge_scalar(merger, shape, choice, branch)
                                           : avro_merge_nested(merger, choice, branch);
        if (!merged) return false;
    }
    return true;
}

bool avro_row_add(AvroRow *row, const AvroSchema *schema, Error *error) {
    AvroMerger merger = {.row = row, .error = error};
    AvroHolder holder;
    return avro_merge_nested(&merger, &row->record, avro_row_record(schema, &holder));
}

static const Type *avro_shape_type(AvroShape *shape, Arena *arena, Error *error);

static const Type *avro_members_type(AvroChoice *choice, Arena *arena, Error *error) {
    Field *fields = arena_reserve_array(arena, choice->member_count, sizeof *fields, error);
    if (fields == NULL) return NULL;
    for (uint32_t at = 0; at < choice->member_count; at++) {
        AvroMember *member = &choice->members[at];
        fields[at] =
            (Field){.name = member->name, .type = avro_shape_type(&member->shape, arena, error)};
        if (fields[at].type == NULL) return NULL;
    }
    choice->published = choice->member_count;
    return type_struct(arena, fields, choice->member_count, error);
}

static const Type *avro_choice_type(AvroChoice *choice, Arena *arena, Error *error) {
    TypeKind kind = choice->type.kind;
    if (kind == TYPE_STRUCT) return avro_members_type(choice, arena, error);
    if (kind != TYPE_LIST && kind != TYPE_MAP) {
        return avro_promotion_type(choice->type, arena, error);
    }
    const Type *items = avro_shape_type(&choice->items, arena, error);
    if (items == NULL) return NULL;
    return kind == TYPE_LIST ? type_list(arena, items, error)
                             : type_map(arena, type_of(TYPE_TEXT), items, error);
}

static const Type *avro_shape_type(AvroShape *shape, Arena *arena, Error *error) {
    shape->published = shape->count;
    if (shape->count == 0) return type_of(TYPE_NULL);
    if (shape->count == 1) return avro_choice_type(shape->choices, arena, error);
    Field *fields = arena_reserve_array(arena, shape->count, sizeof *fields, error);
    if (fields == NULL) return NULL;
    for (uint32_t at = 0; at < shape->count; at++) {
        AvroChoice *choice = &shape->choices[at];
        fields[at] = (Field){.name = choice->label, .type = avro_choice_type(choice, arena, error)};
        if (fields[at].type == NULL) return NULL;
    }
    return type_struct(arena, fields, shape->count, error);
}

const Type *avro_row_type(AvroRow *row, Arena *arena, Error *error) {
    return avro_members_type(&row->record, arena, error);
}
