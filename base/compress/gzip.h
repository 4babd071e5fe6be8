// gzip.h: the gzip format (RFC 1952): one or more members, each a header, deflate and a trailer.
#ifndef BASE_COMPRESS_GZIP_H
#define BASE_COMPRESS_GZIP_H

#include "base/compress/inflate.h"

#define GZIP_MAGIC "\x1f\x8b\x08" // With the only method that there is.

typedef enum { GZIP_AT_START, GZIP_IN_MEMBER, GZIP_AFTER_MEMBER, GZIP_DONE } GzipStage;

typedef struct {
    CpuLevel level;
    GzipStage stage;
    uint32_t crc;
    Inflater inflater;
} GzipDecoder;

void gzip_start(GzipDecoder *decoder, CpuLevel level);

// As `inflate_step`, until the stage is GZIP_DONE.
MUST_CHECK bool gzip_step(GzipDecoder *decoder, Intake *intake, Buffer *output, Error *error);

#endif
