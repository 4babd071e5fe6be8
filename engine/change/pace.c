#include "engine/change/pace.h"

enum { PATIENCE_MS = 1000, NEWS_SLACK_MS = 3000 };

struct PartitionPace {
    int64_t time;
    bool is_caught_up, has_caught_up;
};

Pace *pace_create(bool is_patient, Arena *arena, Error *error) {
    Pace *pace = arena_reserve(arena, sizeof *pace, error);
    if (pace == NULL) return NULL;
    *pace = (Pace){.arena = arena,
                   .is_patient = is_patient,
                   .sample = STAMP_NONE,
                   .older_sample = STAMP_NONE,
                   .floor = STAMP_NONE};
    return pace;
}

// That an input had no backlog says nothing once the news of the other is so much later.
static bool pace_input_is_stale(const PaceInput *input, const PaceInput *other) {
    return input->floor == INT64_MAX && other->whole_ms - input->whole_ms > NEWS_SLACK_MS;
}

// The input with the least floor never waits, nor one that goes first or is stale, so some input
// always moves.
static bool pace_input_is_ahead(const PaceInput *input) {
    int64_t time = MIN(input->floor, input->greatest);
    for (const PaceInput *other = input->pace->inputs; other != NULL; other = other->next) {
        if (other->goes_first || pace_input_is_stale(other, input) ||
            (other->floor < time && !pace_input_is_stale(input, other))) {
            return !input->goes_first;
        }
    }
    return false;
}

// Returns the floor as it is at this moment.
static int64_t pace_review(Pace *pace) {
    int64_t floor = INT64_MAX;
    for (PaceInput *input = pace->inputs; input != NULL; input = input->next) {
        floor = MIN(floor, MIN(input->floor, input->reach));
        input->is_ahead = pace_input_is_ahead(input);
    }
    return floor;
}

PaceInput *pace_add_input(Pace *pace, bool goes_first, Error *error) {
    PaceInput *input = arena_allocate(pace->arena, sizeof *input, error);
    if (input == NULL) return NULL;
    input->pace = pace;
    input->floor = input->greatest = STAMP_NONE;
    input->is_table = input->goes_first = goes_first;
    input->reach = INT64_MAX;
    input->next = pace->inputs;
    pace->inputs = input;
    pace_review(pace);
    return input;
}

static bool pace_input_extend(PaceInput *input, uint32_t count, Error *error) {
    for (; input->partition_count < count; input->partition_count++) {
        PartitionPace *partitions =
            arena_grow_array(input->pace->arena, input->partitions, input->partition_count,
                             sizeof *partitions, error);
        if (partitions == NULL) return false;
        input->partitions = partitions;
        partitions[input->partition_count].time = STAMP_NONE;
    }
    return true;
}

static bool pace_input_hear(PaceInput *input, const Work *work, Error *error) {
    if (!pace_input_extend(input, MAX(work->partition_count, work->partition + 1), error)) {
        return false;
    }
    PartitionPace *heard = &input->partitions[work->partition];
    if (work->has_stamps) heard->time = MAX(heard->time, work->greatest_stamp);
    heard->is_caught_up = work->partition_caught_up;
    heard->has_caught_up |= work->partition_caught_up;
    input->greatest = MAX(input->greatest, heard->time);
    input->floor = INT64_MAX;
    bool has_caught_up = true;
    for (uint32_t at = 0; at < input->partition_count; at++) {
        const PartitionPace *partition = &input->partitions[at];
        if (!partition->is_caught_up) input->floor = MIN(input->floor, partition->time);
        has_caught_up &= partition->has_caught_up;
    }
    input->goes_first &= !has_caught_up;
    return true;
}

bool pace_note(PaceInput *input, const Work *work, int64_t now_ms, Error *error) {
    if (work->partition_count > 0 && !pace_input_hear(input, work, error)) return false;
    Pace *pace = input->pace;
    pace->floor = pace_review(pace);
    if (!pace->is_patient || pace->inputs->next == NULL || work->stopping) return true;
    if (now_ms - pace->sampled_ms >= PATIENCE_MS) {
        int64_t greatest = STAMP_NONE;
        for (const PaceInput *each = pace->inputs; each != NULL; each = each->next) {
            greatest = MAX(greatest, each->greatest);
        }
        pace->older_sample = pace->sample;
        pace->sample = MIN(pace->floor, greatest);
        pace->sampled_ms = now_ms;
    }
    pace->floor = MIN(pace->floor, pace->older_sample);
    return true;
}

void pace_revise(Pace *pace) {
    pace->floor = pace_review(pace);
}

void pace_end(PaceInput *input) {
    input->floor = INT64_MAX;
    input->goes_first = false;
    int64_t floor = pace_review(input->pace);
    if (!input->pace->is_patient) input->pace->floor = floor;
}
