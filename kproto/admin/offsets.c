#include "kproto/wire/offsets.h"

#include "base/value/number.h"
#include "kproto/admin/call.h"
#include "kproto/wire/group.h"

// Asks one partition's leader about all that are still unknown, since it may lead those too.
static bool admin_ask_edges(KafkaCall *call, bool latest, int64_t *offsets, uint32_t count,
                            Error *error) {
    Bytes topic = bytes_of(call->route->key);
    size_t unknown = 0;
    for (uint32_t partition = 0; partition < count; partition++) {
        unknown += offsets[partition] < 0;
    }
    kafka_list_offsets_write_head(&call->writer, topic, unknown,
                                  call->admin->access.settings->read_committed);
    for (uint32_t partition = 0; partition < count; partition++) {
        if (offsets[partition] >= 0) continue;
        kafka_list_offsets_write(&call->writer, (int32_t)partition, -1,
                                 latest ? KAFKA_TIME_LATEST : KAFKA_TIME_EARLIEST);
    }
    if (!kafka_call_send(call, error)) return false;
    int32_t throttle_ms;
    for (uint32_t left = kafka_offsets_read_head(&call->reader, topic, &throttle_ms); left > 0;
         left--) {
        KafkaOffsetAnswer answer = kafka_offsets_read(&call->reader, KAFKA_API_LIST_OFFSETS);
        uint32_t partition = (uint32_t)answer.partition;
        if (call->reader.reader.failed || partition >= count) break;
        if (partition == call->route->partition) call->verdict.code = answer.code;
        if (answer.code == KAFKA_OK) offsets[partition] = answer.offset;
    }
    return wire_check(&call->reader, kafka_api_name(KAFKA_API_LIST_OFFSETS), error) &&
           kafka_verdict_check(&call->verdict, error) &&
           (offsets[call->route->partition] >= 0 ||
            error_set(error, ERROR_NETWORK, "its leader gave no offset"));
}

bool kafka_admin_find_edges(KafkaAdmin *admin, const char *topic, bool latest, int64_t *offsets,
                            uint32_t count, Error *error) {
    if (!kafka_name_check("topic", topic, error)) return false;
    for (uint32_t partition = 0; partition < count; partition++) {
        offsets[partition] = KAFKA_NO_OFFSET;
    }
    for (uint32_t partition = 0; partition < count; partition++) {
        KafkaRoute route = {.kind = KAFKA_ROUTE_LEADER, .key = topic, .partition = partition};
        KafkaCall call = kafka_call_start(admin, KAFKA_API_LIST_OFFSETS, &route);
        for (bool is_known = offsets[partition] >= 0; !is_known;) {
            if (!kafka_call_next(&call, error)) {
                return error_wrap(error,
                                  "could not find the %s of topic \"%s\", partition %" PRIu32,
                                  latest ? "end" : "start", topic, partition);
            }
            is_known = admin_ask_edges(&call, latest, offsets, count, error);
        }
    }
    return true;
}

bool kafka_admin_store(KafkaAdmin *admin, KafkaRoute *route, const KafkaGroupOffsets *offsets,
                       Error *error) {
    KafkaCall call = kafka_call_start(admin, KAFKA_API_OFFSET_COMMIT, route);
    while (kafka_call_next(&call, error)) {
        kafka_offset_commit_write(&call.writer, offsets);
        if (kafka_call_agree(&call, error)) return true;
    }
    return error_wrap(error, "could not commit offsets of topic \"%s\" to group \"%s\"",
                      offsets->topic, offsets->group);
}

bool kafka_admin_load(KafkaAdmin *admin, KafkaRoute *route, KafkaGroupOffsets *offsets,
                      bool is_once, Error *error) {
    KafkaCall call = kafka_call_start(admin, KAFKA_API_OFFSET_FETCH, route);
    call.is_once = is_once;
    while (kafka_call_next(&call, error)) {
        kafka_offset_fetch_write(&call.writer, offsets);
        if (kafka_call_send(&call, error) &&
            kafka_offset_fetch_read(&call.reader, offsets, &call.verdict, error) &&
            kafka_verdict_check(&call.verdict, error)) {
            return true;
        }
    }
    return error_wrap(error, "could not fetch offsets of topic \"%s\" from group \"%s\"",
                      offsets->topic, offsets->group);
}

