#include "engine/source/topics.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/pack.h"
#include "engine/source/kafka_chunk.h"

enum {
    SEARCH_INTERVAL_MS = 2000,
    SEARCH_TIMEOUT_MS = 1000,
    // Each topic has connections of its own, so a quiet source looks at them in turn, and rests
    // longer after each round that finds nothing.
    REST_MS_MAX = 20,
};

typedef struct {
    Source *source;
    uint32_t *numbers; // Of its partitions among ours.
    uint32_t partition_count;
    bool has_ended;
} Member;

typedef struct {
    Source source;
    KafkaSourceOptions options;
    KafkaSettings settings;
    KafkaAccess access;
    KafkaAdmin *admin;
    Bytes pattern;
    const char **written;
    size_t written_count;
    Arena arena;
    Member *members;
    uint32_t member_count, turn;
    int64_t searched_ms;
} TopicsSource;

typedef struct {
    Chunk chunk;
    Source *owner;
    Chunk *inner;
} TopicsChunk;

static bool topics_number_partitions(TopicsSource *topics, Member *member, Error *error) {
    while (member->partition_count < member->source->partition_count) {
        uint32_t *numbers = arena_grow_array(&topics->arena, member->numbers,
                                             member->partition_count, sizeof *numbers, error);
        if (numbers == NULL) return false;
        member->numbers = numbers;
        numbers[member->partition_count++] = topics->source.partition_count++;
    }
    return true;
}

static Member *topics_find(const TopicsSource *topics, Bytes name) {
    for (uint32_t at = 0; at < topics->member_count; at++) {
        if (bytes_equal(bytes_of(topics->members[at].source->name), name)) {
            return &topics->members[at];
        }
    }
    return NULL;
}

static Source *topics_open_one(TopicsSource *topics, Bytes name, Error *error) {
    KafkaSourceOptions options = topics->options;
    Bytes brokers = topics->access.brokers;
    options.uri =
        arena_printf(&topics->arena, error, KAFKA_URI_PREFIX "%.*s/%.*s", (int)brokers.size,
                     (const char *)brokers.data, (int)name.size, (const char *)name.data);
    return options.uri == NULL ? NULL : kafka_source_open(&options, error);
}

static bool topics_add(TopicsSource *topics, Bytes name, Error *error) {
    Member *members = arena_grow_array(&topics->arena, topics->members, topics->member_count,
                                       sizeof *members, error);
    if (members == NULL) return false;
    topics->members = members;
    Member *member = &members[topics->member_count];
    *member = (Member){.source = topics_open_one(topics, name, error)};
    if (member->source == NULL) return false;
    topics->member_count++;
    return topics_number_partitions(topics, member, error);
}

static bool topics_want(const TopicsSource *topics, const KafkaListedTopic *topic) {
    Bytes name = bytes_of(topic->name);
    for (size_t at = 0; at < topics->written_count; at++) {
        if (strcmp(topics->written[at], topic->name) == 0) return false;
    }
    return !topic->is_internal && topic_matches(topics->pattern, name) &&
           topics_find(topics, name) == NULL;
}

// Leaves the new topics that match. They are counted first, since each takes a while to open.
static bool topics_sift(const TopicsSource *topics, KafkaListedTopic *listed, size_t *count,
                        Error *error) {
    size_t kept = 0;
    for (size_t at = 0; at < *count; at++) {
        if (topics_want(topics, &listed[at])) listed[kept++] = listed[at];
    }
    *count = kept;
    return topics->member_count + kept <= PATTERN_TOPICS_MAX ||
           error_set(error, ERROR_LIMIT, "more than %d topics match \"%.*s\"", PATTERN_TOPICS_MAX,
                     BYTES_SHOWN(topics->pattern));
}

// An outage is for the topics that are being read to bear and report.
static bool topics_search(TopicsSource *topics, bool is_first, Error *error) {
    Arena arena = {0};
    KafkaListedTopic *listed;
    size_t count = 0;
    bool is_well = kafka_admin_list(topics->admin, &arena, &listed, &count, error) &&
                   topics_sift(topics, listed, &count, error);
    for (size_t at = 0; is_well && at < count; at++) {
        is_well = topics_find(topics, bytes_of(listed[at].name)) != NULL || // Listed twice.
                  topics_add(topics, bytes_of(listed[at].name), error);
    }
    arena_release(&arena);
    topics->searched_ms = clock_steady_ms();
    return is_well || (!is_first && error->code == ERROR_BROKER_LOST);
}

static bool topics_search_if_due(TopicsSource *topics, Error *error) {
    return !topics->options.follow || topics->options.end.kind != KAFKA_BOUND_DEFAULT ||
           clock_steady_ms() - topics->searched_ms < SEARCH_INTERVAL_MS ||
           topics_search(topics, false, error);
}

