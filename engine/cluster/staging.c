#include "engine/cluster/staging.h"

#include "base/checksum.h"
#include "engine/change/change.h"
#include "engine/cluster/spread.h"
#include "sql/expression.h"

typedef struct {
    Staging *staging;
    const StagingOrder *order;
    uint32_t task_count; // Of a stage that reads from others.
    Arena *arena;
    Error *error;
} Cutter;

// What the nodes above one say of it.
typedef struct {
    bool keeps_time, is_keyed;
} Above;

uint32_t staging_choose_task(Bytes keys, uint32_t task_count) {
    return message_hash(keys) % task_count;
}

const char *staging_name_topic(const char *prefix, const char *role, uint32_t stage, Arena *arena,
                               Error *error) {
    return arena_printf(arena, error, "%s-%s-%" PRIu32, prefix, role, stage);
}

uint32_t staging_count_stages_max(const PlanNode *plan) {
    uint32_t count = 1;
    for (const PlanNode *node = plan; node != NULL; node = node->input) {
        count += node->kind == PLAN_JOIN ? 2 : node->kind == PLAN_TALLY;
    }
    return MIN(count, KAFKA_STAGES_MAX);
}

const StageInput *stage_find_input(const Stage *stage, const PlanNode *node) {
    for (uint32_t at = 0; at < stage->input_count; at++) {
        if (stage->inputs[at].node == node) return &stage->inputs[at];
    }
    return NULL;
}

// A foreign key leads from any partition to any other and back, and a change to a database's table,
// such as a TRUNCATE, bears on all of its rows.
static bool plan_can_be_divided(const PlanNode *node) {
    for (; node->kind != PLAN_SCAN; node = node->input) {
        if (node->kind == PLAN_JOIN &&
            (node->join.kind == JOIN_FOREIGN || !plan_can_be_divided(node->join.right))) {
            return false;
        }
    }
    return !node->scan.changes.exist;
}

static bool node_keeps_time(const PlanNode *node) {
    return node->kind == PLAN_TALLY ? node->tally.window.kind != WINDOW_NONE
                                    : node->join.kind < JOIN_TABLES;
}

static LaneSet plan_find_lanes(const PlanNode *node) {
    LaneSet lanes = LANE_BIT(LANE_CHANGE) | LANE_BIT(LANE_STAMP);
    for (; node->kind != PLAN_SCAN; node = node->input) {
        if (node->kind == PLAN_JOIN) lanes |= plan_find_lanes(node->join.right);
    }
    return lanes | node->scan.lanes;
}

static Stage *cutter_add_stage(Cutter *cutter, const PlanNode *root) {
    Staging *staging = cutter->staging;
    if (staging->stage_count == KAFKA_STAGES_MAX) {
        error_set(cutter->error, ERROR_LIMIT, "in a cluster, a query has at most %d stages",
                  KAFKA_STAGES_MAX);
        return NULL;
    }
    Stage *stage = arena_allocate(cutter->arena, sizeof *stage, cutter->error);
    if (stage == NULL) return NULL;
    *stage = (Stage){staging->stage_count, 1, root,
                     .changelog =
                         staging_name_topic(cutter->order->prefix, "changelog",
                                            staging->stage_count, cutter->arena, cutter->error)};
    staging->stages[staging->stage_count++] = stage;
    return stage->changelog != NULL ? stage : NULL;
}

static bool cutter_add_input(Cutter *cutter, Stage *stage, StageInput input) {
    stage->inputs = arena_grow_array(cutter->arena, stage->inputs, stage->input_count, sizeof input,
                                     cutter->error);
    if (stage->inputs == NULL) return false;
    input.scan.scan.relation = stage->input_count;
    stage->inputs[stage->input_count++] = input;
    uint32_t count = MIN((uint32_t)input.definition->partition_count, cutter->task_count);
    stage->task_count = MAX(stage->task_count, count);
    return true;
}

// To its readers, the topic is a stream of one column: each message's bytes.
static bool cutter_define_repartition(Cutter *cutter, Stage *sender) {
    Arena *arena = cutter->arena;
    Error *error = cutter->error;
    const Type *row = type_struct(
        arena, &(Field){.name = BYTES("SHIPMENT"), .type = type_of(TYPE_BLOB)}, 1, error);
    sender->repartition =
        (Definition){.message = row,
                     .keys = row == NULL ? NULL : type_struct(arena, row->fields, 0, error),
                     .values = row,
                     .topic = staging_name_topic(cutter->order->prefix, "repartition",
                                                 sender->number, arena, error),
                     .value_encoding = {ENCODING_KAFKA, .is_bare = true},
                     .partition_count = (int32_t)cutter->task_count};
    if (sender->repartition.keys == NULL || sender->repartition.topic == NULL) return false;
    sender->repartition.name = bytes_of(sender->repartition.topic);
    return true;
}

