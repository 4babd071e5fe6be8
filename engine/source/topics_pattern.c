// The parts of topics.h that need no broker.
//
//   place := mark count {name place count {number}}
#include "base/pack.h"
#include "engine/source/topics.h"

bool uri_has_topic_pattern(const char *uri) {
    const char *slash = strchr(uri + strlen(KAFKA_URI_PREFIX), '/');
    return slash != NULL && strpbrk(slash, "*?,") != NULL;
}

// On a mismatch, the last star takes one more character.
static bool topic_matches_one(Bytes pattern, Bytes topic) {
    size_t at = 0, next = 0, star = SIZE_MAX, resumed = 0;
    while (at < topic.size) {
        uint8_t wanted = next < pattern.size ? pattern.data[next] : 0;
        if (wanted == '*') {
            star = ++next;
            resumed = at;
        } else if (next < pattern.size && (wanted == '?' || wanted == topic.data[at])) {
            next++;
            at++;
        } else if (star == SIZE_MAX) {
            return false;
        } else {
            next = star;
            at = ++resumed;
        }
    }
    while (next < pattern.size && pattern.data[next] == '*') {
        next++;
    }
    return next == pattern.size;
}

bool topic_matches(Bytes pattern, Bytes topic) {
    for (Bytes alternative; pattern.size > 0;) {
        bytes_cut(&pattern, ',', &alternative);
        if (topic_matches_one(alternative, topic)) return true;
    }
    return false;
}

bool topics_place_unpack(Bytes packed, TopicsPlace *place, Arena *arena, Error *error) {
    Reader reader = {.input = bytes_drop(packed, TOPICS_PLACE_MARK.size)};
    place->topics = unpack_array(&reader, &place->count, sizeof *place->topics, arena, error);
    if (place->topics == NULL) return false;
    uint64_t total = 0, greatest = 0;
    for (TopicPlace *topic = place->topics; topic < place->topics + place->count; topic++) {
        topic->name = unpack_bytes(&reader);
        topic->place = unpack_bytes(&reader);
        topic->numbers =
            unpack_array(&reader, &topic->partition_count, sizeof *topic->numbers, arena, error);
        if (topic->numbers == NULL) return false;
        for (uint32_t at = 0; at < topic->partition_count; at++, total++) {
            uint64_t number = reader_varint(&reader);
            topic->numbers[at] = (uint32_t)number;
            greatest = MAX(greatest, number);
        }
    }
    return (place_has_topics(packed) && !reader.failed && greatest < MAX(total, 1)) ||
           error_set(error, ERROR_CHECKPOINT, "the offsets of a pattern's topics are damaged");
}
