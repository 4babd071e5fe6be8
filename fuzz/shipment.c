// What a task reads from its query's own topics. A shipment that can be read is written again to
// bytes that read the same.
#include "engine/cluster/shipment.h"

#include "engine/cluster/changelog.h"
#include "fuzz/fuzz.h"

static void check_shipment(Bytes bytes, Arena *arena) {
    Error error;
    Shipment shipment, again;
    if (!shipment_read(bytes, &shipment, arena, &error)) {
        CHECK(error.code == ERROR_SOURCE);
        return;
    }
    CHECK(shipment.count <= BATCH_ROWS_MAX && shipment.news.time_count <= bytes.size);
    Buffer written = {0};
    if (shipment.kind == SHIPMENT_NEWS) shipment_write_news(&written, &shipment.news);
    for (uint32_t at = 0; at < shipment.count; at++) {
        if (shipment.kind == SHIPMENT_ROWS) {
            shipment_add_row(&written, shipment.shape_sum, shipment.rows[at]);
        } else {
            shipment_add_part(&written, shipment.parts[at]);
        }
    }
    if (written.size > 0) {
        CHECK(shipment_read(buffer_bytes(&written), &again, arena, &error));
        CHECK(again.kind == shipment.kind && again.count == shipment.count &&
              again.news.reach == shipment.news.reach && written.size <= bytes.size);
    }
    buffer_release(&written);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Bytes bytes = {data, size};
    Arena arena = {0};
    check_shipment(bytes, &arena);
    arena_release(&arena);
    ChangelogRecord record;
    Bytes key = bytes_take(bytes, size / 2), value = bytes_drop(bytes, size / 2);
    if (changelog_record_read(key, value, &record)) {
        CHECK(record.item.key.size < key.size && record.item.value.size <= value.size);
    }
    return 0;
}
