#include "sql/parse/spell.h"

#include "sql/parse/keyword.h"

static void spell_name(Buffer *buffer, Bytes name) {
    if (keyword_is_any(name)) {
        buffer_printf(buffer, "\"%.*s\"", BYTES_SHOWN(name));
    } else {
        type_format_name(buffer, name);
    }
}

static void spell_string(Buffer *buffer, Bytes text) {
    buffer_append_byte(buffer, '\'');
    for (size_t at = 0; at < text.size; at++) {
        buffer_append_repeated(buffer, text.data[at], text.data[at] == '\'' ? 2 : 1);
    }
    buffer_append_byte(buffer, '\'');
}

// Writes `before`, then the expression.
static void spell_after(Buffer *buffer, const char *before, const Syntax *syntax) {
    buffer_append_text(buffer, before);
    syntax_spell(buffer, syntax);
}

// Writes the items from `first` on.
static void spell_list(Buffer *buffer, SyntaxList list, uint32_t first, const char *separator) {
    for (uint32_t index = first; index < list.count && buffer->size < SPELLING_BYTES_MAX; index++) {
        if (index > first) buffer_append_text(buffer, separator);
        if (name_given(list.items[index]->alias)) {
            spell_name(buffer, list.items[index]->alias.text);
            buffer_append_text(buffer, " := ");
        }
        syntax_spell(buffer, list.items[index]);
    }
}

static void spell_order(Buffer *buffer, OrderBy order) {
    for (uint32_t index = 0; index < order.count; index++) {
        const OrderTerm *term = &order.items[index];
        buffer_append_text(buffer, index == 0 ? "ORDER BY " : ", ");
        if (term->key != NULL) syntax_spell(buffer, term->key);
        if (term->ascending) buffer_append_text(buffer, " ASC");
        if (term->descending) buffer_append_text(buffer, " DESC");
        if (term->nulls == NULLS_FIRST) buffer_append_text(buffer, " NULLS FIRST");
        if (term->nulls == NULLS_LAST) buffer_append_text(buffer, " NULLS LAST");
    }
}

static void spell_frame_edge(Buffer *buffer, FrameEdge edge) {
    if (edge.distance != NULL) syntax_spell(buffer, edge.distance);
    if (edge.distance == NULL) buffer_append_text(buffer, edge.direction ? "UNBOUNDED" : "CURRENT");
    buffer_append_text(buffer, edge.direction == 0  ? " ROW"
                               : edge.direction < 0 ? " PRECEDING"
                                                    : " FOLLOWING");
}

static void spell_over(Buffer *buffer, const OverClause *over) {
    buffer_append_text(buffer, " OVER (");
    size_t start = buffer->size;
    if (name_given(over->base)) spell_name(buffer, over->base.text);
    if (over->partition.count > 0) {
        buffer_append_text(buffer, buffer->size > start ? " PARTITION BY " : "PARTITION BY ");
        spell_list(buffer, over->partition, 0, ", ");
    }
    if (over->order.count > 0 && buffer->size > start) buffer_append_byte(buffer, ' ');
    spell_order(buffer, over->order);
    bool usual = over->unit == FRAME_RANGE && over->start.direction < 0 &&
                 over->start.distance == NULL && over->end.direction == 0;
    if (over->unit != FRAME_UNSAID && !usual) {
        if (buffer->size > start) buffer_append_byte(buffer, ' ');
        buffer_append_text(buffer, over->unit == FRAME_ROWS ? "ROWS BETWEEN " : "RANGE BETWEEN ");
        spell_frame_edge(buffer, over->start);
        buffer_append_text(buffer, " AND ");
        spell_frame_edge(buffer, over->end);
    }
    buffer_append_byte(buffer, ')');
}

static void spell_function_name(Buffer *buffer, const Syntax *call, const CallClauses *clauses) {
    static const struct {
        const char *written, *shown;
    } renamed[] = {
        {"coalesce", "COALESCE"},
        {"ifnull", "COALESCE"},
        {"try", "TRY"},
        {"percentile_cont", "quantile_cont"},
        {"percentile_disc", "quantile_disc"},
    };
    for (size_t row = 0; row < COUNT_OF(renamed); row++) {
        if (!syntax_is_call(call, renamed[row].written)) continue;
        buffer_append_text(buffer, renamed[row].shown);
        return;
    }
    spell_name(buffer, call->text);
    if (syntax_is_call(call, "count") && call->arguments.count == 0 && clauses->over == NULL) {
        buffer_append_text(buffer, "_star");
    }
}

