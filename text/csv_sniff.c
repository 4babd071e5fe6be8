#include "text/csv_sniff.h"

#include "base/value/number.h"
#include "text/csv_split.h"
#include "text/csv_value.h"

enum { SNIFF_ROWS_MAX = 200, SNIFF_HEADER_ROWS_MAX = 10, SNIFF_UNIT_BYTES_MAX = 16 };

typedef struct {
    Bytes line;
    CsvRow cut;
    CsvCell *cells;
    TypeKind *kinds;       // NULL for an empty cell.
    size_t stored;         // Cells in those two.
    size_t written, typed; // Cells that are not empty, and those of them that are not text.
} SniffRow;

// The first rows, as one separator cuts them.
typedef struct {
    uint8_t delimiter;
    SniffRow *rows;
    size_t count;
    size_t usual_count; // The commonest number of cells,
    size_t agreeing;    // how many rows have it,
    size_t width;       // and how far those are filled.
    size_t typed;
    TypeKind *body; // For each of `width` columns, what the later rows mostly hold.
} SniffTable;

static TypeKind sniff_kind_at(const SniffRow *row, size_t column) {
    return column < row->stored ? row->kinds[column] : TYPE_NULL;
}

static bool sniff_read_row(SniffRow *row, uint8_t delimiter, Arena *arena, Error *error) {
    row->cut = csv_cut_cells(row->line, delimiter, NULL, 0);
    row->stored = MIN(row->cut.count, TYPE_FIELDS_MAX);
    row->cells = arena_reserve_array(arena, row->stored, sizeof *row->cells, error);
    row->kinds = arena_reserve_array(arena, row->stored, sizeof *row->kinds, error);
    if (row->cells == NULL || row->kinds == NULL) return false;
    csv_cut_cells(row->line, delimiter, row->cells, row->stored);
    for (size_t column = 0; column < row->stored; column++) {
        row->kinds[column] = csv_guess_kind(row->cells[column].text);
        row->written += row->kinds[column] != TYPE_NULL;
        row->typed += csv_kind_is_typed(row->kinds[column]);
    }
    return true;
}

static bool sniff_row_has(const SniffRow *row, size_t count) {
    return row->cut.fault == CSV_ROW_SOUND && row->cut.count == count;
}

// Titles are single cells and may outnumber the rows of a short table, so those above two rows that
// agree on more cells are not counted.
static size_t sniff_count_lone_titles(const SniffTable *table) {
    size_t count = 0;
    while (count < table->count && table->rows[count].cut.count <= 1) {
        count++;
    }
    const SniffRow *row = table->rows + count;
    bool above_table = count + 2 <= table->count && sniff_row_has(row + 1, row->cut.count) &&
                       row->typed == 0 && row[1].typed > 0;
    return above_table ? count : 0;
}

static void sniff_measure(SniffTable *table) {
    const SniffRow *first = table->rows + sniff_count_lone_titles(table);
    for (const SniffRow *row = first; row < table->rows + table->count; row++) {
        size_t agreeing = 0;
        for (const SniffRow *other = row; other < table->rows + table->count; other++) {
            agreeing += sniff_row_has(other, row->cut.count);
        }
        if (agreeing > table->agreeing) {
            table->usual_count = row->cut.count;
            table->agreeing = agreeing;
        }
        table->typed += row->typed;
    }
    for (const SniffRow *row = table->rows; row < table->rows + table->count; row++) {
        if (sniff_row_has(row, table->usual_count)) {
            table->width = MAX(table->width, row->cut.filled);
        }
    }
    table->width = MAX(table->width, 1);
}

static bool sniff_cut_table(SniffTable *table, Bytes head, bool whole, uint8_t delimiter,
                            Arena *arena, Error *error) {
    Buffer lines = {0};
    csv_split(&(CsvSplitter){.delimiter = delimiter},
              &(Split){head, whole ? SPLIT_END : SPLIT_MORE, &lines, 0});
    *table = (SniffTable){.delimiter = delimiter};
    table->count = MIN(split_record_count(&lines), SNIFF_ROWS_MAX);
    table->rows = arena_allocate_array(arena, table->count, sizeof *table->rows, error);
    bool done = table->rows != NULL && buffer_check(&lines, error);
    for (size_t index = 0; done && index < table->count; index++) {
        table->rows[index].line = split_records(&lines)[index];
        done = sniff_read_row(&table->rows[index], delimiter, arena, error);
    }
    buffer_release(&lines);
    if (done) sniff_measure(table);
    return done;
}

