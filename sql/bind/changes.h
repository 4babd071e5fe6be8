// changes.h: queries over change data, whose updates and deletes take rows back.
#ifndef SQL_BIND_CHANGES_H
#define SQL_BIND_CHANGES_H

#include "sql/bind/scope.h"

// Whether the step gives rows that take back earlier ones, as a scan of change data does.
bool step_retracts(const Step *step);

// Makes the calls of a GROUP BY over change data able to take rows back, or refuses one. It adds a
// count of each group's rows, whose type it appends to `columns`. With `is_signed` they take rows
// of both kinds through `update`.
MUST_CHECK bool changes_plan_calls(Scope *scope, PlanAggregate *plan, bool is_signed,
                                   Expressions *columns);

// Over the row of an aggregate that has those calls: whether the group has any rows.
MUST_CHECK const Expression *changes_group_exists(Binder *binder, const Step *step,
                                                  const PlanAggregate *plan);

// Puts a step above rows that retract, after which an update is only its new row.
MUST_CHECK Step *changes_drop_old(Binder *binder, Step *step, Place place);

// Adds the column that tells a deleted row, if the options ask for one and the result, which may be
// NULL, can have such rows.
MUST_CHECK Step *changes_mark_deletes(Binder *binder, Step *result);

// For pruning, which calls it on each step before those below. It tells a scan what the steps above
// need of it, and refuses a step that cannot take rows back.
MUST_CHECK bool changes_settle(Binder *binder, Step *step, LaneSet *lanes);

#endif
