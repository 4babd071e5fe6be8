// The scripted cluster's coordinators, with the classic transaction protocol's known weaknesses: a
// late EndTxn ends whatever transaction its epoch has open, a timeout looks like fencing, and
// InitProducerId aborts an open transaction before it looks at the caller's epoch.
#include "test/unit/kproto/scripted_state.h"

static uint32_t coordinator_of(const Scripted *cluster, Bytes key) {
    return (uint32_t)(key.size + cluster->moves) % SCRIPTED_NODES;
}

static int16_t coordinator_check_node(const Visit *visit, Bytes key) {
    return coordinator_of(visit->cluster, key) == visit->node ? 0 : CODE_NOT_COORDINATOR;
}

void scripted_find_coordinator(Visit *visit) {
    Bytes key = wire_string(&visit->in);
    reader_uint8(&visit->in.reader);
    wire_put_int16(&visit->out, 0);
    wire_put_text(&visit->out, NULL);
    scripted_put_broker(visit, coordinator_of(visit->cluster, key));
}

static Transaction *coordinator_find(Scripted *cluster, Bytes id) {
    Transaction *transaction = cluster->transactions;
    while (transaction != NULL && !bytes_equal(transaction->id, id)) {
        transaction = transaction->next;
    }
    return transaction;
}

static void coordinator_end(Scripted *cluster, Transaction *transaction, Fate fate) {
    for (Topic *topic = cluster->topics; topic != NULL; topic = topic->next) {
        for (Partition *partition = topic->partitions;
             partition < topic->partitions + topic->partition_count; partition++) {
            scripted_writer(cluster, partition, transaction->producer)->is_enlisted = false;
            for (Entry *entry = partition->first; entry != NULL; entry = entry->next) {
                if (entry->fate == FATE_OPEN && entry->producer == transaction->producer) {
                    entry->fate = fate;
                }
            }
        }
    }
    for (Offset *offset = cluster->offsets; offset != NULL; offset = offset->next) {
        if (offset->fate == FATE_OPEN && offset->producer == transaction->producer) {
            offset->fate = fate;
        }
    }
    transaction->fate = fate;
    transaction->has_offsets = false;
    transaction->busy_until_ms = cluster->now_ms + (int64_t)scripted_random(cluster, 4);
}

static void coordinator_fence(Scripted *cluster, Transaction *transaction) {
    transaction->epoch++;
    transaction->last_epoch = -1;
    coordinator_end(cluster, transaction, FATE_ABORTED);
}

void scripted_expire(Scripted *cluster) {
    for (Transaction *each = cluster->transactions; each != NULL; each = each->next) {
        if (each->fate == FATE_OPEN && cluster->now_ms - each->began_ms > each->timeout_ms) {
            coordinator_fence(cluster, each);
        }
    }
}

int16_t scripted_check_identity(Scripted *cluster, Bytes id, int64_t producer, int16_t epoch) {
    const Transaction *transaction = coordinator_find(cluster, id);
    if (transaction == NULL || transaction->producer != producer) return CODE_BAD_PRODUCER;
    return transaction->epoch == epoch ? 0 : CODE_STALE_EPOCH;
}

static int16_t coordinator_bump(Scripted *cluster, Transaction *transaction, int16_t expected) {
    if (transaction->fate == FATE_OPEN) {
        coordinator_fence(cluster, transaction);
        return CODE_CONCURRENT;
    }
    if (cluster->now_ms < transaction->busy_until_ms) return CODE_CONCURRENT;
    if (expected >= 0 && expected != transaction->epoch) {
        return expected == transaction->last_epoch ? 0 : CODE_FENCED;
    }
    transaction->last_epoch = expected;
    transaction->epoch++;
    transaction->fate = FATE_NONE;
    return 0;
}

