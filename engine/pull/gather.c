#include "engine/pull/gather.h"

#include "base/clock.h"
#include "base/key.h"
#include "engine/answer/lines.h"

enum { PATIENCE_MS = 15 * 1000, RETRY_MS = 50 };

typedef struct {
    Answer answer;
    Answer *own; // This node's rows, which come first.
    bool has_read_own;
    Leg *legs;
    uint32_t leg_count, leg_at;
    uint64_t left;
} Gathering;

// One try at finding every task. All of it lies in the arena.
typedef struct {
    TableLookup *lookup;
    KeySpans spans;
    const Question *question;
    Relay *relay;
    Arena *arena;

    KafkaGroupView view;
    bool *is_wanted; // For each task.
    Image **images;
    uint32_t image_count;
    bool needs_others;
    Leg *legs;
    uint32_t leg_count;
    bool may_retry_at_once;
} Round;

static Bytes span_key(const KeySpan *span, const Type *columns) {
    Reader reader = {.input = span->from};
    for (uint32_t at = 0; at < columns->field_count; at++) {
        key_skip(&reader, columns->fields[at].type);
    }
    return reader.failed ? (Bytes){0} : bytes_take(span->from, reader.offset);
}

static bool round_choose_tasks(Round *round, uint32_t task_count, Error *error) {
    const Question *question = round->question;
    const Action *action = &round->lookup->bound.action;
    round->is_wanted = arena_allocate_array(round->arena, task_count, sizeof(bool), error);
    if (round->is_wanted == NULL) return false;
    for (uint32_t at = 0; at < question->task_count; at++) {
        if (question->tasks[at] >= task_count) {
            return error_set(error, ERROR_NETWORK, "there is no partition %" PRIu32,
                             question->tasks[at]);
        }
        round->is_wanted[question->tasks[at]] = true;
    }
    if (question->task_count > 0) return true;
    bool wants_all = !action->keys.is_by_key;
    for (uint32_t at = 0; !wants_all && at < round->spans.count; at++) {
        Bytes key = span_key(&round->spans.items[at], action->query->sources[0]->keys);
        int32_t task = key.data == NULL ? -1 : view_find_task(round->lookup->view, key);
        wants_all = task < 0 || (uint32_t)task >= task_count;
        if (!wants_all) round->is_wanted[task] = true;
    }
    if (wants_all) memset(round->is_wanted, true, task_count);
    return true;
}

// A node that the brokers may have dropped does not vouch for its rows, since another's are newer.
static bool round_survey(Round *round, Error *error) {
    View *view = round->lookup->view;
    if (!view_survey(view, &round->view, round->arena, error)) return false;
    if (round->view.member_count == 0 || round->view.stage_count == 0 || !round->view.is_current) {
        return error_set(error, ERROR_NETWORK, "this node is not in touch with the query's group");
    }
    const KafkaStageView *stage = &round->view.stages[0];
    round->images = arena_reserve_array(round->arena, stage->task_count, sizeof(Image *), error);
    if (round->images == NULL || !round_choose_tasks(round, stage->task_count, error)) return false;
    for (uint32_t task = 0; task < stage->task_count; task++) {
        int32_t owner = stage->tasks[task].owner;
        if (!round->is_wanted[task]) continue;
        if (owner != round->view.self && owner != KAFKA_NO_MEMBER &&
            round->question->task_count == 0) {
            round->needs_others = true;
            continue;
        }
        Image *image = owner == round->view.self ? view_peek_task(view, task) : NULL;
        if (image == NULL) {
            return error_set(error, ERROR_NETWORK,
                             "partition %" PRIu32 " is being restored or moved", task);
        }
        round->images[round->image_count++] = image;
    }
    return true;
}

static bool round_has_moved(const Round *round) {
    Arena arena = {0};
    KafkaGroupView now;
    bool has_moved = !view_survey(round->lookup->view, &now, &arena, &(Error){0}) ||
                     now.version != round->view.version;
    arena_release(&arena);
    return has_moved;
}

// An owner that is silent may be dead, in which case its tasks are about to have another.
static bool round_await(Round *round, Leg *leg, int64_t deadline_ms, Error *error) {
    for (bool has_agreed;;) {
        if (!leg_await(leg, clock_steady_ms() + RETRY_MS, &has_agreed, error)) {
            round->may_retry_at_once = leg->was_idle && leg->call.response.status == 0;
            return false;
        }
        if (has_agreed) return true;
        if (clock_steady_ms() < deadline_ms && !round_has_moved(round)) continue;
        return error_set(error, ERROR_NETWORK, "the node %.200s does not answer", leg->address);
    }
}

