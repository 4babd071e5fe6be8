// manual.h: the man page, made from the tables of subcommands and options.
#ifndef CMD_MANUAL_H
#define CMD_MANUAL_H

#include "base/buffer.h"

void manual_write(Buffer *text); // As roff.

#endif
