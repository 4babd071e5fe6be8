#include "engine/operator/output.h"

#include "engine/change/change.h"
#include "text/csv_write.h"
#include "json/write.h"

#define OUTPUT_WRITE_BYTES (64 * KIB) // A long turn writes when it has so much.

typedef struct {
    Operator base;
    Output *output;
    ResultWriter results;
    const JsonRowWriter *json;
    Buffer header;
    bool endless;
} OutputOperator;

void output_release(Output *output) {
    buffer_release(&output->header);
    table_writer_release(&output->table);
}

static bool output_write_header(const OutputOperator *writer, Error *error) {
    Buffer *written = &writer->output->header;
    if (written->size > 0 || writer->header.size == 0) return true;
    buffer_append(written, buffer_bytes(&writer->header));
    return buffer_check(written, error) &&
           writer->results.write(writer->results.context, buffer_bytes(written), error);
}

static bool output_write(const OutputOperator *writer, Work *work, Error *error) {
    if (!buffer_check(&work->output, error)) return false;
    Bytes text = buffer_bytes(&work->output);
    if (text.size == 0) return true;
    work->output.size = 0;
    writer->output->has_rows = true;
    return output_write_header(writer, error) &&
           writer->results.write(writer->results.context, text, error);
}

static bool output_push(Operator *self, Batch *batch, Work *work, Error *error) {
    OutputOperator *writer = (OutputOperator *)self;
    Output *output = writer->output;
    if (!changes_leave_out(batch, CHANGE_BIT(CHANGE_TOMBSTONE), &batch->selection, work->arena,
                           error)) {
        return false;
    }
    work->counters.of[COUNTER_ROWS_OUT] += batch->selection.count;
    switch (output->kind) {
    case OUTPUT_JSON: json_write_rows(&work->output, writer->json, batch); break;
    case OUTPUT_CSV: csv_write_rows(&work->output, batch); break;
    default:
        output->has_rows = true;
        table_write_rows(&output->table, &work->output, self->node->row, batch);
        break;
    }
    return !work->in_turn || work->output.size < OUTPUT_WRITE_BYTES ||
           output_write(writer, work, error);
}

static bool output_advance(Operator *self, int64_t watermark, Work *work, Error *error) {
    (void)watermark;
    OutputOperator *writer = (OutputOperator *)self;
    if (writer->endless || work->stopping || work->record_limit != UINT32_MAX) {
        table_write_pending(&writer->output->table, &work->output);
    }
    return output_write(writer, work, error);
}

static bool output_finish(Operator *self, Work *work, Error *error) {
    OutputOperator *writer = (OutputOperator *)self;
    if (writer->output->kind == OUTPUT_TABLE) {
        table_write_end(&writer->output->table, &work->output, self->node->row);
    }
    return output_write_header(writer, error) && output_write(writer, work, error);
}

static bool output_adopt(Operator *self, const Operator *narrower, Error *error) {
    (void)narrower;
    const OutputOperator *writer = (const OutputOperator *)self;
    Bytes written = buffer_bytes(&writer->output->header);
    return written.size == 0 || bytes_equal(written, buffer_bytes(&writer->header)) ||
           error_set(error, ERROR_MISFIT, "the CSV header has been written");
}

static void output_destroy(Operator *self) {
    buffer_release(&((OutputOperator *)self)->header);
}

Operator *output_create(const Workshop *workshop, Output *output, const PlanNode *node,
                        Error *error) {
    static const OperatorMethods methods = {.push = output_push,
                                            .advance = output_advance,
                                            .finish = output_finish,
                                            .adopt = output_adopt,
                                            .destroy = output_destroy};
    OutputOperator *writer = operator_create(workshop, sizeof *writer, &methods, node, error);
    if (writer == NULL) return NULL;
    writer->output = output;
    writer->results = workshop->settings->results;
    writer->endless = workshop->endless;
    writer->json = json_row_writer_create(node->row, workshop->arena, error);
    if (writer->json == NULL) return NULL;
    if (output->kind == OUTPUT_CSV) csv_write_header(&writer->header, node->row);
    if (buffer_check(&writer->header, error)) return &writer->base;
    output_destroy(&writer->base);
    return NULL;
}
