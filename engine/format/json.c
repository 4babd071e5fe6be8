#include "engine/format/json.h"

#include "base/memory.h"
#include "json/decode.h"

typedef struct {
    Format format;
    JsonSample *sample;
} JsonFormat;

typedef struct {
    Decoder decoder;
    JsonDecoder *json;
    Bytes bodies[BATCH_ROWS_MAX];
} JsonFormatDecoder;

static bool json_format_observe(Format *format, const Chunk *chunk, uint32_t first, uint32_t count,
                                Error *error) {
    JsonSample *sample = ((JsonFormat *)format)->sample;
    for (uint32_t record = first; record < first + count; record++) {
        if (json_is_framed(chunk->values[record])) format->name = "confluent-json";
        if (!json_sample_observe(sample, json_record_body(chunk->values[record]), error)) {
            return false;
        }
    }
    return true;
}

static const Type *json_format_row(Format *format, Arena *arena, Error *error) {
    return json_sample_row(((JsonFormat *)format)->sample, arena, error);
}

static Decoder *json_format_create_decoder(Format *format, const Type *wanted, Error *error) {
    JsonFormatDecoder *decoder = memory_allocate(1, sizeof *decoder, error);
    if (decoder == NULL) return NULL;
    decoder->decoder.format = format;
    decoder->json =
        json_decoder_create(wanted, ((JsonFormat *)format)->sample, cpu_best_level(), error);
    if (decoder->json != NULL) return &decoder->decoder;
    memory_free(decoder);
    return NULL;
}

static bool json_format_decode(Decoder *base, const Chunk *chunk, uint32_t first, Batch *batch,
                               Arena *arena, Failures *failures, Error *error) {
    JsonFormatDecoder *decoder = (JsonFormatDecoder *)base;
    const Bytes *records = chunk->values + first;
    size_t count = batch->count, bare = 0;
    while (bare < count && records[bare].data[0] == '{') {
        bare++;
    }
    for (size_t row = 0; bare < count && row < count; row++) {
        decoder->bodies[row] = json_record_body(records[row]);
    }
    return json_decode(decoder->json, bare == count ? records : decoder->bodies, batch, arena,
                       failures, error);
}

static void json_format_destroy_decoder(Decoder *decoder) {
    json_decoder_destroy(((JsonFormatDecoder *)decoder)->json);
    memory_free(decoder);
}

static void json_format_destroy(Format *format) {
    json_sample_destroy(((JsonFormat *)format)->sample);
    memory_free(format);
}

static const FormatMethods json_format_methods = {
    .observe = json_format_observe,
    .row = json_format_row,
    .create_decoder = json_format_create_decoder,
    .decode = json_format_decode,
    .destroy_decoder = json_format_destroy_decoder,
    .destroy = json_format_destroy,
};

Format *json_format_create(Error *error) {
    JsonFormat *json = memory_allocate(1, sizeof *json, error);
    if (json == NULL) return NULL;
    json->format = (Format){.methods = &json_format_methods, .name = "json", .needs_sample = true};
    json->sample = json_sample_create(error);
    if (json->sample != NULL) return &json->format;
    memory_free(json);
    return NULL;
}