static bool cutter_shape_rows(Cutter *cutter, Stage *sender, const PlanNode *node) {
    bool is_judged = sender->taker->kind == PLAN_TALLY && node_keeps_time(sender->taker);
    sender->shape =
        (RowShape){node->row, plan_find_lanes(node) | (is_judged ? LANE_BIT(LANE_WATERMARK) : 0)};
    Buffer text = {0};
    buffer_append_uint32(&text, sender->shape.lanes);
    for (uint32_t at = 0; at < node->row->field_count; at++) {
        const Type *type = node->row->fields[at].type;
        if (type->kind != TYPE_UNUSED) type_format(&text, type);
    }
    sender->shape_sum = checksum_crc32c(0, buffer_bytes(&text));
    bool is_summed = buffer_check(&text, cutter->error);
    buffer_release(&text);
    return is_summed;
}

static bool cutter_walk(Cutter *cutter, Stage *stage, const PlanNode *node, Above above);

// Gives `node`, which is an input of `taker`, a stage of its own.
static bool cutter_cut(Cutter *cutter, Stage *stage, const PlanNode *taker, const PlanNode *node,
                       Above above) {
    bool sends_parts =
        taker->kind == PLAN_TALLY && !tally_needs_order(taker, cutter->order->settings);
    Stage *sender = cutter_add_stage(cutter, sends_parts ? taker : node);
    if (sender == NULL) return false;
    sender->taker = taker;
    sender->keys = taker->kind == PLAN_TALLY ? taker->tally.groups.keys
                   : node == taker->input    ? taker->join.left_keys
                                             : taker->join.right_keys;
    sender->sends_parts = sends_parts;
    sender->sends_news = above.keeps_time;
    if (!cutter_define_repartition(cutter, sender) || !cutter_shape_rows(cutter, sender, node)) {
        return false;
    }
    StageInput input = {
        node, {PLAN_SCAN, .row = sender->repartition.message}, &sender->repartition, sender, true};
    above.is_keyed = false;
    return cutter_add_input(cutter, stage, input) && cutter_walk(cutter, sender, node, above);
}

static bool cutter_walk(Cutter *cutter, Stage *stage, const PlanNode *node, Above above) {
    while (node->kind != PLAN_SCAN && node->kind != PLAN_TALLY && node->kind != PLAN_JOIN) {
        node = node->input;
    }
    if (node->kind == PLAN_SCAN) {
        const Definition *source = cutter->order->query->sources[node->scan.relation];
        return cutter_add_input(
            cutter, stage,
            (StageInput){node, *node, source, .is_keyed = above.is_keyed || source->is_table});
    }
    cutter->staging->meeting_count++;
    bool is_aligned = cutter->task_count == 1;
    if (!is_aligned && cutter->order->kind == STAGING_USUAL &&
        !spread_is_aligned(cutter->order->query, node, &is_aligned, cutter->error)) {
        return false;
    }
    above = (Above){above.keeps_time || node_keeps_time(node), true};
    const PlanNode *sides[] = {node->input, node->kind == PLAN_JOIN ? node->join.right : NULL};
    for (size_t at = 0; at < COUNT_OF(sides) && sides[at] != NULL; at++) {
        if (!(is_aligned ? cutter_walk(cutter, stage, sides[at], above)
                         : cutter_cut(cutter, stage, node, sides[at], above))) {
            return false;
        }
    }
    return true;
}

// A table's key is that of its last tally or join, in the same order.
static bool staging_hashes_results(const Staging *staging, const Definition *sink) {
    const Stage *sender = staging->stages[0]->inputs->sender;
    if (sender == NULL || !sink->is_table || sink->keys->field_count != sender->keys.count) {
        return false;
    }
    for (uint32_t at = 0; at < sender->keys.count; at++) {
        if (!type_equal(sink->keys->fields[at].type, sender->keys.items[at]->type)) return false;
    }
    return true;
}

bool staging_make(Staging *staging, const StagingOrder *order, Arena *arena, Error *error) {
    const BoundQuery *query = order->query;
    *staging = (Staging){0};
    Cutter cutter = {staging, order, 1, arena, error};
    bool is_divided = order->kind != STAGING_WHOLE && plan_can_be_divided(query->plan);
    for (uint32_t at = 0; is_divided && at < query->source_count; at++) {
        cutter.task_count = MAX(cutter.task_count, (uint32_t)query->sources[at]->partition_count);
    }
    Stage *last = cutter_add_stage(&cutter, query->plan);
    if (last == NULL || !cutter_walk(&cutter, last, query->plan, (Above){0})) return false;
    staging->hashes_results =
        cutter.task_count == 1 || staging_hashes_results(staging, query->sink);
    return cutter.task_count <= KAFKA_TASKS_MAX ||
           error_set(error, ERROR_LIMIT, "in a cluster, a stage has at most %d tasks",
                     KAFKA_TASKS_MAX);
}
