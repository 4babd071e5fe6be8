#include "engine/format/protobuf_frames.h"

#include "protobuf/index.h"

typedef struct ProtobufRegistered {
    const ProtobufSchema *schema; // NULL if it cannot be used,
    const Error *problem;         // for this reason.
    ProtobufVersion *versions;
} ProtobufRegistered;

const ProtobufSchema *protobuf_parse_registered(const RegistrySchema *entry, Arena *arena,
                                                Error *error) {
    if (!bytes_equal(entry->type, BYTES("PROTOBUF"))) {
        error_set(error, ERROR_SCHEMA, "it is registered as %.*s, not as Protobuf",
                  BYTES_SHOWN(entry->type));
        return NULL;
    }
    if (entry->encrypts) {
        error_set(error, ERROR_SCHEMA, "its rules encrypt the data, which weir cannot decrypt");
        return NULL;
    }
    return protobuf_schema_parse(entry->texts, entry->text_count, NULL, arena, error);
}

static ProtobufRegistered *protobuf_frames_fetch(ProtobufFrames *frames, Bytes id, Error *error) {
    uint32_t at = json_names_find(&frames->ids, id, 0);
    if (at != JSON_NO_NAME) return &frames->schemas[at];
    const RegistrySchema *entry = registry_find(frames->registry, id, error);
    if (entry == NULL) return NULL;
    Arena *arena = &frames->arena;
    ProtobufRegistered known = {.schema = protobuf_parse_registered(entry, arena, error)};
    if (known.schema == NULL) known.problem = registry_blame_schema(id, &frames->arena, error);
    if (known.schema == NULL && known.problem == NULL) return NULL;
    at = frames->ids.count;
    ProtobufRegistered *all = arena_grow_array(arena, frames->schemas, at, sizeof known, error);
    if (all == NULL) return NULL;
    frames->schemas = all;
    all[at] = known;
    return arena_keep(arena, &id, error) && json_names_add(&frames->ids, id, arena, error)
               ? &all[at]
               : NULL;
}

// Its row is made aside, so that a message past a limit spoils only its own records.
static bool protobuf_frames_prepare(ProtobufFrames *frames, ProtobufVersion *version,
                                    Error *error) {
    Arena aside = {0};
    bool has_row = frames->mapping == PROTOBUF_CONNECT ||
                   protobuf_row_type(version->message, frames->mapping, &aside, error) != NULL;
    arena_release(&aside);
    if (!has_row || frames->wanted == NULL) return has_row;
    version->program =
        protobuf_compile(version->message, frames->wanted, frames->mapping, &frames->arena, error);
    return version->program != NULL;
}

static ProtobufVersion *protobuf_frames_version(ProtobufFrames *frames, ProtobufRegistered *known,
                                                Bytes id, const ProtobufMessage *message,
                                                Error *error) {
    for (ProtobufVersion *version = known->versions; version != NULL; version = version->next) {
        if (version->message == message) return version;
    }
    ProtobufVersion *version = arena_reserve(&frames->arena, sizeof *version, error);
    if (version == NULL) return NULL;
    // Ids ascend with time. GUIDs do not, and stay in the order in which they came.
    uint64_t rank =
        id.data[0] == 0 ? (uint64_t)load_be32(id.data + 1) << 32 | message->index : UINT64_MAX;
    *version = (ProtobufVersion){known->versions, message, .rank = rank};
    if (!protobuf_frames_prepare(frames, version, error)) {
        version->problem = registry_blame_schema(id, &frames->arena, error);
        if (version->problem == NULL) return NULL;
    }
    known->versions = version;
    return version;
}

