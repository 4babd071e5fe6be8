#include "kproto/bound.h"

#include "base/value/number.h"
#include "kproto/log/batch.h"

bool kafka_bound_next(Bytes *offsets, int32_t *partition, int64_t *offset) {
    Bytes rest = *offsets, pair, left;
    bytes_cut(&rest, ',', &pair);
    int64_t number;
    if (!bytes_cut(&pair, ':', &left) || !number_parse_int64(bytes_trim(left), &number) ||
        !number_parse_int64(bytes_trim(pair), offset) || number < 0 || number > INT32_MAX ||
        *offset < 0) {
        return false;
    }
    *partition = (int32_t)number;
    *offset = MIN(*offset, KAFKA_OFFSET_MAX);
    *offsets = rest;
    return true;
}

bool kafka_bound_parse(KafkaBound *bound, Bytes text) {
    text = bytes_trim(text);
    bool is_earliest = bytes_equal_any_case(text, BYTES("earliest"));
    if (is_earliest || bytes_equal_any_case(text, BYTES("latest"))) {
        *bound = (KafkaBound){.kind = is_earliest ? KAFKA_BOUND_EARLIEST : KAFKA_BOUND_LATEST};
        return true;
    }
    Bytes rest = text;
    do {
        int32_t partition;
        int64_t offset;
        if (!kafka_bound_next(&rest, &partition, &offset)) return false;
    } while (rest.size > 0);
    *bound = (KafkaBound){.kind = KAFKA_BOUND_OFFSETS, .offsets = text};
    return true;
}
