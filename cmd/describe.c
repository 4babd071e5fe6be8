#include "cmd/describe.h"

#include "engine/query.h"
#include "text/csv_write.h"
#include "text/table_write.h"
#include "json/write.h"

// Makes a batch with a row for each column: its name and its type.
static const Type *describe_columns(const Type *row, uint32_t first, Batch *batch, Arena *arena,
                                    Error *error) {
    Field fields[] = {{.name = BYTES("name"), .type = type_of(TYPE_TEXT)},
                      {.name = BYTES("type"), .type = type_of(TYPE_TEXT)}};
    const Type *listing = type_struct(arena, fields, COUNT_OF(fields), error);
    uint32_t count = MIN(row->field_count - first, BATCH_ROWS_MAX);
    if (listing == NULL || !batch_create(batch, listing, count, arena, error)) return NULL;
    Buffer name = {0};
    for (uint32_t at = 0; listing != NULL && at < count; at++) {
        name.size = 0;
        type_format(&name, row->fields[first + at].type);
        batch->columns[0].texts[at] = row->fields[first + at].name;
        batch->columns[1].texts[at] = buffer_bytes(&name);
        if (!buffer_check(&name, error) ||
            !arena_keep(arena, &batch->columns[1].texts[at], error)) {
            listing = NULL;
        }
    }
    buffer_release(&name);
    return listing;
}

static void describe_start(const Description *description, OutputKind output, Buffer *text) {
    if (output == OUTPUT_JSON) {
        buffer_append_text(text, "{\"name\":");
        json_write_string(text, bytes_of(description->name));
        buffer_printf(text,
                      ",\"format\":\"%s\",\"partitions\":%" PRIu32 ",\"sampled\":%" PRIu64
                      ",\"columns\":[",
                      description->format, description->partition_count, description->sampled);
    } else if (output == OUTPUT_TABLE) {
        text_append_visible(text, bytes_of(description->name));
        buffer_printf(text, ": %s, %" PRIu32 " partition%s, %" PRIu64 " record%s sampled\n\n",
                      description->format, description->partition_count,
                      description->partition_count == 1 ? "" : "s", description->sampled,
                      description->sampled == 1 ? "" : "s");
    }
}

static bool describe_all(const Description *description, OutputKind output, TableWriter *table,
                         Buffer *text, Arena *arena, Error *error) {
    describe_start(description, output, text);
    for (uint32_t first = 0; first < description->row->field_count; first += BATCH_ROWS_MAX) {
        Batch batch;
        const Type *listing = describe_columns(description->row, first, &batch, arena, error);
        if (listing == NULL) return false;
        if (output == OUTPUT_TABLE) table_write_rows(table, text, listing, &batch);
        if (output == OUTPUT_CSV && first == 0) csv_write_header(text, ',', listing);
        if (output == OUTPUT_CSV) csv_write_rows(text, ',', &batch);
        for (uint32_t at = 0; output == OUTPUT_JSON && at < batch.count; at++) {
            buffer_append_text(text, first + at == 0 ? "{\"name\":" : ",{\"name\":");
            json_write_value(text, &batch.columns[0], at);
            buffer_append_text(text, ",\"type\":");
            json_write_value(text, &batch.columns[1], at);
            buffer_append_byte(text, '}');
        }
    }
    if (output == OUTPUT_JSON) buffer_append_text(text, "]}\n");
    table_write_pending(table, text);
    return true;
}

bool describe_write(const QuerySettings *settings, Buffer *text, Error *error) {
    Arena arena = {0};
    TableWriter table = {0};
    Description description;
    bool written = query_describe(settings, &description, &arena, error) &&
                   describe_all(&description, settings->output, &table, text, &arena, error);
    table_writer_release(&table);
    arena_release(&arena);
    return written;
}
