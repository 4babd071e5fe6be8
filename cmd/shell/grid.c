#include "cmd/shell/grid.h"

#include "base/utf8.h"
#include "text/csv_write.h"
#include "text/table_write.h"
#include "json/write.h"

enum { ALIGN_LEFT = 'l', ALIGN_RIGHT = 'r' };
enum { GAP_WIDTH = 3, SQUEEZED_WIDTH_MIN = 8, PADDED_WIDTH_MAX = 200, WAITING_ROWS_MAX = 1000 };

bool grid_add_column(Grid *grid, Bytes name, Error *error) {
    GridColumn *columns =
        arena_grow_array(&grid->arena, grid->columns, grid->column_count, sizeof *columns, error);
    if (columns == NULL || !arena_keep(&grid->arena, &name, error)) return false;
    grid->columns = columns;
    columns[grid->column_count++].name = name;
    return true;
}

// For JSON and CSV, `cells` holds the line in hand.
static void grid_end_line(Grid *grid) {
    Display *display = grid->display;
    (display->columns > 0 ? text_append_visible : buffer_append)(&display->text,
                                                                 buffer_bytes(&grid->cells));
    buffer_append_byte(&display->text, '\n');
    grid->cells.size = 0;
}

static void csv_add(Buffer *line, uint32_t column, const JsonNode *value) {
    if (column > 0) buffer_append_byte(line, ',');
    if (value->kind == JSON_NULL) return;
    size_t start = line->size;
    buffer_append(line, value->text);
    csv_finish_cell(line, start);
}

static void csv_head(Grid *grid) {
    if (grid->has_heading) return;
    for (uint32_t at = 0; at < grid->column_count; at++) {
        csv_add(&grid->cells, at, &(JsonNode){.kind = JSON_STRING, .text = grid->columns[at].name});
    }
    grid_end_line(grid);
    grid->has_heading = true;
}

static void json_add(Grid *grid, const JsonNode *value) {
    Buffer *line = &grid->cells;
    buffer_append_byte(line, grid->filled == 0 ? '{' : ',');
    json_write_string(line, grid->columns[grid->filled].name);
    buffer_append_byte(line, ':');
    (value->kind == JSON_STRING ? json_write_string : json_minify)(line, value->text);
    if (grid->filled + 1 < grid->column_count) return;
    buffer_append_text(line, grid->is_tombstone ? ",\"__deleted\":true}" : "}");
}

static void table_add(Buffer *cells, const JsonNode *value, bool is_tombstone) {
    Bytes null = is_tombstone ? BYTES("<TOMBSTONE>") : BYTES("NULL");
    buffer_append_byte(cells, value->kind == JSON_NUMBER ? ALIGN_RIGHT : ALIGN_LEFT);
    text_append_visible(cells, value->kind == JSON_NULL ? null : value->text);
    buffer_append_byte(cells, '\0');
}

void grid_add(Grid *grid, const JsonNode *value) {
    const JsonNode null = {.kind = JSON_NULL, .text = BYTES("null")};
    if (value == NULL) value = &null;
    OutputKind output = grid->display->output;
    switch (output) {
    case OUTPUT_TABLE: table_add(&grid->cells, value, grid->is_tombstone); break;
    case OUTPUT_CSV:
        csv_head(grid);
        csv_add(&grid->cells, grid->filled, value);
        break;
    default: json_add(grid, value);
    }
    if (++grid->filled < grid->column_count) return;
    grid->filled = 0;
    grid->row_count++;
    if (output != OUTPUT_TABLE) grid_end_line(grid);
    if (grid->row_count - grid->written_count == WAITING_ROWS_MAX) grid_flush(grid);
}

void grid_add_text(Grid *grid, Bytes text) {
    grid_add(grid, &(JsonNode){.kind = JSON_STRING, .text = text});
}

typedef struct {
    Bytes text;
    bool aligns_right;
} Cell;

static Cell cell_take(Bytes *cells) {
    Bytes cell;
    bytes_cut(cells, '\0', &cell);
    return (Cell){bytes_drop(cell, 1), cell.data[0] == ALIGN_RIGHT};
}

// Takes what fits in a width, up to a space if one is in its latter half; one character at least.
static Bytes text_take_line(Bytes *text, size_t width) {
    size_t size = 0, used = 0, after_space = 0;
    while (size < text->size) {
        Bytes character = {text->data + size, utf8_size_from_lead(text->data[size])};
        used += text_display_width(character);
        if (used > width && size > 0) break;
        size += character.size;
        if (character.data[0] == ' ' && used > width / 2) after_space = size;
    }
    Bytes line = bytes_take(*text, size < text->size && after_space > 0 ? after_space : size);
    *text = bytes_drop(*text, line.size);
    return line;
}

// A column that outgrows its heading gets room to spare, so that the heading is seldom repeated.
static void table_measure(Grid *grid, Bytes cells) {
    for (size_t at = 0; cells.size > 0; at++) {
        GridColumn *column = &grid->columns[at % grid->column_count];
        size_t width = text_display_width(cell_take(&cells).text);
        if (width > column->wanted) column->wanted = width + (grid->has_heading ? 2 : 0);
    }
}

static size_t table_width_under(const Grid *grid, size_t cap) {
    size_t total = 0;
    for (uint32_t at = 0; at < grid->column_count; at++) {
        total += MIN(grid->columns[at].wanted, cap) + (at > 0 ? GAP_WIDTH : 0);
    }
    return total;
}

