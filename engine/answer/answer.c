#include "base/utf8.h"
#include "engine/pull/pull.h"
#include "engine/push/push.h"
#include "engine/service/state.h"

bool assignments_equal(Assignments left, Assignments right) {
    for (uint32_t at = 0; at < left.count && at < right.count; at++) {
        if (!bytes_equal(left.items[at].name, right.items[at].name) ||
            !bytes_equal(left.items[at].value, right.items[at].value)) {
            return false;
        }
    }
    return left.count == right.count;
}

static bool question_lift_limit(BoundQuestion *bound, Error *error) {
    const PlanNode *root = bound->plan = bound->action.query->plan;
    bound->limit = UINT64_MAX;
    if (root->input->kind != PLAN_LIMIT) return true;
    PlanNode *copy = arena_reserve(&bound->arena, sizeof *copy, error);
    if (copy == NULL) return false;
    *copy = *root;
    copy->input = root->input->input;
    bound->plan = copy;
    bound->limit = root->input->limit.take;
    return true;
}

static bool question_bind(Service *service, const Question *question, BoundQuestion *bound,
                          Error *error) {
    if (!utf8_is_valid(question->text)) {
        return error_set(error, ERROR_PARSE, "the statement is not UTF-8");
    }
    Entry entry = {0};
    bool is_filled =
        entry_fill(&entry, question->text, question->variables, question->properties, error);
    *bound = (BoundQuestion){.text = entry.text,
                             .properties = entry.properties,
                             .catalog = service_catalog(service),
                             .arena = entry.arena};
    Catalog own = bound->catalog;
    own.variables = entry.variables;
    own.properties = entry.properties;
    Action *action = &bound->action;
    if (!is_filled ||
        !statement_bind(bound->text, &own, &(Outside){0}, &bound->arena, action, error)) {
        return false;
    }
    if (action->kind == ACTION_SELECT) return question_lift_limit(bound, error);
    bound->limit = action->print.limit;
    return action->kind == ACTION_PRINT ||
           error_set(error, ERROR_USAGE, "only a SELECT or a PRINT gives rows");
}

bool answer_open(Service *service, const Question *question, Arena *arena, Answer **answer,
                 Error *error) {
    if (!pull_open_known(service->pulls, question, arena, answer, error)) return false;
    if (*answer != NULL || !question->may_block) return true;
    BoundQuestion bound = {0};
    bool is_bound = question_bind(service, question, &bound, error);
    if (!is_bound && error->code != ERROR_PARSE && service_catch_up(service)) {
        arena_release(&bound.arena);
        is_bound = question_bind(service, question, &bound, error);
    }
    if (is_bound && bound.action.is_pull && bound.action.query->sources[0]->is_table) {
        *answer = pull_open(service->pulls, question, &bound, arena, error);
    } else if (is_bound && question->task_count > 0) {
        error_set(error, ERROR_USAGE, "only a pull query on a table has tasks");
    } else if (is_bound) {
        *answer = push_open(service->pushes, question, &bound, arena, error);
    }
    arena_release(&bound.arena);
    return *answer != NULL;
}
