// step.h: what programs are made of, shared by the compiler and the actions that it chooses from.
//
// Values are decoded a *strip* at a time, few enough that their cells stay in the nearest cache.
// Each *lane* of a strip has a cell, a row to fill and the record that it came from.
#ifndef PROTOBUF_READ_STEP_H
#define PROTOBUF_READ_STEP_H

#include "protobuf/decode.h"
#include "protobuf/read/value.h"

enum { PROTOBUF_LANES = 64 };

// One call of `protobuf_decode`.
typedef struct {
    ProtobufMapping mapping;
    const uint32_t *records;             // The rows of the outermost strip,
    uint64_t allowances[PROTOBUF_LANES]; // and the places that each may still fill.
    ProtobufCell *cells;                 // Room for the slots of every message that is open.
    Buffer scratch;
    Arena *arena;
    Failures *failures;
    Error *error; // Set by an action that fails a lane, or returns false.
} ProtobufRun;

typedef struct {
    const ProtobufCell *cells; // Those of the next slot follow them.
    const uint32_t *rows;
    const uint8_t *origins; // Lanes of the outermost strip.
    uint32_t count;
} ProtobufStrip;

typedef struct ProtobufStep ProtobufStep;

// False ends the run: a bad value only fails its record.
typedef bool ProtobufAction(const ProtobufStep *step, ProtobufRun *run, const ProtobufStrip *strip,
                            Vector *vector);

enum { PROTOBUF_SAME_VECTOR = -1 };

struct ProtobufStep {
    ProtobufAction *action;
    const ProtobufStep *next, *body;
    const ProtobufField *field;
    uint32_t slot;
    // The child of the vector in hand that this step fills, and then that one's: a oneof's member.
    int32_t child, grandchild;
    bool is_required;
    bool is_whole;    // The cell is a repeated field's stretch, and not one of its values.
    const char *path; // For messages.
    union {
        struct { // protobuf_step_message.
            const ProtobufTable *table;
            uint32_t first_slot; // Among the run's cells.
        };
        uint32_t weight;        // protobuf_step_items: the places that one fills.
        const Type *own;        // protobuf_step_convert: what the body gives.
        const Failure *refusal; // protobuf_step_refuse.
    };
};

struct ProtobufProgram {
    ProtobufMapping mapping;
    const ProtobufStep *root;
    uint32_t slot_count;
};

// The action for a field that is no message, and a type that holds its own.
ProtobufAction *protobuf_action_to_read(const ProtobufField *field, const Type *type);

ProtobufAction protobuf_step_null;
ProtobufAction protobuf_step_absent;  // Makes a row NULL where its cell is absent.
ProtobufAction protobuf_step_parts;   // A time or a decimal, from its message's slots.
ProtobufAction protobuf_step_json;    // Any value, as JSON text.
ProtobufAction protobuf_step_convert; // Runs the body, and converts what it gives.
ProtobufAction protobuf_step_refuse;  // Fails every lane that has a value.
ProtobufAction protobuf_step_message; // Scans the cells, and runs the body over the slots.
ProtobufAction protobuf_step_items;   // Runs the body over the items of a list or a map.

// Whether `protobuf_step_convert` takes one type to the other under Connect's mapping.
bool protobuf_connect_converts(const Type *from, const Type *to);

// Fails the lane's record with the run's error, and makes its row NULL unless there is no vector.
// False if the error is no fault of the record's.
MUST_CHECK bool protobuf_step_fail(const ProtobufStep *step, ProtobufRun *run,
                                   const ProtobufStrip *strip, size_t lane, Vector *vector);

#endif
