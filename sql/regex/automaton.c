// The subset construction, breadth first, so that a table that fills up has the likeliest states.
#include "sql/regex/automaton.h"

#include "base/hash.h"

enum {
    AUTOMATON_STEPS_MAX = 2048,
    AUTOMATON_STATES_MAX = 1024,
    AUTOMATON_CELLS_MAX = 32 * 1024,
    // A character beyond ASCII is read at its first byte; the others change nothing.
    AUTOMATON_LEAD_COLUMN = 1,
    AUTOMATON_CONTINUATION_COLUMN,
    AUTOMATON_ASCII_COLUMN, // The first of them.
};

// The steps that are about to be taken, as bits, and what lies behind.
typedef struct {
    uint8_t before;
    uint8_t steps[AUTOMATON_STEPS_MAX / 8];
} AutomatonState;

typedef struct {
    const Regex *regex;
    RegexAutomaton *automaton;
    size_t column_count;
    uint8_t samples[AUTOMATON_ASCII_COLUMN + 0x80]; // A byte of each ASCII column.
    AutomatonState *states;
    uint64_t hashes[AUTOMATON_STATES_MAX];
    size_t state_count, state_limit, state_size;
    RegexClosure closure;
} AutomatonBuilder;

// Splits each ASCII column into the bytes that are members and those that are not.
static void automaton_split_columns(AutomatonBuilder *builder, const uint8_t members[0x80]) {
    uint8_t *columns = builder->automaton->columns;
    uint8_t parts[COUNT_OF(builder->samples)][2] = {{0}};
    builder->column_count = AUTOMATON_ASCII_COLUMN;
    for (uint8_t byte = 0; byte < 0x80; byte++) {
        uint8_t *part = &parts[columns[byte]][members[byte]];
        if (*part == 0) *part = (uint8_t)builder->column_count++;
        columns[byte] = *part;
        builder->samples[*part] = byte;
    }
}

static void automaton_choose_columns(AutomatonBuilder *builder) {
    uint8_t *columns = builder->automaton->columns, words[0x80], line_breaks[0x80] = {['\n'] = 1};
    for (uint8_t byte = 0; byte < 0x80; byte++) {
        words[byte] = regex_side(byte) == SIDE_WORD;
    }
    automaton_split_columns(builder, words);
    automaton_split_columns(builder, line_breaks);
    for (uint32_t index = 0; index < builder->regex->step_count; index++) {
        const RegexSet *set = builder->regex->steps[index].set;
        if (set != NULL) automaton_split_columns(builder, set->ascii);
    }
    memset(columns + 0x80, AUTOMATON_CONTINUATION_COLUMN, 0x40);
    memset(columns + 0xc0, AUTOMATON_LEAD_COLUMN, 0x40);
}

static uint16_t automaton_row(const AutomatonBuilder *builder, size_t index) {
    return (uint16_t)(VERDICT_COUNT + index * builder->column_count);
}

static uint16_t automaton_intern(AutomatonBuilder *builder, const AutomatonState *state) {
    uint64_t hash = hash_bytes((Bytes){(const uint8_t *)state, builder->state_size}, 0);
    for (size_t index = 0; index < builder->state_count; index++) {
        if (builder->hashes[index] == hash &&
            memcmp(&builder->states[index], state, builder->state_size) == 0) {
            return automaton_row(builder, index);
        }
    }
    if (builder->state_count == builder->state_limit) return VERDICT_NONE;
    builder->hashes[builder->state_count] = hash;
    builder->states[builder->state_count] = *state;
    return automaton_row(builder, builder->state_count++);
}

static RegexSide automaton_side(const AutomatonBuilder *builder, size_t column) {
    if (column == AUTOMATON_END_COLUMN) return SIDE_EDGE;
    return column < AUTOMATON_ASCII_COLUMN ? SIDE_OTHER : regex_side(builder->samples[column]);
}

