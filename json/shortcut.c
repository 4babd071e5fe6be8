#include "json/shortcut.h"

#include "json/token.h"

enum { SHORTCUT_EDGES_MAX = 8 }; // Of a state with its shortcuts, since a row may try them all.

static void shortcut_allow(JsonPattern *pattern, size_t place, uint8_t lowest, uint8_t highest) {
    pattern->highest[place] = highest;
    pattern->range[place] = (uint8_t)(highest - lowest);
}

// Widens each byte of a valid value to a range in which it stays valid. False if one has none.
static bool shortcut_add_value(JsonPattern *pattern, JsonStep step, Bytes value) {
    if (step == JSON_STEP_WORD) return true; // The pattern has it already.
    if (pattern->advance + value.size > JSON_SCAN_WIDTH) return false;
    for (size_t at = 0; at < value.size; at++) {
        size_t place = pattern->advance++;
        uint8_t byte = value.data[at];
        shortcut_allow(pattern, place, byte, byte);
        if (step == JSON_STEP_NUMBER) {
            bool leads = at == (value.data[0] == '-') && at + 1 < value.size &&
                         ascii_is_digit(value.data[at + 1]);
            if (ascii_is_digit(byte)) shortcut_allow(pattern, place, leads ? '1' : '0', '9');
        } else if (at + 1 < value.size) { // The last is the closing quote.
            if (!json_is_plain(byte)) return false;
            if (byte > '"') shortcut_allow(pattern, place, '"' + 1, '\\' - 1);
            if (byte > '\\') shortcut_allow(pattern, place, '\\' + 1, 0x7f);
        }
    }
    pattern->size = pattern->advance;
    return true;
}

// Whether each row has just passed over the whole of this pattern, and no more.
static bool shortcut_is_witnessed(const JsonPattern *pattern, size_t value_size,
                                  const JsonBlock *block, JsonRows rows) {
    for (size_t at = 0; at < rows.count; at++) {
        const uint8_t *start = block->starts[rows.rows[at]], *end = block->cursors[rows.rows[at]];
        if ((size_t)(end - start) != value_size ||
            !json_pattern_matches(pattern, end - pattern->size)) {
            return false;
        }
    }
    return true;
}

// Nothing is to be stored for the edge: neither its value, nor a STRUCT that its text opens.
static bool shortcut_can_skip(const JsonEdge *edge) {
    if (edge->step != JSON_STEP_WORD && edge->step != JSON_STEP_STRING &&
        edge->step != JSON_STEP_NUMBER) {
        return false;
    }
    const JsonState *state = edge->to;
    for (uint32_t level = 0; level <= edge->opened; level++, state = state->parent) {
        if (state->target != NULL && state->depth > 0) return false;
    }
    return true;
}

// `lead` is the first edge's text and value.
static JsonEdge shortcut_join(const JsonEdge *first, JsonPattern lead, const JsonEdge *second) {
    memcpy(lead.highest + lead.size, second->pattern.highest, second->pattern.size);
    memcpy(lead.range + lead.size, second->pattern.range, second->pattern.size);
    lead.size += second->pattern.size;
    lead.advance += second->pattern.advance;
    JsonEdge joined = *second;
    joined.pattern = lead;
    joined.repeats |= first->repeats;
    joined.is_shortcut = true;
    joined.is_considered = false;
    return joined;
}

void json_consider_shortcuts(JsonLayout *layout, JsonState *from, JsonEdge *edge,
                             const JsonBlock *block, JsonRows rows) {
    if (rows.count < JSON_SHORTCUT_WITNESSES_MIN) return;
    edge->is_considered = true;
    if (!shortcut_can_skip(edge)) return;
    JsonPattern lead = edge->pattern;
    Bytes value = bytes_between(block->starts[rows.rows[0]], block->cursors[rows.rows[0]]);
    if (!shortcut_add_value(&lead, edge->step, value) ||
        !shortcut_is_witnessed(&lead, value.size, block, rows)) {
        return;
    }
    JsonEdge joined[SHORTCUT_EDGES_MAX];
    size_t count = 0;
    for (uint32_t at = 0; at < edge->to->edge_count; at++) {
        const JsonEdge *second = edge->to->edges[at];
        if (second->is_shortcut) continue;
        if (lead.size + second->pattern.size > JSON_SCAN_WIDTH ||
            from->edge_count + count >= SHORTCUT_EDGES_MAX) {
            return;
        }
        joined[count++] = shortcut_join(edge, lead, second);
    }
    json_layout_add_before(layout, from, edge, joined, count);
}
