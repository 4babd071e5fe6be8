#include "text/csv_sniff.h"

bool csv_sniff(Bytes head, bool whole, const CsvOptions *options, Arena *arena, CsvSniff *sniff,
               Error *error) {
    (void)head, (void)whole, (void)options, (void)arena, (void)sniff;
    return error_set(error, ERROR_NOT_SUPPORTED, "CSV cannot be read yet");
}

bool csv_row_is_totals(Bytes row, uint8_t delimiter) {
    (void)row, (void)delimiter;
    return false;
}