static void spell_function(Buffer *buffer, const Syntax *call) {
    const CallClauses *clauses = call->clauses != NULL ? call->clauses : &(CallClauses){0};
    bool method = call->style == STYLE_METHOD;
    if (method) {
        syntax_spell(buffer, call->arguments.items[0]);
        buffer_append_byte(buffer, '.');
    }
    spell_function_name(buffer, call, clauses);
    buffer_append_text(buffer, clauses->distinct ? "(DISTINCT " : "(");
    spell_list(buffer, call->arguments, method, ", ");
    if (clauses->order.count > 0) {
        buffer_append_text(buffer, call->arguments.count > 0 ? " " : ") WITHIN GROUP ( ");
        spell_order(buffer, clauses->order);
    }
    buffer_append_text(buffer, clauses->ignore_nulls ? " IGNORE NULLS)" : ")");
    if (clauses->filter != NULL) {
        spell_after(buffer, " FILTER (WHERE ", clauses->filter);
        buffer_append_byte(buffer, ')');
    }
    if (clauses->over != NULL) spell_over(buffer, clauses->over);
}

static void spell_subscript(Buffer *buffer, const Syntax *call) {
    syntax_spell(buffer, call->arguments.items[0]);
    for (uint32_t index = 1; index < call->arguments.count; index++) {
        const Syntax *bound = call->arguments.items[index];
        buffer_append_byte(buffer, index == 1 ? '[' : ':');
        if (!bound->implied) syntax_spell(buffer, bound);
        if (bound->implied && index == 2 && call->arguments.count == 4) {
            buffer_append_byte(buffer, '-');
        }
    }
    buffer_append_byte(buffer, ']');
}

// What goes between an operator's brackets.
static void spell_operator(Buffer *buffer, const Syntax *call) {
    bool negated = call->style == STYLE_NEGATED_INFIX;
    if (negated) call = call->arguments.items[0];
    Syntax *const *operands = call->arguments.items;
    bool reversed = call->style == STYLE_REVERSED_INFIX;
    if (call->style == STYLE_PREFIX) {
        bool word = syntax_is_call(call, "not");
        buffer_append_text(buffer, call->symbol);
        spell_after(buffer, word ? " " : "(", operands[0]);
        if (!word) buffer_append_byte(buffer, ')');
        return;
    }
    syntax_spell(buffer, operands[reversed]);
    if (call->style == STYLE_BETWEEN) {
        buffer_append_text(buffer, " BETWEEN ");
        spell_list(buffer, call->arguments, 1, " AND ");
    } else if (call->style == STYLE_IN) {
        buffer_append_text(buffer, " IN (");
        spell_list(buffer, call->arguments, 1, ", ");
        buffer_append_byte(buffer, ')');
    } else {
        buffer_printf(buffer, " %s%s", negated ? "!" : "", call->symbol);
        if (call->style != STYLE_SUFFIX) spell_after(buffer, " ", operands[!reversed]);
    }
}

static void spell_call(Buffer *buffer, const Syntax *call) {
    if (call->style == STYLE_FUNCTION || call->style == STYLE_METHOD) {
        spell_function(buffer, call);
    } else if (call->style == STYLE_INDEX || call->style == STYLE_SLICE) {
        spell_subscript(buffer, call);
    } else {
        buffer_append_byte(buffer, '(');
        spell_operator(buffer, call);
        buffer_append_byte(buffer, ')');
    }
}

static void spell_type(Buffer *buffer, const Type *type, Bytes spelling) {
    if (type->kind == TYPE_LIST) {
        spell_type(buffer, type->element, spelling);
        buffer_append_text(buffer, "[]");
    } else if (spelling.size > 0) {
        bool quoted = type->kind == TYPE_JSON;
        buffer_printf(buffer, quoted ? "\"%.*s\"" : "%.*s", BYTES_SHOWN(spelling));
    } else if (type->kind == TYPE_DECIMAL) {
        buffer_printf(buffer, "DECIMAL(%d, %d)", type->precision, type->scale);
    } else {
        type_format(buffer, type);
    }
}

