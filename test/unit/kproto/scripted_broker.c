// The scripted cluster's topics and logs. A request that no real broker would take aborts the test.
#include "test/unit/kproto/scripted_state.h"

Topic *scripted_topic(Scripted *cluster, Bytes name) {
    Topic *topic = cluster->topics;
    while (topic != NULL && !bytes_equal(topic->name, name)) {
        topic = topic->next;
    }
    return topic;
}

Partition *scripted_partition(Scripted *cluster, Bytes name, int32_t index) {
    Topic *topic = scripted_topic(cluster, name);
    return topic == NULL || (uint32_t)index >= topic->partition_count ? NULL
                                                                      : &topic->partitions[index];
}

Writer *scripted_writer(Scripted *cluster, Partition *partition, int64_t producer) {
    Writer **link = &partition->writers;
    while (*link != NULL && (*link)->producer != producer) {
        link = &(*link)->next;
    }
    if (*link == NULL) {
        *link = scripted_allocate(cluster, sizeof **link);
        **link = (Writer){.producer = producer, .epoch = -1};
    }
    return *link;
}

static void broker_set_topic(Scripted *cluster, Bytes name, uint32_t partitions) {
    CHECK(partitions <= SCRIPTED_PARTITIONS_MAX);
    if (scripted_topic(cluster, name) == NULL) {
        Topic *topic = scripted_allocate(cluster, sizeof *topic);
        topic->next = cluster->topics;
        topic->name = scripted_keep(cluster, name);
        topic->id = scripted_random(cluster, UINT64_MAX);
        cluster->topics = topic;
    }
    scripted_topic(cluster, name)->partition_count = partitions;
}

void scripted_set_topic(Scripted *cluster, const char *topic, uint32_t partitions) {
    broker_set_topic(cluster, bytes_of(topic), partitions);
}

void scripted_forget_producers(Scripted *cluster) {
    for (Topic *topic = cluster->topics; topic != NULL; topic = topic->next) {
        for (uint32_t index = 0; index < topic->partition_count; index++) {
            for (Writer *writer = topic->partitions[index].writers; writer; writer = writer->next) {
                writer->written = 0;
            }
        }
    }
}

size_t scripted_read(Scripted *cluster, const char *name, ScriptedVisitor *visit, void *context) {
    const Topic *topic = scripted_topic(cluster, bytes_of(name));
    const KafkaLoad load = {.until = INT64_MAX,
                            .check_crcs = true,
                            .keep_empty = true,
                            .batch_bytes_max = 64 * MIB,
                            .noted_header = BYTES("")};
    KafkaRecords records = {0};
    size_t count = 0;
    for (uint32_t index = 0; topic != NULL && index < topic->partition_count; index++) {
        const Entry *entry = topic->partitions[index].first;
        for (; entry != NULL && entry->fate != FATE_OPEN; entry = entry->next) {
            if (entry->fate == FATE_ABORTED) continue;
            Error error;
            CHECK(kafka_records_load(&records, entry->batch, &load, &error));
            for (uint32_t at = 0; at < records.count; at++, count++) {
                KafkaRecord record = kafka_records_at(&records, at);
                CHECK(record.offset == at);
                if (visit != NULL) visit(context, index, &record, records.values[at]);
            }
        }
    }
    kafka_records_release(&records);
    return count;
}

uint32_t scripted_echo_count(Visit *visit) {
    uint32_t count = wire_count(&visit->in, 1);
    wire_put_count(&visit->out, count);
    return count;
}

Bytes scripted_echo_string(Visit *visit) {
    Bytes text = wire_string(&visit->in);
    wire_put_string(&visit->out, text);
    return text;
}

int32_t scripted_echo_int32(Visit *visit) {
    int32_t number = wire_int32(&visit->in);
    wire_put_int32(&visit->out, number);
    return number;
}

void scripted_put_broker(Visit *visit, uint32_t node) {
    wire_put_int32(&visit->out, (int32_t)node);
    wire_put_text(&visit->out, "scripted");
    wire_put_int32(&visit->out, (int32_t)node + 1);
}

static uint32_t broker_leader(const Scripted *cluster, uint32_t partition) {
    return (partition + cluster->moves) % SCRIPTED_NODES;
}