// Where the closure leads on reading a column's character.
static uint16_t automaton_advance(AutomatonBuilder *builder, size_t column) {
    const Regex *regex = builder->regex;
    if (builder->closure.flags[regex->step_count - 1]) return VERDICT_YES;
    if (column == AUTOMATON_END_COLUMN) return VERDICT_NO;
    bool alive = !regex->anchored, is_lead = column == AUTOMATON_LEAD_COLUMN;
    AutomatonState next = {(uint8_t)automaton_side(builder, column), .steps = {alive}};
    for (uint32_t at = 0; at < builder->closure.count; at++) {
        uint32_t index = builder->closure.steps[at];
        const RegexSet *set = regex->steps[index].set;
        if (set == NULL) continue;
        if (is_lead && set->beyond_ascii == BEYOND_ASCII_SOME) return VERDICT_NONE;
        if (is_lead ? set->beyond_ascii == BEYOND_ASCII_ALL
                    : set->ascii[builder->samples[column]]) {
            index += regex->steps[index].kind == STEP_ONE;
            next.steps[index / 8] |= (uint8_t)(1U << index % 8);
            alive = true;
        }
    }
    return alive ? automaton_intern(builder, &next) : VERDICT_NO;
}

static void automaton_fill_row(AutomatonBuilder *builder, size_t index) {
    const AutomatonState *state = &builder->states[index];
    uint16_t *row = builder->automaton->cells + automaton_row(builder, index);
    row[AUTOMATON_CONTINUATION_COLUMN] = automaton_row(builder, index);
    for (unsigned after = 0; after < SIDE_COUNT; after++) {
        regex_closure_clear(&builder->closure);
        for (uint32_t step = 0; step < builder->regex->step_count; step++) {
            if (state->steps[step / 8] >> step % 8 & 1) regex_closure_add(&builder->closure, step);
        }
        regex_closure_complete(&builder->closure, builder->regex,
                               1U << (state->before * SIDE_COUNT + after));
        for (size_t column = 0; column < builder->column_count; column++) {
            if (column == AUTOMATON_CONTINUATION_COLUMN) continue;
            if (automaton_side(builder, column) == after) {
                row[column] = automaton_advance(builder, column);
            }
        }
    }
}

// Works in `scratch`, and leaves the cells there.
static bool automaton_fill(AutomatonBuilder *builder, Arena *scratch, Error *error) {
    automaton_choose_columns(builder);
    builder->state_limit = MIN(AUTOMATON_STATES_MAX, AUTOMATON_CELLS_MAX / builder->column_count);
    builder->state_size = 1 + (builder->regex->step_count + 7) / 8;
    builder->states =
        arena_reserve_array(scratch, builder->state_limit, sizeof *builder->states, error);
    builder->automaton->cells = arena_reserve_array(
        scratch, automaton_row(builder, builder->state_limit), sizeof(uint16_t), error);
    if (builder->states == NULL || builder->automaton->cells == NULL ||
        !regex_closure_create(&builder->closure, builder->regex, scratch, error)) {
        return false;
    }
    for (unsigned before = 0; before < SIDE_COUNT; before++) {
        builder->automaton->starts[before] =
            automaton_intern(builder, &(AutomatonState){(uint8_t)before, .steps = {1}});
    }
    for (size_t index = 0; index < builder->state_count; index++) {
        automaton_fill_row(builder, index);
    }
    return true;
}

bool regex_automaton_build(Regex *regex, Arena *arena, Error *error) {
    if (regex->step_count > AUTOMATON_STEPS_MAX) return true;
    RegexAutomaton *automaton = arena_allocate(arena, sizeof *automaton, error);
    AutomatonBuilder builder = {.regex = regex, .automaton = automaton};
    Arena scratch = {0};
    uint16_t *kept = NULL;
    if (automaton != NULL && automaton_fill(&builder, &scratch, error)) {
        size_t size = automaton_row(&builder, builder.state_count) * sizeof *kept;
        kept = arena_reserve(arena, size, error);
        if (kept != NULL) automaton->cells = memcpy(kept, automaton->cells, size);
    }
    arena_release(&scratch);
    regex->automaton = automaton;
    return kept != NULL;
}