static bool sniff_is_better(const SniffTable *table, const SniffTable *best) {
    if (table->usual_count <= 1) return false;
    if (table->delimiter == ' ') { // Prose has spaces too, and so have aligned columns.
        for (size_t index = 0; index < table->count; index++) {
            if (table->rows[index].written != table->usual_count) return false;
        }
        return table->typed > best->typed;
    }
    if (best->usual_count <= 1 || table->agreeing > best->agreeing) return true;
    return table->agreeing == best->agreeing &&
           table->typed * best->usual_count > best->typed * table->usual_count;
}

// One column of decimal commas under its name, which commas would cut in two.
static bool sniff_is_lone_column(const SniffTable *table) {
    if (table->count < 2 || table->rows[0].cut.count > 1) return false;
    for (size_t index = 1; index < table->count; index++) {
        if (!csv_kind_is_number(csv_guess_kind(table->rows[index].line))) return false;
    }
    return true;
}

static bool sniff_choose_table(SniffTable *best, Bytes head, bool whole, uint8_t delimiter,
                               Arena *arena, Error *error) {
    // The rarer a character is in text, the earlier it comes, and the earlier wins a tie.
    static const uint8_t delimiters[] = {0x1f, 0x01, '\t', ';', '|', ',', ' '};
    if (!sniff_cut_table(best, head, whole, delimiter != 0 ? delimiter : ',', arena, error)) {
        return false;
    }
    if (delimiter != 0) return true;
    SniffTable by_commas = *best;
    best->usual_count = 0;
    for (size_t index = 0; index < COUNT_OF(delimiters); index++) {
        SniffTable table = by_commas;
        delimiter = delimiters[index];
        if (memchr(head.data, delimiter, head.size) == NULL) continue;
        if (delimiter == ' ' && best->usual_count > 1) continue;
        if (delimiter != ',' && !sniff_cut_table(&table, head, whole, delimiter, arena, error)) {
            return false;
        }
        if (sniff_is_better(&table, best)) *best = table;
    }
    if (best->usual_count == 0) *best = by_commas;
    if (best->delimiter != ',' || best->usual_count <= 1 || !sniff_is_lone_column(best)) {
        return true;
    }
    return sniff_cut_table(best, head, whole, ';', arena, error);
}

static bool sniff_find_body(SniffTable *table, Arena *arena, Error *error) {
    table->body = arena_reserve_array(arena, table->width, sizeof *table->body, error);
    if (table->body == NULL) return false;
    for (size_t column = 0; column < table->width; column++) {
        size_t typed = 0, text = 0;
        TypeKind latest = TYPE_TEXT;
        for (size_t index = (table->count + 1) / 2; index < table->count; index++) {
            TypeKind kind = sniff_kind_at(&table->rows[index], column);
            text += kind == TYPE_TEXT;
            typed += csv_kind_is_typed(kind);
            if (csv_kind_is_typed(kind)) latest = kind;
        }
        table->body[column] = typed > text ? latest : TYPE_TEXT;
    }
    return true;
}

// Statistics often have a column for each year.
static bool sniff_names_years(const SniffRow *row) {
    int64_t year, before = 0;
    for (size_t column = 0; column < row->stored; column++) {
        if (!csv_kind_is_typed(row->kinds[column])) continue;
        if (!number_parse_int64(row->cells[column].text, &year) || year < 1900 || year > 2100 ||
            (before != 0 && year != before + 1)) {
            return false;
        }
        before = year;
    }
    return row->typed > 1;
}

// Whether the row has numbers or times where the body has, and no names there.
static bool sniff_is_data(const SniffTable *table, const SniffRow *row) {
    size_t alike = 0;
    for (size_t column = 0; column < table->width; column++) {
        TypeKind kind = sniff_kind_at(row, column), body = table->body[column];
        if (body == TYPE_TEXT || kind == TYPE_NULL) continue;
        if (csv_kind_join(kind, body) == TYPE_TEXT) return false;
        alike++;
    }
    return (alike > 0 || (table->count == 1 && row->typed > 0)) && !sniff_names_years(row);
}

