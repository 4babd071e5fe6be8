// protobuf-c, with an allocator that only moves a pointer, so that malloc is not what is timed.
#include "base/common.h"
#include "payment.pb-c.h"
#include "test/bench/parts/contest.h"

typedef struct {
    uint64_t words[512];
    size_t used;
} Pool;

static void *pool_allocate(void *context, size_t size) {
    Pool *pool = context;
    void *piece = pool->words + pool->used;
    pool->used += (size + sizeof(uint64_t) - 1) / sizeof(uint64_t);
    CHECK(pool->used <= COUNT_OF(pool->words));
    return piece;
}

static void pool_free(void *context, void *piece) {
    (void)context, (void)piece;
}

static void tally_string(Tally *tally, size_t record, const char *text) {
    if (text != NULL) tally_text(tally, record, text, strlen(text));
}

void protobuf_c_read(const void *input, Tally *tally) {
    const Records *records = input;
    Pool pool;
    ProtobufCAllocator allocator = {pool_allocate, pool_free, &pool};
    for (size_t at = 0; at < records->count; at++) {
        Record record = records->items[at];
        pool.used = 0;
        Payment *payment = payment__unpack(&allocator, record.size, (const uint8_t *)record.data);
        CHECK(payment != NULL);
        tally_string(tally, at, payment->merchant);
        tally_double(tally, at, payment->amount);
        tally_string(tally, at, payment->event_time);
        if (!records->reads_all) continue;
        tally_integer(tally, at, (uint64_t)payment->id);
        tally_integer(tally, at, (uint64_t)payment->customer);
        tally_string(tally, at, payment->country);
        tally_string(tally, at, payment->status);
        tally_string(tally, at, payment->card->brand);
        tally_string(tally, at, payment->card->last4);
        tally_string(tally, at, payment->note);
        for (size_t tag = 0; tag < payment->n_tags; tag++) {
            tally_string(tally, at, payment->tags[tag]);
        }
    }
}
