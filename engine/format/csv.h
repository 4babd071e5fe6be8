// csv.h: the format of delimited text. A chunk's preamble names its columns; without one they are
// column0, column1 and so on.
#ifndef ENGINE_FORMAT_CSV_H
#define ENGINE_FORMAT_CSV_H

#include "engine/format/format.h"
#include "text/csv.h"

MUST_CHECK Format *csv_format_create(const CsvOptions *options, Warnings warnings, Error *error);

#endif
