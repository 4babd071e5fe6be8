// state.h: what the parts of push queries share. A channel is one running query, on one thread. It
// shows each batch to its programs, each of which makes one statement's lines for its viewers.
#ifndef ENGINE_PUSH_STATE_H
#define ENGINE_PUSH_STATE_H

#include "base/bell.h"
#include "engine/answer/errand.h"
#include "engine/push/push.h"
#include "engine/push/ring.h"
#include "engine/run/pipeline.h"

#define PUSH_LEAD_BYTES (1 * MIB)      // A channel stays so far ahead of its quickest client.
#define PUSH_REPLAY_BYTES (4 * MIB)    // Up to here, a client can join a program from its start.
#define PUSH_LAG_BYTES_MAX (32 * MIB)  // That one program holds for its slowest client,
#define PUSH_HELD_BYTES_MAX (64 * MIB) // and all of them.
enum { PUSH_STALL_MS = 15000, PUSH_CHANNELS_MAX = 128 };

typedef struct Channel Channel;
typedef struct Program Program;

// One client.
typedef struct Viewer {
    Answer answer;
    Pushes *pushes;
    Program *program;
    void (*wake)(void *context);
    void *context;
    uint64_t left; // Rows.

    // Under the lock.
    RingCursor cursor; // In no ring once it has been dropped.
    bool is_waiting;
    struct Viewer *next, **link;
} Viewer;

// When a client that asks the same can share a program.
typedef enum {
    JOINS_NEVER,
    JOINS_ANY_TIME,   // Its rows do not depend on when it began.
    JOINS_FROM_START, // It began at the earliest records, and still holds all its lines.
    JOINS_UNFED,      // It has had no row yet.
} Joining;

struct Program {
    BoundQuestion bound;
    const Definition *const *sources;
    uint32_t source_count;
    bool is_on_scan; // Its channel only reads its source, and `pipeline` does the rest.
    Joining joining;

    // Its channel's thread has these.
    QuerySettings settings;
    Plant plant;
    Pipeline pipeline;
    Operator *first;
    atomic_bool is_fed;

    // Under the lock. It is freed once it has neither a channel nor a viewer.
    Channel *channel;
    Program *next; // In its channel. Only that channel's thread takes one out.
    Program *next_of_all, **link_of_all;
    Ring ring;
    Viewer *viewers;
    size_t counted_bytes;
    atomic_uint reader_count; // Viewers in the ring. With none, it is abandoned for good.
    Error ending; // Once it has no channel; ERROR_NONE if its sources came to their ends.
    bool has_begun;
};

struct Channel {
    Tap tap;
    Pushes *pushes;
    const Definition *shared_source; // NULL if it runs one program's whole plan.
    PlanNode scan;
    Errand errand;
    Bell room; // A client has read, or has gone.
    Buffer lines;
    Arena scratch;

    // Under the lock.
    Program *programs;
    uint32_t wanted_count; // Programs that have readers. With none, it stops.
    bool has_begun, is_held, is_over;
    int64_t read_ms; // While it is held: since when, or when a client last read.
    Channel *next;
};

struct Pushes {
    Service *service;
    pthread_mutex_t lock;
    pthread_cond_t changed; // A channel has begun or ended.
    Channel *channels;
    uint32_t channel_count;
    Program *programs;
    size_t held_bytes;
};

// program.c

// Takes the question's arena, and leaves it empty.
MUST_CHECK Program *program_create(Service *service, BoundQuestion *bound, Error *error);
void program_release_operators(Program *program);
void program_destroy(Program *program);

// Whether `program`, as it stands, gives what `wanted` would. The caller holds the lock.
bool program_serves(const Program *program, const Program *wanted);

// Appends the lines of a batch or, given none, those that the end of the channel's turn brings.
MUST_CHECK bool program_compute(Program *program, const Batch *batch, const Work *turn,
                                Buffer *lines, Arena *arena, Error *error);

// channel.c. The caller of the rest holds the lock.

bool channel_is_current(const Channel *channel); // A client that joins it gets new records.

// Puts the program on a channel, which may be new.
MUST_CHECK bool channel_take(Pushes *pushes, Program *program, Error *error);

// push.c

MUST_CHECK bool program_publish(Pushes *pushes, Program *program, Bytes lines, Error *error);
void program_drop_viewers(Program *program);

// Takes it off its channel, and may free it.
void program_end(Pushes *pushes, Program *program, const Error *ending);

// print.c: PRINT reads a topic as a stream of two BYTES columns.
MUST_CHECK const Definition *print_define(Bytes topic, Arena *arena, Error *error);
MUST_CHECK Operator *print_create(const BoundQuestion *bound, Registry *registry, Arena *arena,
                                  Error *error);

#endif
