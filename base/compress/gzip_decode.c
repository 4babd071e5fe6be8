// member := magic flags time[4] level system [size[2] extra] [name 0] [comment 0] [crc[2]]
//           deflate crc[4] size[4]
#include "base/checksum.h"
#include "base/compress/gzip.h"

enum {
    GZIP_HAS_HEADER_CRC = 0x02,
    GZIP_HAS_EXTRA = 0x04,
    GZIP_HAS_NAME = 0x08,
    GZIP_HAS_COMMENT = 0x10,
    GZIP_RESERVED_FLAGS = 0xe0,
};

// Takes part of a header, and adds it to the header's CRC.
static bool gzip_take(Intake *intake, size_t size, Bytes *bytes, uint32_t *crc, Error *error) {
    if (!intake_take(intake, size, bytes, error)) return false;
    *crc = checksum_crc32(*crc, *bytes);
    return true;
}

static bool gzip_skip_text(Intake *intake, uint32_t *crc, Error *error) {
    Bytes letter;
    do {
        if (!gzip_take(intake, 1, &letter, crc, error)) return false;
    } while (letter.data[0] != 0);
    return true;
}

static bool gzip_read_header(Intake *intake, Error *error) {
    uint32_t crc = 0;
    Bytes field;
    if (!gzip_take(intake, BYTES(GZIP_MAGIC).size, &field, &crc, error)) return false;
    if (!bytes_equal(field, BYTES(GZIP_MAGIC))) {
        return compress_damaged(COMPRESS_WRONG_MAGIC, error);
    }
    if (!gzip_take(intake, 7, &field, &crc, error)) return false;
    uint8_t flags = field.data[0];
    if (flags & GZIP_RESERVED_FLAGS) return compress_damaged("a header sets reserved bits", error);
    if (flags & GZIP_HAS_EXTRA &&
        !(gzip_take(intake, 2, &field, &crc, error) &&
          gzip_take(intake, load_le16(field.data), &field, &crc, error))) {
        return false;
    }
    if (flags & GZIP_HAS_NAME && !gzip_skip_text(intake, &crc, error)) return false;
    if (flags & GZIP_HAS_COMMENT && !gzip_skip_text(intake, &crc, error)) return false;
    if (!(flags & GZIP_HAS_HEADER_CRC)) return true;
    if (!intake_take(intake, 2, &field, error)) return false;
    return load_le16(field.data) == (uint16_t)crc ||
           compress_damaged("a header does not match its checksum", error);
}

static bool gzip_read_trailer(GzipDecoder *decoder, Intake *intake, Error *error) {
    Bytes trailer;
    if (!intake_take(intake, 8, &trailer, error)) return false;
    if (load_le32(trailer.data) != decoder->crc) {
        return compress_damaged(COMPRESS_WRONG_CHECKSUM, error);
    }
    if (load_le32(trailer.data + 4) != (uint32_t)decoder->inflater.size) {
        return compress_damaged(COMPRESS_WRONG_SIZE, error);
    }
    decoder->stage = GZIP_AFTER_MEMBER;
    return true;
}

// Archivers fill their last block with zeros, which the gzip tool ignores too.
static bool gzip_find_member(GzipDecoder *decoder, Intake *intake, Error *error) {
    for (;; intake_advance(intake, 1)) {
        if (!intake_fill(intake, 1, error)) return false;
        if (intake->rest.size == 0 || intake->rest.data[0] != 0) break;
    }
    decoder->stage = intake->rest.size == 0 ? GZIP_DONE : GZIP_AT_START;
    return true;
}

void gzip_start(GzipDecoder *decoder, CpuLevel level) {
    decoder->level = level;
    decoder->stage = GZIP_AT_START;
}

bool gzip_step(GzipDecoder *decoder, Intake *intake, Buffer *output, Error *error) {
    if (decoder->stage == GZIP_AFTER_MEMBER) return gzip_find_member(decoder, intake, error);
    if (decoder->stage == GZIP_AT_START) {
        decoder->stage = GZIP_IN_MEMBER;
        decoder->crc = 0;
        inflate_start(&decoder->inflater, decoder->level);
        return gzip_read_header(intake, error);
    }
    size_t start = output->size;
    if (!inflate_step(&decoder->inflater, intake, output, error)) return false;
    decoder->crc = checksum_crc32(decoder->crc, bytes_drop(buffer_bytes(output), start));
    return decoder->inflater.stage != INFLATE_DONE || gzip_read_trailer(decoder, intake, error);
}
