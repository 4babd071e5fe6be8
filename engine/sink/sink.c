#include "engine/sink/sink.h"

#include "base/memory.h"

void bundle_clear(Bundle *bundle) {
    bundle->bytes.size = 0;
    kafka_parcel_clear(&bundle->ready);
}

void bundle_release(Bundle *bundle) {
    buffer_release(&bundle->bytes);
    buffer_release(&bundle->scratch);
    kafka_parcel_release(&bundle->ready);
}

bool sink_bear_gap(const Sink *sink, Error *error) {
    if (!sink->settings->continue_on_gap) return false;
    error_hint(error, "going on, as --on-gap continue asks");
    warnings_give(sink->settings->warnings, error);
    return true;
}

bool sink_prepare(Sink *sink, Bundle *bundle, Error *error) {
    if (sink->settings->discards_results) bundle->bytes.size = 0;
    return buffer_check(&bundle->bytes, error) &&
           (bundle->bytes.size == 0 || sink->methods->prepare == NULL ||
            sink->methods->prepare(sink, bundle, error));
}

bool sink_prepare_for(Sink *sink, KafkaTopic *topic, Bundle *bundle, Error *error) {
    if (topic == NULL || sink->settings->discards_results) return sink_prepare(sink, bundle, error);
    Bytes messages = buffer_bytes(&bundle->bytes);
    bundle->bytes.size = 0;
    return buffer_check(&bundle->bytes, error) &&
           kafka_producer_prepare(topic, messages, &bundle->ready, error);
}

bool sink_write(Sink *sink, Bundle *bundle, Error *error) {
    bool written = sink_prepare(sink, bundle, error);
    if (written && bundle_size(bundle) > 0) {
        sink->is_written = true;
        written = sink->methods->write(sink, bundle, error);
    }
    bundle_clear(bundle);
    return written;
}

bool sink_write_lines(Sink *sink, Bundle *bundle, Error *error) {
    if (sink->is_topic && !bundle->bytes.failed) {
        Buffer lines = bundle->bytes;
        bundle->bytes = bundle->scratch;
        bundle->bytes.size = 0;
        bundle->scratch = lines;
        for (Bytes rest = buffer_bytes(&lines), line; bytes_cut(&rest, '\n', &line);) {
            MessageHead head = {MESSAGE_NOW, MESSAGE_ANY_PARTITION, .key_size = MESSAGE_NULL,
                                .value_size = (uint32_t)line.size};
            message_append(&bundle->bytes, &(Message){head, BYTES(""), line, BYTES("")});
        }
    }
    return sink_write(sink, bundle, error);
}

static bool sink_check_header(Sink *sink, Bytes header, Error *error) {
    uint8_t *start = memory_allocate(header.size, 1, error);
    size_t size = header.size;
    bool is_read = start != NULL && sink->methods->read_start(sink, start, &size, error);
    bool is_same = is_read && bytes_equal((Bytes){start, size}, header);
    memory_free(start);
    if (is_same || !is_read) return is_same;
    error_set(error, ERROR_SINK, "\"%s\" has other columns than the query's results", sink->name);
    return error_hint(error, "write to another file; JSON lines have no header, and can gain one");
}

bool sink_write_header(Sink *sink, Bytes header, Error *error) {
    if (sink->had_content) return sink_check_header(sink, header, error);
    Bundle bundle = {0};
    buffer_append(&bundle.bytes, header);
    bool written = sink_write(sink, &bundle, error);
    bundle_release(&bundle);
    return written;
}

static bool caller_write(Sink *sink, Bundle *bundle, Error *error) {
    ResultWriter results = sink->settings->results;
    return results.write(results.context, buffer_bytes(&bundle->bytes), error);
}

static void caller_close(Sink *sink) {
    memory_free(sink);
}

Sink *sink_open_caller(const QuerySettings *settings, Error *error) {
    static const SinkMethods methods = {.write = caller_write, .close = caller_close};
    Sink *sink = memory_allocate(1, sizeof *sink, error);
    if (sink != NULL) *sink = (Sink){&methods, settings, .name = "-"};
    return sink;
}
