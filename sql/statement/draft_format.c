// draft_format.c: how a draft's keys and values are written, and the columns of their schemas.
#include "sql/encoding.h"
#include "sql/parse/lexer.h"
#include "sql/statement/draft.h"

// The key or the value of a draft.
typedef struct {
    Draft *draft;
    bool is_key;
    Encoding *encoding;
} Side;

static Side draft_side(Draft *draft, bool is_key) {
    Definition *definition = draft->definition;
    return (Side){draft, is_key, is_key ? &definition->key_encoding : &definition->value_encoding};
}

static const Property *side_property(Side side, PropertyId of_key) {
    return draft_property(side.draft, of_key + !side.is_key);
}

static const char *side_name(Side side) {
    return side.is_key ? "key" : "value";
}

static bool side_choose_default(Side side, bool has_key) {
    Draft *draft = side.draft;
    Binder *binder = draft->binder;
    Encoding *encoding = side.encoding;
    const Definition *source = draft->inherited;
    const char *path = draft->definition->path;
    if (source != NULL) {
        encoding->kind = side.is_key ? source->key_encoding.kind : source->value_encoding.kind;
    }
    if (path != NULL) {
        bool is_csv = bytes_end_with(bytes_of(path), BYTES(".csv"));
        encoding->kind = is_csv ? ENCODING_DELIMITED : ENCODING_JSON;
        return true;
    }
    if (source != NULL && (encoding->kind != ENCODING_NONE || !has_key)) return true;
    const Bytes *set = assignments_find(
        binder->catalog->properties, side.is_key ? BYTES("ksql.persistence.default.format.key")
                                                 : BYTES("ksql.persistence.default.format.value"));
    if (set != NULL) return encoding_find(*set, &encoding->kind, binder->error);
    encoding->kind = ENCODING_KAFKA;
    if (side.is_key) return true;
    bind_fail(binder, ERROR_BIND, draft->statement->name.place,
              "WITH gives no format for the values");
    return bind_hint(binder, "add VALUE_FORMAT='JSON', or the format that the topic has");
}

static bool side_choose_kind(Side side, bool has_key) {
    Binder *binder = side.draft->binder;
    const Property *both = draft_property(side.draft, PROPERTY_FORMAT);
    const Property *own = side_property(side, PROPERTY_KEY_FORMAT);
    const Property *format = own->given ? own : both;
    if (!properties_exclude(binder, both, own)) return false;
    const Query *query = side.draft->statement->query;
    bool drops_key = side.is_key && !has_key && query->partition.count > 0;
    if (!format->given) return drops_key || side_choose_default(side, has_key);
    if (!encoding_find(format->text, &side.encoding->kind, binder->error)) {
        return error_place(binder->error, format->place);
    }
    return !drops_key || side.encoding->kind == ENCODING_NONE ||
           bind_fail(binder, ERROR_BIND, format->place,
                     "PARTITION BY NULL leaves no key, so the key's format can only be NONE");
}

// Fails unless the property is absent or the format has a use for it.
static bool side_permit(Side side, const Property *property, bool is_used) {
    return !property->given || is_used ||
           bind_fail(side.draft->binder, ERROR_BIND, property->place,
                     "the %s format %s takes no %s", side_name(side),
                     encoding_name(side.encoding->kind), property->name);
}

static bool side_choose_delimiter(Side side) {
    const Property *property = side_property(side, PROPERTY_KEY_DELIMITER);
    Bytes text = property->text;
    if (!side_permit(side, property, side.encoding->kind == ENCODING_DELIMITED)) return false;
    if (!property->given) return true;
    if (bytes_equal_any_case(text, BYTES("TAB")) || bytes_equal_any_case(text, BYTES("SPACE"))) {
        side.encoding->delimiter = text.size == 3 ? '\t' : ' ';
        return true;
    }
    if (text.size == 1 && !ascii_is_space(text.data[0]) && text.data[0] != '"') {
        side.encoding->delimiter = text.data[0];
        return true;
    }
    return bind_fail(side.draft->binder, ERROR_BIND, property->place,
                     "%s is 'TAB', 'SPACE', or one ASCII character other than a double quote",
                     property->name);
}

