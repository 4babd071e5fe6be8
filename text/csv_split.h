// csv_split.h: cuts delimited text into records, without their line ends. Rows with nothing in them
// are left out, and so is a repeat of the header, which joining files leaves. A quoted cell may
// hold line breaks. If its quote never closes properly, its first line alone becomes a record,
// which the decoder refuses, and the lines after it are read afresh.
#ifndef TEXT_CSV_SPLIT_H
#define TEXT_CSV_SPLIT_H

#include "base/split.h"

// With only the first two members set, this is the state at the start of any record.
typedef struct {
    uint8_t delimiter;
    Bytes header; // Empty if there is none.

    size_t scanned;
    size_t first_feed; // The record's first, within quotes; 0 if it has none.
    bool in_quotes;
    size_t suspect; // Bytes that a stray quote took in. Here no record has two lines.
} CsvSplitter;

void csv_split(CsvSplitter *splitter, Split *split);

static inline bool csv_splitter_is_between(const CsvSplitter *splitter) {
    return splitter->scanned == 0 && splitter->suspect == 0;
}

#endif