// Narrows the widest columns until all fit. False if they cannot.
static bool table_fit(Grid *grid) {
    size_t room = grid->display->columns, cap = room > 0 ? room : PADDED_WIDTH_MAX;
    while (room > 0 && table_width_under(grid, cap) >= room) {
        if (--cap < SQUEEZED_WIDTH_MIN) return false;
    }
    for (GridColumn *column = grid->columns; column < grid->columns + grid->column_count;
         column++) {
        if (column->width != MIN(column->wanted, cap)) grid->has_heading = false;
        column->width = MIN(column->wanted, cap);
    }
    return true;
}

static void text_end_line(Buffer *text) {
    while (text->size > 0 && text->data[text->size - 1] == ' ') {
        text->size--;
    }
    buffer_append_byte(text, '\n');
}

static void table_write_row(const Grid *grid, Bytes *cells, Cell *row) {
    Buffer *text = &grid->display->text;
    for (uint32_t at = 0; at < grid->column_count; at++) {
        row[at] = cell_take(cells);
    }
    for (bool has_more = true; has_more; text_end_line(text)) {
        has_more = false;
        for (uint32_t at = 0; at < grid->column_count; at++) {
            size_t width = grid->columns[at].width;
            Bytes part =
                text_take_line(&row[at].text, grid->display->columns > 0 ? width : SIZE_MAX);
            size_t used = text_display_width(part), padding = width - MIN(used, width);
            if (at > 0) buffer_append_text(text, " | ");
            buffer_append_repeated(text, ' ', row[at].aligns_right ? padding : 0);
            buffer_append(text, part);
            buffer_append_repeated(text, ' ', row[at].aligns_right ? 0 : padding);
            has_more |= row[at].text.size > 0;
        }
    }
}

static void table_write(Grid *grid, Bytes names, Cell *row) {
    Buffer *text = &grid->display->text;
    if (!grid->has_heading) {
        if (grid->written_count > 0) buffer_append_byte(text, '\n');
        table_write_row(grid, &names, row);
        for (uint32_t at = 0; at < grid->column_count; at++) {
            buffer_append_repeated(text, '-', grid->columns[at].width);
            buffer_append_text(text, at + 1 == grid->column_count ? "\n" : "-+-");
        }
        grid->has_heading = true;
    }
    for (Bytes cells = buffer_bytes(&grid->cells); cells.size > 0;) {
        table_write_row(grid, &cells, row);
    }
}

// Each row as a table of two columns: the names, and their values.
static void table_write_lists(const Grid *grid, Bytes names) {
    size_t room = grid->display->columns, name_width = 0;
    for (Bytes rest = names; rest.size > 0;) {
        size_t width = text_display_width(cell_take(&rest).text);
        name_width = MAX(name_width, MIN(width, room / 3));
    }
    GridColumn sides[] = {{.width = name_width},
                          {.width = room - MIN(room, name_width + GAP_WIDTH + 1)}};
    Grid list = {.display = grid->display, .columns = sides, .column_count = COUNT_OF(sides)};
    uint64_t number = grid->written_count;
    for (Bytes cells = buffer_bytes(&grid->cells); cells.size > 0;) {
        buffer_printf(&grid->display->text, "-- row %" PRIu64 "\n", ++number);
        for (Bytes rest = names; rest.size > 0; list.cells.size = 0) {
            table_add(&list.cells, &(JsonNode){JSON_STRING, .text = cell_take(&rest).text}, false);
            table_add(&list.cells, &(JsonNode){JSON_STRING, .text = cell_take(&cells).text}, false);
            Bytes pair = buffer_bytes(&list.cells);
            if (!list.cells.failed) table_write_row(&list, &pair, (Cell[COUNT_OF(sides)]){0});
        }
    }
    grid->display->text.failed |= list.cells.failed;
    buffer_release(&list.cells);
}

static void table_flush(Grid *grid) {
    Buffer names = {0}, row = {0};
    for (uint32_t at = 0; at < grid->column_count; at++) {
        table_add(&names, &(JsonNode){JSON_STRING, .text = grid->columns[at].name}, false);
    }
    Cell *cells = (Cell *)buffer_reserve(&row, grid->column_count * sizeof *cells);
    if (cells == NULL || names.failed || grid->cells.failed) {
        grid->display->text.failed = true;
    } else {
        table_measure(grid, buffer_bytes(&names));
        table_measure(grid, buffer_bytes(&grid->cells));
        if (table_fit(grid)) {
            table_write(grid, buffer_bytes(&names), cells);
        } else {
            table_write_lists(grid, buffer_bytes(&names));
        }
    }
    grid->cells.size = 0;
    buffer_release(&names);
    buffer_release(&row);
}

void grid_flush(Grid *grid) {
    if (grid->column_count == 0) return;
    if (grid->display->output == OUTPUT_TABLE) table_flush(grid);
    if (grid->display->output == OUTPUT_CSV) csv_head(grid);
    grid->display->text.failed |= grid->cells.failed;
    grid->written_count = grid->row_count;
}

void grid_end(Grid *grid) {
    grid_flush(grid);
    buffer_release(&grid->cells);
    arena_release(&grid->arena);
}
