#include "engine/file/load.h"

#include "base/file.h"
#include "base/match.h"
#include "base/reader.h"
#include "base/varint.h"
#include "engine/file/container.h"
#include "text/csv_sniff.h"

// Counts records where text would count lines.
static bool load_split_datums(const FileInput *input, size_t *retry_size, Split *split,
                              Error *error) {
    if (split->ending == SPLIT_MORE && split->input.size < *retry_size) return true;
    while (split->input.size > 0) {
        size_t size = 0;
        AvroStatus status =
            avro_measure(input->context->options.avro_schema, split->input, &size, error);
        if (status == AVRO_INCOMPLETE && split->ending != SPLIT_END) break;
        if (status == AVRO_INCOMPLETE) size = split->input.size; // The decoder will refuse it.
        if (status == AVRO_COMPLETE && size == 0) {
            return error_set(error, ERROR_SOURCE, "under this schema a record has no bytes");
        }
        if (status == AVRO_BAD) {
            error->code = ERROR_SOURCE; // Nothing shows where the next record starts.
            return error_hint(error, "check that --schema is the schema that wrote this file");
        }
        split_add(split, bytes_take(split->input, size));
        split->input = bytes_drop(split->input, size);
        split->lines++;
    }
    *retry_size = 2 * split->input.size;
    return true;
}

// A last message that is cut short is a record too, which the decoder will refuse.
static bool load_split_messages(Split *split, Error *error) {
    while (split->input.size > 0) {
        Reader reader = {.input = split->input};
        uint64_t size = reader_varint(&reader);
        if (size > FILE_RECORD_BYTES_MAX || (reader.failed && reader.offset >= VARINT_SIZE_MAX)) {
            error_set(error, ERROR_SOURCE, "expected a message's length, of at most %zu MiB",
                      FILE_RECORD_BYTES_MAX / MIB);
            return error_hint(error, "each message must be led by its length, as a varint");
        }
        reader_bytes(&reader, size);
        if (reader.failed && split->ending != SPLIT_END) break;
        Bytes record = reader.failed ? split->input : bytes_take(split->input, reader.offset);
        split_add(split, record);
        split->input = bytes_drop(split->input, record.size);
        split->lines++;
    }
    return true;
}

static bool load_split(const FileInput *input, FileSplitter *splitter, Split *split, Error *error) {
    bool done = true;
    if (input->framing == FRAMING_DATUMS && input->context->options.has_lengths) {
        done = load_split_messages(split, error);
    } else if (input->framing == FRAMING_DATUMS) {
        done = load_split_datums(input, &splitter->retry_size, split, error);
    } else if (input->framing == FRAMING_CSV) {
        csv_split(&splitter->csv, split);
    } else if (!json_split(&splitter->json, split)) {
        error_set(error, ERROR_SOURCE, "the input ends before its array does");
        done = error_hint(error, "it may have been cut off; if not, add the closing ]");
    }
    return done && buffer_check(split->records, error);
}

static bool load_is_midway(const FileInput *input) {
    return input->framing == FRAMING_CSV ? csv_splitter_is_between(&input->splitter.csv)
                                         : json_splitter_is_midway(&input->splitter.json);
}

// What a worker made of the body after its first line, before its turn.
typedef struct {
    size_t head_size;
    bool made, held;
    FileSplitter splitter;
    Split split;
} LoadGuess;

static void load_guess(FileChunk *chunk, LoadGuess *guess) {
    FileInput *input = chunk->input;
    Bytes body = file_chunk_body(chunk);
    *guess = (LoadGuess){.head_size = body.size};
    if (input->framing == FRAMING_DATUMS) return;
    guess->head_size = MIN(match_find(body, 0, '\n', '\n') + 1, body.size);
    if (guess->head_size == body.size || !atomic_load(&input->guess_pays)) return;
    guess->splitter = input->midway;
    guess->split = (Split){bytes_drop(body, guess->head_size), chunk->ending, &chunk->guessed, 0};
    Error ignored; // Splitting in turn will meet the same fault.
    guess->made = load_split(input, &guess->splitter, &guess->split, &ignored);
}

// Splits the carry and the body's head, and then the rest of the body unless the guess holds.
static bool load_split_seam(FileChunk *chunk, LoadGuess *guess, Split *seam, Error *error) {
    FileInput *input = chunk->input;
    Bytes body = file_chunk_body(chunk), rest = bytes_drop(body, guess->head_size);
    // Records will point into the carry, so it must not move when the rest joins it.
    if (buffer_reserve(&input->carry, body.size) == NULL) return buffer_check(&input->carry, error);
    buffer_append(&input->carry, bytes_take(body, guess->head_size));
    seam->input = buffer_bytes(&input->carry);
    seam->ending = rest.size > 0 ? SPLIT_MORE : chunk->ending;
    if (!load_split(input, &input->splitter, seam, error)) return false;
    if (rest.size == 0) return true;
    bool midway = seam->input.size == 0 && load_is_midway(input);
    atomic_store(&input->guess_pays, midway);
    guess->held = midway && guess->made;
    if (guess->held) return true;
    buffer_append(&input->carry, rest);
    seam->input.size += rest.size;
    seam->ending = chunk->ending;
    return load_split(input, &input->splitter, seam, error);
}

