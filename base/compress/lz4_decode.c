// frame := magic flags block_size_code [content_size] [dictionary] header_checksum
//          { size block [checksum] } 0 [checksum]
#include "base/checksum.h"
#include "base/compress/copy.h"
#include "base/compress/lz4.h"

enum {
    LZ4_HAS_DICTIONARY = 0x01,
    LZ4_HAS_CONTENT_CHECKSUM = 0x04,
    LZ4_HAS_CONTENT_SIZE = 0x08,
    LZ4_HAS_BLOCK_CHECKSUMS = 0x10,
    LZ4_INDEPENDENT_BLOCKS = 0x20,
    LZ4_VERSION = 0x40,
    LZ4_VERSION_AND_RESERVED = 0xc2,
};

enum { LZ4_MATCH_MIN = 4, LZ4_LENGTH_GOES_ON = 15, LZ4_EXPANSION_MAX = 255 };

typedef struct {
    uint8_t flags;
    size_t block_size_max;
    uint64_t content_size;
    size_t start; // In the output.
} Lz4Frame;

// Adds bytes up to the first that is not 255. Blocks are too small for the sum to overflow.
static ALWAYS_INLINE size_t lz4_read_length(const uint8_t **in, const uint8_t *end) {
    size_t length = 0;
    uint8_t byte;
    do {
        byte = *(*in)++;
        length += byte;
    } while (UNLIKELY(byte == 255) && *in < end);
    return length;
}

// block := { token literals distance } token literals, where a token holds the two lengths.
// Short fields are read before they are checked, which the padding and the slack allow.
static bool lz4_decode_block(Bytes block, CopyRoom *room, Error *error) {
    const uint8_t *in = block.data, *in_end = in + block.size, *history = room->history;
    uint8_t *out = room->at, *out_end = room->end;
    for (;;) {
        size_t token = *in++, literals = token >> 4, match = token & 15;
        if (UNLIKELY(literals == LZ4_LENGTH_GOES_ON)) {
            literals += lz4_read_length(&in, in_end);
            if ((ptrdiff_t)literals > in_end - in) break;
            if ((ptrdiff_t)literals > out_end - out) return compress_damaged(COPY_TOO_LONG, error);
            copy_chunks(out, in, literals, 2 * COPY_CHUNK);
        } else {
            copy_chunk(out, in);
        }
        in += literals;
        out += literals;
        if (UNLIKELY(in >= in_end)) {
            if (in > in_end) break;
            room->at = out;
            return out <= out_end || compress_damaged(COPY_TOO_LONG, error);
        }
        // One more byte of length is too common to predict, so it is added without a branch.
        size_t distance = load_le16(in), goes_on = (match + 1) >> 4;
        match += in[2] & (0 - goes_on);
        in += 2 + goes_on;
        if (UNLIKELY(match == LZ4_LENGTH_GOES_ON + 255)) match += lz4_read_length(&in, in_end);
        match += LZ4_MATCH_MIN;
        if (UNLIKELY((ptrdiff_t)match > out_end - out)) {
            return compress_damaged(COPY_TOO_LONG, error);
        }
        if (UNLIKELY(!copy_reaches(history, out, distance))) {
            return compress_damaged(COPY_TOO_FAR, error);
        }
        copy_match(out, distance, match, 3 * COPY_CHUNK);
        out += match;
    }
    return compress_damaged("a block ends in the middle of a sequence", error);
}