void scripted_init_producer(Visit *visit) {
    Scripted *cluster = visit->cluster;
    Bytes id = wire_string(&visit->in);
    int32_t timeout_ms = wire_int32(&visit->in);
    int16_t expected = -1, code = 0;
    if (visit->in.version >= 3) {
        wire_int64(&visit->in);
        expected = wire_int16(&visit->in);
    }
    Transaction *transaction = id.size == 0 ? NULL : coordinator_find(cluster, id);
    if (transaction == NULL) {
        transaction = scripted_allocate(cluster, sizeof *transaction);
        *transaction = (Transaction){.next = cluster->transactions,
                                     .id = scripted_keep(cluster, id),
                                     .producer = cluster->producers++,
                                     .epoch = -1};
        cluster->transactions = transaction;
    }
    if (id.size > 0) code = coordinator_check_node(visit, id);
    if (code == 0) code = coordinator_bump(cluster, transaction, expected);
    if (code == 0) transaction->timeout_ms = timeout_ms;
    wire_put_int16(&visit->out, code);
    wire_put_int64(&visit->out, transaction->producer);
    wire_put_int16(&visit->out, transaction->epoch);
}

// Reads who is asking. The transaction is of use only if the code is 0.
static int16_t coordinator_admit(Visit *visit, Transaction **transaction) {
    Bytes id = wire_string(&visit->in);
    int64_t producer = wire_int64(&visit->in);
    int16_t code = scripted_check_identity(visit->cluster, id, producer, wire_int16(&visit->in));
    *transaction = coordinator_find(visit->cluster, id);
    if (coordinator_check_node(visit, id) != 0) return CODE_NOT_COORDINATOR;
    if (code == 0 && visit->cluster->now_ms < (*transaction)->busy_until_ms) return CODE_CONCURRENT;
    return code;
}

static int16_t coordinator_open(Visit *visit, Transaction **transaction) {
    int16_t code = coordinator_admit(visit, transaction);
    if (code != 0 || (*transaction)->fate == FATE_OPEN) return code;
    (*transaction)->fate = FATE_OPEN;
    (*transaction)->began_ms = visit->cluster->now_ms;
    return 0;
}

void scripted_add_partitions(Visit *visit) {
    Transaction *transaction;
    int16_t code = coordinator_open(visit, &transaction);
    for (uint32_t topics = scripted_echo_count(visit); topics > 0; topics--) {
        Bytes topic = scripted_echo_string(visit);
        for (uint32_t left = scripted_echo_count(visit); left > 0; left--) {
            Partition *partition =
                scripted_partition(visit->cluster, topic, scripted_echo_int32(visit));
            wire_put_int16(&visit->out, (int16_t)(partition == NULL ? CODE_UNKNOWN_TOPIC : code));
            if (code != 0 || partition == NULL) continue;
            scripted_writer(visit->cluster, partition, transaction->producer)->is_enlisted = true;
        }
    }
}

void scripted_add_offsets(Visit *visit) {
    Transaction *transaction;
    int16_t code = coordinator_open(visit, &transaction);
    wire_string(&visit->in);
    if (code == 0) transaction->has_offsets = true;
    wire_put_int16(&visit->out, code);
}

void scripted_end_txn(Visit *visit) {
    Transaction *transaction;
    int16_t code = coordinator_admit(visit, &transaction);
    Fate fate = reader_uint8(&visit->in.reader) ? FATE_COMMITTED : FATE_ABORTED;
    if (code == 0 && transaction->fate == FATE_OPEN) {
        coordinator_end(visit->cluster, transaction, fate);
    }
    if (code == 0 && transaction->fate != fate) code = CODE_BAD_STATE;
    wire_put_int16(&visit->out, code);
}