static void broker_put_topic(Visit *visit, Bytes name) {
    WireWriter *out = &visit->out;
    const Topic *topic = scripted_topic(visit->cluster, name);
    wire_put_int16(out, topic == NULL ? CODE_UNKNOWN_TOPIC : 0);
    wire_put_string(out, name);
    for (int half = 0; out->version >= 10 && half < 2; half++) {
        buffer_append_uint64(out->buffer, topic == NULL ? 0 : topic->id);
    }
    wire_put_int8(out, 0);
    wire_put_count(out, topic == NULL ? 0 : topic->partition_count);
    for (uint32_t index = 0; topic != NULL && index < topic->partition_count; index++) {
        int32_t leader = (int32_t)broker_leader(visit->cluster, index);
        wire_put_int16(out, 0);
        wire_put_int32(out, (int32_t)index);
        wire_put_int32(out, leader);
        if (out->version >= 7) wire_put_int32(out, (int32_t)visit->cluster->moves);
        for (int list = 0; list < 2; list++) { // The replicas, and those in sync.
            wire_put_count(out, 1);
            wire_put_int32(out, leader);
        }
        wire_put_count(out, 0);
        wire_put_no_tags(out);
    }
    if (out->version >= 8) wire_put_int32(out, 0);
    wire_put_no_tags(out);
}

static void broker_metadata(Visit *visit) {
    WireWriter *out = &visit->out;
    wire_put_count(out, SCRIPTED_NODES);
    for (uint32_t node = 0; node < SCRIPTED_NODES; node++) {
        scripted_put_broker(visit, node);
        wire_put_text(out, NULL);
        wire_put_no_tags(out);
    }
    wire_put_text(out, "scripted-cluster");
    wire_put_int32(out, 0);
    bool wants_all = reader_rest(&visit->in.reader).data[0] == (out->flexible ? 0 : 0xff);
    uint32_t count = wire_count(&visit->in, 1);
    for (const Topic *topic = visit->cluster->topics; wants_all && topic; topic = topic->next) {
        count++;
    }
    wire_put_count(out, count);
    for (const Topic *topic = visit->cluster->topics; wants_all && topic; topic = topic->next) {
        broker_put_topic(visit, topic->name);
    }
    for (; !wants_all && count > 0; count--) {
        reader_bytes(&visit->in.reader, out->version >= 10 ? 16 : 0);
        broker_put_topic(visit, wire_string(&visit->in));
        wire_skip_tags(&visit->in);
    }
    reader_bytes(&visit->in.reader, out->version >= 8 ? 2 : 1);
}

static void broker_create_topics(Visit *visit) {
    CHECK(scripted_echo_count(visit) == 1);
    Bytes name = scripted_echo_string(visit);
    int32_t partitions = wire_int32(&visit->in);
    reader_bytes(&visit->in.reader, reader_remaining(&visit->in.reader));
    bool exists = scripted_topic(visit->cluster, name) != NULL;
    if (!exists) broker_set_topic(visit->cluster, name, (uint32_t)MAX(partitions, 1));
    wire_put_int16(&visit->out, exists ? CODE_TOPIC_EXISTS : 0);
    wire_put_text(&visit->out, NULL);
}

static void broker_delete_topics(Visit *visit) {
    CHECK(scripted_echo_count(visit) == 1);
    Topic *topic = scripted_topic(visit->cluster, scripted_echo_string(visit));
    wire_int32(&visit->in);
    wire_put_int16(&visit->out, topic == NULL ? CODE_UNKNOWN_TOPIC : 0);
    if (topic == NULL) return;
    Topic **link = &visit->cluster->topics;
    while (*link != topic) {
        link = &(*link)->next;
    }
    *link = topic->next;
    for (Offset *offset = visit->cluster->offsets; offset != NULL; offset = offset->next) {
        if (bytes_equal(offset->topic, topic->name)) offset->fate = FATE_ABORTED;
    }
}