static bool topics_rest(const TopicsSource *topics, const Latch *interrupt, int64_t rest_ms,
                        Error *error) {
    latch_wait(interrupt != NULL ? interrupt : topics->options.stop, rest_ms);
    return latch_check(topics->options.stop, error) && latch_check(interrupt, error);
}

static SourceStatus topics_wrap(TopicsSource *topics, Member *member, Chunk *inner, Chunk **chunk,
                                Error *error) {
    TopicsChunk *own = topics_number_partitions(topics, member, error)
                           ? memory_allocate(1, sizeof *own, error)
                           : NULL;
    if (own == NULL) {
        member->source->methods->release(member->source, inner);
        return SOURCE_FAILED;
    }
    *own = (TopicsChunk){*inner, member->source, inner};
    own->chunk.partition = member->numbers[inner->partition];
    *chunk = &own->chunk;
    return SOURCE_CHUNK;
}

static void topics_note_outage(TopicsSource *topics) {
    const Error *outage = NULL;
    for (uint32_t at = 0; outage == NULL && at < topics->member_count; at++) {
        if (!topics->members[at].has_ended) outage = topics->members[at].source->outage;
    }
    topics->source.outage = outage;
}

// Asks each topic once, starting after the one that last gave a chunk.
static SourceStatus topics_go_round(TopicsSource *topics, const Latch *interrupt, Chunk **chunk,
                                    Error *error) {
    bool is_over = topics->member_count > 0;
    for (uint32_t asked = 0; asked < topics->member_count; asked++) {
        topics->turn = (topics->turn + 1) % topics->member_count;
        Member *member = &topics->members[topics->turn];
        if (member->has_ended) continue;
        Chunk *inner;
        SourceStatus status =
            member->source->methods->next(member->source, 0, interrupt, &inner, error);
        if (status == SOURCE_CHUNK) return topics_wrap(topics, member, inner, chunk, error);
        if (status == SOURCE_FAILED) return status;
        member->has_ended = status == SOURCE_END;
        is_over &= member->has_ended;
    }
    return is_over ? SOURCE_END : SOURCE_QUIET;
}

static SourceStatus topics_next(Source *source, int64_t timeout_ms, const Latch *interrupt,
                                Chunk **chunk, Error *error) {
    TopicsSource *topics = (TopicsSource *)source;
    int64_t until_ms = timeout_ms < 0 ? INT64_MAX : clock_steady_ms() + timeout_ms;
    for (int64_t rest_ms = 1;; rest_ms = MIN(rest_ms + 1, REST_MS_MAX)) {
        if (!topics_search_if_due(topics, error)) return SOURCE_FAILED;
        SourceStatus status = topics_go_round(topics, interrupt, chunk, error);
        topics_note_outage(topics);
        int64_t left_ms = until_ms - clock_steady_ms();
        if (status != SOURCE_QUIET || left_ms <= 0) return status;
        if (!topics_rest(topics, interrupt, MIN(rest_ms, left_ms), error)) return SOURCE_FAILED;
    }
}

typedef struct {
    Sampler sampler;
    bool has_records, enough;
} Showing;

static bool topics_show(void *context, const Chunk *chunk, bool *enough, Error *error) {
    Showing *showing = context;
    showing->has_records |= chunk->count > 0;
    bool is_well = showing->sampler.visit(showing->sampler.context, chunk, enough, error);
    showing->enough = *enough;
    return is_well;
}

// Each topic gives a whole sample, since each may be another table's, and none is waited for alone.
static bool topics_sample(Source *source, uint64_t count, Sampler sampler, Error *error) {
    TopicsSource *topics = (TopicsSource *)source;
    Showing showing = {.sampler = sampler};
    for (;;) {
        for (uint32_t at = 0; !showing.enough && at < topics->member_count; at++) {
            Source *member = topics->members[at].source;
            member->endless = false;
            bool is_well =
                member->methods->sample(member, count, (Sampler){topics_show, &showing}, error);
            member->endless = source->endless;
            if (!is_well) return false;
        }
        if (showing.has_records || count == 0 || !source->endless) return true;
        if (!topics_rest(topics, NULL, SEARCH_INTERVAL_MS / 10, error) ||
            !topics_search_if_due(topics, error)) {
            return false;
        }
    }
}

static bool topics_load(Source *source, Chunk *chunk, Error *error) {
    (void)source;
    TopicsChunk *own = (TopicsChunk *)chunk;
    uint32_t number = chunk->partition;
    bool is_sound = own->owner->methods->load(own->owner, own->inner, error);
    *chunk = *own->inner;
    chunk->partition = number;
    return is_sound;
}

