#include "engine/file/chunk.h"

#include "base/memory.h"

FileChunk *file_chunk_create(FileContext *context, Error *error) {
    pthread_mutex_lock(&context->lock);
    FileChunk *chunk = context->spare;
    if (chunk != NULL) context->spare = chunk->next;
    pthread_mutex_unlock(&context->lock);
    if (chunk == NULL) return memory_allocate(1, sizeof *chunk, error);
    chunk->next = NULL;
    return chunk;
}

// Keeps the memory, unless one huge record made it grow.
static Buffer chunk_reuse(Buffer buffer) {
    if (buffer.failed || buffer.capacity > 8 * CHUNK_BYTES) buffer_release(&buffer);
    buffer.size = 0;
    return buffer;
}

void file_chunk_release(FileContext *context, FileChunk *chunk) {
    file_input_drop(chunk->input);
    *chunk = (FileChunk){
        .body = chunk_reuse(chunk->body),
        .seam = chunk_reuse(chunk->seam),
        .records = chunk_reuse(chunk->records),
        .guessed = chunk_reuse(chunk->guessed),
        .decompressor = chunk->decompressor,
    };
    pthread_mutex_lock(&context->lock);
    chunk->next = context->spare;
    context->spare = chunk;
    pthread_mutex_unlock(&context->lock);
}

void file_chunks_free(FileContext *context) {
    while (context->spare != NULL) {
        FileChunk *chunk = context->spare;
        context->spare = chunk->next;
        buffer_release(&chunk->body);
        buffer_release(&chunk->seam);
        buffer_release(&chunk->records);
        buffer_release(&chunk->guessed);
        decompressor_destroy(chunk->decompressor);
        memory_free(chunk);
    }
}

// On some processors the kernel's copy is five times slower when its two ends are aligned almost
// alike, which is just how a page of a file and a large block from malloc are.
uint8_t *file_chunk_reserve(FileChunk *chunk, uint64_t position, size_t size, Error *error) {
    const size_t cache_line = 64;
    uint8_t *room = buffer_reserve(&chunk->body, size + cache_line);
    if (!buffer_check(&chunk->body, error)) return NULL;
    chunk->body.size = chunk->lead = (size_t)((position - (uintptr_t)room) % cache_line);
    return room + chunk->lead;
}

// Counts from the record that was last asked about, which is usually near.
static int64_t chunk_line_of(FileChunk *chunk, uint32_t record) {
    if (chunk->input->framing >= FRAMING_DATUMS) return chunk->seam_region.line + record;
    FileRegion *region = record < chunk->seam_count ? &chunk->seam_region : &chunk->body_region;
    const uint8_t *from = region->start, *to = chunk->base.values[record].data;
    int64_t feeds = (int64_t)count_line_feeds(bytes_between(MIN(from, to), MAX(from, to)));
    region->line += to < from ? -feeds : feeds;
    region->offset += (uint64_t)(int64_t)(to - from);
    region->start = to;
    return region->line;
}

// A container's records have no place in its bytes, so they count one each.
static uint64_t chunk_offset_of(const FileChunk *chunk, uint32_t record) {
    FileRegion region = record < chunk->seam_count ? chunk->seam_region : chunk->body_region;
    if (chunk->input->framing == FRAMING_CONTAINER) return region.offset + record;
    return region.offset + (uint64_t)(int64_t)(chunk->base.values[record].data - region.start);
}

static int64_t chunk_place_in_file(FileChunk *chunk, uint32_t record) {
    if (chunk->input->framing == FRAMING_CONTAINER) return chunk_line_of(chunk, record) - 1;
    return (int64_t)(chunk_offset_of(chunk, record) - chunk->origin);
}

Place file_chunk_locate(FileChunk *chunk, uint32_t record) {
    CHECK(record < chunk->base.count);
    return (Place){
        .offset = (int64_t)chunk_offset_of(chunk, record),
        .file = chunk->input->stream.name,
        .line = chunk_line_of(chunk, record),
    };
}

// A file's name is any bytes, but a VARCHAR is UTF-8.
static bool chunk_name_as_text(const FileChunk *chunk, Bytes *name, Arena *arena, Error *error) {
    *name = bytes_of(chunk->input->stream.name);
    return encoding_make_utf8(name, arena, error) && arena_keep_padded(arena, name, error);
}

static bool chunk_fill_lane(FileChunk *chunk, uint32_t first, Lane lane, Vector *vector,
                            Arena *arena, Error *error) {
    Bytes name = BYTES("");
    if (lane == LANE_FILE && !chunk_name_as_text(chunk, &name, arena, error)) return false;
    for (uint32_t row = 0, record = first; row < vector->count; row++, record++) {
        if (lane == LANE_OFFSET) vector->integers[row] = (int64_t)chunk_offset_of(chunk, record);
        if (lane == LANE_LINE) vector->integers[row] = chunk_line_of(chunk, record);
        if (lane == LANE_FILE_OFFSET) vector->integers[row] = chunk_place_in_file(chunk, record);
        if (lane == LANE_FILE) vector->texts[row] = name;
    }
    return true;
}

bool file_chunk_add_lanes(FileChunk *chunk, uint32_t first, LaneSet lanes, Batch *batch,
                          Arena *arena, Error *error) {
    static const Lane own[] = {LANE_PARTITION, LANE_OFFSET, LANE_FILE, LANE_LINE, LANE_FILE_OFFSET};
    for (size_t index = 0; index < COUNT_OF(own); index++) {
        Lane lane = own[index];
        if ((lanes & LANE_BIT(lane)) == 0) continue;
        Vector *vector = batch_add_lane(batch, lane, arena, error);
        if (vector == NULL) return false;
        if (lane == LANE_PARTITION || vector->count == 0) continue;
        if (!chunk_fill_lane(chunk, first, lane, vector, arena, error)) return false;
    }
    return true;
}
