// piece.h: the records of one batch, without the header, whose producer and sequence are known only
// when it leaves. A *sealed* piece is compressed and summed, and ready to go. A loose one was too
// small for that to be worth while, and waits to be joined with its neighbours. Nothing here does
// I/O.
#ifndef KPROTO_PRODUCER_PIECE_H
#define KPROTO_PRODUCER_PIECE_H

#include "kproto/log/batch.h"
#include "kproto/producer.h"
#include "kproto/wire/coordinator.h"

struct KafkaPiece {
    KafkaPiece *next;
    KafkaTopic *topic;
    uint32_t partition, count;
    int64_t base_time_ms, time_max_ms;
    size_t size, plain_size;
    size_t weight; // What it counts for in buffer.memory. Joining and halving keep the sum.
    Compression compression;
    uint32_t crc;
    bool is_sealed;
    bool was_sent; // A broker may have it, so it must keep its bounds.
    int64_t queued_ms;
    uint8_t body[]; // Padded.
};

// A piece in the making, in a parcel's scratch space. Set the first four members.
typedef struct {
    KafkaParcel *parcel;
    KafkaTopic *topic;
    uint32_t partition;
    Compression compression;

    uint32_t count;
    int64_t base_time_ms, time_max_ms;
} KafkaDraft;

enum { KAFKA_RECORD_OVERHEAD_MAX = 32 }; // Beyond a message's key, value and headers.

void kafka_draft_add(KafkaDraft *draft, const Message *message, int64_t time_ms);

// Appends the piece to the parcel, and leaves the draft empty.
MUST_CHECK bool kafka_draft_finish(KafkaDraft *draft, bool seals, Error *error);

// Appends `parts` sealed pieces to the draft's parcel, which share the records and the weight of
// the pieces from `first` up to `end`.
MUST_CHECK bool kafka_draft_recut(KafkaDraft *draft, const KafkaPiece *first, const KafkaPiece *end,
                                  uint32_t parts, Error *error);

void kafka_piece_write_header(const KafkaPiece *piece, const KafkaIdentity *identity,
                              int32_t sequence, uint8_t header[KAFKA_BATCH_HEADER_SIZE]);

void kafka_pieces_free(KafkaPiece *first, const KafkaPiece *end);

#endif
