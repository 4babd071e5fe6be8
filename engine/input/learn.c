// How an input chooses its format, learns its row type from records, and takes a lesson back.
#include "engine/input/input.h"

#include "base/clock.h"
#include "base/utf8.h"
#include "engine/format/avro.h"
#include "engine/format/csv.h"
#include "engine/format/json.h"
#include "engine/format/protobuf.h"
#include "engine/input/detect.h"
#include "engine/source/preamble.h"

enum { SEARCH_NOTICE_MS = 2000 };
#define UNDECIDED_BYTES_MAX (16 * MIB) // Of messages kept while none has shown the format.

static Format *input_create_format(const Input *input, Error *error) {
    if (input_envelope(input) != ENVELOPE_NONE) {
        return input_create_envelope(input, input->kind == FORMAT_AVRO, error);
    }
    if (input->schema != NULL) return format_create_bare_avro(input->schema_text, error);
    if (input->message != NULL) return format_create_bare_protobuf(input->message, error);
    if (input->kind == FORMAT_PROTOBUF) {
        if (input->registry != NULL) return format_create_framed_protobuf(input->registry, error);
        error_set(error, ERROR_USAGE, "Protobuf messages cannot be read without their schema");
        error_hint(error,
                   "add --schema-registry URL, or --schema FILE.proto if they have no frame");
        return NULL;
    }
    if (input->kind == FORMAT_CSV) {
        bool is_main = input->own == input->settings->inputs;
        return csv_format_create(is_main ? &input->settings->csv : &(CsvOptions){0},
                                 input->settings->warnings, error);
    }
    if (input->kind != FORMAT_AVRO) return json_format_create(error);
    if (input->source->format == FORMAT_AVRO) return format_create_container_avro(error);
    if (input->registry != NULL) return format_create_framed_avro(input->registry, error);
    error_set(error, ERROR_USAGE, "Avro messages cannot be read without their schema");
    error_hint(error, "add --schema-registry URL, or --schema FILE.avsc if they have no frame");
    return NULL;
}

bool input_forget(Input *input, size_t lesson_count, Error *error) {
    if (input->format != NULL) input->format->methods->destroy(input->format);
    Format *format = input->format = input_create_format(input, error);
    if (format == NULL) return false;
    input->lesson_count = lesson_count;
    for (size_t at = 0; at < lesson_count; at++) {
        const Chunk *lesson = &input->lessons[at];
        if (!format->methods->observe(format, lesson, 0, lesson->count, error)) return false;
    }
    return true;
}

// The copies lie end to end, so that they share one padding.
static const Bytes *lesson_copy(const Bytes *items, uint32_t count, Arena *arena, Error *error) {
    size_t size = BYTES_PADDING;
    for (uint32_t at = 0; at < count; at++) {
        size += items[at].size;
    }
    uint8_t *next = arena_allocate(arena, size, error);
    Bytes *copies = next == NULL ? NULL : arena_reserve_array(arena, count, sizeof *copies, error);
    for (uint32_t at = 0; copies != NULL && at < count; at++) {
        copies[at] = (Bytes){next, items[at].size};
        if (items[at].size > 0) memcpy(next, items[at].data, items[at].size);
        next += items[at].size;
    }
    return copies;
}

static bool input_keep_lesson(Input *input, const Chunk *chunk, uint32_t first, uint32_t count,
                              Error *error) {
    Arena *arena = &input->arena;
    // A container's records teach nothing that its schema does not.
    if (chunk->preamble != NULL && chunk->preamble->avro != NULL) count = 0;
    Chunk lesson = {.count = count, .preamble = chunk->preamble};
    if (count > 0) {
        lesson.values = lesson_copy(chunk->values + first, count, arena, error);
        if (lesson.values == NULL) return false;
    }
    if (chunk->schema_ids != NULL) {
        lesson.schema_ids = lesson_copy(chunk->schema_ids + first, count, arena, error);
        if (lesson.schema_ids == NULL) return false;
    }
    Chunk *lessons =
        arena_grow_array(arena, input->lessons, input->lesson_count, sizeof lesson, error);
    if (lessons == NULL) return false;
    input->lessons = lessons;
    lessons[input->lesson_count++] = lesson;
    return true;
}

bool input_learn(Input *input, const Chunk *chunk, uint32_t record, Error *error) {
    return input_keep_lesson(input, chunk, record, 1, error) &&
           input->format->methods->observe(input->format, chunk, record, 1, error);
}

bool input_recall(Input *input, FormatKind kind, const Chunk *lessons, size_t count,
                  uint64_t sampled, Error *error) {
    input->kind = kind;
    input->sampled = sampled;
    // Files must hold the same format as before. A topic's records are not split by theirs.
    if (!input_is_topic(input)) input->source->format = kind;
    for (size_t at = 0; at < count; at++) {
        if (!input_keep_lesson(input, &lessons[at], 0, lessons[at].count, error)) return false;
    }
    return input_forget(input, count, error);
}

