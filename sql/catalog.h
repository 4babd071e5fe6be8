// catalog.h: what statements have made so far: streams and tables, queries, types, variables and
// properties. It does no I/O. `Catalog catalog = {0}` is empty. A change never writes to the arrays
// that it finds, so a copy of the struct is a snapshot, in which statements can be tried out.
// Names are compared exactly, as the parser has already folded them; a query's id, in any case.
#ifndef SQL_CATALOG_H
#define SQL_CATALOG_H

#include "sql/definition.h"
#include "sql/plan.h"

// A bound query over streams and tables.
typedef struct {
    Bytes id; // "CSAS_BIG_SALES_0". Of size 0 for a bare SELECT.
    // A persistent query's root gives the row that definition.h says a sink takes. A bare SELECT's
    // gives its columns, under their names.
    const PlanNode *plan;
    const Definition *const *sources; // By `PlanScan.relation`.
    uint32_t source_count;
    const Definition *sink; // NULL for a bare SELECT.
    bool is_insert;         // It writes to a sink that it did not create.
    bool gives_table;
    Bytes state_shape; // Two queries with the same one can use each other's saved state.
} BoundQuery;

typedef struct {
    Bytes name, value;
} Assignment;

typedef struct {
    const Assignment *items;
    uint32_t count;
} Assignments;

// Every list is in the order of creation.
typedef struct {
    const Definition *const *definitions;
    const BoundQuery *const *queries; // The persistent ones that have not been terminated.
    const Field *types;
    uint32_t definition_count, query_count, type_count;
    Assignments variables, properties;
    uint32_t query_number; // That of the next query's id.
} Catalog;

// Each is NULL if there is none.
const Definition *catalog_find(const Catalog *catalog, Bytes name);
const BoundQuery *catalog_find_query(const Catalog *catalog, Bytes id);
const Type *catalog_find_type(const Catalog *catalog, Bytes name);
const Bytes *assignments_find(Assignments assignments, Bytes name);

// Adds, replaces or, given no value, removes one. It borrows the name and the value.
MUST_CHECK bool assignments_set(Assignments *assignments, Bytes name, const Bytes *value,
                                Arena *arena, Error *error);

#endif
