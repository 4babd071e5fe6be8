// text_forms.h: values as ksqlDB's casts write and read them.
//
//   TIMESTAMP  2024-03-09T07:05:00.000; in reading, trailing parts may be left out, and Z or an
//              offset may follow the time
//   DATE       2024-03-09
//   TIME       07:05, 07:05:01; a fraction is read but not written
//   nested     [1, null]  {k=v, l=w}  Struct{A=1,B=x}
#ifndef SQL_KSQL_TEXT_FORMS_H
#define SQL_KSQL_TEXT_FORMS_H

#include "base/vector.h"

// Any value, as CAST writes it. NULL is `null`, and BYTES are base64.
void ksql_format_value(Buffer *buffer, const Vector *vector, uint32_t row);

MUST_CHECK bool ksql_read_timestamp(Bytes text, int64_t *timestamp);
MUST_CHECK bool ksql_read_time(Bytes text, int64_t *time);

Bytes java_trim(Bytes text); // Without spaces and control characters at either end.

// Whether it is the start of "true" or "yes", or else of "false" or "no", in any case.
bool text_is_truth(Bytes text, bool truth);

// The least DECIMAL that holds a number as it is written, with a digit before the point.
typedef struct {
    uint32_t precision, scale;
} DecimalShape;
MUST_CHECK bool decimal_shape_of(Bytes text, DecimalShape *shape);

// The nearest double to a DECIMAL. `scratch` is left empty.
double ksql_decimal_to_double(const Vector *vector, uint32_t row, Buffer *scratch);

#endif
