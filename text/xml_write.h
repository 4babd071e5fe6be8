// xml_write.h: rows as XML 1.0 documents on one line. Different values give different bytes.
//
// A column, a STRUCT's field and a MAP's entry are elements of their names, and a list's elements
// are each an <item>. NULL is <name null="true"/>. Other values are their SQL text. What XML cannot
// hold at all, in a name or in text, is _xHHHH_ with its code point, as in SQL/XML; so is the
// underscore of anything that already reads that way. The caller checks the buffer.
#ifndef TEXT_XML_WRITE_H
#define TEXT_XML_WRITE_H

#include "base/vector.h"

// `columns` has a vector for each field of the STRUCT `row_type`.
void xml_write_document(Buffer *buffer, Bytes root, const Type *row_type, const Vector *columns,
                        uint32_t row);

#endif
