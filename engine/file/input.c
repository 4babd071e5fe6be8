#include "engine/file/input.h"

#include <unistd.h>

#include "base/memory.h"
#include "engine/file/chunk.h"
#include "engine/file/container.h"
#include "engine/file/head.h"

FileInput *file_input_open(FileContext *context, FileStream stream, Error *error) {
    FileInput *input = memory_allocate(1, sizeof *input, error);
    if (input == NULL) {
        close(stream.descriptor);
        return NULL;
    }
    input->context = context;
    input->stream = stream;
    input->stream.stop = context->options.stop;
    input->head_size = FILE_HEAD_BYTES;
    input->line = 1;
    atomic_init(&input->holders, 1);
    atomic_init(&input->guess_pays, true);
    input->stream.name = arena_printf(&input->arena, error, "%s", stream.name);
    if (input->stream.name != NULL) return input;
    file_input_drop(input);
    return NULL;
}

void file_input_drop(FileInput *input) {
    if (input == NULL || atomic_fetch_sub(&input->holders, 1) > 1) return;
    if (input->stream.descriptor >= 0) close(input->stream.descriptor);
    file_stream_release(&input->stream);
    buffer_release(&input->pending);
    buffer_release(&input->units);
    buffer_release(&input->carry);
    arena_release(&input->arena);
    memory_free(input);
}

bool file_input_recode(FileInput *input, Buffer *to, size_t start, Error *error) {
    if (input->encoding != ENCODING_UTF8) {
        buffer_append(&input->units, bytes_drop(buffer_bytes(to), start));
        if (!buffer_check(&input->units, error)) return false;
        to->size = start;
        size_t used = encoding_append_utf16(to, buffer_bytes(&input->units), input->encoding,
                                            input->ending == SPLIT_END);
        buffer_consume(&input->units, used);
    }
    if (input->return_lines && to->size > start) {
        to->size = start + encoding_returns_to_feeds(to->data + start, to->size - start,
                                                     &input->after_return);
    }
    return buffer_check(to, error);
}

bool file_input_read(FileInput *input, Buffer *to, size_t count, Error *error) {
    size_t start = to->size;
    return input->ending == SPLIT_END ||
           (file_stream_read(&input->stream, to, count, &input->ending, error) &&
            file_input_recode(input, to, start, error));
}

void file_input_skip(FileInput *input, size_t size) {
    if (input->framing != FRAMING_CONTAINER) {
        input->line += (int64_t)count_line_feeds(bytes_take(buffer_bytes(&input->pending), size));
    }
    input->skipped += size;
    buffer_consume(&input->pending, size);
}

// Whether the file's bytes are the records' bytes, and stay where they are.
static bool input_can_claim(const FileInput *input) {
    const FileStream *stream = &input->stream;
    return !stream->is_pipe && !stream->growing && !input->context->options.follow &&
           stream->compression == COMPRESSION_NONE && input->encoding == ENCODING_UTF8 &&
           !input->return_lines;
}

static bool input_fill(FileInput *input, FileChunk *chunk, Error *error) {
    size_t size = input->context->options.chunk_bytes;
    FileStream *stream = &input->stream;
    if (input->framing == FRAMING_CONTAINER) return file_container_cut(input, chunk, error);
    if (input->pending.size > 0) {
        buffer_append(&chunk->body, bytes_take(buffer_bytes(&input->pending), size));
        if (!buffer_check(&chunk->body, error)) return false;
        buffer_consume(&input->pending, chunk->body.size);
    } else if (input_can_claim(input)) {
        chunk->claim_offset = stream->position;
        chunk->claim_size = (size_t)MIN(size, stream->end - stream->position);
        stream->position += chunk->claim_size;
        if (stream->position == stream->end) input->ending = SPLIT_END;
    } else if (file_chunk_reserve(chunk, stream->position, size, error) == NULL ||
               !file_input_read(input, &chunk->body, size, error)) {
        return false;
    }
    if (input->pending.size == 0) buffer_release(&input->pending);
    chunk->ending = input->pending.size > 0 ? SPLIT_MORE : input->ending;
    return true;
}

bool file_input_next(FileInput *input, FileChunk **chunk, Error *error) {
    *chunk = NULL;
    if (file_input_has_ended(input)) return true;
    if (!file_head_read(input, error)) return false;
    if (input->framing < FRAMING_JSON) {
        input->handed = input->ending;
        input->passing = false;
        return true;
    }
    FileChunk *fresh = file_chunk_create(input->context, error);
    if (fresh == NULL) return false;
    bool filled = input_fill(input, fresh, error);
    bool repeats_pause = file_chunk_body(fresh).size == 0 && fresh->ending == SPLIT_PAUSE &&
                         input->handed == SPLIT_PAUSE;
    if (!filled || repeats_pause) {
        file_chunk_release(input->context, fresh);
        return filled;
    }
    atomic_fetch_add(&input->holders, 1);
    fresh->input = input;
    fresh->base.preamble = input->preamble;
    fresh->ticket = input->context->turns.issued++;
    fresh->skipped = input->skipped;
    fresh->passed = input->passing;
    input->skipped = 0;
    input->handed = fresh->ending;
    input->passing &= fresh->ending == SPLIT_MORE;
    *chunk = fresh;
    return true;
}