// As Kafka does, it takes any sequence from a producer that it has never met.
static int16_t broker_check_sequence(Writer *writer, Bytes batch, bool *is_repeat) {
    int16_t epoch = (int16_t)load_be16(batch.data + 51);
    uint32_t start = load_be32(batch.data + 53), end = start + load_be32(batch.data + 57);
    if (epoch < writer->epoch) return CODE_STALE_EPOCH;
    if (epoch > writer->epoch) writer->written = 0;
    for (uint32_t at = 0; at < MIN(writer->written, SCRIPTED_WINDOW); at++) {
        *is_repeat |= writer->starts[at] == start && writer->ends[at] == end;
    }
    if (*is_repeat) return 0;
    uint32_t expected =
        writer->written == 0 ? 0 : writer->ends[(writer->written - 1) % SCRIPTED_WINDOW];
    if (start != expected && writer->epoch >= 0) return CODE_OUT_OF_SEQUENCE;
    writer->epoch = epoch;
    writer->starts[writer->written % SCRIPTED_WINDOW] = start;
    writer->ends[writer->written++ % SCRIPTED_WINDOW] = end;
    return 0;
}

static int16_t broker_append(Visit *visit, Bytes id, Bytes topic, int32_t index, Bytes bytes) {
    Scripted *cluster = visit->cluster;
    Partition *partition = scripted_partition(cluster, topic, index);
    KafkaBatch batch;
    Error error;
    CHECK(kafka_batch_read(&batch, bytes, &error) && kafka_batch_verify(&batch, &error));
    CHECK(batch.bytes.size == bytes.size && batch.transactional == (id.size > 0));
    if (cluster->controls.produce_code != 0) return cluster->controls.produce_code;
    if (partition == NULL) return CODE_UNKNOWN_TOPIC;
    if (broker_leader(cluster, (uint32_t)index) != visit->node) return CODE_NOT_LEADER;
    if (bytes.size > cluster->controls.batch_bytes_max) return CODE_TOO_LARGE;
    Writer *writer = scripted_writer(cluster, partition, batch.producer_id);
    int16_t code = 0;
    if (batch.transactional) {
        code = scripted_check_identity(cluster, id, batch.producer_id,
                                       (int16_t)load_be16(bytes.data + 51));
        if (code == 0 && !writer->is_enlisted) code = CODE_BAD_STATE;
    }
    bool is_repeat = false;
    if (code == 0 && batch.producer_id >= 0) {
        code = broker_check_sequence(writer, bytes, &is_repeat);
    }
    if (code != 0 || is_repeat) return code;
    Entry *entry = scripted_allocate(cluster, sizeof *entry);
    *entry = (Entry){.batch = scripted_keep(cluster, bytes),
                     .producer = batch.producer_id,
                     .fate = batch.transactional ? FATE_OPEN : FATE_COMMITTED};
    *(partition->first == NULL ? &partition->first : &partition->last->next) = entry;
    partition->last = entry;
    return visit->fault == SCRIPTED_TIME_OUT ? CODE_TIMED_OUT : 0;
}

static void broker_produce(Visit *visit) {
    Bytes id = wire_string(&visit->in);
    CHECK(wire_int16(&visit->in) == -1);
    wire_int32(&visit->in);
    for (uint32_t topics = scripted_echo_count(visit); topics > 0; topics--) {
        Bytes topic = scripted_echo_string(visit);
        for (uint32_t left = scripted_echo_count(visit); left > 0; left--) {
            int32_t index = scripted_echo_int32(visit);
            wire_put_int16(&visit->out,
                           broker_append(visit, id, topic, index, wire_array(&visit->in, 1)));
            buffer_append_repeated(visit->out.buffer, 0, 3 * sizeof(int64_t));
            if (visit->out.version < 8) continue;
            wire_put_count(&visit->out, 0);
            wire_put_text(&visit->out, NULL);
        }
    }
    wire_put_int32(&visit->out, 0);
}

static void broker_versions(Visit *visit);