static bool topics_add_lanes(Source *source, const Chunk *chunk, uint32_t first, LaneSet lanes,
                             Batch *batch, Arena *arena, Error *error) {
    (void)source;
    const TopicsChunk *own = (const TopicsChunk *)chunk;
    return own->owner->methods->add_lanes(own->owner, own->inner, first, lanes, batch, arena,
                                          error);
}

static Place topics_locate(Source *source, const Chunk *chunk, uint32_t record) {
    (void)source;
    const TopicsChunk *own = (const TopicsChunk *)chunk;
    return own->owner->methods->locate(own->owner, own->inner, record);
}

static void topics_release(Source *source, Chunk *chunk) {
    (void)source;
    TopicsChunk *own = (TopicsChunk *)chunk;
    own->owner->methods->release(own->owner, own->inner);
    memory_free(own);
}

static bool topics_rewind(Source *source, Error *error) {
    TopicsSource *topics = (TopicsSource *)source;
    for (uint32_t at = 0; at < topics->member_count; at++) {
        Member *member = &topics->members[at];
        member->has_ended = false;
        if (!member->source->methods->rewind(member->source, error)) return false;
    }
    return true;
}

static void topics_close(Source *source) {
    TopicsSource *topics = (TopicsSource *)source;
    for (uint32_t at = 0; at < topics->member_count; at++) {
        topics->members[at].source->methods->close(topics->members[at].source);
    }
    kafka_admin_close(topics->admin);
    arena_release(&topics->arena);
    memory_free(topics);
}

static bool topics_save(Source *source, Buffer *place, Error *error) {
    TopicsSource *topics = (TopicsSource *)source;
    Buffer own = {0};
    bool is_well = true;
    buffer_append(place, TOPICS_PLACE_MARK);
    buffer_append_varint(place, topics->member_count);
    for (uint32_t at = 0; is_well && at < topics->member_count; at++) {
        const Member *member = &topics->members[at];
        own.size = 0;
        is_well = member->source->methods->save(member->source, &own, error);
        pack_bytes(place, bytes_of(member->source->name));
        pack_bytes(place, buffer_bytes(&own));
        buffer_append_varint(place, member->partition_count);
        for (uint32_t partition = 0; partition < member->partition_count; partition++) {
            buffer_append_varint(place, member->numbers[partition]);
        }
    }
    buffer_release(&own);
    return is_well && buffer_check(place, error);
}

// A topic that has gone is a gap. If that is to be borne, all partitions are numbered afresh.
static bool topics_resume_one(TopicsSource *topics, const TopicPlace *saved, bool *is_whole,
                              Error *error) {
    Member *member = topics_find(topics, saved->name);
    if (member == NULL || member->source->partition_count < saved->partition_count) {
        *is_whole = false;
    }
    if (member != NULL) return member->source->methods->resume(member->source, saved->place, error);
    error_set(error, ERROR_DATA_LOST,
              "topic \"%.*s\", which the job was reading, is gone or no longer matches",
              BYTES_SHOWN(saved->name));
    if (!topics->options.continue_on_gap) {
        return error_hint(error, "to go on without it, add --on-gap continue");
    }
    warnings_give(topics->options.warnings, error);
    return true;
}

static bool topics_renumber(TopicsSource *topics, const TopicsPlace *place, Error *error) {
    topics->source.partition_count = 0;
    for (uint32_t at = 0; at < topics->member_count; at++) {
        topics->members[at] = (Member){.source = topics->members[at].source};
    }
    for (const TopicPlace *saved = place->topics; saved < place->topics + place->count; saved++) {
        Member *member = topics_find(topics, saved->name);
        uint32_t first = topics->source.partition_count;
        if (!topics_number_partitions(topics, member, error)) return false;
        memcpy(member->numbers, saved->numbers, saved->partition_count * sizeof *saved->numbers);
        member->partition_count = saved->partition_count;
        topics->source.partition_count = first + saved->partition_count;
    }
    for (uint32_t at = 0; at < topics->member_count; at++) {
        if (!topics_number_partitions(topics, &topics->members[at], error)) return false;
    }
    return true;
}

// A topic that the place lacks has appeared since, so it is read from its start.
static bool topics_resume(Source *source, Bytes packed, Error *error) {
    TopicsSource *topics = (TopicsSource *)source;
    if (packed.size == 0) return true;
    TopicsPlace place;
    if (!topics_place_unpack(packed, &place, &topics->arena, error)) return false;
    bool is_whole = true;
    for (uint32_t at = 0; at < topics->member_count; at++) {
        KafkaConsumer *consumer = ((KafkaSource *)topics->members[at].source)->consumer;
        KafkaPlace start = {.topic_id = kafka_consumer_topic_id(consumer)};
        if (!kafka_consumer_resume(consumer, &start, error)) return false;
    }
    for (uint32_t at = 0; at < place.count; at++) {
        if (!topics_resume_one(topics, &place.topics[at], &is_whole, error)) return false;
    }
    return !is_whole || topics_renumber(topics, &place, error);
}