// Accounts for what a split took from `start`, and returns where that was.
static FileRegion load_advance(FileInput *input, const uint8_t *start, const Split *split) {
    FileRegion region = {start, input->context->turns.offset, input->line};
    input->context->turns.offset += (uint64_t)(split->input.data - start);
    input->line += (int64_t)split->lines;
    return region;
}

static bool load_in_turn(FileChunk *chunk, LoadGuess *guess, Error *error) {
    FileInput *input = chunk->input;
    Split seam = {.input = buffer_bytes(&input->carry), .records = &chunk->records};
    bool done = load_split_seam(chunk, guess, &seam, error);
    chunk->seam_region = load_advance(input, buffer_bytes(&input->carry).data, &seam);
    chunk->seam_count = (uint32_t)split_record_count(&chunk->records);
    Bytes left = seam.input;
    if (guess->held) {
        chunk->body_region =
            load_advance(input, file_chunk_body(chunk).data + guess->head_size, &guess->split);
        input->splitter = guess->splitter;
        left = guess->split.input;
    }
    if (chunk->seam_count == 0 && !guess->held) { // A long record grows in place.
        buffer_consume(&input->carry, input->carry.size - left.size);
    } else {
        Buffer unused = chunk->seam;
        chunk->seam = input->carry;
        input->carry = unused;
        buffer_append(&input->carry, left);
    }
    done = done && buffer_check(&input->carry, error);
    if (left.size == 0 && chunk->ending != SPLIT_MORE) buffer_release(&input->carry);
    if (done && left.size > FILE_RECORD_BYTES_MAX) {
        error_set(error, ERROR_LIMIT, "a record is longer than the limit of %zu MiB",
                  FILE_RECORD_BYTES_MAX / MIB);
        done = error_hint(error, "look there for a quote or a bracket that is never closed");
    }
    return done || error_wrap(error, "could not read \"%s\", %s %" PRId64, input->stream.name,
                              input->framing == FRAMING_DATUMS ? "record" : "line", input->line);
}

static bool load_read_claim(FileChunk *chunk, Error *error) {
    if (chunk->claim_size == 0) return true;
    const FileStream *stream = &chunk->input->stream;
    size_t size = chunk->claim_size;
    uint8_t *room = file_chunk_reserve(chunk, chunk->claim_offset, size, error);
    if (room == NULL || !file_read_exactly(stream, chunk->claim_offset, room, size, error)) {
        return false;
    }
    chunk->body.size += size;
    return true;
}

static void load_warn_of_totals(FileContext *context, FileChunk *chunk) {
    if (chunk->input->framing != FRAMING_CSV || chunk->ending != SPLIT_END) return;
    uint32_t last = chunk->base.count - 1;
    if (!csv_row_is_totals(chunk->base.values[last], chunk->base.preamble->csv->delimiter)) return;
    Place place = file_chunk_locate(chunk, last);
    file_warn(context, FILE_WARNING_TOTALS, "remove the row, or leave it out with WHERE",
              "line %" PRId64 " of \"%s\" looks like a row of totals, and is read as data",
              place.line, place.file);
}

bool file_chunk_load(FileContext *context, FileChunk *chunk, Error *error) {
    if (chunk->loaded || chunk->input == NULL) return true;
    chunk->loaded = true;
    bool is_container = chunk->input->framing == FRAMING_CONTAINER;
    LoadGuess guess = {0};
    bool done = load_read_claim(chunk, error);
    if (done && !is_container) load_guess(chunk, &guess);

    FileTurns *turns = &context->turns;
    file_turn_await(context, chunk->ticket);
    turns->offset += chunk->skipped;
    if (turns->fault.code != ERROR_NONE) {
        *error = turns->fault;
        done = false;
    } else if (is_container) {
        chunk->seam_region.offset = turns->offset;
        turns->offset += chunk->block_records;
    } else if (!done || !load_in_turn(chunk, &guess, error)) {
        turns->fault = *error;
        done = false;
    }
    chunk->origin = turns->offset - (chunk->taken - chunk->input->carry.size);
    if (done && chunk->input->mark != NULL) file_input_mark(chunk->input, chunk);
    file_turn_pass(context);

    if (chunk->passed) return done;
    if (done && is_container) done = file_container_load(chunk, error);
    if (guess.held) buffer_append(&chunk->records, buffer_bytes(&chunk->guessed));
    if (!buffer_check(&chunk->records, error)) return false;
    chunk->base.count = (uint32_t)split_record_count(&chunk->records);
    chunk->base.values = split_records(&chunk->records);
    if (chunk->base.count > 0) load_warn_of_totals(context, chunk);
    return done;
}
