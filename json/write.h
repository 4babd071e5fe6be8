// write.h: values as JSON text. Whatever is given, what is appended is valid JSON in valid UTF-8,
// with no white space between its tokens.
//
// Numbers are bare: a DECIMAL with all of its scale, a DOUBLE in its shortest form. NaN and the
// infinities, dates, times, intervals and blobs are strings of their SQL text; a TIMESTAMPTZ reads
// as a TIMESTAMP does. A LIST is an array; a STRUCT or a MAP is an object, but a
// STRUCT of several fields with no names is an array.
#ifndef JSON_WRITE_H
#define JSON_WRITE_H

#include "base/batch.h"

// With its quotes. Each byte that is not part of valid UTF-8 becomes U+FFFD.
void json_write_string(Buffer *buffer, Bytes text);

void json_write_value(Buffer *buffer, const Vector *vector, uint32_t row);

// Immutable, so threads may share it.
typedef struct JsonRowWriter JsonRowWriter;

// Member i is named by field i of the STRUCT `row`, and takes its values from a batch's column i.
MUST_CHECK const JsonRowWriter *json_row_writer_create(const Type *row, Arena *arena, Error *error);

void json_write_row(Buffer *buffer, const JsonRowWriter *writer, const Vector *columns,
                    uint32_t row);

// Appends an object and a line feed for each selected row.
void json_write_rows(Buffer *buffer, const JsonRowWriter *writer, const Batch *batch);

#endif
