// Finds where each partition starts and ends, and whether its position is still in the log.
#include "kproto/consumer/state.h"
#include "kproto/wire/codes.h"
#include "kproto/wire/offsets.h"

// Times before 1970 would be taken for the special ones.
static int64_t position_time_asked(const KafkaConsumer *consumer, Question question) {
    if (question == QUESTION_LATEST) return KAFKA_TIME_LATEST;
    if (question == QUESTION_EARLIEST) return KAFKA_TIME_EARLIEST;
    const KafkaConsumerOptions *options = &consumer->options;
    return MAX((question == QUESTION_START_TIME ? options->start : options->end).time_ms, 0);
}

static unsigned position_questions(const KafkaConsumer *consumer, const KafkaPartition *partition) {
    if (partition->phase == PHASE_VALIDATE) return 1u << QUESTION_EPOCH_END;
    const KafkaConsumerOptions *options = &consumer->options;
    bool needs_start = options->start.kind == KAFKA_BOUND_TIME && !partition->is_placed;
    bool needs_end = options->end.kind == KAFKA_BOUND_TIME && partition->end == KAFKA_NO_END;
    return 1u << QUESTION_LATEST | 1u << QUESTION_EARLIEST |
           (unsigned)needs_start << QUESTION_START_TIME | (unsigned)needs_end << QUESTION_END_TIME;
}

static bool position_send(KafkaConsumer *consumer, KafkaLink *link, Question question,
                          Error *error) {
    KafkaPartition *first = consumer->partitions, *end = first + consumer->partition_count;
    size_t count = 0;
    for (const KafkaPartition *partition = first; partition < end; partition++) {
        count += partition->ticket == consumer->tickets && partition->unanswered >> question & 1;
    }
    if (count == 0) return true;
    bool is_epoch = question == QUESTION_EPOCH_END;
    KafkaRequest request = {.api = is_epoch ? KAFKA_API_EPOCH_END : KAFKA_API_LIST_OFFSETS,
                            .ticket = consumer->tickets,
                            .purpose = question};
    WireWriter wire = kafka_connection_begin(&link->connection, request, consumer->now_ms);
    if (is_epoch) {
        kafka_epoch_end_write_head(&wire, consumer->topic, count);
    } else {
        kafka_list_offsets_write_head(&wire, consumer->topic, count,
                                      consumer->options.settings->read_committed);
    }
    for (const KafkaPartition *partition = first; partition < end; partition++) {
        if (partition->ticket != request.ticket || !(partition->unanswered >> question & 1)) {
            continue;
        }
        int32_t index = (int32_t)(partition - first);
        if (is_epoch) {
            kafka_epoch_end_write(&wire, index, partition->leader_epoch, partition->position_epoch);
        } else {
            kafka_list_offsets_write(&wire, index, partition->leader_epoch,
                                     position_time_asked(consumer, question));
        }
    }
    return kafka_connection_send(&link->connection, error);
}

bool kafka_position_ask(KafkaConsumer *consumer, KafkaLink *link, Error *error) {
    const KafkaConnection *connection = &link->connection;
    if (connection->pending_count + QUESTION_RECORDS > KAFKA_PIPELINE_MAX) return true;
    bool can_validate = connection->versions.of[KAFKA_API_EPOCH_END] != KAFKA_NO_VERSION;
    uint64_t ticket = ++consumer->tickets;
    unsigned asked = 0;
    for (uint32_t index = 0; index < consumer->partition_count; index++) {
        KafkaPartition *partition = &consumer->partitions[index];
        if (partition->link != link || !kafka_partition_is_free(consumer, partition)) continue;
        if (partition->phase == PHASE_VALIDATE &&
            (!can_validate || partition->position_epoch < 0)) {
            partition->phase = PHASE_READ;
        }
        if (partition->phase == PHASE_READ) continue;
        partition->ticket = ticket;
        partition->unanswered = position_questions(consumer, partition);
        asked |= partition->unanswered;
    }
    for (Question question = 0; question < QUESTION_RECORDS; question++) {
        if (asked >> question & 1 && !position_send(consumer, link, question, error)) return false;
    }
    return true;
}

