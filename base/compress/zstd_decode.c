// frame := magic flags [window] [dictionary] [content_size] { header[3] block } [checksum[4]]
#include "base/compress/zstd.h"

enum { ZSTD_HAS_CHECKSUM = 0x04, ZSTD_RESERVED_FLAG = 0x08, ZSTD_SINGLE_SEGMENT = 0x20 };
enum { ZSTD_BLOCK_RAW, ZSTD_BLOCK_RUN, ZSTD_BLOCK_COMPRESSED };

static bool zstd_read_header(ZstdDecoder *decoder, Intake *intake, Error *error) {
    static const uint8_t dictionary_widths[] = {0, 1, 2, 4}, size_widths[] = {0, 2, 4, 8};
    uint64_t flags, window, dictionary;
    if (!intake_number(intake, 1, &flags, error)) return false;
    if (flags & ZSTD_RESERVED_FLAG) return compress_damaged("a frame sets a reserved bit", error);
    bool is_single = flags & ZSTD_SINGLE_SEGMENT;
    size_t size_width = flags >> 6 == 0 && is_single ? 1 : size_widths[flags >> 6];
    if (!intake_number(intake, is_single ? 0 : 1, &window, error) ||
        !intake_number(intake, dictionary_widths[flags & 3], &dictionary, error) ||
        !intake_number(intake, size_width, &decoder->declared_size, error)) {
        return false;
    }
    if (dictionary != 0) return compress_needs_dictionary(dictionary, error);
    if (size_width == 2) decoder->declared_size += 256;
    decoder->has_declared_size = size_width > 0;
    decoder->has_checksum = flags & ZSTD_HAS_CHECKSUM;
    decoder->window = is_single ? UINT64_MAX : (8 + (window & 7)) << (7 + (window >> 3));
    if (size_width > 0) decoder->window = MIN(decoder->window, decoder->declared_size);
    if (decoder->window <= decoder->window_max) return true;
    error_set(error, ERROR_LIMIT,
              "a frame's window of %" PRIu64 " bytes exceeds the limit of %" PRIu64,
              decoder->window, decoder->window_max);
    return error_hint(error, "decompress it first, with `zstd --decompress --long=31`");
}

static bool zstd_start_frame(ZstdDecoder *decoder, Intake *intake, Error *error) {
    Bytes magic;
    if (!intake_take(intake, 4, &magic, error)) return false;
    if (magic_is_skippable(load_le32(magic.data))) {
        decoder->stage = ZSTD_AFTER_FRAME;
        return intake_skip_frame(intake, error);
    }
    if (!bytes_equal(magic, BYTES(ZSTD_MAGIC))) {
        return compress_damaged(COMPRESS_WRONG_MAGIC, error);
    }
    decoder->stage = ZSTD_IN_FRAME;
    decoder->size = 0;
    decoder->hash = checksum_xxhash64_start();
    decoder->literals.has_code = decoder->sequences.has_tables = false;
    static const size_t first_distances[] = {1, 4, 8};
    memcpy(decoder->sequences.recent_distances, first_distances, sizeof first_distances);
    return zstd_read_header(decoder, intake, error);
}

static bool zstd_finish_frame(ZstdDecoder *decoder, Intake *intake, Error *error) {
    decoder->stage = ZSTD_AFTER_FRAME;
    if (decoder->has_declared_size && decoder->size != decoder->declared_size) {
        return compress_damaged(COMPRESS_WRONG_SIZE, error);
    }
    if (!decoder->has_checksum) return true;
    uint64_t checksum;
    if (!intake_number(intake, 4, &checksum, error)) return false;
    return checksum == (uint32_t)checksum_xxhash64_finish(&decoder->hash) ||
           compress_damaged(COMPRESS_WRONG_CHECKSUM, error);
}

static bool zstd_fill_room(ZstdDecoder *decoder, Intake *intake, unsigned type, size_t size,
                           CopyRoom *room, Error *error) {
    if (type > ZSTD_BLOCK_COMPRESSED) return compress_damaged("a block has an unknown type", error);
    size_t size_max =
        type == ZSTD_BLOCK_COMPRESSED ? ZSTD_BLOCK_BYTES_MAX : (size_t)(room->end - room->at);
    if (size > size_max) return compress_damaged(COPY_TOO_LONG, error);
    Reader block = {0};
    if (!intake_take(intake, type == ZSTD_BLOCK_RUN ? 1 : size, &block.input, error)) return false;
    if (type == ZSTD_BLOCK_COMPRESSED) {
        Bytes literals;
        return zstd_read_literals(&decoder->literals, decoder->level, &block, &literals, error) &&
               zstd_run_sequences(&decoder->sequences, decoder->level, &block, literals, room,
                                  error);
    }
    if (type == ZSTD_BLOCK_RUN) {
        memset(room->at, block.input.data[0], size);
    } else {
        memcpy(room->at, block.input.data, size);
    }
    room->at += size;
    return true;
}

// A header holds, from its low end: whether the block is the last, two bits of type, and a size.
static bool zstd_read_block(ZstdDecoder *decoder, Intake *intake, Buffer *output, Error *error) {
    size_t history_size = (size_t)MIN(decoder->size, decoder->window);
    size_t room_size = (size_t)MIN(decoder->window, ZSTD_BLOCK_BYTES_MAX);
    uint64_t header;
    CopyRoom room;
    if (!intake_number(intake, 3, &header, error) ||
        !copy_room_open(&room, output, history_size, room_size, error) ||
        !zstd_fill_room(decoder, intake, header >> 1 & 3, (size_t)(header >> 3), &room, error)) {
        return false;
    }
    Bytes content = copy_room_close(&room, output);
    decoder->size += content.size;
    if (decoder->has_checksum) checksum_xxhash64_add(&decoder->hash, content);
    return !(header & 1) || zstd_finish_frame(decoder, intake, error);
}

void zstd_start(ZstdDecoder *decoder, CpuLevel level, uint64_t window_max) {
    decoder->level = level;
    decoder->window_max = window_max;
    decoder->stage = ZSTD_AT_START;
    decoder->window = 0;
}

bool zstd_step(ZstdDecoder *decoder, Intake *intake, Buffer *output, Error *error) {
    if (decoder->stage == ZSTD_AT_START) return zstd_start_frame(decoder, intake, error);
    if (decoder->stage == ZSTD_IN_FRAME) return zstd_read_block(decoder, intake, output, error);
    if (!intake_fill(intake, 1, error)) return false;
    decoder->stage = intake->rest.size == 0 ? ZSTD_DONE : ZSTD_AT_START;
    return true;
}
