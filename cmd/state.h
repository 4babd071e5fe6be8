// state.h: `weir state`, which shows what a checkpoint holds.
#ifndef CMD_STATE_H
#define CMD_STATE_H

#include "base/buffer.h"

// Appends one JSON object. It takes no lock and changes nothing, so the job may be running.
MUST_CHECK bool state_write(const char *path, Buffer *text, Error *error);

#endif
