#include "engine/sink/sinks.h"

#include <sys/stat.h>

#include "engine/file/listing.h"
#include "engine/source/topics.h"

// After SIGINT or SIGTERM, the last commit is given so long to get through an outage.
enum { STOP_GRACE_MS = 10000 };

const char *sink_short_name(const Sink *sink) {
    const char *slash = strrchr(sink->name, '/');
    return slash == NULL ? sink->name : slash + 1;
}

static bool paths_are_one_file(const char *left, const char *right) {
    struct stat ours, theirs;
    return strcmp(left, right) == 0 ||
           (stat(left, &ours) == 0 && stat(right, &theirs) == 0 && ours.st_ino == theirs.st_ino &&
            ours.st_dev == theirs.st_dev);
}

static Sink *sinks_find(const Sinks *sinks, const char *name, bool is_topic) {
    for (uint32_t at = 0; at < sinks->count; at++) {
        Sink *known = sinks->all[at];
        // Only the caller knows what a closed pipe means, and how to share a terminal.
        if (known->is_topic != is_topic || (at == 0 && strcmp(known->name, "-") == 0)) continue;
        if (is_topic ? strcmp(known->name, name) == 0 : paths_are_one_file(known->name, name)) {
            return known;
        }
    }
    return NULL;
}

static Sink *sinks_keep(Sinks *sinks, Sink *opened) {
    if (opened != NULL) sinks->all[sinks->count++] = opened;
    return opened;
}

static Sink *sinks_add_topic(Sinks *sinks, const char *uri, Error *error) {
    Bytes brokers, topic;
    if (!kafka_uri_split(uri, "sink", &brokers, &topic, error)) return NULL;
    const char *name = (const char *)topic.data;
    if (sinks->first_topic == NULL) {
        sinks->first_topic = name;
        sinks->access.brokers = brokers;
    } else if (!bytes_equal(brokers, sinks->access.brokers)) {
        error_set(error, ERROR_USAGE, "topics \"%s\" and \"%s\" are given different brokers",
                  sinks->first_topic, name);
        error_hint(error, "one transaction holds all that a query writes, so name the same ones");
        return NULL;
    }
    Sink *known = sinks_find(sinks, name, true);
    if (known != NULL) return known;
    return sinks_keep(sinks, sink_open_topic(sinks->settings, name, &sinks->producer,
                                             sinks->facts[sinks->count].id, error));
}

static Sink *sinks_add(Sinks *sinks, const char *uri, bool replaces, Error *error) {
    const QuerySettings *settings = sinks->settings;
    if (uri_is_kafka(uri)) return sinks_add_topic(sinks, uri, error);
    const char *path = file_uri_path(uri), *scheme_end = strstr(path, "://");
    if (scheme_end != NULL) { // The rest of a URL may hold a password.
        error_set(error, ERROR_USAGE, "weir cannot write to %.*s://", (int)(scheme_end - path),
                  path);
        error_hint(error, "a sink is kafka://HOST:PORT/TOPIC, a path, or - for standard output");
        return NULL;
    }
    Sink *known = sinks_find(sinks, path, false);
    if (known != NULL) return known;
    struct stat status;
    bool is_kept = settings->commit.path != NULL && strcmp(path, "-") != 0 &&
                   (stat(path, &status) != 0 || S_ISREG(status.st_mode));
    return sinks_keep(
        sinks, (is_kept ? sink_open_kept : sink_open_plain)(settings, path, replaces, error));
}

bool sinks_open(Sinks *sinks, const QuerySettings *settings, Error *error) {
    *sinks = (Sinks){.settings = settings,
                     .access = {.settings = &settings->sink.kafka,
                                .timeout_ms = settings_patience_ms(settings),
                                .stop = settings->stop,
                                .stop_grace_ms = STOP_GRACE_MS,
                                .warnings = settings->warnings}};
    const char *uri = settings->sink.uri;
    bool is_whole_answer = !settings->follow && !settings->commit.pauses_at_end;
    sinks->results = uri == NULL || strcmp(uri, "-") == 0
                         ? sinks_keep(sinks, sink_open_caller(settings, error))
                         : sinks_add(sinks, uri, is_whole_answer, error);
    if (sinks->results == NULL) return false;
    if (settings->dead_letter_path != NULL) {
        sinks->dead_letters = sinks_add(sinks, settings->dead_letter_path, false, error);
        if (sinks->dead_letters == NULL) return false;
    }
    if (settings->late_path == NULL) return true;
    sinks->late = sinks_add(sinks, settings->late_path, false, error);
    return sinks->late != NULL;
}

void sinks_close(Sinks *sinks) {
    kafka_producer_close(sinks->producer);
    for (uint32_t at = 0; at < sinks->count; at++) {
        sinks->all[at]->methods->close(sinks->all[at]);
    }
    *sinks = (Sinks){0};
}

static bool sinks_refuse_compaction(const char *topic, Error *error) {
    error_set(error, ERROR_BIND, "topic \"%s\" is compacted, but the messages have no key", topic);
    return error_hint(error, "set MESSAGE_KEY to PrimaryKey or Custom, or write to another topic");
}

bool sinks_check_keys(const Sinks *sinks, Error *error) {
    const char *policy = sinks->settings->sink.cleanup_policy;
    return !sinks->results->lacks_keys || policy == NULL || strstr(policy, "compact") == NULL ||
           sinks_refuse_compaction(sinks->results->name, error);
}

