// Making longer texts of shorter ones.
#include "sql/function/text_common.h"

// NULLs are passed over; for `||` none comes this far.
static bool join_run(Call *call, Error *error) {
    const Vector *first = call->arguments, *end = first + call->argument_count;
    FOR_SELECTED (row, call->selection) {
        uint64_t size = 0;
        for (const Vector *part = first; part < end; part++) {
            if (!part->nulls[row]) size += part->texts[row].size;
        }
        if (!call_text_fits(call, row, size)) continue;
        uint8_t *to = call_reserve_text(call, row, (size_t)size, error);
        if (to == NULL) return false;
        for (const Vector *part = first; part < end; part++) {
            if (!part->nulls[row]) to = mempcpy(to, part->texts[row].data, part->texts[row].size);
        }
    }
    return true;
}

static void join_separated(Call *call, uint32_t row) {
    if (call->arguments[0].nulls[row]) {
        vector_set_null(call->result, row);
        return;
    }
    Bytes separator = BYTES("");
    for (uint32_t at = 1; at < call->argument_count; at++) {
        const Vector *parts = &call->arguments[at];
        if (parts->nulls[row]) continue;
        bool is_list = parts->type->kind == TYPE_LIST;
        Span span = is_list ? parts->lists[row] : (Span){row, 1};
        if (is_list) parts = parts->children;
        for (uint32_t part = span.start; part < span.start + span.count; part++) {
            if (parts->nulls[part] || text_is_too_long(&call->text)) continue;
            buffer_append(&call->text, separator);
            buffer_append(&call->text, parts->texts[part]);
            separator = text_argument(call, 0, row);
        }
    }
}

static bool join_bind_separated(Binding *binding, Error *error) {
    const Type *text = type_of(TYPE_TEXT), *texts = type_list(binding->builder->arena, text, error);
    if (texts == NULL) return false;
    for (uint32_t at = 1; at < binding->argument_count; at++) {
        bool is_list = binding->arguments[at]->type->kind == TYPE_LIST;
        if (!binding_cast(binding, at, is_list ? texts : text, error)) return false;
    }
    return true;
}

// Fills `size` bytes with the text, over and over.
static void join_fill(uint8_t *to, size_t size, Bytes text) {
    size_t filled = MIN(size, text.size);
    memcpy(to, text.data, filled);
    for (; filled < size; filled *= 2) {
        memcpy(to + filled, to, MIN(filled, size - filled));
    }
}

// The size of `count` copies, or else some size that is too great.
static uint64_t join_repeated_size(Bytes text, int64_t count) {
    return (uint64_t)MAX(0, MIN(count, (int64_t)TEXT_BYTES_MAX + 1)) * text.size;
}

static bool join_repeat(Call *call, Error *error) {
    FOR_SELECTED (row, call->selection) {
        Bytes text = text_argument(call, 0, row);
        uint64_t size = join_repeated_size(text, call->arguments[1].integers[row]);
        if (!call_text_fits(call, row, size)) continue;
        uint8_t *to = call_reserve_text(call, row, (size_t)size, error);
        if (to == NULL) return false;
        join_fill(to, (size_t)size, text);
    }
    return true;
}

typedef enum { PAD_LEFT, PAD_RIGHT } PadSide;

static bool join_pad(Call *call, Error *error) {
    bool on_left = call->function->variant == PAD_LEFT;
    FOR_SELECTED (row, call->selection) {
        int64_t length = text_count_argument(call, 1, row);
        Bytes text = text_take(text_argument(call, 0, row), length);
        Bytes fill = text_argument(call, 2, row);
        int64_t missing = length - (int64_t)utf8_count(text), each = (int64_t)utf8_count(fill);
        call->result->texts[row] = text;
        if (missing <= 0) continue;
        if (each == 0) {
            call_fail(call, row, ERROR_RANGE, "the padding is empty");
            continue;
        }
        uint64_t added =
            join_repeated_size(fill, missing / each) + text_take(fill, missing % each).size;
        if (!call_text_fits(call, row, text.size + added)) continue;
        uint8_t *to = call_reserve_text(call, row, text.size + (size_t)added, error);
        if (to == NULL) return false;
        memcpy(on_left ? to + added : to, text.data, text.size);
        join_fill(on_left ? to : to + text.size, (size_t)added, fill);
    }
    return true;
}

// clang-format off
static const Function text_join_rows[] = {
    {"||", {TAKES_AS_TEXT, TAKES_AS_TEXT}, TYPE_TEXT, .run = join_run,
     .manual = {"a, b", "One after the other, as text; NULL if either is.", "'row ' || 7", "row 7"}},
    {"||", {TYPE_BLOB, TYPE_BLOB}, TYPE_BLOB, .run = join_run},
    {"concat", {TAKES_AS_TEXT}, TYPE_TEXT, .run = join_run, .variadic = true, .sees_nulls = true,
     .manual = {"value...", "One after the other, as text, leaving out NULLs.",
                "concat('a', NULL, 1)", "a1"}},
    {"concat_ws", {TYPE_TEXT, TAKES_ANY}, TYPE_TEXT, WRITES(join_separated),
     .bind = join_bind_separated, .variadic = true, .sees_nulls = true,
     .manual = {"separator, value...",
                "The same, with a separator between them. A list gives its elements.",
                "concat_ws('-', 'a', NULL, 1)", "a-1"}},
    {"repeat", {TYPE_TEXT, TYPE_BIGINT}, TYPE_TEXT, .run = join_repeat,
     .manual = {"text, count", "The text so many times.", "repeat('ab', 3)", "ababab"}},
    {"repeat", {TYPE_BLOB, TYPE_BIGINT}, TYPE_BLOB, .run = join_repeat},
    {"lpad", {TYPE_TEXT, TYPE_BIGINT, TYPE_TEXT}, TYPE_TEXT, .run = join_pad, .variant = PAD_LEFT,
     .manual = {"text, length, padding", "Pads on the left to this length; a longer text is cut.",
                "lpad('42', 5, '0')", "00042"}},
    {"rpad", {TYPE_TEXT, TYPE_BIGINT, TYPE_TEXT}, TYPE_TEXT, .run = join_pad, .variant = PAD_RIGHT,
     .manual = {"text, length, padding", "The same, on the right.", "rpad('a', 4, '-=')", "a-=-"}},
};
// clang-format on

const FunctionFamily text_join_functions = {"Text", text_join_rows, COUNT_OF(text_join_rows)};