static const struct {
    void (*serve)(Visit *visit);
    int16_t key, newest, newest_of_old, first_flexible;
} broker_apis[KAFKA_API_COUNT] = {
    [KAFKA_API_VERSIONS] = {broker_versions, 18, 4, 2, 3},
    [KAFKA_API_METADATA] = {broker_metadata, 3, 13, 6, 9},
    [KAFKA_API_LIST_OFFSETS] = {NULL, 2, 10, 3, 6},
    [KAFKA_API_EPOCH_END] = {NULL, 23, 4, 1, 4},
    [KAFKA_API_FETCH] = {NULL, 1, 17, 8, 12},
    [KAFKA_API_PRODUCE] = {broker_produce, 0, 12, 6, 9},
    [KAFKA_API_CREATE_TOPICS] = {broker_create_topics, 19, 7, 3, 5},
    [KAFKA_API_DELETE_TOPICS] = {broker_delete_topics, 20, 6, 2, 4},
    [KAFKA_API_FIND_COORDINATOR] = {scripted_find_coordinator, 10, 6, 2, 3},
    [KAFKA_API_OFFSET_COMMIT] = {scripted_offset_commit, 8, 9, 4, 8},
    [KAFKA_API_OFFSET_FETCH] = {scripted_offset_fetch, 9, 9, 4, 6},
    [KAFKA_API_INIT_PRODUCER] = {scripted_init_producer, 22, 5, 1, 2},
    [KAFKA_API_ADD_PARTITIONS] = {scripted_add_partitions, 24, 5, 1, 3},
    [KAFKA_API_ADD_OFFSETS] = {scripted_add_offsets, 25, 4, 1, 3},
    [KAFKA_API_TXN_OFFSET_COMMIT] = {scripted_txn_offset_commit, 28, 5, 1, 3},
    [KAFKA_API_END_TXN] = {scripted_end_txn, 26, 5, 1, 3},
    [KAFKA_API_DESCRIBE_CONFIGS] = {NULL, 32, 4, 2, 4},
    [KAFKA_API_SASL_HANDSHAKE] = {NULL, 17, 1, 1, INT16_MAX},
    [KAFKA_API_SASL_AUTHENTICATE] = {NULL, 36, 2, 0, 2},
    [KAFKA_API_JOIN_GROUP] = {NULL, 11, 9, 3, 6},
    [KAFKA_API_SYNC_GROUP] = {NULL, 14, 5, 2, 4},
    [KAFKA_API_HEARTBEAT] = {NULL, 12, 4, 2, 4},
    [KAFKA_API_LEAVE_GROUP] = {NULL, 13, 5, 2, 4},
    [KAFKA_API_DELETE_GROUPS] = {NULL, 42, 2, 1, 2},
};

static void broker_versions(Visit *visit) {
    wire_put_int16(&visit->out, 0);
    wire_put_count(&visit->out, KAFKA_API_COUNT);
    for (size_t api = 0; api < KAFKA_API_COUNT; api++) {
        wire_put_int16(&visit->out, broker_apis[api].key);
        wire_put_int16(&visit->out, 0);
        wire_put_int16(&visit->out,
                       (int16_t)(visit->cluster->controls.is_old ? broker_apis[api].newest_of_old
                                                                 : broker_apis[api].newest));
    }
    if (visit->out.version > 0) wire_put_int32(&visit->out, 0);
}

KafkaApi scripted_api_of(Bytes request) {
    KafkaApi api = 0;
    while (api < KAFKA_API_COUNT && broker_apis[api].key != load_be16(request.data)) {
        api++;
    }
    CHECK(api < KAFKA_API_COUNT && broker_apis[api].serve != NULL);
    return api;
}

void scripted_serve(Scripted *cluster, uint32_t node, ScriptedFault fault, Bytes request,
                    Buffer *reply) {
    KafkaApi api = scripted_api_of(request);
    Visit visit = {cluster, node, fault, {.reader = {.input = request}}, {.buffer = reply}};
    wire_int16(&visit.in);
    visit.in.version = visit.out.version = wire_int16(&visit.in);
    wire_put_int32(&visit.out, 0);
    scripted_echo_int32(&visit);
    wire_string(&visit.in);
    visit.in.flexible = visit.out.flexible = visit.in.version >= broker_apis[api].first_flexible;
    wire_skip_tags(&visit.in);
    wire_put_no_tags(&visit.out);
    if (api != KAFKA_API_VERSIONS && api != KAFKA_API_PRODUCE) {
        wire_put_int32(&visit.out, 0); // No throttle.
    }
    scripted_expire(cluster);
    broker_apis[api].serve(&visit);
    wire_skip_tags(&visit.in);
    wire_put_no_tags(&visit.out);
    CHECK(!visit.in.reader.failed && reader_remaining(&visit.in.reader) == 0);
    kafka_request_end(reply, 0);
}