// Whether the row is all names, with one above each column of numbers or times.
static bool sniff_is_sure_header(const SniffTable *table, const SniffRow *row) {
    bool any = false;
    for (size_t column = 0; column < table->width; column++) {
        if (table->body[column] == TYPE_TEXT) continue;
        if (sniff_kind_at(row, column) != TYPE_TEXT) return false;
        any = true;
    }
    return any && row->typed == 0;
}

static bool sniff_is_title(const SniffTable *table, size_t index) {
    const SniffRow *row = &table->rows[index];
    if (row->cut.count < table->width) return true;
    if (table->width > 1 && row->cut.filled == 1 && row->typed == 0) return true;
    bool comment = row->line.data[0] == '#';
    for (size_t below = index + 1; below < MIN(table->count, index + SNIFF_HEADER_ROWS_MAX);
         below++) {
        const SniffRow *header = &table->rows[below];
        bool sparser = comment ? header->line.data[0] != '#' && header->written >= table->width
                               : 3 * row->written <= 2 * header->written;
        if (sparser && sniff_is_sure_header(table, header)) return true;
    }
    return false;
}

static size_t sniff_find_first_row(const SniffTable *table) {
    size_t first = 0;
    while (first + 1 < table->count && sniff_is_title(table, first)) {
        first++;
    }
    // With no header below them, rows of several cells are a header or data that do not fit.
    if (!sniff_is_data(table, &table->rows[first]) && !sniff_is_title(table, first)) return first;
    while (first > 0 && table->rows[first - 1].written > 1) {
        first--;
    }
    return first;
}

static bool sniff_is_listed(Bytes text, const char *list, bool (*equal)(Bytes, Bytes)) {
    Bytes rest = bytes_of(list), entry;
    while (bytes_cut(&rest, '|', &entry)) {
        if (equal(text, entry)) return true;
    }
    return false;
}

static bool sniff_is_unit(Bytes text) {
    static const char units[] = "$|\u20ac|\u00a3|\u00a5|%|USD|EUR|GBP|\u00b0C|\u00b0F|\u00b0|mg|kg|"
                                "mm|cm|km|ms|sec|min|ml|m/s|km/h|mV|mA|kW|kWh|Hz|Pa|hPa|kPa|ppm|";
    bool bracketed = (bytes_start_with(text, BYTES("(")) && bytes_end_with(text, BYTES(")"))) ||
                     (bytes_start_with(text, BYTES("[")) && bytes_end_with(text, BYTES("]")));
    return (bracketed && text.size <= SNIFF_UNIT_BYTES_MAX) ||
           sniff_is_listed(text, units, bytes_equal);
}

static bool sniff_is_units_row(const SniffTable *table, const SniffRow *row) {
    for (size_t column = 0; column < row->stored; column++) {
        if (row->kinds[column] == TYPE_NULL) continue;
        if (column >= table->width || !csv_kind_is_number(table->body[column]) ||
            !sniff_is_unit(row->cells[column].text)) {
            return false;
        }
    }
    return row->written > 0 && row->typed == 0 && table->width > 1;
}

// How many of the first `count` names are this one.
static size_t sniff_count_name(const Bytes *names, size_t count, Bytes name) {
    size_t found = 0;
    for (size_t index = 0; index < count; index++) {
        found += bytes_equal(names[index], name);
    }
    return found;
}

