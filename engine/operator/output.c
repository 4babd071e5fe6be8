#include "engine/operator/output.h"

#include "engine/change/change.h"
#include "engine/sink/packer.h"
#include "text/csv_write.h"
#include "json/write.h"

#define OUTPUT_WRITE_BYTES (64 * KIB) // A long turn writes when it has so much.

typedef struct {
    Operator base;
    Output *output;
    OutputKind kind;
    const Packer *packer; // NULL for text, which needs no codec.
    const JsonRowWriter *json;
    Buffer header;
    bool endless;
} OutputOperator;

void output_release(Output *output) {
    buffer_release(&output->header);
    table_writer_release(&output->table);
}

static bool output_write_header(const OutputOperator *writer, Error *error) {
    Output *output = writer->output;
    if (output->header.size > 0 || writer->header.size == 0) return true;
    buffer_append(&output->header, buffer_bytes(&writer->header));
    return buffer_check(&output->header, error) &&
           (output->sink->is_topic ||
            sink_write_header(output->sink, buffer_bytes(&output->header), error));
}

static bool output_write(const OutputOperator *writer, Work *work, Error *error) {
    if (bundle_size(&work->output) == 0) return buffer_check(&work->output.bytes, error);
    writer->output->has_rows = true;
    return output_write_header(writer, error) &&
           sink_write(writer->output->sink, &work->output, error);
}

static bool output_pack(const OutputOperator *writer, Batch *batch, Work *work, Error *error) {
    Failures failures = {.arena = work->arena, .row_count = batch->count};
    Packing packing = {&work->output.scratch, work->arena, .failures = &failures};
    if (!packer_encode(writer->packer, batch, &packing, error) ||
        !work_drop_failed(work, batch, &failures, error)) {
        return false;
    }
    packer_append(writer->packer, batch, &packing, &work->output.bytes);
    return work->in_turn || sink_prepare(writer->output->sink, &work->output, error);
}

static bool output_push(Operator *self, Batch *batch, Work *work, Error *error) {
    OutputOperator *writer = (OutputOperator *)self;
    Output *output = writer->output;
    Buffer *text = &work->output.bytes;
    if (output->sink->settings->sink.definition == NULL &&
        !changes_leave_out(batch, CHANGE_BIT(CHANGE_TOMBSTONE), &batch->selection, work->arena,
                           error)) {
        return false;
    }
    if (writer->packer != NULL) {
        if (!output_pack(writer, batch, work, error)) return false;
    } else if (writer->kind == OUTPUT_JSON) {
        json_write_rows(text, writer->json, batch);
    } else if (writer->kind == OUTPUT_CSV) {
        csv_write_rows(text, batch);
    } else {
        output->has_rows = true;
        table_write_rows(&output->table, text, self->node->row, batch);
    }
    work->counters.of[COUNTER_ROWS_OUT] += batch->selection.count;
    return !work->in_turn || text->size < OUTPUT_WRITE_BYTES || output_write(writer, work, error);
}

static bool output_advance(Operator *self, int64_t watermark, Work *work, Error *error) {
    (void)watermark;
    OutputOperator *writer = (OutputOperator *)self;
    Output *output = writer->output;
    if (writer->endless || work->stopping || work->committing || work->record_limit != UINT32_MAX) {
        table_write_pending(&output->table, &work->output.bytes);
    }
    return (!output->sink->had_content || output_write_header(writer, error)) &&
           output_write(writer, work, error);
}

static bool output_finish(Operator *self, Work *work, Error *error) {
    OutputOperator *writer = (OutputOperator *)self;
    if (writer->kind == OUTPUT_TABLE) {
        table_write_end(&writer->output->table, &work->output.bytes, self->node->row);
    }
    return output_write_header(writer, error) && output_write(writer, work, error);
}

static void output_destroy(Operator *self) {
    buffer_release(&((OutputOperator *)self)->header);
}

static bool output_check_header(const OutputOperator *writer, Error *error) {
    Bytes fixed = buffer_bytes(&writer->output->header);
    if (!buffer_check(&writer->header, error)) return false;
    if (fixed.size == 0 || bytes_equal(fixed, buffer_bytes(&writer->header))) return true;
    return error_set(error, ERROR_MISFIT, "%s",
                     writer->kind == OUTPUT_CSV       ? "the CSV header has been written"
                     : writer->output->sink->is_topic ? "the sink's schema has been registered"
                                                      : "the sink's schema has been written");
}

static bool output_prepare_packer(OutputOperator *writer, ResultKey key, Arena *arena,
                                  Error *error) {
    static const EncodingKind encodings[] = {[OUTPUT_JSON] = ENCODING_JSON,
                                             [OUTPUT_CSV] = ENCODING_DELIMITED,
                                             [OUTPUT_AVRO] = ENCODING_AVRO};
    const Sink *sink = writer->output->sink;
    const Type *whole = writer->base.node->row;
    uint32_t shown_count = whole->field_count - key.column_count;
    ResultShape shape = {type_struct(arena, whole->fields, shown_count, error), NULL,
                         encodings[writer->kind], sink->is_topic ? sink->name : NULL,
                         writer->output->registry};
    if (key.exists) {
        shape.keys = type_struct(arena, whole->fields + shown_count, key.column_count, error);
    }
    if (shape.row == NULL || (key.exists && shape.keys == NULL) ||
        (writer->kind == OUTPUT_AVRO && !packer_describe(&shape, &writer->header, error)) ||
        !output_check_header(writer, error)) {
        return false;
    }
    writer->packer = packer_for_results(&shape, arena, error);
    return writer->packer != NULL && (!sink->is_topic || output_write_header(writer, error));
}

static bool output_prepare(OutputOperator *writer, const Workshop *workshop, ResultKey key,
                           Error *error) {
    const Definition *definition = workshop->settings->sink.definition;
    const Type *row = writer->base.node->row;
    if (definition != NULL) {
        writer->packer =
            packer_for_definition(definition, writer->output->registry, workshop->arena, error);
        return writer->packer != NULL;
    }
    if (writer->output->sink->is_topic || writer->kind == OUTPUT_AVRO) {
        return output_prepare_packer(writer, key, workshop->arena, error);
    }
    writer->json = json_row_writer_create(row, workshop->arena, error);
    if (writer->kind == OUTPUT_CSV) csv_write_header(&writer->header, row);
    return writer->json != NULL && output_check_header(writer, error);
}

Operator *output_create(const Workshop *workshop, Output *output, const PlanNode *node,
                        ResultKey key, Error *error) {
    static const OperatorMethods methods = {.push = output_push,
                                            .advance = output_advance,
                                            .finish = output_finish,
                                            .destroy = output_destroy};
    OutputOperator *writer = operator_create(workshop, sizeof *writer, &methods, node, error);
    if (writer == NULL) return NULL;
    writer->output = output;
    writer->kind = workshop->settings->output;
    writer->endless = workshop->endless;
    if (output_prepare(writer, workshop, key, error)) return &writer->base;
    output_destroy(&writer->base);
    return NULL;
}
