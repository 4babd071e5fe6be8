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
    input->taken += size;
    buffer_consume(&input->pending, size);
}

// Whether the file's bytes are the records' bytes.
static bool input_is_plain(const FileInput *input) {
    return !input->stream.is_pipe && input->stream.compression == COMPRESSION_NONE &&
           input->encoding == ENCODING_UTF8 && !input->return_lines;
}

// Whether they also stay where they are.
static bool input_can_claim(const FileInput *input) {
    return input_is_plain(input) && !input->stream.growing && !input->context->options.follow;
}

// An earlier run read all that the file holds, so it need not even be opened.
static bool input_is_spent(const FileInput *input) {
    const FileMark *mark = input->mark;
    return mark != NULL && input->stream.position == 0 && mark->is_exhausted &&
           mark->size == input->stream.end;
}

uint64_t file_input_backlog(const FileInput *input) {
    return input_is_spent(input) ? 0 : input->stream.end - input->stream.position;
}

// Passes over what an earlier run read. Only a plain file can be entered in the middle.
static bool input_resume(FileInput *input, Error *error) {
    const FileMark *mark = input->mark;
    FileStream *stream = &input->stream;
    while (input->taken < mark->consumed) {
        uint64_t left = mark->consumed - input->taken;
        if (input->pending.size > 0) {
            file_input_skip(input, (size_t)MIN(left, input->pending.size));
        } else if (input_is_plain(input) && mark->consumed <= stream->end &&
                   left > FILE_TAIL_BYTES) {
            stream->position = input->taken = mark->consumed - FILE_TAIL_BYTES;
            stream->tail_size = 0;
        } else if (input->ending != SPLIT_MORE) {
            return error_set(error, ERROR_DATA_LOST, "\"%s\" holds less than was read of it before",
                             stream->name);
        } else if (!file_input_read(input, &input->pending, CHUNK_BYTES, error)) {
            return false;
        }
    }
    input->skipped = 0;
    input->line = mark->line;
    if (input->framing == FRAMING_JSON) {
        input->splitter.json.seen_bare_object = mark->seen_bare_object;
        input->splitter.json.in_array = mark->in_array;
        input->splitter.json.plain_run = mark->plain_run;
    }
    return true;
}

// Reads the head. Before the first chunk no turn is pending, so all of the mark is ours.
static bool input_begin(FileInput *input, Error *error) {
    if (input->framing >= FRAMING_JSON) return true;
    FileMark *mark = input->mark;
    const FileStream *stream = &input->stream;
    bool fits = mark != NULL && mark->consumed > 0;
    if (fits && stream->position == 0 && stream->descriptor >= 0) {
        if (!file_mark_fits(mark, stream->descriptor, stream->end, &fits, error)) return false;
        // It has been rewritten since this run found it.
        if (!fits) *mark = (FileMark){mark->path, mark->inode, .size = stream->end};
    }
    return file_head_read(input, error) &&
           (!fits || input->framing < FRAMING_JSON || input_resume(input, error));
}

void file_input_mark(FileInput *input, const FileChunk *chunk) {
    FileMark *mark = input->mark;
    mark->consumed = chunk->taken - input->carry.size;
    mark->is_exhausted = chunk->ends_bytes && input->carry.size == 0;
    mark->line = input->framing == FRAMING_CONTAINER
                     ? chunk->seam_region.line + (int64_t)chunk->block_records
                     : input->line;
    if (input->framing != FRAMING_JSON) return;
    mark->seen_bare_object = input->splitter.json.seen_bare_object;
    mark->in_array = input->splitter.json.in_array;
    mark->plain_run = input->splitter.json.plain_run;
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
    if (input_is_spent(input)) {
        input->handed = input->stream.growing ? SPLIT_PAUSE : SPLIT_END;
        return true;
    }
    if (!input_begin(input, error)) return false;
    if (input->framing < FRAMING_JSON) {
        input->handed = input->ending;
        input->passing = false;
        if (input->mark != NULL) input->mark->is_passing = false;
        return true;
    }
    FileChunk *fresh = file_chunk_create(input->context, error);
    if (fresh == NULL) return false;
    bool filled = input_fill(input, fresh, error);
    if (filled && input->mark != NULL) {
        input->mark->size = input->stream.end;
        filled = file_mark_learn_head(input->mark, input->stream.descriptor, error);
    }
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
    fresh->taken = input->taken += fresh->claim_size + file_chunk_body(fresh).size;
    fresh->ends_bytes = fresh->ending != SPLIT_MORE && input->pending.size == 0;
    fresh->passed = input->passing;
    input->skipped = 0;
    input->handed = fresh->ending;
    input->passing &= fresh->ending == SPLIT_MORE;
    if (input->mark != NULL) input->mark->is_passing = input->passing;
    *chunk = fresh;
    return true;
}
