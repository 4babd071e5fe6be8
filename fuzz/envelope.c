// The first byte picks an envelope, and each line after it is a record; before a tab comes its
// Kafka key. For Avro the first two lines are the schemas with the ids 1 and 2. Every record must
// be taken, and what is not a failure must be a row that can be written and identified.
#include "engine/envelope/envelope.h"

#include "engine/change/identity.h"
#include "engine/change/shape.h"
#include "fuzz/fuzz.h"
#include "json/write.h"

enum { RECORDS_MAX = 32 };

static void check_rows(const Batch *batch, const Failures *failures, Arena *arena) {
    Buffer text = {0};
    for (uint32_t row = 0; row < batch->count; row++) {
        if (failures_find(failures, row) != NULL) continue;
        const int64_t *changes = batch->lanes[LANE_CHANGE]->integers;
        const Vector *identities = batch->lanes[LANE_IDENTITY];
        CHECK(changes[row] == CHANGE_SCHEMA || !identities->nulls[row]);
        CHECK(changes[row] != CHANGE_UPDATE_OLD || changes[row + 1] == CHANGE_UPDATE_NEW);
        CHECK(identities->nulls[row] || identity_read(identities->texts[row]).table.size > 0);
        Error error;
        TableShape shape;
        const Vector *shapes = batch->lanes[LANE_SHAPE];
        CHECK(shapes->nulls[row] || shape_read(shapes->texts[row], &shape, arena, &error) ||
              error.message[0] != '\0');
        for (uint32_t at = 0; at < batch->column_count; at++) {
            json_write_value(&text, &batch->columns[at], row);
        }
    }
    buffer_release(&text);
}

// Only the first half is observed, so that the rest may not fit.
static void check_format(Format *format, const Chunk *chunk, const Vector *keys, Arena *arena) {
    Error error;
    if (!format->methods->observe(format, chunk, 0, (chunk->count + 1) / 2, &error)) {
        CHECK(error.code == ERROR_LIMIT);
        return;
    }
    const Type *row = format->methods->row(format, arena, &error);
    Decoder *decoder = row == NULL ? NULL : format->methods->create_decoder(format, row, &error);
    CHECK(decoder != NULL);
    for (uint32_t first = 0, count; first < chunk->count; first += count) {
        Batch batch;
        Failures failures = {.arena = arena};
        Unfolding unfolding = {chunk,
                               first,
                               chunk->count - first,
                               first == 0 ? keys : NULL,
                               LANES_OF_CHANGE_DATA,
                               .failures = &failures};
        CHECK(format->methods->unfold(decoder, &unfolding, &batch, &count, &error) && count > 0);
        check_rows(&batch, &failures, arena);
    }
    format->methods->destroy_decoder(decoder);
}

static Registry *registry_of_lines(Bytes *input) {
    Error error;
    Registry *registry = registry_create_in_memory(&error);
    CHECK(registry != NULL);
    for (int32_t id = 1, given; id <= 2; id++) {
        RegistryDraft draft = {BYTES("AVRO"), .id = id};
        bytes_cut(input, '\n', &draft.text);
        CHECK(registry_register(registry, "s", &draft, &given, &error) || error.message[0] != '\0');
    }
    return registry;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0) return 0;
    Bytes input = {data + 1, size - 1}, values[RECORDS_MAX];
    EnvelopeOptions options = {.kind = (EnvelopeKind)((uint8_t)(data[0] - '0') % ENVELOPE_COUNT)};
    if (options.kind == ENVELOPE_NONE) {
        options = (EnvelopeOptions){ENVELOPE_DEBEZIUM, .registry = registry_of_lines(&input)};
    }
    Error error;
    Arena arena = {0};
    Vector keys;
    Chunk chunk = {.values = values};
    CHECK(vector_create(&keys, lane_type(LANE_KEY), RECORDS_MAX, &arena, &error));
    for (Bytes line; input.size > 0 && chunk.count < RECORDS_MAX; chunk.count++) {
        Bytes *key = &keys.texts[chunk.count], *value = &values[chunk.count];
        bytes_cut(&input, '\n', &line);
        *value = line;
        keys.nulls[chunk.count] = !bytes_cut(value, '\t', key);
        if (keys.nulls[chunk.count]) *value = line;
        CHECK(arena_keep_padded(&arena, key, &error) && arena_keep_padded(&arena, value, &error));
    }
    Format *format = envelope_format_create(&options, &error);
    CHECK(format != NULL);
    check_format(format, &chunk, &keys, &arena);
    format->methods->destroy(format);
    registry_destroy(options.registry);
    arena_release(&arena);
    return 0;
}
