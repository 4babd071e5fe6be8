// The parts of a checkpoint, apart from its runs. What can be read is written again to bytes that
// read the same.
#include "engine/commit/manifest.h"
#include "engine/commit/pinned.h"
#include "engine/commit/snapshot.h"
#include "engine/file/ledger.h"
#include "engine/source/kafka.h"
#include "fuzz/fuzz.h"

static void check_place(Bytes packed, Arena *arena) {
    Error error;
    KafkaPlace place;
    CHECK(kafka_place_unpack(packed, &place, arena, &error) || error.code == ERROR_CHECKPOINT);
    FileLedger ledger = {0};
    CHECK(file_ledger_unpack(&ledger, packed, &error) || error.code == ERROR_CHECKPOINT);
    CHECK(ledger.count <= packed.size);
    file_ledger_release(&ledger);
}

static void check_snapshot(Bytes packed, Arena *arena) {
    Error error;
    Snapshot snapshot, again;
    if (!snapshot_unpack(packed, &snapshot, arena, &error)) return;
    for (uint32_t at = 0; at < snapshot.feed_count; at++) {
        check_place(snapshot.feeds[at].place, arena);
    }
    Buffer written = {0};
    snapshot_pack(&snapshot, &written);
    CHECK(snapshot_unpack(buffer_bytes(&written), &again, arena, &error));
    CHECK(again.feed_count == snapshot.feed_count && again.note_count == snapshot.note_count);
    buffer_release(&written);
}

static void check_manifest(Bytes body, Arena *arena) {
    Manifest manifest, again;
    if (!manifest_unpack(body, &manifest)) return;
    check_snapshot(manifest.snapshot, arena);
    Buffer file = {0};
    manifest_pack(&manifest, &file);
    CHECK(envelope_open(buffer_bytes(&file), &body, &(uint32_t){0}) == ENVELOPE_SOUND);
    CHECK(manifest_unpack(body, &again) && manifests_agree(&manifest, &again));
    buffer_release(&file);
}

static void check_query(Bytes body, Arena *arena) {
    Error error;
    PinnedQuery query, again;
    if (!pinned_unpack(body, &query, arena, &error)) {
        CHECK(error.code == ERROR_CHECKPOINT);
        return;
    }
    Buffer written = {0};
    pinned_pack(&query, &written);
    CHECK(pinned_unpack(buffer_bytes(&written), &again, arena, &error));
    for (uint32_t at = 0; at < query.input_count; at++) {
        CHECK(type_equal(query.inputs[at].row, again.inputs[at].row));
    }
    buffer_release(&written);
}

// The body is read whatever the checksum says, since a fuzzer cannot guess that.
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Bytes file = {data, size}, body;
    Arena arena = {0};
    envelope_open(file, &body, &(uint32_t){0});
    check_manifest(body, &arena);
    check_query(body, &arena);
    Error why;
    MarkerCase facts = {"folder", "job", "0123456789abcdef", .last = {3, 7}};
    CHECK((marker_judge(&facts, file, &why) == MARKER_OF_LAST) ==
          bytes_equal(file, bytes_of(marker_text(facts.id, facts.last).text)));
    arena_release(&arena);
    return 0;
}