static bool side_choose_schema(Side side) {
    Binder *binder = side.draft->binder;
    const EncodingTraits *traits = encoding_traits(side.encoding->kind);
    const Property *id = side_property(side, PROPERTY_KEY_SCHEMA_ID);
    const Property *name = side_property(side, PROPERTY_KEY_SCHEMA_FULL_NAME);
    const Property *older = draft_property(side.draft, PROPERTY_VALUE_AVRO_SCHEMA_FULL_NAME);
    if (!side.is_key && older->given) {
        if (!properties_exclude(binder, name, older)) return false;
        name = older;
    }
    if (!side_permit(side, id, traits->schema_type != NULL) ||
        !side_permit(side, name, traits->has_names)) {
        return false;
    }
    side.encoding->schema_id = (int32_t)id->number;
    if (!name->given) return true;
    side.encoding->full_name = bytes_trim(name->text);
    return side.encoding->full_name.size > 0 ||
           bind_fail(binder, ERROR_BIND, name->place, "%s is empty", name->name);
}

static bool side_choose_nulls(Side side) {
    const Property *property = side_property(side, PROPERTY_KEY_PROTOBUF_NULLS);
    EncodingKind kind = side.encoding->kind;
    if (!side_permit(side, property, kind == ENCODING_PROTOBUF || kind == ENCODING_PROTOBUF_NOSR)) {
        return false;
    }
    side.encoding->nulls =
        bytes_equal_any_case(property->text, BYTES("OPTIONAL"))  ? NULLS_AS_OPTIONAL
        : bytes_equal_any_case(property->text, BYTES("WRAPPER")) ? NULLS_AS_WRAPPERS
                                                                 : NULLS_AS_ZEROS;
    return !property->given || side.encoding->nulls != NULLS_AS_ZEROS ||
           bind_fail(side.draft->binder, ERROR_BIND, property->place, "%s is OPTIONAL or WRAPPER",
                     property->name);
}

// A format that is the source's keeps its delimiter, and Protobuf its message.
static bool side_choose(Side side) {
    Encoding *encoding = side.encoding;
    const Definition *source = side.draft->inherited;
    const Encoding *inherited = source == NULL ? NULL
                                : side.is_key  ? &source->key_encoding
                                               : &source->value_encoding;
    *encoding = (Encoding){.kind = encoding->kind, .delimiter = ',', .full_name = BYTES("")};
    if (inherited != NULL && inherited->kind == encoding->kind) {
        encoding->delimiter = inherited->delimiter;
        if (encoding->kind == ENCODING_PROTOBUF) encoding->full_name = inherited->full_name;
    }
    const Structure *structure = side.draft->definition->structure;
    encoding->has_length_frame = encoding->kind == ENCODING_AVRO && structure != NULL &&
                                 structure_is(structure, STRUCTURE_SERIALIZER, SERIALIZER_STRIIM);
    const Property *wrap = draft_property(side.draft, PROPERTY_WRAP_SINGLE_VALUE);
    encoding->is_bare = !side.is_key && wrap->given
                            ? !wrap->number
                            : encoding_is_bare_by_default(encoding->kind, side.is_key);
    return side_choose_delimiter(side) && side_choose_schema(side) && side_choose_nulls(side);
}

// A file's line holds the keys beside the values, in the format of those.
bool draft_choose_formats(Draft *draft, bool has_key) {
    Side key = draft_side(draft, true), value = draft_side(draft, false);
    if (!side_choose_kind(key, has_key) || !side_choose_kind(value, false)) return false;
    EncodingKind kind = value.encoding->kind;
    if (draft->definition->path != NULL) {
        if (kind != ENCODING_JSON && kind != ENCODING_DELIMITED) {
            return bind_fail(
                draft->binder, ERROR_NOT_SUPPORTED, draft_property(draft, PROPERTY_PATH)->place,
                "with PATH the format is JSON or DELIMITED, not %s", encoding_name(kind));
        }
        key.encoding->kind = kind;
    }
    return side_choose(key) && side_choose(value);
}

static bool draft_settle_wrapping(Draft *draft) {
    Binder *binder = draft->binder;
    Encoding *encoding = &draft->definition->value_encoding;
    const EncodingTraits *traits = encoding_traits(encoding->kind);
    const Property *wrap = draft_property(draft, PROPERTY_WRAP_SINGLE_VALUE);
    if (wrap->given && draft->definition->values->field_count != 1) {
        return bind_fail(binder, ERROR_BIND, wrap->place,
                         "WRAP_SINGLE_VALUE is only for a value that has exactly one column");
    }
    if (wrap->given) {
        return (wrap->number ? traits->can_wrap : traits->can_unwrap && !draft->definition->path) ||
               bind_fail(binder, ERROR_BIND, wrap->place, "here %s cannot %s a single value",
                         traits->name, wrap->number ? "wrap" : "unwrap");
    }
    const Bytes *set =
        assignments_find(binder->catalog->properties, BYTES("ksql.persistence.wrap.single.values"));
    if (set != NULL && traits->can_wrap && traits->can_unwrap && draft->definition->path == NULL) {
        encoding->is_bare = bytes_equal_any_case(*set, BYTES("false"));
    }
    return true;
}

