// block  := varint_size { tag literal | tag distance }
// xerial := magic version oldest_version { big_endian_size block }, perhaps several times over
#include "base/compress/copy.h"
#include "base/compress/snappy.h"
#include "base/reader.h"

// A tag's low two bits. The digit is the number of distance bytes that follow.
enum { SNAPPY_LITERAL, SNAPPY_COPY_1, SNAPPY_COPY_2, SNAPPY_COPY_4 };

enum {
    SNAPPY_SHORT_LITERAL_MAX = 60, // Beyond it, the tag counts the bytes that hold the size.
    SNAPPY_EXPANSION_MAX = 22,     // Three bytes can copy 64.
    SNAPPY_XERIAL_HEADER_SIZE = 16,
};

// For each tag: its element's size in the low byte, and above that the distance's high bits.
// Long literals and four-byte distances have the size SNAPPY_RARE, which ends the usual path.
#define SNAPPY_TAGS_4(high)                                       \
    (high) < SNAPPY_SHORT_LITERAL_MAX ? (high) + 1 : SNAPPY_RARE, \
        (4 + (high) % 8) | (high) / 8 << 8, (high) + 1, SNAPPY_RARE
#define SNAPPY_TAGS_16(high)                                                   \
    SNAPPY_TAGS_4(high), SNAPPY_TAGS_4((high) + 1), SNAPPY_TAGS_4((high) + 2), \
        SNAPPY_TAGS_4((high) + 3)
#define SNAPPY_TAGS_64(high)                                                      \
    SNAPPY_TAGS_16(high), SNAPPY_TAGS_16((high) + 4), SNAPPY_TAGS_16((high) + 8), \
        SNAPPY_TAGS_16((high) + 12)
enum { SNAPPY_RARE = 0xff };
static const uint16_t snappy_tags[256] = {SNAPPY_TAGS_64(0), SNAPPY_TAGS_64(16), SNAPPY_TAGS_64(32),
                                          SNAPPY_TAGS_64(48)};

// Decodes any one element, with every check.
static bool snappy_decode_element(Reader *reader, CopyRoom *room, Error *error) {
    static const uint8_t distance_sizes[] = {0, 1, 2, 4};
    unsigned tag = reader_uint8(reader), kind = tag & 3;
    uint64_t size = kind == SNAPPY_COPY_1 ? snappy_tags[tag] & 0xff : (tag >> 2) + 1;
    bool is_long_literal = kind == SNAPPY_LITERAL && size > SNAPPY_SHORT_LITERAL_MAX;
    Bytes field = reader_bytes(reader, is_long_literal ? size - SNAPPY_SHORT_LITERAL_MAX
                                                       : distance_sizes[kind]);
    uint64_t number = load_le32(field.data) & ((UINT64_C(1) << 8 * field.size) - 1);
    if (is_long_literal) size = number + 1;
    Bytes literal = reader_bytes(reader, kind == SNAPPY_LITERAL ? size : 0);
    if (reader->failed) return compress_truncated(error);
    if (size > (size_t)(room->end - room->at)) return compress_damaged(COPY_TOO_LONG, error);
    if (kind == SNAPPY_LITERAL) {
        memcpy(room->at, literal.data, literal.size);
    } else {
        size_t distance = (size_t)number | (snappy_tags[tag] & 0xff00);
        if (!copy_reaches(room->history, room->at, distance)) {
            return compress_damaged(COPY_TOO_FAR, error);
        }
        copy_match(room->at, distance, (size_t)size, COPY_CHUNK);
    }
    room->at += size;
    return true;
}

// Decodes elements until one is unusual or near an end. Literals and copies alternate with no
// pattern, so they share one path, on which masks choose the source.
static void snappy_decode_usual(Reader *reader, CopyRoom *room) {
    static const uint16_t distance_masks[] = {0, 0xff, 0xffff, 0};
    if (reader_remaining(reader) < COPY_SLACK || room->end - room->at < COPY_SLACK) return;
    const uint8_t *in = reader_rest(reader).data, *history = room->history;
    const uint8_t *in_limit = reader->input.data + reader->input.size - COPY_SLACK;
    uint8_t *out = room->at, *out_limit = room->end - COPY_SLACK;
    while (in < in_limit && out < out_limit) {
        size_t tag = *in, kind = tag & 3, entry = snappy_tags[tag], size = entry & 0xff;
        size_t distance = (load_le16(in + 1) & distance_masks[kind]) | (entry & 0xff00);
        size_t if_literal = 0 - (size_t)(kind == SNAPPY_LITERAL);
        if (UNLIKELY(distance > (size_t)(out - history))) break;
        if (UNLIKELY((distance | (if_literal & 64)) < MAX(size, COPY_CHUNK))) break;
        const uint8_t *sources[] = {out - distance, in + 1};
        copy_chunks(out, sources[if_literal & 1], size, 3 * COPY_CHUNK);
        out += size;
        in += 1 + kind + (((tag >> 2) + 1) & if_literal);
    }
    reader->offset = (size_t)(in - reader->input.data);
    room->at = out;
}

// `start` is where the message's output began, which `size_max` counts from.
static bool snappy_decode_block(Bytes block, size_t start, size_t size_max, Buffer *output,
                                Error *error) {
    Reader reader = {.input = block};
    uint64_t size = reader_varint(&reader);
    if (reader.failed || size / SNAPPY_EXPANSION_MAX > block.size) return compress_truncated(error);
    if (size > MIN(size_max - (output->size - start), SIZE_MAX / 2)) {
        return compress_too_large(size_max, error);
    }
    CopyRoom room;
    if (!copy_room_open(&room, output, 0, (size_t)size, error)) return false;
    while (reader_remaining(&reader) > 0) {
        snappy_decode_usual(&reader, &room);
        if (!snappy_decode_element(&reader, &room, error)) return false;
    }
    return copy_room_close(&room, output).size == size || compress_truncated(error);
}

bool snappy_decode_raw(Intake *intake, size_t size_max, Buffer *output, Error *error) {
    Bytes block;
    return intake_take(intake, intake->rest.size, &block, error) &&
           snappy_decode_block(block, output->size, size_max, output, error);
}

bool snappy_decode_xerial(Intake *intake, size_t size_max, Buffer *output, Error *error) {
    size_t start = output->size;
    while (intake->rest.size > 0) {
        Bytes size, block;
        if (bytes_start_with(intake->rest, BYTES(SNAPPY_XERIAL_MAGIC))) {
            if (!intake_skip(intake, SNAPPY_XERIAL_HEADER_SIZE, error)) return false;
        } else if (!intake_take(intake, 4, &size, error) ||
                   !intake_take(intake, load_be32(size.data), &block, error) ||
                   !snappy_decode_block(block, start, size_max, output, error)) {
            return false;
        }
    }
    return true;
}