static bool round_ask_others(Round *round, int64_t deadline_ms, Error *error) {
    const KafkaGroupView *view = &round->view;
    const KafkaStageView *stage = &view->stages[0];
    uint32_t *tasks = arena_reserve_array(round->arena, stage->task_count, sizeof *tasks, error);
    round->legs = arena_reserve_array(round->arena, view->member_count, sizeof(Leg), error);
    if (tasks == NULL || round->legs == NULL) return false;
    for (int32_t member = 0; member < (int32_t)view->member_count; member++) {
        Question question = *round->question;
        question.tasks = tasks;
        for (uint32_t task = 0; member != view->self && task < stage->task_count; task++) {
            if (round->is_wanted[task] && stage->tasks[task].owner == member) {
                tasks[question.task_count++] = task;
            }
        }
        if (question.task_count == 0) continue;
        if (strcmp(view->addresses[member], view->addresses[view->self]) == 0) {
            error_set(error, ERROR_NETWORK, "another node has this one's address, %.200s",
                      view->addresses[member]);
            return error_hint(error, "give each its own --listen or --advertise");
        }
        Leg *leg = &round->legs[round->leg_count++];
        if (leg_begin(leg, round->relay, view->addresses[member], &question, error)) continue;
        round->may_retry_at_once = leg->was_idle;
        return false;
    }
    for (uint32_t at = 0; at < round->leg_count; at++) {
        if (!round_await(round, &round->legs[at], deadline_ms, error)) return false;
    }
    return true;
}

static void round_abandon(Round *round) {
    while (round->image_count > 0) {
        image_let_go(round->images[--round->image_count]);
    }
    while (round->leg_count > 0) {
        leg_end(&round->legs[--round->leg_count]);
    }
}

static bool gathering_step(Gathering *gathering, Buffer *lines, Error *error) {
    if (!gathering->has_read_own) {
        AnswerStatus status = answer_read(gathering->own, lines, error);
        gathering->has_read_own = status != ANSWER_MORE;
        return status != ANSWER_FAILED;
    }
    Leg *leg = &gathering->legs[gathering->leg_at];
    if (!leg_read(leg, lines, error)) return false;
    if (leg->has_ended) leg_end(&gathering->legs[gathering->leg_at++]);
    return true;
}

static AnswerStatus gathering_read(Answer *answer, Buffer *lines, Error *error) {
    enum { STEPS_MAX = 16 }; // A scan that finds nothing must still return now and then.
    Gathering *gathering = (Gathering *)answer;
    size_t start = lines->size;
    for (unsigned step = 0; gathering->left > 0; step++) {
        if (gathering->leg_at == gathering->leg_count) return ANSWER_ENDED;
        if (step == STEPS_MAX || lines->size - start >= ANSWER_PIECE_SIZE / 2) return ANSWER_MORE;
        size_t from = lines->size;
        bool is_read = gathering_step(gathering, lines, error);
        lines_limit(lines, from, &gathering->left);
        if (!is_read) return ANSWER_FAILED;
    }
    return ANSWER_AT_LIMIT;
}

static void gathering_close(Answer *answer) {
    Gathering *gathering = (Gathering *)answer;
    for (uint32_t at = gathering->leg_at; at < gathering->leg_count; at++) {
        leg_end(&gathering->legs[at]);
    }
    answer_close(gathering->own);
}

// Takes the lookup's share, and all that the round holds.
static Answer *round_conclude(Round *round, Error *error) {
    uint64_t limit = round->lookup->bound.limit;
    Answer *own = table_lookup_open(round->lookup, round->images, round->image_count, round->spans,
                                    round->arena, error);
    round->image_count = 0;
    if (round->leg_count == 0) return own;
    Gathering *gathering =
        own == NULL ? NULL : arena_reserve(round->arena, sizeof *gathering, error);
    if (gathering == NULL) {
        if (own != NULL) answer_close(own);
        round_abandon(round);
        return NULL;
    }
    *gathering = (Gathering){*own, own, .legs = round->legs, round->leg_count, .left = limit};
    gathering->answer.may_block = true;
    gathering->answer.read = gathering_read;
    gathering->answer.close = gathering_close;
    return &gathering->answer;
}

bool gather_open(TableLookup *lookup, KeySpans spans, const Question *question, Relay *relay,
                 Arena *arena, Answer **answer, Error *error) {
    *answer = NULL;
    for (int64_t deadline_ms = clock_steady_ms() + PATIENCE_MS;;) {
        Round round = {lookup, spans, question, relay, arena, .image_count = 0};
        if (round_survey(&round, error) &&
            (!round.needs_others ||
             (question->may_block && round_ask_others(&round, deadline_ms, error)))) {
            *answer = round_conclude(&round, error);
            return *answer != NULL;
        }
        round_abandon(&round);
        if (!question->may_block || error->code != ERROR_NETWORK || question->task_count > 0 ||
            clock_steady_ms() >= deadline_ms ||
            (!round.may_retry_at_once && relay_pause(relay, RETRY_MS))) {
            break;
        }
    }
    if (question->may_block && error->code == ERROR_NETWORK && error->hint[0] == '\0') {
        error_hint(error, "ask again in a moment");
    }
    if (question->may_block && question->task_count == 0) {
        error_wrap(error, "the rows of %.*s are not at hand",
                   BYTES_SHOWN(lookup->bound.action.query->sources[0]->name));
    }
    table_lookup_let_go(lookup);
    return !question->may_block;
}
