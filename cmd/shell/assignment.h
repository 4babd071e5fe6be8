// assignment.h: what SET, UNSET, DEFINE and UNDEFINE do to a client's own lists.
#ifndef CMD_SHELL_ASSIGNMENT_H
#define CMD_SHELL_ASSIGNMENT_H

#include "sql/catalog.h"

// `text` is one of those four statements. The lists then borrow from the arena.
MUST_CHECK bool assignment_apply(Bytes text, Assignments *properties, Assignments *variables,
                                 Arena *arena, Error *error);

#endif
