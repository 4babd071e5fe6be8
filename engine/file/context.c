#include "engine/file/context.h"

#include <sched.h>
#include <stdio.h>

#include "avro/schema.h"

// The chunk before was claimed earlier, so its turn is usually over or a few microseconds away.
enum { FILE_TURN_SPINS = 2000, FILE_TURN_YIELDS = 50 };

void file_warn(FileContext *context, FileWarning kind, const char *hint, const char *format, ...) {
    Warnings warnings = context->options.warnings;
    if ((atomic_fetch_or(&context->warned, 1U << kind) >> kind & 1) != 0) return;
    if (warnings.warn == NULL) return;
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    warnings.warn(warnings.context, message, hint);
}

static const Preamble *context_add_preamble(FileContext *context, Preamble preamble, Error *error) {
    if (context->preamble_count == FILE_PREAMBLES_MAX) {
        error_set(error, ERROR_LIMIT, "the files have more than the limit of %d different headers",
                  FILE_PREAMBLES_MAX);
        return NULL;
    }
    Preamble *kept = arena_allocate(&context->arena, sizeof *kept, error);
    if (kept == NULL) return NULL;
    Preamble **all = arena_grow_array(&context->arena, context->preambles, context->preamble_count,
                                      sizeof *all, error);
    if (all == NULL) return NULL;
    *kept = preamble;
    all[context->preamble_count++] = kept;
    context->preambles = all;
    return kept;
}

static bool context_layouts_equal(const CsvLayout *left, const CsvLayout *right) {
    if (left->delimiter != right->delimiter || left->column_count != right->column_count) {
        return false;
    }
    for (uint32_t column = 0; column < left->column_count; column++) {
        if (!bytes_equal(left->names[column], right->names[column])) return false;
    }
    return true;
}

const Preamble *file_share_layout(FileContext *context, const CsvLayout *layout, Error *error) {
    for (size_t index = 0; index < context->preamble_count; index++) {
        const Preamble *known = context->preambles[index];
        if (known->csv != NULL && context_layouts_equal(known->csv, layout)) return known;
    }
    CsvLayout *kept = arena_allocate(&context->arena, sizeof *kept, error);
    if (kept == NULL) return NULL;
    Bytes *names = arena_reserve_array(&context->arena, layout->column_count, sizeof *names, error);
    if (names == NULL) return NULL;
    for (uint32_t column = 0; column < layout->column_count; column++) {
        names[column] = layout->names[column];
        if (!arena_keep(&context->arena, &names[column], error)) return NULL;
    }
    *kept = *layout;
    kept->names = names;
    return context_add_preamble(context, (Preamble){.csv = kept}, error);
}

const Preamble *file_share_schema(FileContext *context, Bytes text, Error *error) {
    for (size_t index = 0; index < context->preamble_count; index++) {
        const Preamble *known = context->preambles[index];
        if (known->avro != NULL && bytes_equal(known->avro_text, text)) {
            return known;
        }
    }
    if (!arena_keep_padded(&context->arena, &text, error)) return NULL;
    const AvroSchema *schema = avro_schema_parse(text, &context->arena, error);
    if (schema == NULL) return NULL;
    Preamble preamble = {.avro = schema, .avro_text = text};
    return context_add_preamble(context, preamble, error);
}

void file_turn_await(FileContext *context, uint32_t ticket) {
    FileTurns *turns = &context->turns;
    for (unsigned attempt = 0; attempt < FILE_TURN_SPINS + FILE_TURN_YIELDS; attempt++) {
        if (atomic_load(&turns->serving) == ticket) return;
        if (attempt >= FILE_TURN_SPINS) sched_yield();
    }
    pthread_mutex_lock(&context->lock);
    atomic_fetch_add(&turns->sleepers, 1);
    while (atomic_load(&turns->serving) != ticket) {
        pthread_cond_wait(&turns->passed, &context->lock);
    }
    atomic_fetch_sub(&turns->sleepers, 1);
    pthread_mutex_unlock(&context->lock);
}

void file_turn_pass(FileContext *context) {
    atomic_fetch_add(&context->turns.serving, 1);
    if (atomic_load(&context->turns.sleepers) == 0) return;
    pthread_mutex_lock(&context->lock);
    pthread_cond_broadcast(&context->turns.passed);
    pthread_mutex_unlock(&context->lock);
}
