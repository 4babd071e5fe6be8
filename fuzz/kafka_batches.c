// A partition's share of a Fetch reply, cut into runs and opened. However it arrives and wherever
// runs end, it must give the same records. The first byte chooses options, the second the position,
// and the third how many aborted transactions precede the batches.
#include "base/hash.h"
#include "fuzz/fuzz.h"
#include "kproto/log/cutter.h"
#include "kproto/log/records.h"
#include "kproto/wire/fetch.h"

typedef struct {
    bool is_sound;
    int64_t position;
    uint64_t digest;
} Outcome;

static void digest_records(const KafkaRecords *records, const KafkaLoad *load, uint64_t *digest) {
    for (uint32_t index = 0; index < records->count; index++) {
        KafkaRecord record = kafka_records_at(records, index);
        CHECK(record.offset >= load->from && record.offset < load->until);
        CHECK(load->keep_empty || records->values[index].size > 0);
        *digest = hash_bytes(records->values[index], *digest + (uint64_t)record.offset);
        if (record.key.data != NULL) *digest = hash_bytes(record.key, *digest);
        Bytes noted = BYTES("");
        for (uint32_t count = 0; count < record.header_count; count++) {
            KafkaHeader header = kafka_header_next(&record.headers);
            if (!bytes_equal(header.name, load->noted_header)) continue;
            noted = header.value.data != NULL ? header.value : BYTES("");
        }
        CHECK(!record.headers.failed);
        CHECK(bytes_equal(noted, records->noted != NULL ? records->noted[index] : BYTES("")));
    }
}

static Outcome read_share(Reader input, size_t piece, size_t run_bytes) {
    uint8_t options = reader_uint8(&input);
    KafkaCutter cutter = {.position = reader_uint8(&input),
                          .end = options & 4 ? 300 : INT64_MAX,
                          .end_time_ms = options & 8 ? 2000 : INT64_MAX,
                          .run_bytes = run_bytes,
                          .check_crcs = options & 1};
    KafkaLoad load = {.until = cutter.position,
                      .check_crcs = cutter.check_crcs,
                      .keep_empty = options & 2,
                      .batch_bytes_max = 64 * KIB,
                      .noted_header = BYTES("id")};
    Bytes aborted = reader_bytes(&input, reader_uint8(&input) % 8u * KAFKA_ABORTED_SIZE);
    Bytes rest = reader_rest(&input);
    KafkaRecords records = {0};
    Buffer run = {0};
    Error error = {0};
    Outcome outcome = {.is_sound = kafka_cutter_start(&cutter, rest.size, aborted, &error)};
    while (outcome.is_sound && !cutter.finished) {
        size_t wanted;
        KafkaCut cut = kafka_cutter_next(&cutter, &run, &wanted, &error);
        outcome.is_sound = cut != KAFKA_CUT_FAILED;
        if (cut == KAFKA_CUT_MORE) {
            CHECK(wanted > 0 && wanted <= rest.size && wanted <= run.capacity - run.size);
            memcpy(run.data + run.size, rest.data, MIN(wanted, piece));
            kafka_cutter_received(&cutter, &run, MIN(wanted, piece));
            rest = bytes_drop(rest, MIN(wanted, piece));
        } else if (cut == KAFKA_CUT_RUN) {
            load.from = load.until;
            load.until = cutter.position;
            CHECK(load.from <= load.until && load.until <= cutter.end);
            outcome.is_sound = kafka_records_load(&records, buffer_bytes(&run), &load, &error);
            digest_records(&records, &load, &outcome.digest);
            run.size = 0;
        }
    }
    CHECK(outcome.is_sound == (error.code == ERROR_NONE));
    outcome.position = cutter.position;
    kafka_cutter_release(&cutter);
    kafka_records_release(&records);
    buffer_release(&run);
    return outcome;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Reader input = {.input = {data, size}};
    Outcome whole = read_share(input, SIZE_MAX, MIB), pieces = read_share(input, 7, 1);
    CHECK(whole.is_sound == pieces.is_sound);
    CHECK(!whole.is_sound || (whole.position == pieces.position && whole.digest == pieces.digest));
    return 0;
}
