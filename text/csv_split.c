#include "text/csv_split.h"

#include "base/match.h"
#include "text/csv_cells.h"

enum { CSV_PEEK_BYTES_MAX = 4096, CSV_DOS_END_OF_FILE = 0x1a };

static bool csv_row_is_left_out(const CsvSplitter *splitter, Bytes row) {
    if (bytes_start_with(row, BYTES("\xef\xbb\xbf"))) row = bytes_drop(row, 3);
    for (size_t at = 0; at < row.size; at++) {
        uint8_t byte = row.data[at];
        if (byte != splitter->delimiter && !ascii_is_space(byte) && byte != CSV_DOS_END_OF_FILE) {
            return row.size == splitter->header.size && bytes_equal(row, splitter->header);
        }
    }
    return true;
}

// `end` is a line feed, or the end of the input.
static void csv_finish_row(CsvSplitter *splitter, Split *split, size_t end) {
    Bytes row = bytes_take(split->input, end);
    while (row.size > 0 && row.data[row.size - 1] == '\r') {
        row.size--;
    }
    if (!csv_row_is_left_out(splitter, row)) split_add(split, row);
    if (splitter->first_feed != 0) split->lines += count_line_feeds(row);
    split->lines += end < split->input.size;
    split->input = bytes_drop(split->input, end + 1);
    splitter->suspect -= MIN(splitter->suspect, end + 1);
    splitter->scanned = splitter->first_feed = 0;
    splitter->in_quotes = false;
}

static void csv_break_row(CsvSplitter *splitter, Split *split, size_t fault) {
    splitter->suspect = fault;
    csv_finish_row(splitter, split, splitter->first_feed);
}

static bool csv_quote_opens(const CsvSplitter *splitter, Bytes input, size_t at) {
    while (at > 0 && csv_is_padding(input.data[at - 1], splitter->delimiter)) {
        at--;
    }
    return at == 0 || input.data[at - 1] == splitter->delimiter;
}

// At a quote within quotes. False if what it means depends on bytes that have not come.
static bool csv_pass_inner_quote(CsvSplitter *splitter, Split *split, size_t at) {
    Bytes input = split->input;
    size_t next = at + 1, far = MIN(input.size, at + CSV_PEEK_BYTES_MAX);
    if (next < input.size && input.data[next] == '"') {
        splitter->scanned = next + 1;
        return true;
    }
    while (next < far && csv_is_padding(input.data[next], splitter->delimiter)) {
        next++;
    }
    if (next == input.size && split->ending != SPLIT_END) return false;
    splitter->in_quotes = false;
    splitter->scanned = next;
    if (splitter->first_feed != 0 && next < input.size && input.data[next] != '\n' &&
        input.data[next] != splitter->delimiter) {
        csv_break_row(splitter, split, at);
    }
    return true;
}

void csv_split(CsvSplitter *splitter, Split *split) {
    while (split->input.size > 0) {
        Bytes input = split->input;
        size_t at = splitter->scanned = match_find(input, splitter->scanned, '\n', '"');
        if (at == input.size) {
            if (split->ending != SPLIT_END) return;
            if (splitter->in_quotes && splitter->first_feed != 0) {
                csv_break_row(splitter, split, at);
            } else {
                csv_finish_row(splitter, split, at);
            }
        } else if (input.data[at] == '\n') {
            if (!splitter->in_quotes || at < splitter->suspect) {
                csv_finish_row(splitter, split, at);
                continue;
            }
            if (splitter->first_feed == 0) splitter->first_feed = at;
            splitter->scanned++;
        } else if (!splitter->in_quotes) {
            splitter->in_quotes = csv_quote_opens(splitter, input, at);
            splitter->scanned++;
        } else if (!csv_pass_inner_quote(splitter, split, at)) {
            return;
        }
    }
}
