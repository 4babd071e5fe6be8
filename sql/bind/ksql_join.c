#include "sql/bind/keyed.h"

bool keyed_bind_join(Scope *scope, const From *from, KeyedRows *rows) {
    (void)rows;
    return bind_fail(scope->binder, ERROR_NOT_SUPPORTED, from->place,
                     "JOIN is not supported under ksqlDB's rules");
}
