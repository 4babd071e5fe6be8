#include "engine/run/intake.h"

#include <stdlib.h>

#include "base/base64.h"
#include "engine/format/json.h"
#include "engine/format/key_ids.h"
#include "sql/evaluate.h"
#include "json/tree.h"
#include "json/write.h"

// Stops the job at the first misfit that the query may yet widen for, and tells those that it has
// refused why.
static bool intake_find_misfit(const Input *input, Batch *batch, Failures *failures, Job *job,
                               Error *error) {
    const int64_t *records = batch->lanes[LANE_RECORD]->integers;
    for (uint32_t row = 0; failures->count > 0 && row < batch->count; row++) {
        const Failure *failure = failures_find(failures, row);
        if (failure == NULL || failure->code != ERROR_MISFIT) continue;
        const Refusal *refusal =
            input_find_refusal(input, failure->hint, job->chunk->values[records[row]]);
        if (refusal == NULL) {
            job->misfit = failure;
            job->misfit_record = job->work.record_limit = (uint32_t)records[row];
            work_trim(&job->work, batch);
            return true;
        }
        Failure *explained = arena_reserve(&job->arena, sizeof *explained, error);
        if (explained == NULL) return false;
        *explained = *failure;
        explained->reason = arena_printf(
            &job->arena, error, "%s; %s cannot widen, because %s", failure->reason,
            refusal->record.size > 0 ? "this record's columns" : "the column", refusal->reason);
        if (explained->reason == NULL) return false;
        failures->by_row[row] = explained;
    }
    return true;
}

// A topic's message of white space is a blank line to JSON, though other formats may read one.
static bool intake_drop_blank(const Input *input, const Bytes *values, Batch *batch, Job *job,
                              Error *error) {
    if (input->kind != FORMAT_JSON) return true;
    uint32_t *rows = arena_reserve_array(&job->arena, batch->count, sizeof *rows, error);
    if (rows == NULL) return false;
    uint32_t kept = 0;
    for (uint32_t row = 0; row < batch->selection.count; row++) {
        if (bytes_trim(values[row]).size > 0) rows[kept++] = row;
    }
    batch->selection = (Selection){rows, kept};
    return true;
}

// A time that cannot be computed moves no watermark. Its row fails later, if WHERE keeps it.
static bool intake_add_time(const PlanNode *scan, Batch *batch, Arena *arena, Error *error) {
    Failures unheard = {.arena = arena, .row_count = batch->count, .muted = true};
    Vector *times = arena_reserve(arena, sizeof *times, error);
    if (times == NULL || !evaluate(&(Evaluation){batch, arena, &unheard}, scan->scan.event_time,
                                   batch->selection, times, error)) {
        return false;
    }
    batch->lanes[LANE_EVENT_TIME] = times;
    return batch_add_lane(batch, LANE_WATERMARK, arena, error) != NULL;
}

static bool intake_decode_batch(const Feed *feed, const PlanNode *scan, Decoder *decoder,
                                uint32_t first, Batch *batch, Job *job, Error *error) {
    Source *source = feed->source;
    Arena *arena = &job->arena;
    Failures failures = {.arena = arena, .row_count = batch->count};
    Vector *records = batch_add_lane(batch, LANE_RECORD, arena, error);
    if (records == NULL) return false;
    for (uint32_t row = 0; row < batch->count; row++) {
        records->integers[row] = first + row;
    }
    return decoder->format->methods->decode(decoder, job->chunk, first, batch, arena, &failures,
                                            error) &&
           intake_find_misfit(feed->input, batch, &failures, job, error) &&
           (failures.count == 0 ||
            intake_drop_blank(feed->input, job->chunk->values + first, batch, job, error)) &&
           work_drop_failed(&job->work, batch, &failures, error) &&
           source->methods->add_lanes(source, job->chunk, first, scan->scan.lanes, batch, arena,
                                      error) &&
           (scan->scan.event_time == NULL || intake_add_time(scan, batch, arena, error));
}

// Gives each row the source's lanes of its record, which `records` has from `first` on.
static bool intake_spread_lanes(const Batch *records, uint32_t first, Batch *batch, Arena *arena,
                                Error *error) {
    uint32_t *rows = arena_reserve_array(arena, batch->count, sizeof *rows, error);
    if (rows == NULL) return false;
    for (uint32_t row = 0; row < batch->count; row++) {
        rows[row] = (uint32_t)batch->lanes[LANE_RECORD]->integers[row] - first;
    }
    Batch spread;
    if (!batch_gather(&spread, records, rows, batch->count, arena, error)) return false;
    for (Lane lane = 0; lane < LANE_COUNT; lane++) {
        if (spread.lanes[lane] != NULL) batch->lanes[lane] = spread.lanes[lane];
    }
    return true;
}

// For a format whose records give any number of rows.
static bool intake_unfold(const Feed *feed, const PlanNode *scan, Decoder *decoder, Job *job,
                          Error *error) {
    Source *source = feed->source;
    Arena *arena = &job->arena;
    LaneSet lanes = scan->scan.lanes;
    job->batches = NULL;
    for (uint32_t first = job->first, count; first < MIN(job->end, job->work.record_limit);
         first += count) {
        Batch batch, records = {.count = MIN(job->end - first, BATCH_ROWS_MAX)};
        Failures failures = {.arena = arena};
        if (!source->methods->add_lanes(source, job->chunk, first, lanes | LANE_BIT(LANE_KEY),
                                        &records, arena, error)) {
            return false;
        }
        Unfolding unfolding = {job->chunk,    first,
                               records.count, records.lanes[LANE_KEY],
                               lanes,         .failures = &failures};
        if ((decoder->format->reads_key_ids &&
             !key_ids_find(source, job->chunk, first, unfolding.keys, &unfolding.key_ids, arena,
                           error)) ||
            !decoder->format->methods->unfold(decoder, &unfolding, &batch, &count, error)) {
            return false;
        }
        if (batch.count == 0) continue;
        job->batches = arena_grow_array(arena, job->batches, job->batch_count, sizeof batch, error);
        if (job->batches == NULL ||
            !intake_find_misfit(feed->input, &batch, &failures, job, error) ||
            !work_drop_failed(&job->work, &batch, &failures, error) ||
            !intake_spread_lanes(&records, first, &batch, arena, error) ||
            (scan->scan.event_time != NULL && !intake_add_time(scan, &batch, arena, error))) {
            return false;
        }
        job->batches[job->batch_count++] = batch;
    }
    return true;
}

