// split_lines.h: the splitter's fast path, which finds line ends and does not look inside lines.
#ifndef JSON_SPLIT_LINES_H
#define JSON_SPLIT_LINES_H

#include "base/cpu.h"
#include "base/split.h"

#define JSON_PLAIN_LINE_BYTES_MAX MIB

// Takes lines for as long as they are empty or plain. A plain line begins with "{", ends with "}",
// has no "}{" in it and is not too long. True if what is left is only the start of a line, which
// may yet prove plain.
bool json_split_plain_lines(Split *split, CpuLevel level);

#endif
