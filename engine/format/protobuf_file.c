// A schema that lies in .proto files.
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "engine/format/protobuf.h"

#define PROTO_FILE_BYTES_MAX (16 * MIB)

typedef struct {
    Bytes path; // The main file's, from the root.
    Arena *arena;
    Bytes missing; // The first import that was not found.
} ProtoFolders;

// Many imports only declare options, so one that is missing matters only if a type is.
static bool proto_import(void *context, Bytes name, Bytes *text, Error *error) {
    ProtoFolders *folders = context;
    for (size_t size = folders->path.size; size-- > 0;) {
        if (folders->path.data[size] != '/') continue;
        const char *path = arena_printf(folders->arena, error, "%.*s/%.*s", (int)size,
                                        (const char *)folders->path.data,
                                        (int)MIN(name.size, PATH_MAX), (const char *)name.data);
        if (path == NULL) return false;
        if (access(path, F_OK) != 0) continue;
        return file_keep(path, PROTO_FILE_BYTES_MAX, text, folders->arena, error);
    }
    if (folders->missing.size == 0) folders->missing = name;
    return true;
}

static const ProtobufMessage *proto_outermost(const ProtobufMessage *message) {
    while (message->parent->parent != NULL) {
        message = message->parent;
    }
    return message;
}

static const ProtobufMessage *proto_choose_message(const ProtobufSchema *schema, Arena *arena,
                                                   Error *error) {
    const ProtobufMessage *file = schema->file, *chosen = NULL;
    if (file->nested_count < 2) return protobuf_schema_find(schema, BYTES(""), error);
    bool *is_inner = arena_allocate(arena, file->nested_count, error);
    if (is_inner == NULL) return NULL;
    for (uint32_t type = 0; type < schema->names.count; type++) {
        const ProtobufMessage *user = schema->types[type].message;
        for (uint32_t at = 0; user != NULL && at < user->field_count; at++) {
            const ProtobufMessage *used = user->fields[at].message;
            if (used != NULL && used->parent == file && used != proto_outermost(user)) {
                is_inner[used->index] = true;
            }
        }
    }
    Buffer names = {0};
    uint32_t count = 0;
    for (uint32_t at = 0; at < file->nested_count; at++) {
        if (is_inner[at]) continue;
        chosen = file->nested[at];
        buffer_printf(&names, "%s%.*s", count++ == 0 ? ", such as " : " or ",
                      BYTES_SHOWN(chosen->name));
    }
    if (count != 1) {
        error_set(error, ERROR_USAGE, "it has several messages");
        error_hint(error, "name one with --schema-message%s", buffer_text(&names));
    }
    buffer_release(&names);
    return count == 1 ? chosen : NULL;
}

const ProtobufMessage *protobuf_load_message(const char *path, const char *name_or_null,
                                             Arena *arena, Error *error) {
    Bytes text;
    if (!file_keep(path, PROTO_FILE_BYTES_MAX, &text, arena, error)) return NULL;
    char whole_path[PATH_MAX];
    ProtoFolders folders = {bytes_of(realpath(path, whole_path) != NULL ? whole_path : "./"), arena,
                            BYTES("")};
    const ProtobufSchema *schema =
        protobuf_schema_parse(&text, 1, &(ProtobufImporter){proto_import, &folders}, arena, error);
    const ProtobufMessage *message = NULL;
    if (schema != NULL) {
        message = name_or_null != NULL ? protobuf_schema_find(schema, bytes_of(name_or_null), error)
                                       : proto_choose_message(schema, arena, error);
    } else if (folders.missing.size > 0) {
        error_hint(error, "the import \"%.*s\" is not in the file's folder, or in any above it",
                   BYTES_SHOWN(folders.missing));
    }
    if (message == NULL) error_wrap(error, "could not use the schema in \"%s\"", path);
    return message;
}