// The options describe the results' topics. The others only take their replicas.
static bool sinks_create_topic(const Sinks *sinks, KafkaAdmin *admin, const char *name,
                               bool is_results, KafkaTopicFacts *facts, Error *error) {
    const SinkSettings *wanted = &sinks->settings->sink;
    KafkaConfig cleanup = {"cleanup.policy", wanted->cleanup_policy};
    KafkaNewTopic topic = {name, is_results ? (uint32_t)wanted->partition_count : 0,
                           (uint32_t)wanted->replica_count, &cleanup,
                           is_results && wanted->cleanup_policy != NULL};
    bool is_compacted = false;
    if (!kafka_admin_create(admin, &topic, facts, error) ||
        (is_results && sinks->results->lacks_keys &&
         !kafka_admin_find_compaction(admin, name, &is_compacted, error))) {
        return false;
    }
    if (is_compacted) return sinks_refuse_compaction(name, error);
    if (topic.partitions == 0 || topic.partitions == facts->partitions) return true;
    warnings_say(sinks->access.warnings, "--partitions applies only to a topic that weir creates",
                 "topic \"%s\" exists with %" PRIu32 " partitions, and is left so", name,
                 facts->partitions);
    return true;
}

bool sinks_create_topics(Sinks *sinks, Error *error) {
    if (sinks->first_topic == NULL) return true;
    KafkaAccess access = sinks->access;
    access.timeout_ms = settings_start_patience_ms(sinks->settings);
    access.stop_grace_ms = 0;
    KafkaAdmin *admin = kafka_admin_open(&access, error);
    bool created = admin != NULL;
    for (uint32_t at = 0; created && at < sinks->count; at++) {
        const Sink *sink = sinks->all[at];
        created =
            !sink->is_topic || sinks_create_topic(sinks, admin, sink->name, sink == sinks->results,
                                                  &sinks->facts[at], error);
    }
    kafka_admin_close(admin);
    return created;
}

bool sinks_connect(Sinks *sinks, KafkaProducerOptions options, Error *error) {
    if (sinks->first_topic == NULL) return true;
    options.access = sinks->access;
    sinks->producer = kafka_producer_open(&options, error);
    return sinks->producer != NULL;
}

static bool sinks_are_fed_by(const Sinks *sinks, const char *topic) {
    for (uint32_t at = 0; at < sinks->settings->input_count; at++) {
        const char *uri = sinks->settings->inputs[at].uri;
        if (uri == NULL || !uri_is_kafka(uri)) continue;
        Bytes pattern = bytes_of(uri + strlen(KAFKA_URI_PREFIX)), brokers;
        bytes_cut(&pattern, '/', &brokers);
        if (bytes_equal(brokers, sinks->access.brokers) &&
            topic_matches(pattern, bytes_of(topic))) {
            return true;
        }
    }
    return false;
}

KafkaTopic *sinks_route(const Sinks *sinks, const char *topic, Error *error) {
    if (sinks_are_fed_by(sinks, topic)) {
        error_set(error, ERROR_SINK, "TOPIC_KEY leads to \"%s\", which the query reads", topic);
        error_hint(error, "name the topics otherwise, as with TOPICS='%%,copy-%%'");
        return NULL;
    }
    KafkaAdmin *admin = kafka_admin_open(&sinks->access, error);
    KafkaTopicFacts facts;
    bool exists = admin != NULL && sinks_create_topic(sinks, admin, topic, true, &facts, error);
    kafka_admin_close(admin);
    return exists ? kafka_producer_topic(sinks->producer, topic, error) : NULL;
}

// A file is known by its path as it was given, or else by its own name.
static const SinkMark *sink_find_mark(const Sink *sink, const SinkMark *marks, size_t count) {
    const SinkMark *found = NULL;
    for (const SinkMark *mark = marks; count > 0; mark++, count--) {
        if (bytes_equal(mark->name, bytes_of(sink->name))) return mark;
        Bytes rest = mark->name, last;
        while (bytes_cut(&rest, '/', &last)) {
        }
        if (found == NULL && bytes_equal(last, bytes_of(sink_short_name(sink)))) found = mark;
    }
    return found;
}

bool sinks_begin(Sinks *sinks, const SinkMark *marks, size_t mark_count, Error *error) {
    for (uint32_t at = 0; at < sinks->count; at++) {
        Sink *sink = sinks->all[at];
        if (sink->methods->begin != NULL &&
            !sink->methods->begin(sink, sink_find_mark(sink, marks, mark_count), error)) {
            return false;
        }
    }
    return true;
}

bool sinks_are_written(const Sinks *sinks, bool topics_only) {
    for (uint32_t at = 0; at < sinks->count; at++) {
        const Sink *sink = sinks->all[at];
        if (sink->is_written && (sink->is_topic || !topics_only)) return true;
    }
    return false;
}

bool sinks_check(const Sinks *sinks, Error *error) {
    return sinks->producer == NULL || kafka_producer_check(sinks->producer, error);
}

bool sinks_seal(Sinks *sinks, SinkMark marks[SINKS_MAX], uint32_t *mark_count, Error *error) {
    *mark_count = 0;
    for (uint32_t at = 0; at < sinks->count; at++) {
        Sink *sink = sinks->all[at];
        if (sink->methods->seal != NULL) {
            SinkMark *mark = &marks[(*mark_count)++];
            *mark = (SinkMark){.name = bytes_of(sink->name)};
            if (!sink->methods->seal(sink, mark, error)) return false;
        }
        sink->is_written = false;
    }
    return true;
}
