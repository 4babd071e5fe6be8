#include "engine/cluster/spread.h"

#include "sql/expression.h"
#include "sql/structure/structure.h"

// How a node's rows are spread: as the messages of `source` are, unless that is NULL.
typedef struct {
    const Definition *source;
    uint32_t *parts; // For each column: 1 + its place in the source's key, or 0 if it is not there.
} Spread;

// A window is a part of the key that some producers hash, and some do not.
static bool source_is_keyed(const Definition *source) {
    const Structure *structure = source->structure;
    return source->keys->field_count > 0 && source->window == WINDOW_NONE &&
           (structure == NULL || !(structure->of[STRUCTURE_MESSAGE_KEY].is_given ||
                                   structure->of[STRUCTURE_PARTITION_KEY].is_given ||
                                   structure->of[STRUCTURE_PARTITIONER].is_given));
}

// Equal keys must have equal bytes in both topics, so none may hold a name or a schema's id.
static bool sources_are_alike(const Definition *left, const Definition *right) {
    const Encoding *ours = &left->key_encoding, *theirs = &right->key_encoding;
    bool is_plain = ours->kind == ENCODING_KAFKA || ours->kind == ENCODING_DELIMITED ||
                    (ours->kind == ENCODING_JSON && ours->is_bare && theirs->is_bare);
    return is_plain && ours->kind == theirs->kind && ours->delimiter == theirs->delimiter &&
           left->partition_count == right->partition_count && left->keys->field_count == 1 &&
           right->keys->field_count == 1 &&
           type_equal(left->keys->fields->type, right->keys->fields->type);
}

static uint32_t spread_part_of(Spread spread, const Expression *value) {
    bool is_column = spread.source != NULL && value != NULL && value->kind == EXPRESSION_COLUMN;
    return is_column ? spread.parts[value->index] : 0;
}

static bool spread_is_within(Spread spread, Expressions keys) {
    for (uint32_t part = 1; spread.source != NULL && part <= spread.source->keys->field_count;
         part++) {
        uint32_t at = 0;
        while (at < keys.count && spread_part_of(spread, keys.items[at]) != part) {
            at++;
        }
        if (at == keys.count) return false;
    }
    return spread.source != NULL;
}

static bool spreads_meet(const PlanJoin *join, Spread left, Spread right) {
    if (join->defers && (join->keep_left || join->keep_right)) return false;
    for (uint32_t at = 0; at < join->left_keys.count; at++) {
        if (spread_part_of(left, join->left_keys.items[at]) != 0 &&
            spread_part_of(right, join->right_keys.items[at]) != 0) {
            return sources_are_alike(left.source, right.source);
        }
    }
    return false;
}

static bool spread_find(const BoundQuery *query, const PlanNode *node, Spread *spread, Arena *arena,
                        Error *error);

// A side that an outer join pads no longer tells the partition.
static bool spread_find_of_join(const BoundQuery *query, const PlanNode *node, Spread left,
                                Spread *spread, Arena *arena, Error *error) {
    const PlanJoin *join = &node->join;
    Spread right;
    if (!spread_find(query, join->right, &right, arena, error)) return false;
    spread->source = spreads_meet(join, left, right) ? left.source : NULL;
    uint32_t left_count = node->input->row->field_count;
    for (uint32_t at = 0; at < node->row->field_count; at++) {
        if (at < left_count ? join->keep_right : join->keep_left) continue;
        spread->parts[at] = at < left_count ? left.parts[at] : right.parts[at - left_count];
    }
    return true;
}

// A tally or a join has a source only if it is aligned.
static bool spread_find(const BoundQuery *query, const PlanNode *node, Spread *spread, Arena *arena,
                        Error *error) {
    uint32_t count = node->row->field_count;
    *spread = (Spread){.parts = arena_allocate_array(arena, count, sizeof *spread->parts, error)};
    if (spread->parts == NULL) return false;
    if (node->kind == PLAN_SCAN) {
        const Definition *source = query->sources[node->scan.relation];
        if (source_is_keyed(source)) spread->source = source;
        for (uint32_t at = 0; at < source->keys->field_count; at++) {
            spread->parts[at] = at + 1;
        }
        return true;
    }
    Spread below;
    if (!spread_find(query, node->input, &below, arena, error)) return false;
    if (node->kind == PLAN_JOIN) {
        return spread_find_of_join(query, node, below, spread, arena, error);
    }
    spread->source = below.source;
    if (node->kind == PLAN_TALLY) {
        if (node->tally.is_final || !spread_is_within(below, node->tally.groups.keys)) {
            spread->source = NULL;
        }
        return true;
    }
    for (uint32_t at = 0; at < count; at++) {
        if (node->kind == PLAN_PROJECT) {
            spread->parts[at] = spread_part_of(below, node->project.items[at]);
        } else if (at < node->input->row->field_count) {
            spread->parts[at] = below.parts[at];
        }
    }
    return true;
}

bool spread_is_aligned(const BoundQuery *query, const PlanNode *node, bool *is_aligned,
                       Error *error) {
    Arena arena = {0};
    Spread spread;
    bool is_found = spread_find(query, node, &spread, &arena, error);
    *is_aligned = is_found && spread.source != NULL;
    arena_release(&arena);
    return is_found;
}
