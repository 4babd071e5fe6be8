#include "protobuf/derive.h"

#include <stdio.h>

static const char *const derived_imports[] = {
    "confluent/meta",           "confluent/type/decimal",
    "google/protobuf/duration", "google/protobuf/timestamp",
    "google/protobuf/wrappers", "google/type/date",
    "google/type/timeofday",
};

// A bit for each of those.
enum {
    IMPORTS_DECIMAL = 1 | 2,
    IMPORTS_DURATION = 4,
    IMPORTS_TIMESTAMP = 8,
    IMPORTS_WRAPPERS = 16,
    IMPORTS_DATE = 32,
    IMPORTS_TIME = 64,
};

static const struct {
    const char *name, *wrapper;
    unsigned imports;
} derived_scalars[TYPE_STRUCT + 1] = {
    [TYPE_NULL] = {"string", .wrapper = "String"},
    [TYPE_BOOLEAN] = {"bool", .wrapper = "Bool"},
    [TYPE_TINYINT] = {"int32", .wrapper = "Int32"},
    [TYPE_SMALLINT] = {"int32", .wrapper = "Int32"},
    [TYPE_INTEGER] = {"int32", .wrapper = "Int32"},
    [TYPE_BIGINT] = {"int64", .wrapper = "Int64"},
    [TYPE_HUGEINT] = {"confluent.type.Decimal", .imports = IMPORTS_DECIMAL},
    [TYPE_DECIMAL] = {"confluent.type.Decimal", .imports = IMPORTS_DECIMAL},
    [TYPE_FLOAT] = {"float", .wrapper = "Float"},
    [TYPE_DOUBLE] = {"double", .wrapper = "Double"},
    [TYPE_DATE] = {"google.type.Date", .imports = IMPORTS_DATE},
    [TYPE_TIME] = {"google.type.TimeOfDay", .imports = IMPORTS_TIME},
    [TYPE_TIMESTAMP] = {"google.protobuf.Timestamp", .imports = IMPORTS_TIMESTAMP},
    [TYPE_TIMESTAMPTZ] = {"google.protobuf.Timestamp", .imports = IMPORTS_TIMESTAMP},
    [TYPE_INTERVAL] = {"google.protobuf.Duration", .imports = IMPORTS_DURATION},
    [TYPE_TEXT] = {"string", .wrapper = "String"},
    [TYPE_BLOB] = {"bytes", .wrapper = "Bytes"},
    [TYPE_JSON] = {"string", .wrapper = "String"},
};

typedef struct {
    ProtobufNullStyle nulls;
    uint32_t named_count; // Messages that have been given a default name.
    unsigned imports;
    Error *error;
} ProtobufDeriver;

static bool derive_message(ProtobufDeriver *deriver, Buffer *text, Bytes name, const Type *type,
                           int indent);

static bool derive_check_name(Bytes name, Error *error) {
    bool is_valid = name.size > 0 && !ascii_is_digit(name.data[0]);
    for (size_t at = 0; at < name.size; at++) {
        uint8_t byte = name.data[at];
        is_valid &= ascii_is_letter(byte) || ascii_is_digit(byte) || byte == '_';
    }
    if (is_valid) return true;
    error_set(error, ERROR_SCHEMA, "\"%.*s\" is not a name that Protobuf allows",
              BYTES_SHOWN(name));
    return error_hint(error, "use letters, digits and underscores, with no digit first");
}

static void derive_decimal_option(Buffer *text, const Type *type, int indent) {
    enum { HUGEINT_DIGITS = 39 };
    bool is_decimal = type->kind == TYPE_DECIMAL;
    const char *const keys[] = {"precision", "scale"};
    int values[] = {is_decimal ? type->precision : HUGEINT_DIGITS, is_decimal ? type->scale : 0};
    buffer_printf(text, " [(confluent.field_meta) = {\n%*sparams: [\n", indent + 2, "");
    for (size_t at = 0; at < COUNT_OF(keys); at++) {
        buffer_printf(text, "%*s{\n%*svalue: \"%d\",\n%*skey: \"%s\"\n%*s}%s\n", indent + 4, "",
                      indent + 6, "", values[at], indent + 6, "", keys[at], indent + 4, "",
                      at == 0 ? "," : "");
    }
    buffer_printf(text, "%*s]\n%*s}]", indent + 2, "", indent, "");
}

