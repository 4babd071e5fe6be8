// groups.h: a group is a key, and the states of a query's aggregates side by side. These are the
// steps on groups that every aggregating operator shares.
#ifndef WINDOW_GROUPS_H
#define WINDOW_GROUPS_H

#include "base/aggregate.h"
#include "base/batch.h"
#include "base/windowing.h"
#include "window/table.h"

typedef struct {
    const Aggregate *aggregate;
    size_t offset; // Of its state in a group.
} GroupCall;

// Immutable once `group_shape_lay_out` has run.
typedef struct {
    const Type *row; // A result: the keys, each call's result, and the window's end if any.
    uint32_t key_count, call_count;
    GroupCall *calls;
    size_t states_size;
    const uint8_t *blank; // Empty states; NULL if zeros are.
    Windowing window;
} GroupShape;

// Sets the offsets, `states_size` and `blank`.
MUST_CHECK bool group_shape_lay_out(GroupShape *shape, Arena *arena, Error *error);

// One call's part of a batch.
typedef struct {
    const Vector *arguments;
    const uint8_t *wanted; // 1 for each row that passes the call's FILTER; NULL without one.
} GroupArguments;

// A batch's rows, ready to be folded in. None of the selected ones has failed.
typedef struct {
    uint32_t count;
    Selection selection;
    const Vector *keys; // The window's key holds the row's time, or its pane's start.
    const GroupArguments *calls;
    bool is_unordered; // No result depends on whether they are folded before or after other rows.
} GroupRows;

// Folds each selected row into `groups[row]`, whose states allocate from `arena`.
MUST_CHECK bool groups_update(const GroupShape *shape, const GroupArguments *calls,
                              Selection selection, uint8_t *const *groups, Arena *arena,
                              Arena *scratch, Error *error);

// Both make empty states: in place, or in an arena.
static inline uint8_t *group_clear(const GroupShape *shape, uint8_t *states) {
    return shape->blank == NULL ? memset(states, 0, shape->states_size)
                                : memcpy(states, shape->blank, shape->states_size);
}

MUST_CHECK uint8_t *group_create(const GroupShape *shape, Arena *arena, Error *error);

// The states in their portable form, and back. Damaged bytes give ERROR_CHECKPOINT.
void group_serialise(const GroupShape *shape, const uint8_t *states, Buffer *buffer);
MUST_CHECK bool group_read(const GroupShape *shape, uint8_t *empty, Reader *reader, Arena *arena,
                           Error *error);
MUST_CHECK uint8_t *group_deserialise(const GroupShape *shape, Bytes bytes, Arena *arena,
                                      Error *error);

MUST_CHECK bool group_merge(const GroupShape *shape, uint8_t *into, const uint8_t *from,
                            Arena *arena, Error *error);

// Merges into the group with this key, which is added if it is missing.
MUST_CHECK bool group_merge_at(const GroupShape *shape, Table *table, Bytes key,
                               const uint8_t *from, Error *error);

// As `group_merge`, from states of the same query as it was bound before a type widened.
// ERROR_MISFIT when that cannot be exact.
MUST_CHECK bool group_merge_narrower(const GroupShape *shape, uint8_t *into,
                                     const GroupShape *narrower, const uint8_t *from, Arena *arena,
                                     Error *error);

// Makes `buffer` a key of `narrower` in the types of `shape`, likewise.
MUST_CHECK bool group_key_widen(const GroupShape *shape, const GroupShape *narrower, Bytes key,
                                Buffer *buffer, Error *error);

// The bytes of a key that encode its window's start: KEY_INTEGER_SIZE of them, or one for NULL.
Bytes group_key_window(const GroupShape *shape, Bytes key);

// Makes `buffer` the same key in the window that starts at `start`.
MUST_CHECK bool group_key_move(const GroupShape *shape, Bytes key, int64_t start, Buffer *buffer,
                               Error *error);

#endif
