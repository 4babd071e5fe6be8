// A topic. Its producer, which the query's other topics share, makes the transactions.
#include "base/memory.h"
#include "engine/sink/sink.h"

typedef struct {
    Sink base;
    KafkaProducer *const *producer;
    const uint8_t *id;
    KafkaTopic *topic;
} TopicSink;

static bool topic_begin(Sink *sink, const SinkMark *mark, Error *error) {
    static const uint8_t unknown[SINK_PROOF_SIZE];
    TopicSink *own = (TopicSink *)sink;
    if (mark != NULL && memcmp(mark->proof, unknown, sizeof unknown) != 0 &&
        memcmp(mark->proof, own->id, sizeof unknown) != 0) {
        error_set(error, ERROR_DATA_LOST,
                  "topic \"%s\" is not the one that this job wrote to: that was deleted, or is on "
                  "another cluster",
                  sink->name);
        error_hint(error, "write it all again with a new --checkpoint folder, or only what is to "
                          "come with --on-gap continue");
        if (!sink_bear_gap(sink, error)) return false;
    }
    own->topic = kafka_producer_topic(*own->producer, sink->name, error);
    return own->topic != NULL;
}

static bool topic_prepare(Sink *sink, Bundle *bundle, Error *error) {
    Bytes messages = buffer_bytes(&bundle->bytes);
    bundle->bytes.size = 0;
    return kafka_producer_prepare(((TopicSink *)sink)->topic, messages, &bundle->ready, error);
}

static bool topic_write(Sink *sink, Bundle *bundle, Error *error) {
    return kafka_producer_send(*((TopicSink *)sink)->producer, &bundle->ready, error);
}

static bool topic_seal(Sink *sink, SinkMark *mark, Error *error) {
    (void)error;
    memcpy(mark->proof, ((TopicSink *)sink)->id, sizeof mark->proof);
    return true;
}

static void topic_close(Sink *sink) {
    memory_free(sink);
}

Sink *sink_open_topic(const QuerySettings *settings, const char *topic,
                      KafkaProducer *const *producer, const uint8_t *id, Error *error) {
    static const SinkMethods methods = {.begin = topic_begin,
                                        .prepare = topic_prepare,
                                        .write = topic_write,
                                        .seal = topic_seal,
                                        .close = topic_close};
    TopicSink *own = memory_allocate(1, sizeof *own, error);
    if (own == NULL) return NULL;
    *own = (TopicSink){{&methods, settings, topic, .is_topic = true}, producer, id, NULL};
    return &own->base;
}