// Appends the name of the type. A message that it needs is defined in `nested`.
static bool derive_type(ProtobufDeriver *deriver, Buffer *text, Buffer *nested, const Type *type,
                        int indent) {
    if (type_is_nested(type)) {
        char name[40];
        bool is_map = type->kind == TYPE_MAP;
        snprintf(name, sizeof name, "ConnectDefault%" PRIu32 "%s", ++deriver->named_count,
                 is_map ? "Entry" : "");
        buffer_append_text(text, name);
        return derive_message(deriver, nested, bytes_of(name), is_map ? type->element : type,
                              indent);
    }
    const char *wrapper = derived_scalars[type->kind].wrapper;
    if (deriver->nulls == PROTOBUF_NULLS_WRAPPED && wrapper != NULL) {
        buffer_printf(text, "google.protobuf.%sValue", wrapper);
        deriver->imports |= IMPORTS_WRAPPERS;
    } else {
        buffer_append_text(text, derived_scalars[type->kind].name);
        deriver->imports |= derived_scalars[type->kind].imports;
    }
    return true;
}

static bool derive_field(ProtobufDeriver *deriver, Buffer *text, Buffer *nested, Field field,
                         uint32_t number, int indent) {
    bool is_repeated = field.type->layout == LAYOUT_LIST;
    const Type *type = field.type->kind == TYPE_LIST ? field.type->element : field.type;
    if (type->kind == TYPE_UNUSED) return true;
    if (!derive_check_name(field.name, deriver->error)) return false;
    if (field.type->kind == TYPE_LIST && type->layout == LAYOUT_LIST) {
        error_set(deriver->error, ERROR_SCHEMA, "Protobuf has no type for \"%.*s\", which is %s",
                  BYTES_SHOWN(field.name), type_name(field.type).text);
        return error_hint(deriver->error, "put each inner one in a STRUCT");
    }
    buffer_printf(text, "%*s%s", indent, "",
                  is_repeated                                 ? "repeated "
                  : deriver->nulls == PROTOBUF_NULLS_OPTIONAL ? "optional "
                                                              : "");
    if (!derive_type(deriver, text, nested, type, indent)) return false;
    buffer_append_byte(text, ' ');
    buffer_append(text, field.name);
    buffer_printf(text, " = %" PRIu32, number);
    if (derived_scalars[type->kind].imports == IMPORTS_DECIMAL) {
        derive_decimal_option(text, type, indent);
    }
    buffer_append_text(text, ";\n");
    return true;
}

static bool derive_message(ProtobufDeriver *deriver, Buffer *text, Bytes name, const Type *type,
                           int indent) {
    Buffer nested = {0};
    bool derived = true;
    buffer_printf(text, "%*smessage %.*s {\n", indent, "", (int)name.size, (const char *)name.data);
    for (uint32_t at = 0; derived && at < type->field_count; at++) {
        derived = derive_field(deriver, text, &nested, type->fields[at], at + 1, indent + 2);
    }
    if (nested.size > 0) buffer_append_byte(text, '\n');
    buffer_append(text, buffer_bytes(&nested));
    buffer_printf(text, "%*s}\n", indent, "");
    derived = derived && buffer_check(&nested, deriver->error);
    buffer_release(&nested);
    return derived;
}

bool protobuf_derive(Buffer *text, const Type *row, Bytes full_name, ProtobufNullStyle nulls,
                     Error *error) {
    ProtobufDeriver deriver = {nulls, .named_count = full_name.size == 0, .error = error};
    if (full_name.size == 0) full_name = BYTES("ConnectDefault1");
    Bytes rest = full_name, name;
    for (bool more = true; more;) {
        more = bytes_cut(&rest, '.', &name);
        if (!derive_check_name(name, error)) return false;
    }
    Buffer body = {0};
    bool derived = derive_message(&deriver, &body, name, row, 0) && buffer_check(&body, error);
    buffer_append_text(text, "syntax = \"proto3\";\n");
    if (name.size < full_name.size) {
        buffer_printf(text, "package %.*s;\n", (int)(full_name.size - name.size - 1),
                      (const char *)full_name.data);
    }
    if (deriver.imports != 0) buffer_append_byte(text, '\n');
    for (size_t at = 0; at < COUNT_OF(derived_imports); at++) {
        if (deriver.imports >> at & 1) {
            buffer_printf(text, "import \"%s.proto\";\n", derived_imports[at]);
        }
    }
    buffer_append_byte(text, '\n');
    buffer_append(text, buffer_bytes(&body));
    buffer_release(&body);
    return derived && buffer_check(text, error);
}