static bool side_settle(Side side, const Type *row) {
    side.encoding->is_bare &= row->field_count == 1;
    if (encoding_check(side.encoding, row, side.draft->binder->error)) return true;
    const Property *format = side_property(side, PROPERTY_KEY_FORMAT);
    if (side.is_key && side.encoding->kind == ENCODING_KAFKA) {
        bind_hint(side.draft->binder,
                  "give the key another format, as in WITH (KEY_FORMAT='JSON')");
    }
    return error_place(side.draft->binder->error,
                       format->given ? format->place : side.draft->statement->name.place);
}

bool draft_settle_formats(Draft *draft) {
    return draft_settle_wrapping(draft) &&
           side_settle(draft_side(draft, true), draft->definition->keys) &&
           side_settle(draft_side(draft, false), draft->definition->values);
}

// The same type, with the name of every field in upper case.
static const Type *type_fold_names(Binder *binder, const Type *type) {
    Arena *arena = binder->arena;
    if (type->kind == TYPE_LIST) {
        const Type *element = type_fold_names(binder, type->element);
        return element == NULL ? NULL : type_list(arena, element, binder->error);
    }
    if (type->kind == TYPE_MAP) {
        const Type *value = type_fold_names(binder, type->element->fields[1].type);
        return value == NULL ? NULL
                             : type_map(arena, type->element->fields[0].type, value, binder->error);
    }
    if (type->kind != TYPE_STRUCT) return type;
    Field *fields = bind_allocate(binder, type->field_count, sizeof *fields);
    for (uint32_t at = 0; at < type->field_count && fields != NULL; at++) {
        fields[at] =
            (Field){type->fields[at].name, .type = type_fold_names(binder, type->fields[at].type)};
        if (fields[at].type == NULL || !name_fold(&fields[at].name, arena, binder->error)) {
            return NULL;
        }
    }
    return fields == NULL ? NULL : type_struct(arena, fields, type->field_count, binder->error);
}

static const Type *side_fetch_schema(Side side, Place place) {
    Binder *binder = side.draft->binder;
    const Outside *outside = side.draft->outside;
    const char *topic = side.draft->definition->topic;
    const Type *type = NULL;
    if (outside->read_schema != NULL &&
        !outside->read_schema(outside->context, topic, side.is_key, side.encoding, &type,
                              binder->arena, binder->error)) {
        return NULL;
    }
    if (type == NULL && side.encoding->schema_id != 0) {
        bind_fail(binder, ERROR_BIND, place, "the registry has no schema %" PRId32,
                  side.encoding->schema_id);
    } else if (type == NULL) {
        bind_fail(binder, ERROR_BIND, place,
                  "no %s column is declared, and the registry has no schema under \"%s-%s\"",
                  side_name(side), topic, side_name(side));
        bind_hint(binder, side.is_key ? "declare the key, or for none give KEY_FORMAT='NONE'"
                                      : "declare the columns");
    }
    return type;
}

// A schema that is chosen by its id keeps the case of its names.
const Type *draft_read_schema(Draft *draft, bool is_key) {
    Binder *binder = draft->binder;
    Side side = draft_side(draft, is_key);
    const Property *id = side_property(side, PROPERTY_KEY_SCHEMA_ID);
    Place place = id->given ? id->place : draft->statement->name.place;
    const Type *type = side_fetch_schema(side, place);
    if (type != NULL && !id->given) type = type_fold_names(binder, type);
    if (type == NULL) return NULL;
    if (side.encoding->is_bare) {
        Field only = {is_key ? BYTES("ROWKEY") : BYTES("ROWVAL"), .type = type};
        return type_struct(binder->arena, &only, 1, binder->error);
    }
    if (type->kind == TYPE_STRUCT) return type;
    bind_fail(binder, ERROR_BIND, place, "the schema of the %s is not a record", side_name(side));
    if (!is_key) bind_hint(binder, "add WRAP_SINGLE_VALUE=false");
    return NULL;
}