// One look through a source.
typedef struct {
    Input *input;
    Evidence evidence;
    Buffer row, new_row; // The type so far, as text. Empty while the format cannot name one.
    const Bytes *name;   // See `input_survey`.
    int64_t notice_ms;   // When to tell the user what is taking so long; 0 for never.
} Study;

// Describes the format's row anew, and says whether that differs.
static bool study_compare_row(Study *study, bool *changed, Error *error) {
    Format *format = study->input->format;
    Arena scratch = {0};
    Error undecided; // More records may settle it; if not, binding reports it.
    const Type *row = format->methods->row(format, &scratch, &undecided);
    Buffer fresh = study->new_row;
    fresh.size = 0;
    if (row != NULL) type_format(&fresh, row);
    arena_release(&scratch);
    *changed = !bytes_equal(buffer_bytes(&fresh), buffer_bytes(&study->row));
    study->new_row = study->row;
    study->row = fresh;
    return buffer_check(&fresh, error);
}

static bool study_observe(Study *study, const Chunk *chunk, uint32_t first, uint32_t count,
                          bool *changed, Error *error) {
    Input *input = study->input;
    return input->format->methods->observe(input->format, chunk, first, count, error) &&
           study_compare_row(study, changed, error) &&
           ((!*changed && input->lesson_count > 0) ||
            input_keep_lesson(input, chunk, first, count, error));
}

static bool study_sample_chunk(void *context, const Chunk *chunk, bool *enough, Error *error) {
    Study *study = context;
    Input *input = study->input;
    input->sampled += chunk->count;
    bool changed;
    if (input->format != NULL) return study_observe(study, chunk, 0, chunk->count, &changed, error);
    if (input->kind == FORMAT_UNKNOWN) input->kind = input->source->format;
    if (input->kind == FORMAT_UNKNOWN) {
        if (!evidence_add(&study->evidence, chunk, input->registry, error)) return false;
        input->kind = evidence_verdict(&study->evidence, input->registry != NULL);
    }
    if (!input_keep_lesson(input, chunk, 0, chunk->count, error)) return false;
    if (input->kind == FORMAT_UNKNOWN) {
        *enough = input->arena.held > UNDECIDED_BYTES_MAX;
        return true;
    }
    return input_forget(input, input->lesson_count, error) &&
           study_compare_row(study, &changed, error);
}

static bool study_run(Study *study, uint64_t count, Sampler sampler, Error *error) {
    Source *source = study->input->source;
    bool sampled = source->methods->sample(source, count, sampler, error);
    buffer_release(&study->row);
    buffer_release(&study->new_row);
    return sampled;
}

bool input_sample(Input *input, Error *error) {
    if (input->schema != NULL || input->message != NULL) {
        if (!input_forget(input, 0, error)) return false;
        if (!input->format->needs_sample) return true;
    }
    Study study = {.input = input};
    if (!study_run(&study, SAMPLE_RECORDS, (Sampler){study_sample_chunk, &study}, error)) {
        return false;
    }
    if (input->format != NULL) return true;
    if (input->kind == FORMAT_UNKNOWN &&
        !evidence_settle(&study.evidence, input->name, &input->kind, error)) {
        return false;
    }
    return input_forget(input, input->lesson_count, error);
}

static void study_give_notice(Study *study) {
    if (study->notice_ms == 0 || clock_steady_ms() < study->notice_ms) return;
    study->notice_ms = 0;
    warnings_say(study->input->settings->warnings,
                 "`weir describe` lists the columns, and --column NAME=TYPE declares one",
                 "the first records of \"%s\" have no \"%.*s\"; searching the rest",
                 study->input->name, BYTES_SHOWN(*study->name));
}

static bool study_survey_chunk(void *context, const Chunk *chunk, bool *enough, Error *error) {
    Study *study = context;
    const Bytes *name = study->name;
    study_give_notice(study);
    bool changed = false;
    // Only JSON spells its names in each record, and then perhaps with escapes.
    bool can_skim =
        name != NULL && study->input->kind == FORMAT_JSON && name->size > 0 && utf8_is_ascii(*name);
    if (!can_skim && !study_observe(study, chunk, 0, chunk->count, &changed, error)) return false;
    for (uint32_t record = 0; can_skim && !changed && record < chunk->count; record++) {
        if (bytes_contain_any_case(chunk->values[record], *name) &&
            !study_observe(study, chunk, record, 1, &changed, error)) {
            return false;
        }
    }
    *enough = name != NULL && changed;
    return true;
}

bool input_survey(Input *input, const Bytes *name_or_null, Error *error) {
    if (!input->format->needs_sample) return true;
    Study study = {.input = input, .name = name_or_null};
    if (name_or_null != NULL) study.notice_ms = clock_steady_ms() + SEARCH_NOTICE_MS;
    bool changed;
    if (study_compare_row(&study, &changed, error)) {
        return study_run(&study, UINT64_MAX, (Sampler){study_survey_chunk, &study}, error);
    }
    buffer_release(&study.row);
    return false;
}
