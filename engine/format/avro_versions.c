#include "engine/format/avro_versions.h"

void avro_versions_open(AvroVersions *versions) {
    *versions = (AvroVersions){0};
    pthread_mutex_init(&versions->lock, NULL);
}

void avro_versions_close(AvroVersions *versions) {
    pthread_mutex_destroy(&versions->lock);
    arena_release(&versions->row_arena);
    arena_release(&versions->arena);
}

static AvroVersion *avro_versions_find(const AvroVersions *versions, const void *origin) {
    for (size_t at = versions->count; at-- > 0;) {
        if (versions->items[at]->origin == origin) return versions->items[at];
    }
    return NULL;
}

static AvroVersion *avro_versions_insert(AvroVersions *versions, AvroVersion model, Error *error) {
    AvroVersion *version = arena_reserve(&versions->arena, sizeof *version, error);
    AvroVersion **items =
        arena_grow_array(&versions->arena, versions->items, versions->count, sizeof *items, error);
    if (version == NULL || items == NULL) return NULL;
    *version = model;
    size_t at = versions->count++;
    for (; at > 0 && items[at - 1]->rank > model.rank; at--) {
        items[at] = items[at - 1];
    }
    items[at] = version;
    versions->items = items;
    return version;
}

AvroVersion *avro_version_of_schema(AvroVersions *versions, const AvroSchema *schema,
                                    Error *error) {
    pthread_mutex_lock(&versions->lock);
    AvroVersion *version = avro_versions_find(versions, schema);
    if (version == NULL) {
        version = avro_versions_insert(versions, (AvroVersion){schema, .schema = schema}, error);
    }
    pthread_mutex_unlock(&versions->lock);
    return version;
}

// Tried on a row of its own, so that a schema past a limit spoils only its own records.
static bool avro_schema_makes_row(const AvroSchema *schema, Error *error) {
    Arena arena = {0};
    AvroRow row = {.arena = &arena};
    bool made = avro_row_add(&row, schema, error) && avro_row_type(&row, &arena, error) != NULL;
    arena_release(&arena);
    return made;
}

static const AvroSchema *avro_read_registered(const RegistrySchema *entry, Arena *arena,
                                              Error *error) {
    if (!bytes_equal(entry->type, BYTES("AVRO"))) {
        error_set(error, ERROR_SCHEMA, "it is registered as %.*s, not as Avro",
                  BYTES_SHOWN(entry->type));
        error_hint(error, bytes_equal(entry->type, BYTES("JSON"))
                              ? "read framed JSON with --format json"
                              : "read framed Protobuf with --format protobuf");
        return NULL;
    }
    if (entry->encrypts) {
        error_set(error, ERROR_SCHEMA, "its rules encrypt the data, which weir cannot decrypt");
        return NULL;
    }
    const AvroSchema *schema = avro_schema_parse_all(entry->texts, entry->text_count, arena, error);
    return schema != NULL && avro_schema_makes_row(schema, error) ? schema : NULL;
}

static AvroVersion *avro_versions_register(AvroVersions *versions, const RegistrySchema *entry,
                                           Bytes id, Error *error) {
    // Ids ascend with time. GUIDs do not, and stay in the order in which they came.
    AvroVersion model = {entry, .rank = id.data[0] == 0 ? load_be32(id.data + 1) : UINT64_MAX};
    model.schema = avro_read_registered(entry, &versions->arena, error);
    if (model.schema == NULL) {
        model.problem = registry_blame_schema(id, &versions->arena, error);
        if (model.problem == NULL) return NULL;
    }
    return avro_versions_insert(versions, model, error);
}

AvroVersion *avro_version_of_id(AvroVersions *versions, Registry *registry, Bytes id,
                                Error *error) {
    const RegistrySchema *entry = registry_find(registry, id, error);
    if (entry == NULL) return NULL;
    pthread_mutex_lock(&versions->lock);
    AvroVersion *version = avro_versions_find(versions, entry);
    if (version == NULL) version = avro_versions_register(versions, entry, id, error);
    pthread_mutex_unlock(&versions->lock);
    if (version == NULL || version->schema != NULL) return version;
    *error = *version->problem;
    return NULL;
}

void avro_versions_observe(AvroVersions *versions, AvroVersion *version) {
    pthread_mutex_lock(&versions->lock);
    if (!version->observed || versions->settled) versions->type = NULL;
    version->observed = true;
    pthread_mutex_unlock(&versions->lock);
}

// Until it is settled the row is made afresh, by rank, so it does not depend on which partition was
// sampled first. The second round lets the aliases of later versions reach earlier ones' fields.
static bool avro_versions_refresh(AvroVersions *versions, Error *error) {
    if (versions->type != NULL) return true;
    if (!versions->settled) {
        arena_reset(&versions->row_arena);
        versions->row = (AvroRow){.arena = &versions->row_arena};
    }
    for (size_t turn = 0; turn < 2 * versions->count; turn++) {
        const AvroVersion *version = versions->items[turn % versions->count];
        if (version->observed && !avro_row_add(&versions->row, version->schema, error)) {
            return false;
        }
    }
    versions->type = avro_row_type(&versions->row, &versions->row_arena, error);
    return versions->type != NULL;
}

const Type *avro_versions_row(AvroVersions *versions, Arena *arena, Error *error) {
    pthread_mutex_lock(&versions->lock);
    const Type *row = NULL;
    if (avro_versions_refresh(versions, error)) row = type_copy(arena, versions->type, error);
    pthread_mutex_unlock(&versions->lock);
    return row;
}

const AvroProgram *avro_versions_compile(AvroVersions *versions, const AvroVersion *version,
                                         const Type *wanted, Arena *arena, Error *error) {
    pthread_mutex_lock(&versions->lock);
    const AvroProgram *program = NULL;
    if (avro_versions_refresh(versions, error)) {
        versions->settled = true;
        program = avro_compile(version->schema, &versions->row, wanted, arena, error);
    }
    pthread_mutex_unlock(&versions->lock);
    return program;
}
