// Running a function's kernel, and what a kernel may ask for.
#include "sql/expression/frame.h"
#include "sql/expression/rows.h"

static bool call_is_direct(const Expression *node, uint32_t argument) {
    return node->function->takes_constants &&
           node->arguments[argument]->kind == EXPRESSION_CONSTANT;
}

static bool call_prepare(Call *call, const EvaluationFrame *frame, const Expression *node,
                         Selection selection, Error *error) {
    Vector *arguments =
        arena_reserve_array(frame->arena, node->passed_count, sizeof *arguments, error);
    *call = (Call){.function = node->function,
                   .settings = node->settings,
                   .arguments = arguments,
                   .argument_count = node->passed_count,
                   .selection = selection,
                   .arena = frame->arena,
                   .failures = frame->failures,
                   .expression = node,
                   .frame = frame};
    if (arguments == NULL) return false;
    for (uint32_t at = 0; at < node->passed_count; at++) {
        const Expression *argument = node->arguments[at];
        if (argument->kind == EXPRESSION_LAMBDA) {
            arguments[at] = (Vector){.type = type_of(TYPE_UNUSED)};
        } else if (call_is_direct(node, at)) {
            arguments[at] = argument->value;
        } else if (!frame_evaluate(frame, argument, selection, &arguments[at], error)) {
            return false;
        }
    }
    return true;
}

static bool call_run_filter(const Call *call, Selection *passed, Error *error) {
    uint32_t **room = &call->frame->workspace->passed_rows;
    if (*room == NULL) {
        *room = arena_reserve_array(call->arena, call->frame->count, sizeof **room, error);
    }
    if (*room == NULL) return false;
    size_t count = call->function->filter(call, *room);
    uint32_t *rows = arena_reserve_array(call->arena, count, sizeof *rows, error);
    if (rows == NULL) return false;
    *passed = (Selection){memcpy(rows, *room, count * sizeof *rows), (uint32_t)count};
    return true;
}

bool frame_call_filter(const EvaluationFrame *frame, const Expression *node, Selection *selection,
                       Error *error) {
    Call call;
    return call_prepare(&call, frame, node, *selection, error) &&
           call_run_filter(&call, selection, error);
}

static bool call_run_as_filter(Call *call, Error *error) {
    Selection passed;
    if (!call_run_filter(call, &passed, error)) return false;
    call->result->booleans = selection_flags(passed, call->result->count, call->arena, error);
    return call->result->booleans != NULL;
}

// Makes the result NULL wherever an argument is, and takes those rows out of the selection.
static bool call_drop_nulls(Call *call, Error *error) {
    Vector *result = call->result;
    Selection all = call->selection;
    for (uint32_t at = 0; at < call->argument_count; at++) {
        const Vector *argument = &call->arguments[at];
        if (argument->nulls == NULL || !vector_has_nulls(argument)) continue; // A lambda has none.
        if (call_is_direct(call->expression, at)) {
            call->selection.count = 0;
        } else if (!selection_keep_flagged(&call->selection, argument->nulls, 0, call->arena,
                                           error)) {
            return false;
        }
    }
    if (call->selection.count == all.count || result->type->kind == TYPE_NULL) return true;
    uint8_t *nulls = memset(result->nulls, 1, result->count);
    Selection present = call->selection;
    FOR_SELECTED (row, present) {
        nulls[row] = 0;
    }
    for (uint32_t at = 0; result->type->field_count > 0 && at < all.count; at++) {
        if (nulls[all.rows[at]]) vector_set_null(result, all.rows[at]);
    }
    return true;
}

bool frame_call(const EvaluationFrame *frame, const Expression *node, Selection selection,
                Vector *result, Error *error) {
    Call call;
    if (!call_prepare(&call, frame, node, selection, error) ||
        !vector_reserve(result, node->type, frame->count, frame->arena, error)) {
        return false;
    }
    call.result = result;
    if (!node->function->sees_nulls && !call_drop_nulls(&call, error)) return false;
    Selection present = call.selection;
    if (present.count == 0) return true;
    const uint8_t *own_nulls = result->nulls;
    bool done = (node->run != NULL ? node->run : call_run_as_filter)(&call, error) &&
                buffer_check(&call.text, error);
    buffer_release(&call.text);
    bool lost_nulls = result->nulls != own_nulls && present.count < selection.count;
    return done && (!lost_nulls || vector_restrict(result, present, frame->arena, error));
}