// The offset that a bound stands for, or `otherwise` if it says nothing of this partition.
static int64_t position_resolve(const KafkaConsumer *consumer, const KafkaPartition *partition,
                                const KafkaBound *bound, Question time, int64_t otherwise) {
    const int64_t *answers = partition->answers;
    switch (bound->kind) {
    case KAFKA_BOUND_DEFAULT: break;
    case KAFKA_BOUND_EARLIEST: return answers[QUESTION_EARLIEST];
    case KAFKA_BOUND_LATEST: return answers[QUESTION_LATEST];
    case KAFKA_BOUND_TIME: return answers[time] >= 0 ? answers[time] : answers[QUESTION_LATEST];
    case KAFKA_BOUND_OFFSETS: {
        Bytes offsets = bound->offsets;
        int32_t index;
        for (int64_t offset; kafka_bound_next(&offsets, &index, &offset);) {
            if ((uint32_t)index == kafka_partition_index(consumer, partition)) otherwise = offset;
        }
    }
    }
    return otherwise;
}

static void position_find_end(const KafkaConsumer *consumer, KafkaPartition *partition) {
    const KafkaConsumerOptions *options = &consumer->options;
    int64_t limit = options->follow ? KAFKA_NO_END : partition->answers[QUESTION_LATEST];
    partition->awaits_end_time = options->follow && options->end.kind == KAFKA_BOUND_TIME &&
                                 partition->answers[QUESTION_END_TIME] < 0 &&
                                 kafka_consumer_wall_ms(consumer) < options->end.time_ms &&
                                 !partition->has_met_end_time;
    if (partition->awaits_end_time) return;
    int64_t end = position_resolve(consumer, partition, &options->end, QUESTION_END_TIME, limit);
    partition->end = MIN(end, limit);
}

static void position_find_start(const KafkaConsumer *consumer, KafkaPartition *partition) {
    partition->start = partition->answers[QUESTION_EARLIEST];
    if (!partition->is_added) {
        partition->start = position_resolve(consumer, partition, &consumer->options.start,
                                            QUESTION_START_TIME, partition->start);
    }
    partition->position = partition->given.offset = partition->start;
    partition->is_placed = true;
}

// The leader has refused the position, and the survey shows why.
static bool position_explain_refusal(KafkaConsumer *consumer, KafkaPartition *partition,
                                     Error *error) {
    int64_t earliest = partition->answers[QUESTION_EARLIEST];
    int64_t latest = partition->answers[QUESTION_LATEST], position = partition->position;
    const char *topic = consumer->options.topic;
    uint32_t index = kafka_partition_index(consumer, partition);
    if (position < earliest) {
        // Retention may move on before our first fetch, and then "earliest" moves with it.
        bool wants_earliest = consumer->options.start.kind <= KAFKA_BOUND_EARLIEST;
        if (!wants_earliest || partition->has_fetched || partition->is_resumed) {
            error_set(error, ERROR_DATA_LOST,
                      "topic \"%s\", partition %" PRIu32 " now starts at offset %" PRId64
                      ", so the %" PRId64 " offsets from %" PRId64 " were deleted unread",
                      topic, index, earliest, MIN(earliest, partition->end) - position, position);
            if (!kafka_trouble_gap(consumer, error)) return false;
        }
        if (partition->start == position) partition->start = earliest;
        partition->position = MIN(earliest, partition->end);
    } else if (position > latest) {
        error_set(error, ERROR_DATA_LOST,
                  "topic \"%s\", partition %" PRIu32 " ends at offset %" PRId64 ", %" PRId64
                  " short of offset %" PRId64 ", which was to be read next",
                  topic, index, latest, position - latest, position);
        if (!kafka_trouble_gap(consumer, error)) return false;
        if (partition->start == position) partition->start = latest;
        if (!consumer->options.follow) partition->end = latest;
        partition->position = latest;
    } else {
        partition->phase = PHASE_VALIDATE;
        return kafka_trouble_code(consumer, partition, KAFKA_OFFSET_OUT_OF_RANGE, error);
    }
    partition->position_epoch = -1;
    return true;
}

static bool position_resume(KafkaConsumer *consumer, KafkaPartition *partition, KafkaPosition saved,
                            Error *error) {
    const int64_t *answers = partition->answers;
    if (!partition->is_placed) return true;
    partition->is_resumed = saved.offset >= 0;
    if (saved.offset < 0) saved = (KafkaPosition){answers[QUESTION_EARLIEST], -1};
    partition->start = partition->position = saved.offset;
    partition->position_epoch = saved.epoch;
    partition->phase = PHASE_VALIDATE;
    bool is_there =
        saved.offset >= answers[QUESTION_EARLIEST] && saved.offset <= answers[QUESTION_LATEST];
    if (!is_there && !position_explain_refusal(consumer, partition, error)) return false;
    partition->given = (KafkaPosition){partition->position, partition->position_epoch};
    return true;
}

