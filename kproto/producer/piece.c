#include "kproto/producer/piece.h"

#include "base/checksum.h"
#include "base/compress/encode.h"
#include "base/memory.h"
#include "base/varint.h"

enum { PIECE_MAGIC = 2, PIECE_TRANSACTIONAL = 0x10, PIECE_SUMMED_FROM = 21 };

static inline size_t piece_number_size(int64_t number) {
    return varint_size(zigzag_encode(number));
}

static inline uint8_t *piece_put_number(uint8_t *at, int64_t number) {
    return varint_store(at, zigzag_encode(number));
}

static inline uint8_t *piece_put_bytes(uint8_t *at, Bytes bytes) {
    memcpy(at, bytes.data, bytes.size);
    return at + bytes.size;
}

// record := length attributes time_delta offset_delta rest
// Returns where the rest goes, or NULL if there is no memory.
static inline uint8_t *draft_begin_record(KafkaDraft *draft, int64_t time_ms, size_t rest_size) {
    Buffer *plain = &draft->parcel->plain;
    if (draft->count == 0) draft->base_time_ms = draft->time_max_ms = time_ms;
    draft->time_max_ms = MAX(draft->time_max_ms, time_ms);
    int64_t time_delta = (int64_t)((uint64_t)time_ms - (uint64_t)draft->base_time_ms);
    int64_t offset_delta = (int64_t)((uint64_t)draft->count++ & INT32_MAX);
    size_t size = 1 + piece_number_size(time_delta) + piece_number_size(offset_delta) + rest_size;
    uint8_t *at = buffer_reserve(plain, rest_size + KAFKA_RECORD_OVERHEAD_MAX);
    if (at == NULL) return NULL;
    at = piece_put_number(at, (int64_t)size);
    plain->size = (size_t)(at - plain->data) + size;
    *at++ = 0;
    return piece_put_number(piece_put_number(at, time_delta), offset_delta);
}

// rest := key value headers
void kafka_draft_add(KafkaDraft *draft, const Message *message, int64_t time_ms) {
    int64_t key_size = message->head.key_size == MESSAGE_NULL ? -1 : (int64_t)message->key.size;
    int64_t value_size =
        message->head.value_size == MESSAGE_NULL ? -1 : (int64_t)message->value.size;
    size_t rest_size = piece_number_size(key_size) + message->key.size +
                       piece_number_size(value_size) + message->value.size +
                       MAX(message->headers.size, 1);
    uint8_t *at = draft_begin_record(draft, time_ms, rest_size);
    if (at == NULL) return;
    at = piece_put_bytes(piece_put_number(at, key_size), message->key);
    at = piece_put_bytes(piece_put_number(at, value_size), message->value);
    *at = 0; // The count of no headers.
    if (message->headers.size > 0) piece_put_bytes(at, message->headers);
}

bool kafka_draft_finish(KafkaDraft *draft, bool seals, Error *error) {
    KafkaParcel *parcel = draft->parcel;
    if (!buffer_check(&parcel->plain, error)) return false;
    Bytes body = buffer_bytes(&parcel->plain);
    Compression compression = seals ? draft->compression : COMPRESSION_NONE;
    if (compression != COMPRESSION_NONE) {
        parcel->packed.size = 0;
        if (!compress(compression, body, &parcel->scratch, &parcel->packed, error)) return false;
        body = buffer_bytes(&parcel->packed);
    }
    size_t weight = sizeof(KafkaPiece) + body.size + BYTES_PADDING;
    KafkaPiece *piece = memory_resize(NULL, 1, weight, error);
    if (piece == NULL) return false;
    *piece = (KafkaPiece){.topic = draft->topic,
                          .partition = draft->partition,
                          .count = draft->count,
                          .base_time_ms = draft->base_time_ms,
                          .time_max_ms = draft->time_max_ms,
                          .size = body.size,
                          .plain_size = parcel->plain.size,
                          .weight = weight,
                          .compression = compression,
                          .crc = seals ? checksum_crc32c(0, body) : 0,
                          .is_sealed = seals};
    memcpy(piece->body, body.data, body.size);
    *(parcel->first == NULL ? &parcel->first : &parcel->last->next) = piece;
    parcel->last = piece;
    parcel->bytes += weight;
    parcel->plain.size = draft->count = 0;
    return true;
}