// `magic` is where the frame starts; the intake is just past it.
static bool lz4_read_header(Intake *intake, Bytes magic, bool is_magic0, Lz4Frame *frame,
                            Error *error) {
    Bytes fixed;
    if (!intake_take(intake, 2, &fixed, error)) return false;
    uint8_t flags = fixed.data[0], size_code = fixed.data[1];
    if ((flags & LZ4_VERSION_AND_RESERVED) != LZ4_VERSION || (size_code & 0xcf) != 0x40) {
        return compress_damaged("a frame's header has an unknown version or reserved bits", error);
    }
    frame->flags = flags;
    frame->block_size_max = (size_t)1 << (8 + 2 * (size_code >> 4));
    uint64_t dictionary, checksum;
    if (!intake_number(intake, flags & LZ4_HAS_CONTENT_SIZE ? 8 : 0, &frame->content_size, error) ||
        !intake_number(intake, flags & LZ4_HAS_DICTIONARY ? 4 : 0, &dictionary, error)) {
        return false;
    }
    Bytes header = bytes_between(magic.data, intake->rest.data);
    if (!intake_number(intake, 1, &checksum, error)) return false;
    if (checksum != (uint8_t)(checksum_xxhash32(bytes_drop(header, magic.size)) >> 8) &&
        !(is_magic0 && checksum == (uint8_t)(checksum_xxhash32(header) >> 8))) {
        return compress_damaged("a frame's header does not match its checksum", error);
    }
    return dictionary == 0 || compress_needs_dictionary(dictionary, error);
}

static bool lz4_verify(Intake *intake, Bytes bytes, const char *complaint, Error *error) {
    uint64_t checksum;
    if (!intake_number(intake, 4, &checksum, error)) return false;
    return checksum == checksum_xxhash32(bytes) || compress_damaged(complaint, error);
}

// The top bit of a block's `header` says that it is stored as it is, and the others give its size.
static bool lz4_read_block(Intake *intake, const Lz4Frame *frame, uint64_t header, Buffer *output,
                           Error *error) {
    size_t size = (size_t)header & INT32_MAX;
    if (size > frame->block_size_max) return compress_damaged(COPY_TOO_LONG, error);
    Bytes block;
    if (!intake_take(intake, size, &block, error)) return false;
    if (frame->flags & LZ4_HAS_BLOCK_CHECKSUMS &&
        !lz4_verify(intake, block, "a block does not match its checksum", error)) {
        return false;
    }
    if (header > INT32_MAX) {
        buffer_append(output, block);
        return buffer_check(output, error);
    }
    size_t history_size = frame->flags & LZ4_INDEPENDENT_BLOCKS ? 0 : output->size - frame->start;
    size_t room_size = MIN(frame->block_size_max, size * LZ4_EXPANSION_MAX);
    CopyRoom room;
    if (!copy_room_open(&room, output, history_size, room_size, error)) return false;
    if (!lz4_decode_block(block, &room, error)) return false;
    copy_room_close(&room, output);
    return true;
}

static bool lz4_finish_frame(Intake *intake, const Lz4Frame *frame, const Buffer *output,
                             Error *error) {
    Bytes content = bytes_drop(buffer_bytes(output), frame->start);
    // The reference library takes a size of 0 to mean that the size is unknown.
    if (frame->content_size != 0 && frame->content_size != content.size) {
        return compress_damaged(COMPRESS_WRONG_SIZE, error);
    }
    return !(frame->flags & LZ4_HAS_CONTENT_CHECKSUM) ||
           lz4_verify(intake, content, COMPRESS_WRONG_CHECKSUM, error);
}

bool lz4_decode(Intake *intake, bool is_magic0, size_t size_max, Buffer *output, Error *error) {
    size_t start = output->size;
    do {
        Bytes magic;
        if (!intake_take(intake, 4, &magic, error)) return false;
        if (magic_is_skippable(load_le32(magic.data))) {
            if (!intake_skip_frame(intake, error)) return false;
            continue;
        }
        if (!bytes_equal(magic, BYTES(LZ4_MAGIC))) {
            return compress_damaged(COMPRESS_WRONG_MAGIC, error);
        }
        Lz4Frame frame = {.start = output->size};
        if (!lz4_read_header(intake, magic, is_magic0, &frame, error)) return false;
        for (;;) {
            uint64_t header;
            if (!intake_number(intake, 4, &header, error)) return false;
            if (header == 0) break;
            if (!lz4_read_block(intake, &frame, header, output, error)) return false;
            if (output->size - start > size_max) return compress_too_large(size_max, error);
        }
        if (!lz4_finish_frame(intake, &frame, output, error)) return false;
    } while (intake->rest.size > 0);
    return true;
}
