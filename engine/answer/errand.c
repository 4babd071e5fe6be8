#include "engine/answer/errand.h"

#include "base/quota.h"
#include "engine/query.h"
#include "engine/service/runner.h"
#include "engine/service/start.h"

enum { MEMORY_SHARES = 16 }; // Clients come and go, so each query spills past a fixed share.

// A client may hold its query back, so that must not be on a thread which persistent ones need.
QuerySettings errand_settings(const Service *service, Assignments properties) {
    QuerySettings settings = *service->settings.queries;
    uint64_t whole = settings.state_memory_bytes;
    settings.state_memory_bytes =
        MAX((whole > 0 ? whole : quota_memory_bytes() / 2) / MEMORY_SHARES, 1);
    settings.crew = NULL;
    settings.worker_count = 1;
    settings.input_count = 0;
    settings.sink = (SinkSettings){.kafka = settings.sink.kafka};
    settings.commit = (CommitSettings){.interval_ms = settings.commit.interval_ms};
    settings.dead_letter_path = settings.late_path = NULL;
    settings_take_properties(&settings, properties);
    return settings;
}

static bool errand_attach_inputs(Errand *errand, const ErrandOrder *order, Error *error) {
    QuerySettings *settings = &errand->settings;
    settings->inputs =
        arena_allocate_array(&errand->arena, order->source_count, sizeof *settings->inputs, error);
    for (uint32_t at = 0; settings->inputs != NULL && at < order->source_count; at++) {
        const Definition *source = order->sources[at];
        InputSettings *input = &settings->inputs[at];
        *input = (InputSettings){.definition = source, .is_transient = true};
        input->start.kind = order->start != KAFKA_BOUND_DEFAULT
                                ? order->start
                                : start_by_default(order->service, order->properties, source);
        if (!order->follows) input->end.kind = KAFKA_BOUND_LATEST;
        if (!service_attach_input(order->service, input, &errand->arena, error)) return false;
        settings->input_count++;
    }
    return settings->inputs != NULL;
}

bool errand_open(Errand *errand, const ErrandOrder *order, Error *error) {
    *errand =
        (Errand){order->service, .settings = errand_settings(order->service, order->properties)};
    if (!latch_open(&errand->stop, error)) return false;
    errand->settings.plan = order->plan;
    errand->settings.follow = order->follows;
    errand->settings.tap = order->tap;
    errand->settings.stop = &errand->stop;
    if (errand_attach_inputs(errand, order, error)) return true;
    errand_close(errand);
    return false;
}

bool errand_run(Errand *errand, Error *error) {
    Monitor unwatched = MONITOR_INITIALIZER;
    return query_run(&errand->settings, BYTES(""), &unwatched, error);
}

void errand_close(Errand *errand) {
    service_detach_inputs(errand->service, &errand->settings);
    latch_close(&errand->stop);
    arena_release(&errand->arena);
}

bool definition_reads_headers(const Definition *definition) {
    for (uint32_t at = 0; at < definition->column_count; at++) {
        if (definition->columns[at].role >= COLUMN_HEADERS) return true;
    }
    return false;
}

PlanNode errand_scan(const Definition *source) {
    LaneSet lanes = LANE_BIT(LANE_CHANGE) | LANE_BIT(LANE_PARTITION) | LANE_BIT(LANE_OFFSET) |
                    LANE_BIT(LANE_TIMESTAMP);
    if (definition_reads_headers(source)) lanes |= LANE_BIT(LANE_HEADERS);
    return (PlanNode){.kind = PLAN_SCAN, .row = source->message, .scan.lanes = lanes};
}
