// describe.h: `weir describe`.
#ifndef CMD_DESCRIBE_H
#define CMD_DESCRIBE_H

#include "engine/settings.h"

// Samples the main source and writes what it holds, in the form that the settings' `output` names.
MUST_CHECK bool describe_write(const QuerySettings *settings, Buffer *text, Error *error);

#endif
