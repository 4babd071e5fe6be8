// number_java.h: doubles as Java spells them, which is how ksqlDB's users have them in their
// topics.
#ifndef BASE_VALUE_NUMBER_JAVA_H
#define BASE_VALUE_NUMBER_JAVA_H

#include "base/value/number.h"

// 30.0, 0.001, 1.0E-4, 1.25E7, -0.0, Infinity, NaN. It needs NUMBER_TEXT_SIZE bytes.
size_t number_format_java(uint8_t *to, double value);

// What `number_parse_double` reads, or NaN or Infinity, with spaces around it and perhaps a d or an
// f after it.
MUST_CHECK bool number_parse_java(Bytes text, double *value);

#endif
