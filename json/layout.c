#include "json/layout.h"

#include "json/token.h"

// A pass over one record. Its functions give false or NULL to stop it: at a limit, after the edges
// were dropped, or with `failed` set.
typedef struct {
    JsonLayout *layout;
    JsonState *state;    // After the last value,
    const uint8_t *text; // which ended here.
    uint32_t opened;     // Since then.
    bool repeats;        // Likewise.
    bool failed;
    Error *error;
} JsonLesson;

static void *json_lesson_allocate(JsonLesson *lesson, size_t size, bool allowed) {
    JsonLayout *layout = lesson->layout;
    layout->full = !allowed || layout->arena.held + size > JSON_LAYOUT_BYTES_MAX;
    if (layout->full) return NULL;
    void *memory = arena_allocate(&layout->arena, size, lesson->error);
    lesson->failed = memory == NULL;
    return memory;
}

// Its rank follows that of the state from which it is first reached.
static JsonState *json_add_state(JsonLesson *lesson, Bytes name) {
    JsonLayout *layout = lesson->layout;
    JsonState *state = json_lesson_allocate(lesson, sizeof *state + name.size,
                                            layout->state_count < JSON_STATES_MAX);
    if (state == NULL) return NULL;
    state->name = (Bytes){memcpy(state + 1, name.data, name.size), name.size};
    state->rank = lesson->state == NULL ? 0 : lesson->state->rank + 1;
    for (uint32_t rank = layout->state_count++; rank > state->rank; rank--) {
        layout->by_rank[rank] = layout->by_rank[rank - 1];
        layout->by_rank[rank]->rank = rank;
    }
    layout->by_rank[state->rank] = state;
    return state;
}

static JsonState *json_find_member(const JsonState *object, Bytes name) {
    JsonState *member = object->first_member;
    while (member != NULL && !bytes_equal(member->name, name)) {
        member = member->next_member;
    }
    return member;
}

static JsonState *json_add_member(JsonLesson *lesson, JsonState *object, Bytes name) {
    JsonState *member = json_add_state(lesson, name);
    if (member == NULL) return NULL;
    member->next_member = object->first_member;
    object->first_member = member;
    object->member_count++;
    return member;
}

static JsonState *json_state_inside(JsonLesson *lesson, JsonState *parent,
                                    const JsonNode *container, const JsonNode *item) {
    bool in_array = container->kind == JSON_ARRAY;
    JsonState *state = in_array ? parent->element : json_find_member(parent, item->name);
    if (state != NULL) return state;
    state =
        in_array ? json_add_state(lesson, BYTES("")) : json_add_member(lesson, parent, item->name);
    if (state == NULL) return NULL;
    if (in_array) parent->element = state;
    state->parent = parent;
    state->depth = parent->depth + 1;
    const JsonTarget *object = parent->target;
    uint32_t field = object == NULL ? JSON_NO_NAME : json_target_find(object, item->name, 0);
    if (field != JSON_NO_NAME && object->children[field].type->kind != TYPE_UNUSED) {
        state->target = &object->children[field];
    }
    return state;
}

static JsonPattern json_pattern_of(Bytes text) {
    JsonPattern pattern = {.size = (uint8_t)text.size, .advance = (uint8_t)text.size};
    memcpy(pattern.highest, text.data, text.size);
    memset(pattern.range + text.size, UINT8_MAX, JSON_SCAN_WIDTH - text.size);
    return pattern;
}

// Moves along an edge like `model`, which is added if it is new.
static bool json_follow_edge(JsonLesson *lesson, const JsonEdge *model) {
    JsonState *from = lesson->state;
    for (uint32_t at = 0; at < from->edge_count; at++) {
        const JsonEdge *edge = from->edges[at];
        if (edge->step == model->step &&
            memcmp(&edge->pattern, &model->pattern, sizeof edge->pattern) == 0) {
            lesson->state = edge->to;
            return true;
        }
    }
    JsonEdge *edge =
        json_lesson_allocate(lesson, sizeof *edge, from->edge_count < JSON_STATE_EDGES_MAX);
    if (edge == NULL) return false;
    *edge = *model;
    if (edge->step == JSON_STEP_TEXT) {
        edge->to = json_add_state(lesson, BYTES(""));
        if (edge->to == NULL) return false;
    }
    from->edges[from->edge_count++] = edge;
    lesson->state = edge->to;
    return true;
}

// Learns the text up to `end`. Before a number, or a value left to the parser, that includes the
// value's first byte, without which `"a":` would take the records meant for `"a":null`.
static bool json_learn_text(JsonLesson *lesson, const uint8_t *end, JsonEdge edge) {
    Bytes text = bytes_between(lesson->text, end);
    for (; text.size > JSON_SCAN_WIDTH; text = bytes_drop(text, JSON_SCAN_WIDTH)) {
        JsonEdge piece = {json_pattern_of(bytes_take(text, JSON_SCAN_WIDTH)), JSON_STEP_TEXT,
                          .repeats = lesson->repeats};
        if (!json_follow_edge(lesson, &piece)) return false;
    }
    edge.pattern = json_pattern_of(text);
    if (edge.step == JSON_STEP_NUMBER || edge.step == JSON_STEP_ANY) edge.pattern.advance--;
    if (edge.step == JSON_STEP_NUMBER) {
        edge.pattern.highest[edge.pattern.advance] = '9';
        edge.pattern.range[edge.pattern.advance] = '9' - '-';
    }
    edge.opened = lesson->opened;
    edge.repeats = lesson->repeats;
    return json_follow_edge(lesson, &edge);
}

