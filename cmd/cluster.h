// cluster.h: what makes `weir run` or `weir serve` a node of a cluster.
#ifndef CMD_CLUSTER_H
#define CMD_CLUSTER_H

#include "cmd/command.h"

// Checks the options that concern a cluster, and completes the service's `cluster`.
MUST_CHECK bool cluster_settle(Command *command, Error *error);

#endif