static bool admin_aim_at_group(KafkaAdmin *admin, const char *group, const char *topic,
                               Error *error) {
    if (!kafka_name_check("group", group, error) || !kafka_name_check("topic", topic, error)) {
        return false;
    }
    if (!bytes_equal(buffer_bytes(&admin->group), bytes_of(group))) {
        admin->group_route = (KafkaRoute){.kind = KAFKA_ROUTE_GROUP};
        buffer_release(&admin->group);
        buffer_append_text(&admin->group, group);
    }
    admin->group_route.key = group;
    return buffer_check(&admin->group, error);
}

bool kafka_admin_fetch_offsets(KafkaAdmin *admin, const char *group, const char *topic,
                               int64_t *offsets, uint32_t count, Error *error) {
    KafkaGroupOffsets wanted = {.group = group, .topic = topic, .count = count};
    wanted.offsets = offsets;
    return admin_aim_at_group(admin, group, topic, error) &&
           kafka_admin_load(admin, &admin->group_route, &wanted, false, error);
}

bool kafka_admin_delete_group(KafkaAdmin *admin, const char *group, Error *error) {
    if (!kafka_name_check("group", group, error)) return false;
    KafkaRoute route = {.kind = KAFKA_ROUTE_GROUP, .key = group};
    KafkaCall call = kafka_call_start(admin, KAFKA_API_DELETE_GROUPS, &route);
    while (kafka_call_next(&call, error)) {
        kafka_delete_group_write(&call.writer, group);
        if (kafka_call_send(&call, error) &&
            kafka_topic_change_read(&call.reader, call.api, &call.verdict, error) &&
            (call.verdict.code == KAFKA_UNKNOWN_GROUP ||
             kafka_verdict_check(&call.verdict, error))) {
            return true;
        }
    }
    if (error->code == ERROR_DENIED) error_hint(error, "weir needs Delete on the group");
    return error_wrap(error, "could not delete the group \"%s\"", group);
}

uint64_t kafka_note_split(Bytes *note) {
    size_t size = note->size;
    while (size > 0 && ascii_is_digit(note->data[size - 1])) {
        size--;
    }
    int64_t copy;
    if (!bytes_end_with(bytes_take(*note, size), BYTES(KAFKA_NOTE_SIGNATURE)) ||
        !number_parse_int64(bytes_drop(*note, size), &copy)) {
        return 0;
    }
    note->size = size - BYTES(KAFKA_NOTE_SIGNATURE).size;
    return (uint64_t)copy;
}

bool kafka_admin_peek_marker(KafkaAdmin *admin, const char *group, const char *topic,
                             Buffer *marker, Error *error) {
    KafkaGroupOffsets wanted = {group, topic, &(int64_t){0}, 1, BYTES(""), .may_be_unstable = true};
    if (!admin_aim_at_group(admin, group, topic, error) ||
        !kafka_admin_load(admin, &admin->group_route, &wanted, false, error)) {
        return false;
    }
    kafka_note_split(&wanted.note);
    buffer_append(marker, wanted.note);
    return buffer_check(marker, error);
}

bool kafka_admin_commit_offsets(KafkaAdmin *admin, const char *group, const char *topic,
                                const int64_t *offsets, uint32_t count, Error *error) {
    while (count > 0 && offsets[count - 1] < 0) {
        count--;
    }
    KafkaGroupOffsets given = {group, topic, (int64_t *)offsets, count, .note = BYTES("")};
    return count == 0 || (admin_aim_at_group(admin, group, topic, error) &&
                          kafka_admin_store(admin, &admin->group_route, &given, error));
}
