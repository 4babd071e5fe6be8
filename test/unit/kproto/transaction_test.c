#include "test/unit/kproto/producing.h"

#define SENT(call) CHECK_OK(call, &rig.error)

enum { JOB_MESSAGES = 200, JOB_STRIDE = 20 };

// A marker is the number of messages that its commit makes in all.
static bool commit(Rig *rig, KafkaProducer *producer, int64_t until) {
    char marker[32];
    snprintf(marker, sizeof marker, "%" PRId64, until);
    return kafka_producer_commit(producer, bytes_of(marker), &rig->error);
}

static int64_t marker_of(const KafkaProducer *producer) {
    int64_t count = 0;
    Bytes marker = kafka_producer_marker(producer);
    CHECK(marker.size == 0 || number_parse_int64(marker, &count));
    return count;
}

// Goes on from the marker, and checks at each step that readers see what the markers say.
static bool job_resume(Rig *rig, KafkaTenure *tenure, bool *is_right) {
    KafkaProducer *producer = rig_open(rig, tenure);
    if (producer == NULL) return false;
    int64_t count = marker_of(producer);
    bool is_sound = true;
    for (; is_sound && count < JOB_MESSAGES; count += JOB_STRIDE) {
        *is_right &= rig_holds(rig, count);
        is_sound = rig_send(rig, producer, count, count + 2) &&
                   kafka_producer_flush(producer, &rig->error) &&
                   rig_send(rig, producer, count + 2, count + JOB_STRIDE) &&
                   commit(rig, producer, count + JOB_STRIDE);
    }
    kafka_producer_close(producer);
    return is_sound;
}

// Returns the run's trace. After a crash the job starts as a new copy.
static uint64_t job_run(uint64_t seed, unsigned fault_percent, uint64_t steps, bool *has_crashed) {
    Rig rig;
    rig_start(&rig, seed);
    rig.controls->fault_percent = fault_percent;
    rig.controls->is_old = seed % 5 == 4;
    rig.controls->steps_to_crash = steps;
    KafkaTenure tenure = {0};
    bool is_right = true;
    *has_crashed = false;
    while (!job_resume(&rig, &tenure, &is_right)) {
        if (rig.controls->has_crashed) {
            *has_crashed = true;
            rig.controls->has_crashed = false;
            tenure = (KafkaTenure){0};
        } else if (!EXPECT_ERROR(&rig.error, ERROR_NETWORK, "")) {
            is_right = false;
            break;
        }
    }
    EXPECT_THAT(is_right && rig_holds(&rig, JOB_MESSAGES), "seed %" PRIu64 ", step %" PRIu64, seed,
                steps);
    uint64_t trace = rig.controls->trace;
    scripted_destroy(rig.cluster);
    return trace;
}

TEST(a_crash_at_any_step_loses_and_repeats_nothing) {
    uint64_t steps = 0;
    for (bool has_crashed = true; has_crashed;) {
        job_run(1, 0, ++steps, &has_crashed);
    }
    EXPECT(steps > 100);
}

TEST(faults_and_a_crash_lose_and_repeat_nothing) {
    bool has_crashed;
    for (int round = 0; round < 150; round++) {
        job_run(test_random(), 3 + test_random_below(12), test_random_below(400), &has_crashed);
    }
}

TEST(a_seed_replays) {
    bool has_crashed;
    uint64_t trace = job_run(7, 10, 90, &has_crashed);
    EXPECT(job_run(7, 10, 90, &has_crashed) == trace);
    EXPECT(job_run(8, 10, 90, &has_crashed) != trace);
}

TEST(a_late_request_cannot_touch_the_next_transaction) {
    const KafkaApi apis[] = {KAFKA_API_END_TXN, KAFKA_API_TXN_OFFSET_COMMIT};
    for (unsigned lag = 1; lag < 40; lag++) {
        for (size_t row = 0; row < 2 * COUNT_OF(apis); row++) {
            Rig rig;
            rig_start(&rig, 1);
            rig.controls->is_old = row >= COUNT_OF(apis);
            rig.controls->next[apis[row % COUNT_OF(apis)]] = SCRIPTED_STRAY;
            rig.controls->stray_lag = lag;
            KafkaTenure tenure = {0};
            KafkaProducer *producer = rig_open(&rig, &tenure);
            SENT(rig_send(&rig, producer, 0, 10) && commit(&rig, producer, 10));
            bool goes_on =
                rig_send(&rig, producer, 10, 20) && kafka_producer_flush(producer, &rig.error);
            EXPECT(rig_holds(&rig, 10));
            goes_on = goes_on && commit(&rig, producer, 20);
            EXPECT(goes_on != rig.controls->is_old); // An old broker cannot renew an epoch safely.
            if (!goes_on) EXPECT_ERROR(&rig.error, ERROR_NETWORK, "");
            kafka_producer_close(producer);
            producer = rig_open(&rig, &tenure);
            EXPECT_INT(marker_of(producer), goes_on ? 20 : 10);
            kafka_producer_close(producer);
            scripted_destroy(rig.cluster);
        }
    }
}

