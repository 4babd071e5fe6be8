#include "text/csv_cells.h"

#include "base/match.h"
#include "text/encoding.h"

// Finds one byte at ascending places, so that a block is compared once for all its cells.
typedef struct {
    size_t end;    // Of the block that `mask` is for.
    uint64_t mask; // The places in it that have not been given.
} CellSearch;

// The next place that is not before `from`, or the record's size.
static ALWAYS_INLINE size_t cell_search(CellSearch *search, Bytes record, size_t from,
                                        uint8_t byte) {
    for (;;) {
        while (search->mask == 0) {
            if (search->end >= record.size) return record.size;
            search->mask = match_byte(record.data + search->end, byte) &
                           match_below(record.size - search->end);
            search->end += MATCH_BYTES;
        }
        size_t place = search->end - MATCH_BYTES + match_first(search->mask);
        search->mask &= search->mask - 1;
        if (LIKELY(place >= from)) return place;
    }
}

static ALWAYS_INLINE size_t cell_skip_padding(Bytes record, size_t at, uint8_t delimiter) {
    while (at < record.size && UNLIKELY(csv_is_padding(record.data[at], delimiter))) {
        at++;
    }
    return at;
}

// Reads the cell whose quote opens at `start`, and says where it ends.
static ALWAYS_INLINE CsvRowFault cell_read_quoted(Bytes record, size_t start, uint8_t delimiter,
                                                  CellSearch *quotes, CsvCell *cell, size_t *end) {
    size_t close = cell_search(quotes, record, start + 1, '"');
    *cell = (CsvCell){.quoted = true};
    while (close + 1 < record.size && record.data[close + 1] == '"') {
        cell->has_quotes = true;
        close = cell_search(quotes, record, close + 2, '"');
    }
    if (close == record.size) return CSV_ROW_OPEN_QUOTE;
    cell->text = (Bytes){record.data + start + 1, close - start - 1};
    *end = cell_skip_padding(record, close + 1, delimiter);
    if (*end == record.size || record.data[*end] == delimiter) return CSV_ROW_SOUND;
    return CSV_ROW_TEXT_AFTER_QUOTE;
}

CsvRow csv_cut_cells(Bytes record, uint8_t delimiter, CsvCell *cells, size_t capacity) {
    CsvRow row = {0};
    CellSearch delimiters = {0}, quotes = {0};
    for (size_t start = 0, end = 0; start <= record.size; start = end + 1) {
        CsvCell unstored, *cell = row.count < capacity ? &cells[row.count] : &unstored;
        start = cell_skip_padding(record, start, delimiter);
        bool quoted = start < record.size && record.data[start] == '"';
        if (quoted) {
            row.fault = cell_read_quoted(record, start, delimiter, &quotes, cell, &end);
            if (UNLIKELY(row.fault != CSV_ROW_SOUND)) {
                // Many writers of tabs never quote, so this is text that starts with a quotation.
                size_t tab = match_find(record, start, '\t', '\t');
                if (delimiter != '\t' || row.fault == CSV_ROW_OPEN_QUOTE || tab < end) return row;
                row.fault = CSV_ROW_SOUND;
                quoted = false;
            }
        }
        if (!quoted) {
            size_t last = end = cell_search(&delimiters, record, start, delimiter);
            while (last > start && UNLIKELY(csv_is_padding(record.data[last - 1], delimiter))) {
                last--;
            }
            *cell = (CsvCell){.text = {record.data + start, last - start}};
        }
        row.count++;
        if (cell->text.size > 0) row.filled = row.count;
    }
    return row;
}

bool csv_cell_text(const CsvCell *cell, Bytes *text, Arena *arena, Error *error) {
    *text = cell->text;
    if (UNLIKELY(cell->has_quotes)) {
        uint8_t *single = arena_reserve(arena, text->size, error);
        if (single == NULL) return false;
        size_t size = 0;
        for (size_t at = 0; at < text->size; at += text->data[at] == '"' ? 2 : 1) {
            single[size++] = text->data[at];
        }
        *text = (Bytes){single, size};
    }
    return encoding_make_utf8(text, arena, error);
}
