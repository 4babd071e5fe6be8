// credentials.h: what a command knows of keys and passwords, for its clusters and registries.
#ifndef CMD_CREDENTIALS_H
#define CMD_CREDENTIALS_H

#include "cmd/command.h"

// Once all options are read: loads what the source's and the sink's Kafka settings name, takes
// each registry's access from them and from the environment, and bars the files from the fence.
MUST_CHECK bool credentials_settle(Command *command, Error *error);

void credentials_release(Command *command); // Wipes them, whether or not they were settled.

#endif
