// program.h: a writer's schema and the wanted columns, compiled into steps that read and skip. Each
// step does its one thing to many records before the next begins, so no record pays for dispatch
// and the processor works on several at once. A program is immutable; threads may share it.
#ifndef AVRO_PROGRAM_H
#define AVRO_PROGRAM_H

#include "avro/shape.h"
#include "base/batch.h"
#include "base/failures.h"

typedef struct AvroProgram AvroProgram;

// `wanted` is a type that `row` gave, perhaps with fields declared, added or unused. The writer's
// schema need not have been added to the row. The program borrows from all three.
MUST_CHECK const AvroProgram *avro_compile(const AvroSchema *writer, const AvroRow *row,
                                           const Type *wanted, Arena *arena, Error *error);

// The same for columns that a user has declared, as ksqlDB reads them. A name matches itself or its
// upper case, a plain integer counts days or milliseconds for a time type, and the STRUCT and MAP
// that avro/describe.h gives for a union and for an array of entries can be read. If `is_bare`, the
// whole datum is the one column; else the schema must be a record.
MUST_CHECK const AvroProgram *avro_compile_declared(const AvroSchema *writer, const Type *wanted,
                                                    bool is_bare, Arena *arena, Error *error);

// Fills the selected rows of a fresh batch, each from the padded datum with its number. A bad one
// goes into `failures`: as ERROR_DECODE if it is not a datum of the schema, as ERROR_MISFIT if
// adding the schema to the row would make room for it, or as ERROR_CONVERSION if a declared type
// cannot hold it. False is for want of memory.
MUST_CHECK bool avro_decode(const AvroProgram *program, const Bytes *datums, Selection rows,
                            Batch *batch, Arena *arena, Failures *failures, Error *error);

#endif