static void spell_case(Buffer *buffer, SyntaxList parts) {
    buffer_append_text(buffer, "CASE ");
    for (uint32_t index = 0; index + 1 < parts.count && buffer->size < SPELLING_BYTES_MAX;
         index++) {
        spell_after(buffer, index % 2 == 0 ? " WHEN (" : " THEN (", parts.items[index]);
        buffer_append_byte(buffer, ')');
    }
    spell_after(buffer, " ELSE ", parts.items[parts.count - 1]);
    buffer_append_text(buffer, " END");
}

// The forms that end with a bracket, less that bracket. A subquery is shown as it was written.
static void spell_bracketed(Buffer *buffer, const Syntax *syntax) {
    SyntaxList arguments = syntax->arguments;
    switch (syntax->kind) {
    case SYNTAX_CAST:
        spell_after(buffer, syntax->target->forgives ? "TRY_CAST(" : "CAST(", arguments.items[0]);
        buffer_append_text(buffer, " AS ");
        spell_type(buffer, syntax->target->type, syntax->target->spelling);
        return;
    case SYNTAX_AND:
    case SYNTAX_OR:
        buffer_append_byte(buffer, '(');
        spell_list(buffer, arguments, 0, syntax->kind == SYNTAX_AND ? " AND " : " OR ");
        return;
    case SYNTAX_LAMBDA:
        buffer_append_text(buffer, "(lambda ");
        spell_list(buffer, (SyntaxList){arguments.items, arguments.count - 1}, 0, ", ");
        spell_after(buffer, ": ", arguments.items[arguments.count - 1]);
        return;
    case SYNTAX_QUANTIFIED:
        spell_after(buffer, "(", arguments.items[0]);
        buffer_printf(buffer, " %.*s", BYTES_SHOWN(syntax->text));
        spell_after(buffer, " ANY(SELECT unnest(", arguments.items[1]);
        buffer_append_text(buffer, "))");
        return;
    case SYNTAX_IN_QUERY: spell_after(buffer, "(", arguments.items[0]); break;
    default: break;
    }
    const Query *query = syntax->query;
    bool sought = syntax->kind == SYNTAX_IN_QUERY;
    buffer_append_text(buffer, sought                          ? " = ANY("
                               : syntax->kind == SYNTAX_EXISTS ? "EXISTS("
                                                               : "(");
    buffer_append(buffer, (Bytes){query->text.data + query->place.offset, query->place.size});
    if (sought) buffer_append_byte(buffer, ')');
}

void syntax_spell(Buffer *buffer, const Syntax *syntax) {
    if (buffer->size >= SPELLING_BYTES_MAX || buffer->failed) return;
    switch (syntax->kind) {
    case SYNTAX_POSITION: buffer_printf(buffer, "#%.*s", BYTES_SHOWN(syntax->text)); break;
    case SYNTAX_NULL:
    case SYNTAX_BOOLEAN:
    case SYNTAX_NUMBER:
    case SYNTAX_RECORD_TIME: buffer_append(buffer, syntax->text); break;
    case SYNTAX_STAR:
        if (syntax->star->owner != NULL && syntax->star->owner->kind == SYNTAX_NAME) {
            buffer_printf(buffer, "%.*s.", BYTES_SHOWN(syntax->star->owner->text));
        }
        buffer_append_byte(buffer, '*');
        break;
    case SYNTAX_STRING: spell_string(buffer, syntax->text); break;
    case SYNTAX_NAME: spell_name(buffer, syntax->text); break;
    case SYNTAX_MEMBER: {
        bool path = syntax_is_path(syntax);
        spell_after(buffer, path ? "" : "(", syntax->arguments.items[0]);
        buffer_append_text(buffer, path ? "." : ").");
        spell_name(buffer, syntax->text);
        break;
    }
    case SYNTAX_FIELD:
        syntax_spell(buffer, syntax->arguments.items[0]);
        buffer_append_text(buffer, "->");
        spell_name(buffer, syntax->text);
        break;
    case SYNTAX_CALL: spell_call(buffer, syntax); break;
    case SYNTAX_CASE: spell_case(buffer, syntax->arguments); break;
    default: spell_bracketed(buffer, syntax); buffer_append_byte(buffer, ')');
    }
}