bool csv_name_columns(CsvLayout *layout, const CsvCell *header, size_t count, Arena *arena,
                      Error *error) {
    Bytes *names = arena_reserve_array(arena, count, sizeof *names, error);
    Bytes *written = arena_allocate_array(arena, count, sizeof *written, error);
    if (names == NULL || written == NULL) return false;
    for (size_t column = 0; column < count; column++) {
        Bytes name = BYTES("");
        if (header != NULL && !csv_cell_text(&header[column], &name, arena, error)) return false;
        name = bytes_trim(name);
        const char *made = name.size > 0 ? "" : arena_printf(arena, error, "column%zu", column);
        if (made == NULL) return false;
        names[column] = written[column] = name.size > 0 ? name : bytes_of(made);
    }
    for (size_t column = 0; header != NULL && column < count; column++) {
        size_t repeat = sniff_count_name(written, column, written[column]);
        // Past a clash, the suffix leaps to one that only this column would try.
        for (bool clashes = repeat > 0; clashes; repeat = (repeat / count + 1) * count + column) {
            const char *name = arena_printf(arena, error, "%.*s_%zu", (int)written[column].size,
                                            (const char *)written[column].data, repeat);
            if (name == NULL) return false;
            clashes = sniff_count_name(names, count, bytes_of(name)) > 0;
            if (!clashes) names[column] = bytes_of(name);
        }
    }
    layout->column_count = (uint32_t)count;
    layout->names = names;
    return true;
}

// Excel takes its separator from a first line such as "sep=;".
static Bytes sniff_cut_separator_line(Bytes head, uint8_t *delimiter) {
    Bytes rest = head, line;
    if (!bytes_cut(&rest, '\n', &line) || !bytes_start_with(line, BYTES("sep="))) return head;
    if (line.size - bytes_end_with(line, BYTES("\r")) != strlen("sep=;")) return head;
    uint8_t named = line.data[strlen("sep=")];
    if (named == '"' || named == 0 || named >= 0x80) return head;
    if (*delimiter == 0) *delimiter = named;
    return rest;
}

bool csv_sniff(Bytes head, bool whole, const CsvOptions *options, Arena *arena, CsvSniff *sniff,
               Error *error) {
    *sniff = (CsvSniff){.header = BYTES("")};
    uint8_t delimiter = options->delimiter;
    SniffTable table;
    Bytes text = sniff_cut_separator_line(head, &delimiter);
    if (!sniff_choose_table(&table, text, whole, delimiter, arena, error)) return false;
    if (table.count == 0) return true;
    if (!sniff_find_body(&table, arena, error)) return false;
    bool fixed = options->has_skip_lines || options->header == CSV_HEADER_NO;
    const SniffRow *row = &table.rows[fixed ? 0 : sniff_find_first_row(&table)];
    const SniffRow *end = table.rows + table.count;
    bool detect = options->header == CSV_HEADER_DETECT;
    bool has_header = detect ? !sniff_is_data(&table, row) : options->header == CSV_HEADER_YES;
    if (has_header && row->cut.fault != CSV_ROW_SOUND) {
        error_set(error, ERROR_SOURCE, "the quotes in cell %zu of its header do not pair up",
                  row->cut.count + 1);
        return error_hint(error, "if that line is no header, add --skip-lines N or --header no");
    }
    // A separator at the end of every line makes no column.
    size_t count = has_header ? MAX(row->cut.filled, MIN(table.width, row->cut.count))
                              : MAX(table.usual_count, 1);
    if (count > TYPE_FIELDS_MAX) {
        return error_set(error, ERROR_LIMIT, "it has %zu columns, and the limit is %d", count,
                         TYPE_FIELDS_MAX);
    }
    sniff->layout.delimiter = table.delimiter;
    sniff->start = (size_t)(row->line.data - head.data);
    if (row > table.rows) sniff->title_size = sniff->start;
    sniff->has_rows = row + has_header < end;
    if (has_header) {
        if (count > 1) sniff->header = row->line; // One cell could as well be a value.
        sniff->has_units = detect && row + 2 < end && sniff_is_units_row(&table, row + 1);
        Bytes last = row[sniff->has_units].line;
        sniff->start = (size_t)(last.data - head.data) + last.size;
    }
    return csv_name_columns(&sniff->layout, has_header ? row->cells : NULL, count, arena, error);
}

bool csv_row_is_totals(Bytes row, uint8_t delimiter) {
    static const char words[] = "total|totals|grand total|sum|summe|gesamt|totale|totaal|";
    CsvCell first = {.text = BYTES("")};
    CsvRow cut = csv_cut_cells(row, delimiter, &first, 1);
    first.text.size -= bytes_end_with(first.text, BYTES(":"));
    return cut.filled > 1 && sniff_is_listed(first.text, words, bytes_equal_any_case);
}
