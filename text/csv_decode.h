// csv_decode.h: fills a batch's columns from records of delimited text. An empty cell is NULL, but
// "" is empty text in a column of text. Use a decoder from one thread at a time.
#ifndef TEXT_CSV_DECODE_H
#define TEXT_CSV_DECODE_H

#include "base/batch.h"
#include "base/failures.h"
#include "text/csv_sample.h"

typedef struct CsvDecoder CsvDecoder;

// It borrows `wanted`, and copies what it needs of the sample.
MUST_CHECK CsvDecoder *csv_decoder_create(const Type *wanted, const CsvSample *sample,
                                          Error *error);
void csv_decoder_destroy(CsvDecoder *decoder);

// One padded record for each row of the fresh batch. A layout must not change while it is in use.
MUST_CHECK bool csv_decode(CsvDecoder *decoder, const CsvLayout *layout, const Bytes *records,
                           Batch *batch, Arena *arena, Failures *failures, Error *error);

#endif