// Writes the call with one row's values: `1 // 0`, `factorial(-1)`.
static void call_show(Buffer *buffer, const Call *call, uint32_t row) {
    const Expression *node = call->expression;
    Bytes name = function_name(call->function);
    bool infix = node->argument_count == 2 && !ascii_is_letter(name.data[0]);
    if (!infix) buffer_printf(buffer, "%.*s(", BYTES_SHOWN(name));
    for (uint32_t at = 0; at < node->argument_count; at++) {
        const Expression *argument = node->arguments[at];
        if (at > 0 && infix) buffer_printf(buffer, " %.*s ", BYTES_SHOWN(name));
        if (at > 0 && !infix) buffer_append_text(buffer, ", ");
        if (argument->kind == EXPRESSION_CONSTANT) {
            value_show(buffer, &argument->value, 0);
        } else if (at < call->argument_count && argument->kind != EXPRESSION_LAMBDA) {
            value_show(buffer, &call->arguments[at], row);
        } else {
            buffer_append_text(buffer, "...");
        }
    }
    if (!infix) buffer_append_byte(buffer, ')');
}

void call_fail_with(Call *call, uint32_t row, const Error *reason) {
    Error failure = *reason;
    if (!call->failures->muted) {
        Buffer shown = {0};
        call_show(&shown, call, row);
        error_wrap(&failure, "could not compute %.*s", BYTES_SHOWN(buffer_bytes(&shown)));
        buffer_release(&shown);
    }
    failures_add_error(call->failures, row, &failure);
    vector_set_null(call->result, row);
}

void call_fail(Call *call, uint32_t row, ErrorCode code, const char *format, ...) {
    Error reason;
    va_list arguments;
    va_start(arguments, format);
    error_set_list(&reason, code, format, arguments);
    va_end(arguments);
    call_fail_with(call, row, &reason);
}

bool call_text_fits(Call *call, uint32_t row, uint64_t size) {
    if (size > TEXT_BYTES_MAX) call_fail(call, row, ERROR_RANGE, TEXT_TOO_LONG);
    return size <= TEXT_BYTES_MAX;
}

uint8_t *call_reserve_text(Call *call, uint32_t row, size_t size, Error *error) {
    uint8_t *room = arena_reserve(call->arena, size, error);
    call->result->texts[row] = (Bytes){room, size};
    return room;
}

bool call_keep_text(Call *call, uint32_t row, Error *error) {
    if (!buffer_check(&call->text, error)) return false;
    Bytes *text = &call->result->texts[row];
    *text = buffer_bytes(&call->text);
    call->text.size = 0;
    return !call_text_fits(call, row, text->size) || arena_keep(call->arena, text, error);
}

bool call_lambda(Call *call, uint32_t argument, const Vector *parameters, const uint32_t *owners,
                 uint32_t count, Selection selection, Vector *result, Error *error) {
    const Expression *lambda = call->expression->arguments[argument];
    FrameWorkspace workspace = {0};
    Failures failures = {.arena = call->arena, .row_count = count, .muted = call->failures->muted};
    EvaluationFrame frame = {.count = count,
                             .arena = call->arena,
                             .failures = &failures,
                             .excuses = call->frame->excuses,
                             .workspace = &workspace,
                             .parent = call->frame,
                             .owners = owners,
                             .parameters = parameters,
                             .first_parameter = lambda->index};
    if (!frame_evaluate(&frame, lambda->arguments[0], selection, result, error)) return false;
    for (uint32_t at = 0; failures.count > 0 && at < selection.count; at++) {
        uint32_t row = selection.rows[at];
        if (failures_find(&failures, row) == NULL) continue;
        failures_inherit(call->failures, owners[row], &failures, row);
        vector_set_null(call->result, owners[row]);
    }
    return failures_check(&failures, error);
}