static void topics_announce(Source *source, const char *job) {
    TopicsSource *topics = (TopicsSource *)source;
    for (uint32_t at = 0; at < topics->member_count; at++) {
        topics->members[at].source->methods->announce(topics->members[at].source, job);
    }
}

// FROM calls it by what comes before the first wildcard: `shop` for `shop.*`.
static const char *pattern_name(Bytes pattern, Arena *arena, Error *error) {
    size_t size = strcspn((const char *)pattern.data, "*?,");
    while (size > 0 && strchr("._-", pattern.data[size - 1]) != NULL) {
        size--;
    }
    return size == 0 ? "topics"
                     : arena_printf(arena, error, "%.*s", (int)size, (const char *)pattern.data);
}

static bool topics_check(const TopicsSource *topics, Error *error) {
    const KafkaSourceOptions *options = &topics->options;
    if (options->start.kind == KAFKA_BOUND_OFFSETS || options->end.kind == KAFKA_BOUND_OFFSETS) {
        error_set(error, ERROR_USAGE, "offsets belong to one topic, and a pattern names many");
        return error_hint(error, "start or end at a time");
    }
    bool is_legal = strchr(options->uri, '@') == NULL;
    for (size_t at = 0; at < topics->pattern.size; at++) {
        Bytes letter = {topics->pattern.data + at, 1};
        is_legal &= kafka_name_is_legal(letter, 1) || strchr("*?,", letter.data[0]) != NULL;
    }
    if (is_legal) return true;
    error_set(error, ERROR_USAGE, "a pattern has only a topic's characters, *, ? and commas");
    return error_hint(error, "write 'kafka://host:port/shop.*'");
}

static bool topics_start(TopicsSource *topics, const char *const *written, size_t written_count,
                         Error *error) {
    topics->written = arena_reserve_array(&topics->arena, written_count, sizeof *written, error);
    topics->source.name = pattern_name(topics->pattern, &topics->arena, error);
    if (topics->written == NULL || topics->source.name == NULL) return false;
    for (size_t at = 0; at < written_count; at++) {
        if (written[at] == NULL || !uri_is_kafka(written[at])) continue;
        topics->written[topics->written_count++] = strrchr(written[at], '/') + 1;
    }
    topics->admin = kafka_admin_open(&topics->access, error);
    if (topics->admin == NULL || !topics_search(topics, true, error)) return false;
    if (topics->member_count == 0 && !topics->options.follow) {
        error_set(error, ERROR_SOURCE, "no topic matches \"%.*s\"", BYTES_SHOWN(topics->pattern));
        return error_hint(error, "with --follow, weir waits for one");
    }
    topics->options.start = (KafkaBound){0};
    topics->options.start_patience_ms = topics->options.patience_ms;
    topics->access.timeout_ms = SEARCH_TIMEOUT_MS;
    kafka_admin_close(topics->admin);
    topics->admin = kafka_admin_open(&topics->access, error);
    return topics->admin != NULL;
}

Source *topics_source_open(const KafkaSourceOptions *options, const char *const *written,
                           size_t written_count, Error *error) {
    static const SourceMethods methods = {.sample = topics_sample,
                                          .next = topics_next,
                                          .load = topics_load,
                                          .add_lanes = topics_add_lanes,
                                          .locate = topics_locate,
                                          .release = topics_release,
                                          .rewind = topics_rewind,
                                          .close = topics_close,
                                          .resume = topics_resume,
                                          .save = topics_save,
                                          .announce = topics_announce};
    TopicsSource *topics = memory_allocate(1, sizeof *topics, error);
    if (topics == NULL) return NULL;
    topics->source = (Source){&methods, .backlog_unit = "records", .endless = options->follow,
                              .can_rewind = true, .can_resume = true};
    topics->options = *options;
    topics->settings = options->settings != NULL ? *options->settings : kafka_settings_default();
    topics->access = (KafkaAccess){.settings = &topics->settings,
                                   .timeout_ms = options->start_patience_ms,
                                   .stop = options->stop};
    topics->pattern = bytes_of(options->uri + strlen(KAFKA_URI_PREFIX));
    bytes_cut(&topics->pattern, '/', &topics->access.brokers);
    if (topics_check(topics, error) && topics_start(topics, written, written_count, error)) {
        return &topics->source;
    }
    topics_close(&topics->source);
    return NULL;
}
