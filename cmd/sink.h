// sink.h: settles what the options say of a query's sink, once all of them have been read.
#ifndef CMD_SINK_H
#define CMD_SINK_H

#include "cmd/command.h"

// Chooses the format that a file's name suggests, and refuses what cannot be written.
MUST_CHECK bool sink_settle(Command *command, Error *error);

// Before that: how messages are made, and how frames are read.
MUST_CHECK bool sink_settle_structure(Command *command, Error *error);

#endif
