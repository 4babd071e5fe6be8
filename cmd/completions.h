// completions.h: scripts with which shells complete weir's words, made from the tables of
// subcommands and options. Each subcommand is offered only the options that it takes.
#ifndef CMD_COMPLETIONS_H
#define CMD_COMPLETIONS_H

#include "base/buffer.h"

void completions_write_bash(Buffer *text);
void completions_write_zsh(Buffer *text);
void completions_write_fish(Buffer *text);

#endif
