#include "kproto/group/letters.h"

// Writes the head of either, and returns a writer for what follows each topic's name.
static WireWriter letter_begin(Buffer *buffer, const KafkaStage *stages, uint32_t stage_count) {
    WireWriter wire = {.buffer = buffer};
    size_t topic_count = 0;
    for (uint32_t stage = 0; stage < stage_count; stage++) {
        topic_count += stages[stage].topic_count;
    }
    wire_put_int16(&wire, 0);
    wire_put_count(&wire, topic_count);
    return wire;
}

// A count that is filled in afterwards.
static size_t letter_leave_gap(Buffer *buffer) {
    buffer_append_uint32(buffer, 0);
    return buffer->size;
}

static void letter_fill_gap(Buffer *buffer, size_t gap, size_t item_size) {
    if (buffer->failed) return;
    store_be32(buffer->data + gap - sizeof(uint32_t), (uint32_t)((buffer->size - gap) / item_size));
}

// A reader of the user data.
static WireReader letter_open(Bytes bytes, bool has_partitions) {
    WireReader wire = {.reader = {.input = bytes}};
    wire_int16(&wire);
    for (uint32_t topics = wire_count(&wire, 2); topics > 0; topics--) {
        wire_string(&wire);
        if (has_partitions) wire_array(&wire, sizeof(int32_t));
    }
    Bytes own = wire_array(&wire, 1);
    return (WireReader){.reader = {.input = own, .failed = wire.reader.failed}};
}

static uint32_t letter_read_number(WireReader *wire, uint32_t most) {
    uint64_t number = reader_varint(&wire->reader);
    if (number > most) wire->reader.failed = true;
    return wire->reader.failed ? 0 : (uint32_t)number;
}

static Bytes letter_read_address(WireReader *wire) {
    Bytes address = wire_string(wire);
    if (address.size >= KAFKA_MEMBER_TEXT_SIZE) wire->reader.failed = true;
    for (size_t at = 0; at < address.size; at++) {
        if (address.data[at] <= ' ' || address.data[at] > '~') wire->reader.failed = true;
    }
    return address;
}

static bool letter_check(const WireReader *wire, const char *kind, Error *error) {
    return (!wire->reader.failed && reader_remaining(&wire->reader) == 0) ||
           error_set(error, ERROR_PROTOCOL, "a member's %s is malformed near byte %zu", kind,
                     wire->reader.offset);
}

void kafka_bid_write(Buffer *buffer, const KafkaBid *bid, const KafkaStage *stages,
                     uint32_t stage_count) {
    WireWriter wire = letter_begin(buffer, stages, stage_count);
    for (uint32_t stage = 0; stage < stage_count; stage++) {
        for (uint32_t topic = 0; topic < stages[stage].topic_count; topic++) {
            wire_put_text(&wire, stages[stage].topics[topic]);
        }
    }
    size_t gap = letter_leave_gap(buffer);
    wire_put_string(&wire, bid->address);
    for (const KafkaClaims *each = bid->stages; each < bid->stages + stage_count; each++) {
        buffer_append_varint(buffer, each->task_count);
        if (each->task_count > 0) buffer_append(buffer, (Bytes){each->claims, each->task_count});
    }
    letter_fill_gap(buffer, gap, 1);
}

bool kafka_bid_read(Bytes bytes, uint32_t stage_count, KafkaBid *bid, Error *error) {
    WireReader wire = letter_open(bytes, false);
    bid->address = letter_read_address(&wire);
    for (uint32_t stage = 0; stage < stage_count; stage++) {
        Bytes claims = reader_bytes(&wire.reader, letter_read_number(&wire, KAFKA_TASKS_MAX));
        bid->stages[stage] = (KafkaClaims){claims.data, (uint32_t)claims.size};
        for (size_t task = 0; task < claims.size; task++) {
            if (claims.data[task] > KAFKA_HELD) wire.reader.failed = true;
        }
    }
    return letter_check(&wire, "subscription", error);
}

static void seats_write_partitions(WireWriter *wire, const KafkaSeats *seats, uint32_t self) {
    size_t gap = letter_leave_gap(wire->buffer);
    for (uint32_t task = 0; task < seats->task_count; task++) {
        if (seats->seats[task].owner == self) wire_put_int32(wire, (int32_t)task);
    }
    letter_fill_gap(wire->buffer, gap, sizeof(int32_t));
}

void kafka_roster_write(Buffer *buffer, const KafkaRoster *roster, const KafkaStage *stages,
                        uint32_t self) {
    WireWriter wire = letter_begin(buffer, stages, roster->stage_count);
    for (uint32_t stage = 0; stage < roster->stage_count; stage++) {
        for (uint32_t topic = 0; topic < stages[stage].topic_count; topic++) {
            wire_put_text(&wire, stages[stage].topics[topic]);
            seats_write_partitions(&wire, &roster->stages[stage], self);
        }
    }
    size_t gap = letter_leave_gap(buffer);
    buffer_append_varint(buffer, self);
    buffer_append_varint(buffer, roster->member_count);
    for (uint32_t member = 0; member < roster->member_count; member++) {
        wire_put_string(&wire, roster->addresses[member]);
    }
    for (uint32_t stage = 0; stage < roster->stage_count; stage++) {
        const KafkaSeats *seats = &roster->stages[stage];
        buffer_append_varint(buffer, seats->task_count);
        for (const KafkaSeat *seat = seats->seats; seat < seats->seats + seats->task_count;
             seat++) {
            buffer_append_varint(buffer, 2U * seat->owner + seat->is_leaving);
        }
    }
    letter_fill_gap(buffer, gap, 1);
}

bool kafka_roster_read(Bytes bytes, uint32_t stage_count, KafkaRoster *roster, uint32_t *self,
                       Arena *arena, Error *error) {
    WireReader wire = letter_open(bytes, true);
    *self = letter_read_number(&wire, KAFKA_MEMBERS_MAX);
    uint32_t member_count = letter_read_number(&wire, KAFKA_MEMBERS_MAX);
    if (*self >= member_count) wire.reader.failed = true;
    *roster = (KafkaRoster){.member_count = member_count, .stage_count = stage_count};
    roster->addresses = arena_reserve_array(arena, member_count, sizeof(Bytes), error);
    if (roster->addresses == NULL) return false;
    for (uint32_t member = 0; member < member_count; member++) {
        roster->addresses[member] = letter_read_address(&wire);
    }
    for (KafkaSeats *seats = roster->stages; seats < roster->stages + stage_count; seats++) {
        seats->task_count = letter_read_number(&wire, KAFKA_TASKS_MAX);
        seats->seats = arena_reserve_array(arena, seats->task_count, sizeof(KafkaSeat), error);
        if (seats->seats == NULL) return false;
        for (uint32_t task = 0; task < seats->task_count; task++) {
            uint32_t seat = letter_read_number(&wire, 2 * member_count - 1);
            seats->seats[task] = (KafkaSeat){(uint16_t)(seat / 2), seat % 2 != 0};
        }
    }
    return letter_check(&wire, "assignment", error);
}
