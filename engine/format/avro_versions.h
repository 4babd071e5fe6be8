// avro_versions.h: the writers' schemas that an Avro format has met, and the row that holds those
// it has observed. Any thread may use it.
#ifndef ENGINE_FORMAT_AVRO_VERSIONS_H
#define ENGINE_FORMAT_AVRO_VERSIONS_H

#include <pthread.h>

#include "avro/program.h"
#include "engine/registry.h"

// It lives as long as the format. Only `observed` ever changes.
typedef struct {
    const void *origin;       // The registry's entry, or the schema itself.
    const AvroSchema *schema; // NULL if it cannot be used,
    const Error *problem;     // for this reason.
    uint64_t rank;            // A later version's is greater, as far as can be told.
    bool observed;
} AvroVersion;

typedef struct {
    pthread_mutex_t lock;
    Arena arena;
    AvroVersion **items; // By rank.
    size_t count;
    Arena row_arena;
    AvroRow row;
    const Type *type; // The row's. NULL when versions have been observed since.
    bool settled;     // A program has been compiled, so from now on the row only widens.
} AvroVersions;

void avro_versions_open(AvroVersions *versions);
void avro_versions_close(AvroVersions *versions);

// Both give the same version each time. The schema must outlive it.
MUST_CHECK AvroVersion *avro_version_of_schema(AvroVersions *versions, const AvroSchema *schema,
                                               Error *error);

// ERROR_DECODE makes a bad record: the registry lacks the schema, or it is not one that we can
// read.
MUST_CHECK AvroVersion *avro_version_of_id(AvroVersions *versions, Registry *registry, Bytes id,
                                           Error *error);

void avro_versions_observe(AvroVersions *versions, AvroVersion *version);
MUST_CHECK const Type *avro_versions_row(AvroVersions *versions, Arena *arena, Error *error);

MUST_CHECK const AvroProgram *avro_versions_compile(AvroVersions *versions,
                                                    const AvroVersion *version, const Type *wanted,
                                                    Arena *arena, Error *error);

#endif
