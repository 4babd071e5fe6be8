#include "cmd/shell/assignment.h"

#include "sql/parse/statement.h"

bool assignment_apply(Bytes text, Assignments *properties, Assignments *variables, Arena *arena,
                      Error *error) {
    Statement statement;
    if (!arena_keep(arena, &text, error) ||
        !statement_parse(text, &(Catalog){.variables = *variables}, &statement, arena, error)) {
        return false;
    }
    ActionKind kind = statement.action.kind;
    bool has_value = kind == ACTION_SET || kind == ACTION_DEFINE;
    return assignments_set(kind == ACTION_SET || kind == ACTION_UNSET ? properties : variables,
                           statement.name.text, has_value ? &statement.action.value : NULL, arena,
                           error);
}
