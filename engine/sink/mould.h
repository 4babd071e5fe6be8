// mould.h: all that it takes to make messages of the rows that share a topic and a table's shape:
// the expressions of their keys and values, and writers whose schemas are registered. A mould is
// immutable. Any thread may ask for one, and the first to do so makes it.
#ifndef ENGINE_SINK_MOULD_H
#define ENGINE_SINK_MOULD_H

#include <pthread.h>

#include "engine/sink/packer.h"

enum { MOULDS_MAX = 10000 }; // For one plan.

// What tells one mould's rows from another's.
typedef struct {
    Bytes shape; // LANE_SHAPE; or, for DDL events, LANE_TABLE. Empty where there is none.
    Bytes topic; // Empty for the sink's own.
    bool is_ddl;
} MouldName;

typedef struct Mould {
    struct Mould *next;
    MouldName name;
    MessageForm form;
    const CodecWriter *key, *value; // The first is NULL where there are no keys.
    KafkaTopic *topic;              // NULL for the sink's own.
} Mould;

// Set `options`, and start the rest with zeros and PTHREAD_MUTEX_INITIALIZER.
typedef struct {
    PackerOptions options;
    pthread_mutex_t lock;
    Arena arena;
    Mould *buckets[256];
    uint32_t count;
} Moulds;

void moulds_release(Moulds *moulds);

// The only one of a plan with no shapes and no TOPIC_KEY. It lives in the arena.
MUST_CHECK const Mould *moulds_make_only(Moulds *moulds, Arena *arena, Error *error);

// Sets `halts` when it fails because a table has changed and SCHEMA_EVOLUTION is Halt.
MUST_CHECK const Mould *moulds_find(Moulds *moulds, MouldName name, bool *halts, Error *error);

// Under Halt, fails for a DDL event of a table whose rows have been written.
MUST_CHECK bool moulds_check_ddl(Moulds *moulds, Bytes table, Bytes statement, Error *error);

bool mould_names_equal(MouldName left, MouldName right);
uint64_t mould_name_hash(MouldName name);

#endif
