#include "protobuf/wire.h"

const uint8_t *protobuf_group_end(const uint8_t *at, const uint8_t *end, uint64_t tag) {
    uint64_t open[PROTOBUF_DEPTH_MAX] = {tag};
    size_t depth = 1;
    while (at != NULL && at < end) {
        const uint8_t *start = at;
        ProtobufCell cell;
        at = protobuf_small_varint(at, &tag);
        if (at == NULL || !protobuf_tag_is_valid(tag)) break;
        if ((tag & 7) == WIRE_GROUP_END) {
            if (tag >> 3 != open[--depth] >> 3) break;
            if (depth == 0) return start;
        } else if ((tag & 7) == WIRE_GROUP) {
            if (depth == PROTOBUF_DEPTH_MAX) break;
            open[depth++] = tag;
        } else {
            at = protobuf_read_cell(at, end, tag, &cell);
        }
    }
    return NULL;
}
