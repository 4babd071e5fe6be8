// ui.h: the console's files, which are part of the program.
#ifndef CMD_UI_UI_H
#define CMD_UI_UI_H

#include "net/server/exchange.h"

// Answers a GET of /ui, given what follows that in its path.
void ui_respond(Bytes rest, Response *response);

#endif
