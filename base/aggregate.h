// aggregate.h: what an aggregate function is. `sql` implements these methods and `window` calls
// them. A state is `state_size` bytes aligned to 8, and starts as zeros. It may be moved with
// memcpy, so it never points into itself. What it allocates comes from its group's arena and is
// never freed alone. No method sees a row fail half-way: arguments are computed beforehand.
#ifndef BASE_AGGREGATE_H
#define BASE_AGGREGATE_H

#include "base/failures.h"
#include "base/reader.h"

typedef struct AggregateMethods AggregateMethods;

// One call in a query, with its types fixed. Immutable, and shared by all threads.
typedef struct {
    const AggregateMethods *methods;
    const Type *const *arguments;
    uint32_t argument_count;
    const Type *result;
    uint32_t state_size;  // A multiple of 8.
    const void *settings; // What the function made of its constant arguments.
} Aggregate;

// Rows to fold in. Row `r` of the selection belongs to the state at `groups[r] + state_offset`.
typedef struct {
    const Vector *arguments; // NULL rows are included; most aggregates pass over them.
    Selection selection;
    uint8_t *const *groups;
    size_t state_offset;
    Arena *arena;   // The groups' own.
    Arena *scratch; // Lives for this call.
} AggregateUpdate;

// Results to compute: row `r` of `result`, which is fresh, from `groups[r] + state_offset`.
typedef struct {
    const uint8_t *const *groups;
    size_t state_offset;
    Vector *result;     // Its text may be borrowed from the states.
    Arena *arena;       // The result's.
    Failures *failures; // For a result that its type cannot hold.
} AggregateFinish;

struct AggregateMethods {
    // The result depends on the order of a group's rows, so they are folded by one thread, and
    // `merge` takes `from` to be the later.
    bool needs_order;

    // Makes zeros an empty state. NULL when they already are one.
    void (*init)(const Aggregate *aggregate, void *state);

    bool (*update)(const Aggregate *aggregate, const AggregateUpdate *update, Error *error);

    // Takes back rows that `update` was given. NULL when the function cannot.
    bool (*retract)(const Aggregate *aggregate, const AggregateUpdate *update, Error *error);

    // Adds `from` to `into`, copying whatever `into` keeps to `arena`. `from` is unchanged, since
    // a pane joins many windows. The result must not depend on how the rows were divided between
    // states, nor on their order, but for a DOUBLE's last digits.
    bool (*merge)(const Aggregate *aggregate, void *into, const void *from, Arena *arena,
                  Error *error);

    // Leaves the states as they are: a live group is finished many times.
    bool (*finish)(const Aggregate *aggregate, const AggregateFinish *finish, Error *error);

    // A form with no pointers or hashes, the same on every machine. `deserialise` fills an empty
    // state, and refuses damaged bytes with ERROR_DECODE.
    void (*serialise)(const Aggregate *aggregate, const void *state, Buffer *buffer);
    bool (*deserialise)(const Aggregate *aggregate, void *state, Reader *reader, Arena *arena,
                        Error *error);

    // Fills the empty state `into` from a state of `narrower`: the same call, as it was bound
    // before a column's type widened. ERROR_MISFIT when that cannot be exact. May be NULL.
    bool (*widen)(const Aggregate *aggregate, void *into, const Aggregate *narrower,
                  const void *from, Arena *arena, Error *error);
};

#endif