static void coordinator_store(Visit *visit, Offset common, bool has_epoch, int16_t code) {
    Scripted *cluster = visit->cluster;
    if (coordinator_check_node(visit, common.group) != 0) code = CODE_NOT_COORDINATOR;
    common.group = scripted_keep(cluster, common.group);
    for (uint32_t topics = scripted_echo_count(visit); topics > 0; topics--) {
        common.topic = scripted_keep(cluster, scripted_echo_string(visit));
        for (uint32_t left = scripted_echo_count(visit); left > 0; left--) {
            common.partition = scripted_echo_int32(visit);
            common.offset = wire_int64(&visit->in);
            if (has_epoch) wire_int32(&visit->in);
            common.note = scripted_keep(cluster, wire_string(&visit->in));
            wire_skip_tags(&visit->in);
            wire_put_int16(&visit->out, code);
            wire_put_no_tags(&visit->out);
            if (code != 0) continue;
            common.next = cluster->offsets;
            cluster->offsets = scripted_allocate(cluster, sizeof common);
            *cluster->offsets = common;
        }
        wire_skip_tags(&visit->in);
        wire_put_no_tags(&visit->out);
    }
}

void scripted_offset_commit(Visit *visit) {
    Offset common = {.group = wire_string(&visit->in), .fate = FATE_COMMITTED};
    CHECK(wire_int32(&visit->in) == -1 && wire_string(&visit->in).size == 0);
    if (visit->in.version >= 7) wire_string(&visit->in);
    if (visit->in.version <= 4) wire_int64(&visit->in);
    coordinator_store(visit, common, visit->in.version >= 6, 0);
}

void scripted_txn_offset_commit(Visit *visit) {
    Bytes id = wire_string(&visit->in);
    Offset common = {.group = wire_string(&visit->in), .fate = FATE_OPEN};
    common.producer = wire_int64(&visit->in);
    int16_t code =
        scripted_check_identity(visit->cluster, id, common.producer, wire_int16(&visit->in));
    if (code == 0 && !coordinator_find(visit->cluster, id)->has_offsets) code = CODE_BAD_STATE;
    if (visit->in.version >= 3) {
        CHECK(wire_int32(&visit->in) == -1 && wire_string(&visit->in).size == 0);
        wire_string(&visit->in);
    }
    coordinator_store(visit, common, visit->in.version >= 2, code);
}

static void coordinator_put_offset(Visit *visit, Bytes group, Bytes topic, int32_t partition) {
    // The request ends with this wish, and then no tags.
    Bytes request = visit->in.reader.input;
    bool wants_stable = visit->in.version >= 7 && request.data[request.size - 2] == 1;
    bool is_unstable = false;
    const Offset *offset = visit->cluster->offsets;
    for (; offset != NULL; offset = offset->next) {
        if (offset->partition != partition || !bytes_equal(offset->group, group) ||
            !bytes_equal(offset->topic, topic)) {
            continue;
        }
        if (offset->fate == FATE_COMMITTED) break;
        is_unstable |= offset->fate == FATE_OPEN && wants_stable;
    }
    wire_put_int64(&visit->out, offset == NULL ? -1 : offset->offset);
    if (visit->out.version >= 5) wire_put_int32(&visit->out, -1);
    wire_put_string(&visit->out, offset == NULL ? BYTES("") : offset->note);
    wire_put_int16(&visit->out, is_unstable ? CODE_UNSTABLE : 0);
    wire_put_no_tags(&visit->out);
}

void scripted_offset_fetch(Visit *visit) {
    Bytes group = wire_string(&visit->in);
    for (uint32_t topics = scripted_echo_count(visit); topics > 0; topics--) {
        Bytes topic = scripted_echo_string(visit);
        for (uint32_t left = scripted_echo_count(visit); left > 0; left--) {
            coordinator_put_offset(visit, group, topic, scripted_echo_int32(visit));
        }
        wire_skip_tags(&visit->in);
        wire_put_no_tags(&visit->out);
    }
    if (visit->in.version >= 7) reader_uint8(&visit->in.reader);
    wire_put_int16(&visit->out, coordinator_check_node(visit, group));
}

void scripted_forget_offsets(Scripted *cluster, const char *group) {
    for (Offset *offset = cluster->offsets; offset != NULL; offset = offset->next) {
        bool is_meant = group == NULL || bytes_equal(offset->group, bytes_of(group));
        if (is_meant && offset->fate == FATE_COMMITTED) offset->fate = FATE_ABORTED;
    }
}