bool intake_decode(const Feed *feed, const PlanNode *scan, Decoder *decoder, Job *job,
                   Error *error) {
    uint32_t end = job->end;
    if (job->first >= end) return true;
    if (decoder->format->methods->unfold != NULL) {
        return intake_unfold(feed, scan, decoder, job, error);
    }
    // Equal parts, so that no batch is left with a few rows.
    uint32_t parts = (end - job->first - 1) / BATCH_ROWS_MAX + 1;
    uint32_t part_rows = (end - job->first - 1) / parts + 1;
    job->batches = arena_reserve_array(&job->arena, parts, sizeof *job->batches, error);
    if (job->batches == NULL) return false;
    for (uint32_t first = job->first; first < MIN(end, job->work.record_limit);
         first += part_rows) {
        Batch *batch = &job->batches[job->batch_count++];
        if (!batch_create(batch, scan->row, MIN(part_rows, end - first), &job->arena, error) ||
            !intake_decode_batch(feed, scan, decoder, first, batch, job, error)) {
            return false;
        }
    }
    return true;
}

// Writes late records as JSON lines: JSON as it came, and other formats with all of their columns.
typedef struct {
    Input *input;
    Job *job;
    const Type *row; // These three are made for the first record that needs them.
    const JsonRowWriter *writer;
    Decoder *decoder;
} LateWriter;

static bool late_writer_prepare(LateWriter *late, Error *error) {
    Format *format = late->input->format;
    late->row = input_row(late->input, &late->job->arena, error);
    late->writer =
        late->row == NULL ? NULL : json_row_writer_create(late->row, &late->job->arena, error);
    if (late->writer != NULL) {
        late->decoder = format->methods->create_decoder(format, late->row, error);
    }
    return late->decoder != NULL;
}

static void late_write_bytes(Bytes record, Buffer *line) {
    buffer_append_text(line, "{\"record_base64\":\"");
    base64_append(line, record);
    buffer_append_text(line, "\"}\n");
}

static bool late_writer_write(LateWriter *late, uint32_t record, Buffer *line, Error *error) {
    const Chunk *chunk = late->job->chunk;
    if (late->input->kind == FORMAT_JSON) {
        json_minify(line, json_record_body(chunk->values[record]));
        buffer_append_byte(line, '\n');
        return true;
    }
    if (late->input->format->methods->decode == NULL) {
        late_write_bytes(chunk->values[record], line);
        return true;
    }
    if (late->decoder == NULL && !late_writer_prepare(late, error)) return false;
    Arena *arena = &late->job->arena;
    Batch batch;
    Failures failures = {.arena = arena, .row_count = 1};
    if (!batch_create(&batch, late->row, 1, arena, error) ||
        !late->decoder->format->methods->decode(late->decoder, chunk, record, &batch, arena,
                                                &failures, error) ||
        !failures_check(&failures, error)) {
        return false;
    }
    if (failures.count == 0) {
        json_write_rows(line, late->writer, &batch);
    } else { // In a column that the query does not read.
        late_write_bytes(chunk->values[record], line);
    }
    return true;
}

// By record; of one record, its failures come first.
static int reject_compare(const void *left, const void *right) {
    const Reject *ours = left, *theirs = right;
    if (ours->record != theirs->record) return ours->record < theirs->record ? -1 : 1;
    return (ours->failure == NULL) - (theirs->failure == NULL);
}

static bool intake_settle_rejects(const Feed *feed, LateWriter *late, Error *error) {
    Job *job = late->job;
    Work *work = &job->work;
    qsort(work->rejects, work->reject_count, sizeof *work->rejects, reject_compare);
    for (uint32_t at = 0; at < work->reject_count; at++) {
        Reject reject = work->rejects[at];
        if (at > 0 && reject.record == work->rejects[at - 1].record) continue;
        if (reject.failure == NULL) {
            if (!late_writer_write(late, reject.record, &work->policy->late.bytes, error)) {
                return false;
            }
            continue;
        }
        // A record that would have stopped the run lies beyond a limit that was reached.
        if (work->satisfied && reject.record >= work->record_limit) break;
        work->counters.of[COUNTER_BAD_RECORDS]++;
        Place place = feed->source->methods->locate(feed->source, job->chunk, reject.record);
        if (!rejects_take_bad(work->policy, &place, job->chunk->values[reject.record],
                              feed->is_rebuilt, reject.failure, error)) {
            return false;
        }
    }
    return true;
}

bool intake_settle(const Feed *feed, Job *job, Error *error) {
    LateWriter late = {.input = feed->input, .job = job};
    bool settled = job->work.reject_count == 0 || intake_settle_rejects(feed, &late, error);
    if (late.decoder != NULL) late.decoder->format->methods->destroy_decoder(late.decoder);
    return settled && rejects_flush(job->work.policy, error);
}