bool kafka_consumer_resume(KafkaConsumer *consumer, const KafkaPlace *place, Error *error) {
    Bytes id = kafka_consumer_topic_id(consumer);
    bool is_other = place->count > consumer->partition_count ||
                    (id.size > 0 && place->topic_id.size > 0 && !bytes_equal(id, place->topic_id));
    if (is_other) {
        error_set(error, ERROR_DATA_LOST,
                  "topic \"%s\" is not the one that this job was reading: it was deleted and "
                  "created again, or is on another cluster",
                  consumer->options.topic);
        if (!kafka_trouble_gap(consumer, error)) return false;
    }
    kafka_consumer_rewind(consumer, 0);
    for (uint32_t index = 0; index < consumer->partition_count; index++) {
        if (!kafka_share_has(consumer->options.share, index)) continue;
        KafkaPosition saved =
            index < place->count && !is_other ? place->positions[index] : (KafkaPosition){-1, -1};
        if (!position_resume(consumer, &consumer->partitions[index], saved, error)) return false;
    }
    return true;
}

static bool position_conclude_survey(KafkaConsumer *consumer, KafkaPartition *partition,
                                     Error *error) {
    if (partition->answers[QUESTION_EARLIEST] < 0 || partition->answers[QUESTION_LATEST] < 0) {
        error_set(error, ERROR_NETWORK, "its leader does not know where the log starts and ends");
        return kafka_trouble(consumer, partition, consumer->now_ms, error);
    }
    partition->phase = PHASE_VALIDATE;
    partition->readable = partition->answers[QUESTION_LATEST];
    partition->high_watermark = MAX(partition->high_watermark, partition->readable);
    if (!partition->is_placed || partition->awaits_end_time) position_find_end(consumer, partition);
    if (!partition->is_placed) {
        position_find_start(consumer, partition);
        kafka_trouble_end(consumer, partition);
    }
    bool was_refused = partition->was_refused;
    partition->was_refused = false;
    return !was_refused || position_explain_refusal(consumer, partition, error);
}

// A leader that does not know the epoch has nothing to say against the position.
static bool position_conclude_validation(KafkaConsumer *consumer, KafkaPartition *partition,
                                         Error *error) {
    int64_t end = partition->answers[QUESTION_EPOCH_END];
    partition->phase = PHASE_READ;
    if (end < 0 || end >= partition->position) return true;
    error_set(error, ERROR_DATA_LOST,
              "topic \"%s\", partition %" PRIu32 " was cut back to offset %" PRId64
              " by a new leader, after it had been read up to %" PRId64,
              consumer->options.topic, kafka_partition_index(consumer, partition), end,
              partition->position);
    if (!kafka_trouble_gap(consumer, error)) return false;
    if (!consumer->options.follow) partition->end = end; // What lies beyond came after our start.
    partition->position = end;
    partition->position_epoch = -1;
    return true;
}

static bool position_take_answer(KafkaConsumer *consumer, KafkaLink *link, KafkaOffsetAnswer answer,
                                 Error *error) {
    KafkaPartition *partition = kafka_link_claim(consumer, link, answer.partition);
    if (partition == NULL) return true;
    if (answer.code != KAFKA_OK) return kafka_trouble_code(consumer, partition, answer.code, error);
    partition->answers[link->connection.pending[0].purpose] = MIN(answer.offset, KAFKA_OFFSET_MAX);
    if (partition->unanswered != 0) return true;
    partition->ticket = 0;
    return partition->phase == PHASE_SURVEY
               ? position_conclude_survey(consumer, partition, error)
               : position_conclude_validation(consumer, partition, error);
}

bool kafka_position_hear(KafkaConsumer *consumer, KafkaLink *link, Error *error) {
    KafkaApi api = link->connection.pending[0].api;
    WireReader wire;
    bool is_whole;
    if (!kafka_connection_gather(&link->connection, &wire, &is_whole, error)) return false;
    if (!is_whole) return true;
    int32_t throttle_ms;
    uint32_t count = kafka_offsets_read_head(&wire, consumer->topic, &throttle_ms);
    for (; count > 0 && !wire.reader.failed; count--) {
        KafkaOffsetAnswer answer = kafka_offsets_read(&wire, api);
        if (!wire.reader.failed && !position_take_answer(consumer, link, answer, error)) {
            return false;
        }
    }
    if (!wire_check(&wire, kafka_api_name(api), error)) return false;
    kafka_connection_throttle(&link->connection, throttle_ms);
    return kafka_link_finish(consumer, link, false, error);
}
