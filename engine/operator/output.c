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
    uint8_t separator; // Of CSV.
    Packer *packer;    // NULL for text, which needs no codec.
    const JsonRowWriter *json;
    Buffer header;
    bool endless;
} OutputOperator;

void output_release(Output *output) {
    buffer_release(&output->header);
    table_writer_release(&output->table);
    tables_release(&output->tables);
}

static bool output_holds_shapes(const Output *output) {
    const SinkSettings *sink = &output->sink->settings->sink;
    const Structure *structure =
        sink->definition != NULL ? sink->definition->structure : &sink->structure;
    return structure != NULL && structure->of[STRUCTURE_SCHEMA_EVOLUTION].choice != EVOLUTION_AUTO;
}

// Which of a table's shapes was its first depends on the order.
bool output_needs_order(const Output *output) {
    return output->sink->settings->output == OUTPUT_TABLE || output_holds_shapes(output);
}

bool output_restore(Output *output, Bytes tables, Error *error) {
    return !output_holds_shapes(output) || tables_restore(&output->tables, tables, error);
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

// Takes each topic's rows in turn, in their order.
static bool output_route(const OutputOperator *writer, const Batch *batch, const Packing *packing,
                         Work *work, Error *error) {
    uint32_t count = batch->selection.count;
    uint32_t *rest = arena_reserve_array(work->arena, count, 2 * sizeof *rest, error);
    if (rest == NULL) return false;
    memcpy(rest, batch->selection.rows, count * sizeof *rest);
    uint32_t *taken = rest + count;
    for (Batch part = *batch; count > 0; count -= part.selection.count) {
        KafkaTopic *topic = packing->topics[rest[0]];
        part.selection = (Selection){taken, 0};
        for (uint32_t at = 0, left = 0; at < count; at++) {
            uint32_t row = rest[at];
            *(packing->topics[row] == topic ? &taken[part.selection.count++] : &rest[left++]) = row;
        }
        writer->packer->append(writer->packer, &part, packing, &work->output.bytes);
        if (!sink_prepare_for(writer->output->sink, topic, &work->output, error)) return false;
    }
    return true;
}

static bool output_pack(const OutputOperator *writer, Batch *batch, Work *work, Error *error) {
    const Packer *packer = writer->packer;
    Failures failures = {.arena = work->arena, .row_count = batch->count};
    Packing packing = {&work->output.scratch, work->arena, .failures = &failures};
    if (!packer->encode(packer, batch, &packing, error) ||
        !work_drop_failed(work, batch, &failures, error)) {
        return false;
    }
    if (packing.topics == NULL) {
        packer->append(packer, batch, &packing, &work->output.bytes);
    } else if (!output_route(writer, batch, &packing, work, error)) {
        return false;
    }
    if (packing.halt == NULL) {
        return work->in_turn || sink_prepare(writer->output->sink, &work->output, error);
    }
    if (output_write(writer, work, error)) *error = *packing.halt;
    return false;
}

static bool output_push(Operator *self, Batch *batch, Work *work, Error *error) {
    OutputOperator *writer = (OutputOperator *)self;
    Output *output = writer->output;
    Buffer *text = &work->output.bytes;
    bool shows_changes = !output->sink->is_topic && plan_reads_changes(self->node);
    if (shows_changes && !changes_flatten(batch, work->arena, error)) return false;
    if (!shows_changes && output->sink->settings->sink.definition == NULL &&
        !output->sink->is_topic &&
        !changes_leave_out(batch, CHANGE_BIT(CHANGE_TOMBSTONE), &batch->selection, work->arena,
                           error)) {
        return false;
    }
    if (writer->packer != NULL) {
        if (!output_pack(writer, batch, work, error)) return false;
    } else if (writer->kind == OUTPUT_JSON) {
        (shows_changes ? changes_write_json : json_write_rows)(text, writer->json, batch);
    } else if (writer->kind == OUTPUT_CSV) {
        csv_write_rows(text, writer->separator, batch);
    } else {
        output->has_rows = true;
        table_write_rows(&output->table, text, self->node->row, batch);
    }
    work->counters.of[COUNTER_ROWS_OUT] += batch->selection.count;
    return !work->in_turn || bundle_size(&work->output) < OUTPUT_WRITE_BYTES ||
           output_write(writer, work, error);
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
    OutputOperator *writer = (OutputOperator *)self;
    if (writer->packer != NULL && writer->packer->release != NULL) {
        writer->packer->release(writer->packer);
    }
    buffer_release(&writer->header);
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

// Only under change data, or when the user asks for it, does a registered schema gain a version.
static bool output_fix_schema(OutputOperator *writer, const MessagePlan *plan, Arena *arena,
                              Error *error) {
    if (plan->definition != NULL || writer->kind != OUTPUT_AVRO || plan->is_of_change_data ||
        structure_is(plan->structure, STRUCTURE_SCHEMA_EVOLUTION, EVOLUTION_AUTO)) {
        return true;
    }
    const Type *data = type_struct(arena, plan->row->fields, plan->parts[PART_DATA].count, error);
    return data != NULL && packer_describe(data, &writer->header, error) &&
           output_check_header(writer, error);
}

static bool output_prepare_messages(OutputOperator *writer, const MessagePlan *plan, Arena *arena,
                                    Error *error) {
    Output *output = writer->output;
    const StructureValue *format = &plan->structure->of[STRUCTURE_VALUE_FORMAT];
    EncodingKind kind = format->is_given              ? (EncodingKind)format->choice
                        : writer->kind == OUTPUT_CSV  ? ENCODING_DELIMITED
                        : writer->kind == OUTPUT_AVRO ? ENCODING_AVRO
                                                      : ENCODING_JSON;
    PackerOptions options = {plan,
                             plan->definition != NULL ? plan->definition->topic
                                                      : output->sink->name,
                             kind,
                             plan->definition == NULL && writer->kind == OUTPUT_CSV,
                             output->registry,
                             output->sinks,
                             &output->tables,
                             output->sink->settings->warnings};
    if (plan->parts[PART_TOPIC].count > 0 && !output->sink->is_topic) {
        return error_set(error, ERROR_NOT_SUPPORTED, "TOPIC_KEY needs a Kafka cluster to write to");
    }
    output->sink->lacks_keys = plan->keying == KEYED_NOT || (plan->keying == KEYED_AS_DECLARED &&
                                                             plan->parts[PART_KEY].count == 0);
    if (!sinks_check_keys(output->sinks, error) || !output_fix_schema(writer, plan, arena, error)) {
        return false;
    }
    writer->packer = packer_for_messages(&options, arena, error);
    return writer->packer != NULL && output_write_header(writer, error);
}

static bool output_prepare(OutputOperator *writer, const Workshop *workshop, Error *error) {
    const Definition *definition = workshop->settings->sink.definition;
    const PlanNode *node = writer->base.node;
    const Type *row = node->row;
    if (node->message != NULL) {
        return output_prepare_messages(writer, node->message, workshop->arena, error);
    }
    if (definition != NULL) {
        writer->packer =
            packer_for_definition(definition, writer->output->registry, workshop->arena, error);
        return writer->packer != NULL;
    }
    if (writer->kind == OUTPUT_AVRO) {
        writer->packer = packer_for_container(row, workshop->arena, error);
        return writer->packer != NULL && packer_describe(row, &writer->header, error) &&
               output_check_header(writer, error);
    }
    writer->json = json_row_writer_create(row, workshop->arena, error);
    if (writer->kind == OUTPUT_CSV) csv_write_header(&writer->header, writer->separator, row);
    return writer->json != NULL && output_check_header(writer, error);
}

Operator *output_create(const Workshop *workshop, Output *output, const PlanNode *node,
                        Error *error) {
    static const OperatorMethods methods = {.push = output_push,
                                            .advance = output_advance,
                                            .finish = output_finish,
                                            .destroy = output_destroy};
    OutputOperator *writer = operator_create(workshop, sizeof *writer, &methods, node, error);
    if (writer == NULL) return NULL;
    writer->output = output;
    writer->kind = workshop->settings->output;
    writer->separator = workshop->settings->writes_tabs ? '\t' : ',';
    writer->endless = workshop->endless;
    if (output_prepare(writer, workshop, error)) return &writer->base;
    output_destroy(&writer->base);
    return NULL;
}
