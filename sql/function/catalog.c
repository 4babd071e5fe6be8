#include "sql/function/catalog.h"

const Function *function_next(FunctionCursor *cursor) {
    if (cursor->family_at == NULL) cursor->family_at = function_family;
    for (const FunctionFamily *family; (family = cursor->family_at(cursor->family)) != NULL;) {
        if (cursor->row < family->count) return &family->functions[cursor->row++];
        cursor->family++;
        cursor->row = 0;
    }
    return NULL;
}

bool names_include(const char *list, Bytes name) {
    Bytes names = bytes_of(list), candidate;
    while (names.size > 0) {
        bytes_cut(&names, ',', &candidate);
        if (bytes_equal_any_case(candidate, name)) return true;
    }
    return false;
}

const Function *function_next_named(FunctionCursor *cursor, Bytes name) {
    const Function *function;
    do {
        function = function_next(cursor);
    } while (function != NULL && !names_include(function->names, name));
    return function;
}

bool function_exists(Bytes name) {
    return function_next_named(&(FunctionCursor){0}, name) != NULL;
}

Bytes function_name(const Function *function) {
    return (Bytes){(const uint8_t *)function->names, strcspn(function->names, ",")};
}

static void function_format_parameter(Buffer *buffer, uint8_t parameter) {
    static const char *const names[TAKES_LAMBDA + 1] = {
        [TYPE_DECIMAL] = "DECIMAL",  [TYPE_LIST] = "LIST",
        [TYPE_MAP] = "MAP",          [TYPE_STRUCT] = "STRUCT",
        [TAKES_INTEGER] = "integer", [TAKES_NUMBER] = "number",
        [TAKES_LAMBDA] = "lambda",   [TYPE_TIMESTAMPTZ] = "TIMESTAMPTZ",
    };
    if (names[parameter] != NULL || parameter >= TAKES_ANY) {
        buffer_append_text(buffer, names[parameter] != NULL ? names[parameter] : "any");
    } else {
        type_format(buffer, type_of((TypeKind)parameter));
    }
}

void function_format(Buffer *buffer, const Function *function) {
    buffer_printf(buffer, "%.*s(", BYTES_SHOWN(function_name(function)));
    size_t arity = function_arity(function);
    for (size_t at = 0; at < arity; at++) {
        bool optional = at + function->optional_count >= arity;
        if (at > 0) buffer_append_text(buffer, ", ");
        if (optional) buffer_append_byte(buffer, '[');
        function_format_parameter(buffer, function->parameters[at]);
        if (optional) buffer_append_byte(buffer, ']');
    }
    buffer_append_text(buffer, function->variadic ? "...)" : ")");
}