ProtobufVersion *protobuf_frames_open(ProtobufFrames *frames, Bytes *record, Bytes header,
                                      Error *error) {
    Bytes frame = header.size > 0 ? header : *record, id = registry_id_at(frame);
    if (id.size == 0) {
        error_set(error, ERROR_DECODE, "%s",
                  header.size > 0 ? "the header for its schema's id holds none"
                                  : "it does not begin with a zero byte and a schema id");
        error_hint(error, frames->mapping == PROTOBUF_CONNECT
                              ? "the format for Protobuf with no such prefix is PROTOBUF_NOSR"
                              : "read Protobuf that has no such prefix with --schema FILE.proto");
        return NULL;
    }
    ProtobufRegistered *known = protobuf_frames_fetch(frames, id, error);
    if (known == NULL) return NULL;
    if (known->schema == NULL) {
        *error = *known->problem;
        return NULL;
    }
    Bytes indexes = protobuf_indexes_at(bytes_drop(frame, id.size));
    if (indexes.size == 0) {
        error_set(error, ERROR_DECODE, "expected message indexes after the id of schema %s",
                  registry_id_name(id).text);
        return NULL;
    }
    if (header.size == 0) *record = bytes_drop(frame, id.size + indexes.size);
    const ProtobufMessage *message = protobuf_indexes_follow(known->schema, indexes, error);
    ProtobufVersion *version =
        message == NULL ? NULL : protobuf_frames_version(frames, known, id, message, error);
    if (version == NULL || version->problem == NULL) return version;
    *error = *version->problem;
    return NULL;
}

// The records of one batch, sorted by version.
typedef struct {
    const Bytes *records, *headers;
    Selection rows;
    Bytes *bodies;
    ProtobufVersion *versions;
} ProtobufSorting;

// Sorts the rows from `at` on that have the same prefix as the one before. Returns the next.
static uint32_t protobuf_sort_run(ProtobufSorting *sorting, ProtobufVersion *version, uint32_t at) {
    const uint32_t *rows = sorting->rows.rows;
    Bytes model = sorting->records[rows[at - 1]];
    size_t size = model.size - sorting->bodies[rows[at - 1]].size;
    if (size == 0 || size > sizeof(uint64_t)) return at;
    uint64_t prefix = load_le64(model.data), mask = UINT64_MAX >> (64 - 8 * size);
    uint32_t *sorted = version->rows + version->row_count, first = at;
    for (; at < sorting->rows.count; at++) {
        uint32_t row = rows[at];
        Bytes record = sorting->records[row];
        if (record.size < size || ((load_le64(record.data) ^ prefix) & mask) != 0 ||
            (sorting->headers != NULL && sorting->headers[row].size > 0)) {
            break;
        }
        sorting->bodies[row] = (Bytes){record.data + size, record.size - size};
        *sorted++ = row;
    }
    version->row_count += at - first;
    return at;
}

static bool protobuf_sort(ProtobufSorting *sorting, ProtobufFrames *frames, Arena *arena,
                          Failures *failures, Error *error) {
    for (uint32_t at = 0; at < sorting->rows.count;) {
        uint32_t row = sorting->rows.rows[at++];
        Bytes header = sorting->headers == NULL ? BYTES("") : sorting->headers[row];
        Error problem;
        sorting->bodies[row] = sorting->records[row];
        ProtobufVersion *version =
            protobuf_frames_open(frames, &sorting->bodies[row], header, &problem);
        if (version == NULL && problem.code != ERROR_DECODE) {
            *error = problem;
            return false;
        }
        if (version == NULL) {
            failures_add_error(failures, row, &problem);
            continue;
        }
        if (version->rows == NULL) {
            version->rows = arena_reserve_array(arena, sorting->rows.count, sizeof row, error);
            if (version->rows == NULL) return false;
            version->row_count = 0;
            version->next_in_batch = sorting->versions;
            sorting->versions = version;
        }
        version->rows[version->row_count++] = row;
        at = protobuf_sort_run(sorting, version, at);
    }
    return true;
}

bool protobuf_frames_decode(ProtobufFrames *frames, const Bytes *records,
                            const Bytes *headers_or_null, Selection rows, Vector *columns,
                            Arena *arena, Failures *failures, Error *error) {
    if (rows.count == 0) return true;
    ProtobufSorting sorting = {records, headers_or_null, .rows = rows};
    sorting.bodies =
        arena_reserve_array(arena, rows.rows[rows.count - 1] + 1, sizeof(Bytes), error);
    bool decoded =
        sorting.bodies != NULL && protobuf_sort(&sorting, frames, arena, failures, error);
    for (ProtobufVersion *each = sorting.versions; each != NULL; each = each->next_in_batch) {
        Selection own = {each->rows, each->row_count};
        each->rows = NULL;
        decoded = decoded && protobuf_decode(each->program, sorting.bodies, own, columns, arena,
                                             failures, error);
    }
    return decoded;
}
