// archive.h: the part of some panes' groups that is on disk. Writing moves groups out of memory, so
// a group's state is the merge of its pieces: one in each run that has it, and any in memory. A
// checkpoint and a spill are therefore the same step, and each costs only what is new.
//
// Any thread may write or read, beside the others.
#ifndef WINDOW_GROUP_ARCHIVE_H
#define WINDOW_GROUP_ARCHIVE_H

#include <pthread.h>

#include "window/disk/stack.h"
#include "window/groups.h"
#include "window/panes.h"
#include "window/sorted.h"

typedef struct {
    const GroupShape *shape;
    bool by_pane; // Each key on disk follows its pane's start. Otherwise there is one period.
    pthread_mutex_t lock;
    RunStack stack;
} Archive;

// `is_probed` if it will be asked for single groups.
Archive archive_empty(const GroupShape *shape, bool by_pane, bool is_probed, Disk *disk);
void archive_clear(Archive *archive);
Archive archive_take_all(Archive *archive); // It is left empty.

// Moves the panes' groups to one new run. The panes stay, one for each period, empty and stored.
MUST_CHECK bool archive_write(Archive *archive, Panes *panes, Error *error);

// Merges a group's pieces on disk, if it has any, into `states`.
MUST_CHECK bool archive_fetch(Archive *archive, int64_t pane_start, Bytes key, uint8_t *states,
                              Arena *arena, Error *error);

// Panes that end before this will not be read again.
MUST_CHECK bool archive_expire(Archive *archive, int64_t before, Error *error);

// All the panes of one period, with the archive that has the rest of their groups.
typedef struct {
    Archive *archive;
    Pane *const *panes;
    size_t count;
    bool is_stored;
} PaneSpan;

PaneSpan span_at(Archive *archive, const Panes *panes, size_t position); // Of its first pane.

// Reads a span's groups whole, in key order, and changes nothing.
typedef struct {
    const GroupShape *shape;
    Sorted sorted;
    uint8_t *next; // Of the sorted entries.
    RunMerge merge;
    uint8_t prefix[sizeof(int64_t)];
    size_t prefix_size;
} GroupReader;

typedef struct {
    Bytes key;
    const uint8_t *states; // NULL after the last group.
} Group;

MUST_CHECK bool group_reader_open(GroupReader *reader, PaneSpan span, uint32_t thread_count,
                                  Error *error);

// The group lives in the arena, or in the span's tables.
MUST_CHECK bool group_reader_next(GroupReader *reader, Group *group, Arena *arena, Error *error);
void group_reader_close(GroupReader *reader); // Accepts zeros, and one that has failed to open.

// Visits a span's groups, each for the call alone. Those of a stored span come whole and in key
// order. Otherwise there is no order, and a group comes once for each pane that has it.
typedef bool GroupVisitor(void *context, Group group, Error *error);
MUST_CHECK bool span_visit(PaneSpan span, GroupVisitor *visit, void *context, Error *error);

#endif