static bool piece_open(const KafkaPiece *piece, Buffer *room, Bytes *records, Error *error) {
    *records = (Bytes){piece->body, piece->size};
    if (piece->compression == COMPRESSION_NONE) return true;
    Decompressor *decompressor = decompressor_create(error);
    room->size = 0;
    bool is_open = decompressor != NULL && decompress(decompressor, piece->compression, *records,
                                                      piece->plain_size, room, error);
    decompressor_destroy(decompressor);
    *records = buffer_bytes(room);
    return is_open;
}

// Copies a piece's records, and finishes the draft whenever it has `count` of them.
static bool draft_copy(KafkaDraft *draft, const KafkaPiece *piece, uint32_t count, Error *error) {
    Reader records = {0};
    if (!piece_open(piece, &draft->parcel->order, &records.input, error)) return false;
    while (reader_remaining(&records) > 0) {
        Reader record = {.input = reader_bytes(&records, (uint64_t)reader_zigzag(&records))};
        reader_uint8(&record);
        uint64_t time_ms = (uint64_t)piece->base_time_ms + (uint64_t)reader_zigzag(&record);
        reader_varint(&record);
        CHECK(!record.failed);
        uint8_t *at = draft_begin_record(draft, (int64_t)time_ms, reader_remaining(&record));
        if (at == NULL) return buffer_check(&draft->parcel->plain, error);
        piece_put_bytes(at, reader_rest(&record));
        if (draft->count == count && !kafka_draft_finish(draft, true, error)) return false;
    }
    return true;
}

bool kafka_draft_recut(KafkaDraft *draft, const KafkaPiece *first, const KafkaPiece *end,
                       uint32_t parts, Error *error) {
    uint32_t count = 0;
    size_t weight = 0;
    for (const KafkaPiece *piece = first; piece != end; piece = piece->next) {
        count += piece->count;
        weight += piece->weight;
    }
    for (const KafkaPiece *piece = first; piece != end; piece = piece->next) {
        if (!draft_copy(draft, piece, (count + parts - 1) / parts, error)) return false;
    }
    if (draft->count > 0 && !kafka_draft_finish(draft, true, error)) return false;
    for (KafkaPiece *piece = draft->parcel->first; piece != NULL; piece = piece->next) {
        piece->weight = piece->next == NULL ? weight : weight / parts;
        weight -= piece->weight;
        piece->was_sent = first->was_sent;
        piece->queued_ms = first->queued_ms;
    }
    return true;
}

// log/batch.h has the layout.
void kafka_piece_write_header(const KafkaPiece *piece, const KafkaIdentity *identity,
                              int32_t sequence, uint8_t header[KAFKA_BATCH_HEADER_SIZE]) {
    CHECK(piece->is_sealed);
    unsigned flags = identity->transactional_id != NULL ? PIECE_TRANSACTIONAL : 0;
    store_be64(header, 0);
    store_be32(header + 8,
               (uint32_t)(KAFKA_BATCH_HEADER_SIZE - KAFKA_BATCH_PREFIX_SIZE + piece->size));
    store_be32(header + 12, UINT32_MAX);
    header[16] = PIECE_MAGIC;
    store_be16(header + 21, (uint16_t)(flags | (unsigned)piece->compression));
    store_be32(header + 23, piece->count - 1);
    store_be64(header + 27, (uint64_t)piece->base_time_ms);
    store_be64(header + 35, (uint64_t)piece->time_max_ms);
    store_be64(header + 43, (uint64_t)identity->id);
    store_be16(header + 51, (uint16_t)identity->epoch);
    store_be32(header + 53, identity->id < 0 ? UINT32_MAX : (uint32_t)sequence);
    store_be32(header + 57, piece->count);
    uint32_t crc = checksum_crc32c(
        0, bytes_between(header + PIECE_SUMMED_FROM, header + KAFKA_BATCH_HEADER_SIZE));
    store_be32(header + 17, checksum_crc32c_join(crc, piece->crc, piece->size));
}

void kafka_pieces_free(KafkaPiece *first, const KafkaPiece *end) {
    while (first != end) {
        KafkaPiece *next = first->next;
        memory_free(first);
        first = next;
    }
}
