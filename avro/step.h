// step.h: what programs are made of, shared by the compiler and the actions that it chooses from.
//
// Values are decoded a *strip* at a time, few enough that their bytes stay in the nearest cache.
// Each *lane* of a strip has a cursor and a row to fill. An action visits the lanes that it is
// given. It need not look whether a cursor is broken: that is found when the datum ends.
#ifndef AVRO_STEP_H
#define AVRO_STEP_H

#include "avro/program.h"
#include "avro/value.h"

enum { AVRO_LANES = 128 };

// One call of `avro_decode`.
typedef struct {
    const AvroSchema *schema;
    const Bytes *datums;
    uint32_t weightless_spent[AVRO_LANES]; // By the number of the datum, modulo AVRO_LANES.
    Buffer scratch;
    Arena *arena;
    Failures *failures;
    Error *error; // Set by an action that fails a lane, or returns false.
} AvroRun;

typedef struct {
    AvroRun *run;
    uint32_t first_row; // Lane 0 fills this row of its vector, and the others follow.
    AvroCursor cursors[AVRO_LANES];
    uint32_t datums[AVRO_LANES]; // The number of the datum that each lane lies in.
} AvroStrip;

typedef struct {
    const uint8_t *items;
    size_t count;
} AvroLanes;

typedef struct AvroStep AvroStep;

// False ends the run: a bad value only fails its datum.
typedef bool AvroAction(const AvroStep *step, AvroStrip *strip, AvroLanes lanes, Vector *vector);

enum { AVRO_SAME_VECTOR = -1 };

struct AvroStep {
    AvroAction *action;
    const AvroStep *next;
    int32_t field; // The child of the vector in hand that this step fills, or AVRO_SAME_VECTOR.
    const AvroSchema *schema;
    uint32_t depth;   // Of the value in its datum.
    const char *path; // For messages.
    const AvroStep *body;
    union {
        const AvroStep **branches; // avro_step_union: the steps for each.
        uint32_t chosen;           // avro_step_choice: the field that is not NULL.
        Bytes datum;               // avro_step_default.
        const Failure *refusal;    // avro_step_refuse.
    };
};

struct AvroProgram {
    const AvroSchema *schema;
    const AvroStep *steps;
};

// The actions that pass over a value of the step's schema, and that read a scalar that promotes.
AvroAction *avro_action_to_skip(const AvroSchema *schema);
AvroAction *avro_action_to_read(const AvroSchema *schema, const Type *type);

AvroAction avro_step_null;    // Reads nothing.
AvroAction avro_step_json;    // Any value, as JSON text.
AvroAction avro_step_convert; // A scalar, to a declared type, by way of its text.
AvroAction avro_step_refuse;  // Reads nothing, and fails every lane.

AvroAction avro_step_body;    // Runs the body: a record's fields.
AvroAction avro_step_peek;    // Runs the body, but leaves the cursors where they were.
AvroAction avro_step_default; // Runs the body over the step's datum instead of the input.
AvroAction avro_step_choice;  // Makes all fields NULL but the chosen one, and runs the body.
AvroAction avro_step_union;   // Reads the index, and runs that branch.
AvroAction avro_step_pass;    // Skips an array or a map; the body skips one item.
AvroAction avro_step_items;   // Runs the body over the items of an array or a map.

// Fails the lane's datum with the run's error. False if that is no fault of the datum's.
MUST_CHECK bool avro_step_fail(const AvroStep *step, const AvroStrip *strip, size_t lane);

static inline uint32_t *avro_weightless_spent(const AvroStrip *strip, size_t lane) {
    return &strip->run->weightless_spent[strip->datums[lane] % AVRO_LANES];
}

#endif
