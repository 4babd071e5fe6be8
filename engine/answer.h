// answer.h: the rows of a SELECT or a PRINT, for one client, as lines of text. An answer has no
// thread of its own, and waits only where it `may_block`. Any thread may call these, but one at a
// time for one answer. They never hold up a persistent query, and wait for a statement only to
// learn a name from a cluster.
#ifndef ENGINE_ANSWER_H
#define ENGINE_ANSWER_H

#include "engine/service/service.h"

// All that this points to need last only for the call, but for `context`.
typedef struct {
    Bytes text; // One statement.
    Assignments variables, properties;
    bool may_block;
    // Called on any thread, under a lock, when an answer that was waiting has news.
    void (*wake)(void *context);
    void *context;

    // In a cluster. The credentials are the client's, in Basic's encoding, for the nodes that must
    // be asked. Such a node is given the tasks whose rows it is to read.
    Bytes credentials;
    const uint32_t *tasks;
    uint32_t task_count;
} Question;

#define RELAY_PATH "/cluster/rows" // Where it is asked. engine/pull/relay.h tells how.

typedef enum { ANSWER_TABLE_PULL, ANSWER_STREAM_PULL, ANSWER_PUSH, ANSWER_PRINT } AnswerKind;

typedef enum {
    ANSWER_MORE,    // Read again when there is room.
    ANSWER_WAITING, // Read again after `wake`.
    ANSWER_ENDED,
    ANSWER_AT_LIMIT, // Ended by its LIMIT.
    ANSWER_FAILED,
} AnswerStatus;

typedef struct Answer Answer;

// A kind embeds this at the start of its own struct.
struct Answer {
    AnswerKind kind;
    const Type *row;    // A STRUCT of the columns, for `ksql_type_format`. NULL for PRINT.
    const bool *is_key; // For each column of a table's pull: a key or a window's bound. Else NULL.
    Bytes source;       // The first source's name, or PRINT's topic.
    bool is_scalable;   // What ksqlDB calls so: it only filters a persistent query's new rows.
    bool may_block;     // `answer_read` can take long, as a scan does: keep it off an event loop.

    AnswerStatus (*read)(Answer *answer, Buffer *lines, Error *error);
    void (*close)(Answer *answer);
};

// The answer lies in the arena, which must outlive it. Unless the question `may_block`, whatever
// could take long leaves `*answer` NULL and succeeds: ask again where waiting does no harm. A push
// query gets every record that is written after this returns. A statement that is neither a SELECT
// nor a PRINT is ERROR_USAGE.
MUST_CHECK bool answer_open(Service *service, const Question *question, Arena *arena,
                            Answer **answer, Error *error);

enum { ANSWER_PIECE_SIZE = 32 * 1024 };

// Appends whole lines, of about ANSWER_PIECE_SIZE in all at most, whatever the status. A row is a
// JSON array, which for a tombstone follows a '-'; PRINT gives text. An answer that is left unread
// while others move on fails with ERROR_LIMIT. After the last three statuses, only close it.
static inline AnswerStatus answer_read(Answer *answer, Buffer *lines, Error *error) {
    return answer->read(answer, lines, error);
}

// Every answer is closed before its service. There is no `wake` once this has returned.
static inline void answer_close(Answer *answer) {
    answer->close(answer);
}

#endif
