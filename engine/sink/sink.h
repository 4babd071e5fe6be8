// sink.h: one place that a query writes to: its caller, a file or a topic. Workers prepare
// bundles side by side; all else is for one thread at a time.
#ifndef ENGINE_SINK_SINK_H
#define ENGINE_SINK_SINK_H

#include "engine/settings.h"
#include "kproto/producer.h"

// What one chunk has for a sink. Start with zeros; it keeps its memory from use to use.
typedef struct {
    Buffer bytes;      // Text, or for a topic packed messages.
    Buffer scratch;    // For whoever fills it.
    KafkaParcel ready; // Messages that have been prepared.
} Bundle;

void bundle_clear(Bundle *bundle);
void bundle_release(Bundle *bundle);

static inline size_t bundle_size(const Bundle *bundle) {
    return bundle->bytes.size + bundle->ready.bytes;
}

enum { SINK_PROOF_SIZE = 16 };

// How a sink stood at a commit.
typedef struct {
    Bytes name;
    uint64_t size;                  // A file's.
    uint8_t proof[SINK_PROOF_SIZE]; // A topic's id, or the digest of a file's last bytes.
} SinkMark;

bool sink_mark_is_of_file(const SinkMark *mark);

typedef struct Sink Sink;

// Only `write` and `close` are always there.
typedef struct {
    // Comes before the first write, and once the query is sure to run. It goes back to the mark of
    // the last commit, which is NULL if there is none.
    bool (*begin)(Sink *sink, const SinkMark *mark, Error *error);
    bool (*prepare)(Sink *sink, Bundle *bundle, Error *error);
    bool (*write)(Sink *sink, Bundle *bundle, Error *error);
    bool (*read_start)(Sink *sink, uint8_t *to, size_t *size, Error *error);
    // Makes what a file has been given last. The mark's name is already set.
    bool (*seal)(Sink *sink, SinkMark *mark, Error *error);
    bool (*rewind)(Sink *sink, Error *error); // Takes back all that this run has written.
    void (*close)(Sink *sink);
} SinkMethods;

// A sink embeds this at the start of its own struct.
struct Sink {
    const SinkMethods *methods;
    const QuerySettings *settings;
    const char *name; // The path or the topic.
    bool is_topic;
    bool lacks_keys; // Its messages have none. It is set when the query is planned.
    bool can_rewind;
    bool had_content; // When it began, so it has its header already.
    bool is_written;  // Since the last commit.
};

MUST_CHECK Sink *sink_open_caller(const QuerySettings *settings, Error *error);

// A file, a pipe or "-", which others may add to as well. With `replaces`, `begin` empties a file.
MUST_CHECK Sink *sink_open_plain(const QuerySettings *settings, const char *path, bool replaces,
                                 Error *error);

// A regular file that belongs to one job with a checkpoint, which can cut it back.
MUST_CHECK Sink *sink_open_kept(const QuerySettings *settings, const char *path, bool replaces,
                                Error *error);

// `*producer` must be there by the time of `begin`, and `id` be the topic's.
MUST_CHECK Sink *sink_open_topic(const QuerySettings *settings, const char *topic,
                                 KafkaProducer *const *producer, const uint8_t *id, Error *error);

// For `begin`: `error` says how the sink differs from its mark. True, after a warning, if the
// user has asked to go on regardless.
MUST_CHECK bool sink_bear_gap(const Sink *sink, Error *error);

// Does the part of writing that needs no order.
MUST_CHECK bool sink_prepare(Sink *sink, Bundle *bundle, Error *error);

// The same for messages that go to another topic of the sink's producer; NULL is its own.
MUST_CHECK bool sink_prepare_for(Sink *sink, KafkaTopic *topic, Bundle *bundle, Error *error);

// These empty the bundle. In the second, each line is a topic's message.
MUST_CHECK bool sink_write(Sink *sink, Bundle *bundle, Error *error);
MUST_CHECK bool sink_write_lines(Sink *sink, Bundle *bundle, Error *error);

// Starts a file with these bytes, or checks that it starts so.
MUST_CHECK bool sink_write_header(Sink *sink, Bytes header, Error *error);

#endif