TEST(a_producer_that_paused_past_the_timeout_resumes) {
    Rig rig;
    rig_start(&rig, 1);
    KafkaTenure tenure = {0};
    KafkaProducer *producer = rig_open(&rig, &tenure);
    SENT(rig_send(&rig, producer, 0, 10) && commit(&rig, producer, 10));
    SENT(rig_send(&rig, producer, 10, 20) && kafka_producer_flush(producer, &rig.error));
    scripted_pass(rig.cluster, 61000);
    EXPECT(!commit(&rig, producer, 20));
    EXPECT_ERROR(&rig.error, ERROR_NETWORK, "transaction.timeout.ms=60000");
    kafka_producer_close(producer);
    bool is_right = true;
    EXPECT(job_resume(&rig, &tenure, &is_right) && is_right);
    scripted_destroy(rig.cluster);
}

TEST(an_older_copy_is_fenced_and_never_takes_the_job_back) {
    for (int has_expired = 0; has_expired < 2; has_expired++) {
        Rig rig;
        rig_start(&rig, 1);
        KafkaTenure older = {0}, newer = {0};
        KafkaProducer *first = rig_open(&rig, &older);
        SENT(rig_send(&rig, first, 0, 30) && kafka_producer_flush(first, &rig.error));
        KafkaProducer *second = rig_open(&rig, &newer);
        SENT(rig_send(&rig, second, 0, 10) && commit(&rig, second, 10));
        SENT(rig_send(&rig, second, 10, 20) && kafka_producer_flush(second, &rig.error));
        if (has_expired) scripted_forget_offsets(rig.cluster, "job.marks.owner");
        EXPECT(!commit(&rig, first, 30));
        EXPECT_ERROR(&rig.error, ERROR_FENCED, "a newer copy");
        kafka_producer_close(first);
        EXPECT(rig_open(&rig, &older) == NULL);
        EXPECT_ERROR(&rig.error, ERROR_FENCED, "a newer copy");
        SENT(commit(&rig, second, 20));
        EXPECT(rig_holds(&rig, 20));
        kafka_producer_close(second);
        scripted_destroy(rig.cluster);
    }
}

TEST(an_idle_producer_begins_no_transaction_and_still_hears_of_a_newer_copy) {
    Rig rig;
    rig_start(&rig, 1);
    KafkaTenure older = {0}, newer = {0};
    KafkaProducer *first = rig_open(&rig, &older);
    scripted_pass(rig.cluster, 100000);
    SENT(kafka_producer_commit(first, BYTES(""), &rig.error) &&
         kafka_producer_check(first, &rig.error));
    const uint64_t *requests = rig.controls->requests;
    EXPECT_INT(requests[KAFKA_API_ADD_OFFSETS] + requests[KAFKA_API_END_TXN], 0);
    kafka_producer_close(rig_open(&rig, &newer));
    scripted_pass(rig.cluster, 5000);
    EXPECT(!kafka_producer_check(first, &rig.error));
    EXPECT_ERROR(&rig.error, ERROR_FENCED, "\"job\"");
    kafka_producer_close(first);
    scripted_destroy(rig.cluster);
}

TEST(closing_aborts_so_that_readers_need_not_wait) {
    Rig rig;
    rig_start(&rig, 1);
    KafkaTenure tenure = {0};
    KafkaProducer *producer = rig_open(&rig, &tenure), *plain = rig_open(&rig, NULL);
    SENT(rig_send(&rig, producer, 0, 50) && kafka_producer_flush(producer, &rig.error));
    SENT(rig_send(&rig, plain, 0, 10) && kafka_producer_flush(plain, &rig.error));
    EXPECT(rig_holds(&rig, 0));
    kafka_producer_close(producer);
    EXPECT(rig_holds(&rig, 10));
    kafka_producer_close(plain);
    scripted_destroy(rig.cluster);
}