static bool json_learn_leaf(JsonLesson *lesson, JsonState *state, const JsonNode *value) {
    const uint8_t *start = value->source.data, *end = start + value->source.size;
    JsonEdge edge = {.step = JSON_STEP_ANY, .kind = value->kind, .to = state};
    if (value->kind == JSON_STRING) {
        edge.step = JSON_STEP_STRING;
    } else if (value->kind == JSON_NUMBER) {
        if (ascii_is_digit(end[-1])) edge.step = JSON_STEP_NUMBER;
    } else if (value->count == 0) {
        edge.step = JSON_STEP_WORD;
        edge.word_size = value->source.size;
    }
    if (!json_learn_text(lesson, edge.step == JSON_STEP_WORD ? end : start + 1, edge)) return false;
    lesson->text = end;
    lesson->opened = 0;
    lesson->repeats = false;
    return true;
}

static bool json_learn_value(JsonLesson *lesson, JsonState *state, const JsonNode *value);

static bool json_learn_items(JsonLesson *lesson, JsonState *state, const JsonNode *container) {
    lesson->opened++;
    for (const JsonNode *item = container->first; item != NULL; item = item->next) {
        lesson->repeats |= container->kind == JSON_ARRAY && item != container->first;
        JsonState *inner = json_state_inside(lesson, state, container, item);
        if (inner == NULL || !json_learn_value(lesson, inner, item)) return false;
    }
    return true;
}

static bool json_learn_value(JsonLesson *lesson, JsonState *state, const JsonNode *value) {
    bool taken_whole = state->target != NULL && (state->target->type->kind != TYPE_STRUCT ||
                                                 state->target->alternatives != NULL);
    if (value->count == 0 || taken_whole || state->opaque) {
        return json_learn_leaf(lesson, state, value);
    }
    if (state->member_count <= 2 * (size_t)value->count + JSON_STATE_EDGES_MAX / 2) {
        return json_learn_items(lesson, state, value);
    }
    // Far more names have been seen here than one object has, so they are data. The edges into the
    // object must go; the rest are soon learned again.
    state->opaque = true;
    for (uint32_t rank = 0; rank < lesson->layout->state_count; rank++) {
        lesson->layout->by_rank[rank]->edge_count = 0;
    }
    return false;
}

// Records that begin differently mostly come from different producers. Each gets paths of its own,
// so that no record is tried against the member order of the others.
static JsonState *json_producer_root(JsonLesson *lesson, Bytes text, const JsonNode *record) {
    JsonState *start = lesson->state;
    Bytes opening = bytes_between(text.data, record->first->source.data);
    JsonState *root = json_find_member(start, opening);
    if (root != NULL) return root;
    if (start->member_count == JSON_PRODUCERS_MAX) return start->first_member;
    root = json_add_member(lesson, start, opening);
    if (root != NULL) root->target = lesson->layout->row;
    return root;
}

static bool json_learn_record(JsonLesson *lesson, Bytes text, const JsonNode *record) {
    JsonLayout *layout = lesson->layout;
    lesson->state =
        layout->state_count > 0 ? layout->by_rank[0] : json_add_state(lesson, BYTES(""));
    if (lesson->state == NULL) return false;
    if (record->count > 0) {
        JsonState *root = json_producer_root(lesson, text, record);
        if (root == NULL || !json_learn_items(lesson, root, record)) return false;
    }
    return json_learn_text(lesson, record->source.data + record->source.size,
                           (JsonEdge){.step = JSON_STEP_END});
}

bool json_layout_learn(JsonLayout *layout, Bytes text, const JsonNode *record, Error *error) {
    if (layout->full) {
        if (++layout->misses < JSON_MISSES_BEFORE_FORGETTING) return true;
        arena_reset(&layout->arena);
        layout->full = false;
        layout->misses = layout->state_count = 0;
    }
    JsonLesson lesson = {.layout = layout, .text = text.data, .error = error};
    return json_learn_record(&lesson, text, record) || !lesson.failed;
}

void json_layout_add_before(JsonLayout *layout, JsonState *state, const JsonEdge *edge,
                            const JsonEdge *added, size_t count) {
    size_t size = count * sizeof *added;
    if (state->edge_count + count > JSON_STATE_EDGES_MAX ||
        layout->arena.held + size > JSON_LAYOUT_BYTES_MAX / 2) {
        return;
    }
    Error unheard;
    JsonEdge *copies = arena_reserve(&layout->arena, size, &unheard);
    if (copies == NULL) return;
    memcpy(copies, added, size);
    size_t place = state->edge_count;
    do {
        place--;
        state->edges[place + count] = state->edges[place];
    } while (state->edges[place] != edge);
    for (size_t at = 0; at < count; at++) {
        state->edges[place + at] = &copies[at];
    }
    state->edge_count += (uint32_t)count;
}

void json_layout_release(JsonLayout *layout) {
    arena_release(&layout->arena);
}
