#include "engine/cluster/shipment.h"

#include "base/pack.h"

void shipment_add_row(Buffer *shipment, uint32_t shape_sum, Bytes row) {
    if (shipment->size == 0) {
        buffer_append_byte(shipment, SHIPMENT_ROWS);
        buffer_append_uint32(shipment, shape_sum);
    }
    pack_bytes(shipment, row);
}

void shipment_add_part(Buffer *shipment, TallyPart part) {
    if (shipment->size == 0) buffer_append_byte(shipment, SHIPMENT_PARTS);
    pack_bytes(shipment, part.key);
    pack_bytes(shipment, part.state);
}

void shipment_write_news(Buffer *shipment, const News *news) {
    buffer_append_byte(shipment, SHIPMENT_NEWS);
    buffer_append_varint(shipment, news->sender);
    pack_signed(shipment, news->sent_ms);
    pack_signed(shipment, news->whole_ms);
    pack_signed(shipment, news->floor);
    pack_signed(shipment, news->reach);
    buffer_append_varint(shipment, news->time_count);
    for (uint32_t at = 0; at < news->time_count; at++) {
        buffer_append_varint(shipment, news->times[at].partition);
        pack_signed(shipment, news->times[at].time);
    }
}

bool shipment_refuse(Error *error) {
    error_set(error, ERROR_SOURCE, "a message there is not one that this query wrote");
    return error_hint(error, "drop what the query makes, and create it again");
}

static uint32_t news_read_partition(Reader *reader) {
    uint64_t partition = reader_varint(reader);
    reader->failed |= partition >= STREAM_PARTITIONS_MAX;
    return (uint32_t)partition;
}

static int64_t news_read_time(Reader *reader) {
    int64_t time = reader_zigzag(reader);
    reader->failed |= time < 0;
    return time;
}

static bool news_read(Reader *reader, News *news, Arena *arena, Error *error) {
    news->sender = news_read_partition(reader);
    news->sent_ms = news_read_time(reader);
    news->whole_ms = news_read_time(reader);
    news->floor = reader_zigzag(reader);
    news->reach = reader_zigzag(reader);
    news->times = unpack_array(reader, &news->time_count, sizeof *news->times, arena, error);
    for (uint32_t at = 0; news->times != NULL && at < news->time_count; at++) {
        news->times[at].partition = news_read_partition(reader);
        news->times[at].time = news_read_time(reader);
    }
    return news->times != NULL;
}

static bool shipment_read_items(Reader *reader, Shipment *shipment, Arena *arena, Error *error) {
    size_t most = MIN(reader_remaining(reader), BATCH_ROWS_MAX);
    if (shipment->kind == SHIPMENT_ROWS) {
        shipment->shape_sum = reader_uint32(reader);
        shipment->rows = arena_reserve_array(arena, most, sizeof *shipment->rows, error);
        if (shipment->rows == NULL) return false;
    } else {
        shipment->parts = arena_reserve_array(arena, most, sizeof *shipment->parts, error);
        if (shipment->parts == NULL) return false;
    }
    for (; !reader->failed && reader_remaining(reader) > 0 && shipment->count < most;
         shipment->count++) {
        Bytes first = unpack_bytes(reader);
        if (shipment->kind == SHIPMENT_ROWS) {
            shipment->rows[shipment->count] = first;
        } else {
            shipment->parts[shipment->count] = (TallyPart){first, unpack_bytes(reader)};
        }
    }
    return true;
}

bool shipment_read(Bytes bytes, Shipment *shipment, Arena *arena, Error *error) {
    Reader reader = {.input = bytes};
    uint8_t kind = reader_uint8(&reader);
    if (kind < SHIPMENT_ROWS || kind > SHIPMENT_NEWS) return shipment_refuse(error);
    *shipment = (Shipment){.kind = (ShipmentKind)kind};
    return (kind == SHIPMENT_NEWS ? news_read(&reader, &shipment->news, arena, error)
                                  : shipment_read_items(&reader, shipment, arena, error)) &&
           ((!reader.failed && reader_remaining(&reader) == 0) || shipment_refuse(error));
}
