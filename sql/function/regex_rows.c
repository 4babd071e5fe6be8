#include "sql/function/regex_rows.h"

enum { REPLACEMENT_GROUP_MAX = 9 };

bool regex_check_replacement(const Regex *regex, Bytes replacement, Error *error) {
    for (Bytes plain; bytes_cut(&replacement, '\\', &plain);) {
        uint32_t escape = replacement.size > 0 ? utf8_next(&replacement) : 0, group = escape - '0';
        if (escape == '\\') continue;
        if (group > REPLACEMENT_GROUP_MAX) {
            return error_set(error, ERROR_RANGE,
                             "a \\ in the replacement must be followed by a digit or another \\");
        }
        if (group > regex_group_count(regex)) {
            return error_set(error, ERROR_RANGE,
                             "the replacement has \\%" PRIu32 ", but the pattern has no such group",
                             group);
        }
    }
    return true;
}

static bool regex_bind_options(Binding *binding, RegexSettings *settings, Error *error) {
    int use = binding->function->variant;
    const Expression *last = binding->arguments[binding->argument_count - 1];
    uint32_t required_count = use == REGEX_USE_REPLACE ? 3 : 2;
    if (binding->argument_count == required_count || last->type->kind != TYPE_TEXT) return true;
    binding->passed_count--;
    const Vector *given = expression_require_constant(binding->builder, last, "the options", error);
    if (given == NULL) return false;
    for (Bytes rest = given->nulls[0] ? BYTES("") : given->texts[0]; rest.size > 0;) {
        Bytes shown = utf8_take(rest, 1);
        uint32_t letter = utf8_next(&rest);
        if (letter == 'i') {
            settings->flags |= REGEX_ANY_CASE;
        } else if (letter == 'c') {
            settings->flags &= ~(unsigned)REGEX_ANY_CASE;
        } else if (letter == 's') {
            settings->flags |= REGEX_DOT_ALL;
        } else if (letter == 'm' || letter == 'n' || letter == 'p') {
            settings->flags &= ~(unsigned)REGEX_DOT_ALL;
        } else if (letter == 'l') {
            settings->flags |= REGEX_LITERAL;
        } else if (letter == 'g' && use == REGEX_USE_REPLACE) {
            settings->replaces_all = true;
        } else if (letter == 'k' && use == REGEX_USE_EXTRACT) {
            settings->keeps_text = true;
        } else if (shown.size > 1 || !ascii_is_space((uint8_t)letter)) {
            error_set(error, ERROR_BIND, "%.*s has no option '%.*s'",
                      BYTES_SHOWN(function_name(binding->function)), BYTES_SHOWN(shown));
            return error_hint(error, "there are i, c, s, m, n, p and l; regexp_replace also has g, "
                                     "and regexp_extract k");
        }
    }
    return true;
}

// The STRUCT that a list of names asks for.
static const Type *regex_bind_names(Binding *binding, Error *error) {
    const Vector *list = expression_value(binding->arguments[2]);
    Span span = list != NULL ? list->lists[0] : (Span){0};
    if (span.count == 0 || span.count > REGEX_GROUP_MAX ||
        list->children->type->kind != TYPE_TEXT) {
        error_set(error, ERROR_BIND, "the groups' names must be a constant list of 1 to %d texts",
                  REGEX_GROUP_MAX);
        return NULL;
    }
    Field fields[REGEX_GROUP_MAX];
    for (uint32_t at = 0; at < span.count; at++) {
        uint32_t index = span.start + at;
        Bytes name = list->children->nulls[index] ? BYTES("") : list->children->texts[index];
        const Type earlier = {.kind = TYPE_STRUCT, .fields = fields, .field_count = at};
        if (name.size == 0 || type_find_field(&earlier, name) >= 0) {
            error_set(error, ERROR_BIND, "group %" PRIu32 " needs a name of its own", at + 1);
            return NULL;
        }
        fields[at] = (Field){.name = name, .type = type_of(TYPE_TEXT)};
    }
    binding->passed_count = 2;
    return type_struct(binding->builder->arena, fields, span.count, error);
}

// Sets the result's type, and the last group that it can need.
static bool regex_bind_result(Binding *binding, RegexSettings *settings, Error *error) {
    int use = binding->function->variant;
    const Type *part = type_of(TYPE_TEXT);
    if (use == REGEX_USE_REPLACE) {
        settings->last_group = REPLACEMENT_GROUP_MAX;
    } else if (binding->function->parameters[2] == TYPE_LIST) {
        part = regex_bind_names(binding, error);
        if (part == NULL) return false;
        settings->last_group = part->field_count;
    } else if (binding->passed_count > 2) {
        const Vector *group = expression_value(binding->arguments[2]);
        settings->last_group =
            group == NULL ? REGEX_GROUP_MAX : (uint32_t)MIN(group->words[0], REGEX_GROUP_MAX);
    }
    if (use == REGEX_USE_EXTRACT) binding->result = part;
    if (use == REGEX_USE_EXTRACT_ALL || use == REGEX_USE_SPLIT) {
        binding->result = type_list(binding->builder->arena, part, error);
    }
    return binding->result != NULL;
}

static bool regex_bind_pattern(Binding *binding, RegexSettings *settings, Error *error) {
    int use = binding->function->variant;
    const Vector *pattern = expression_value(binding->arguments[1]);
    if (pattern == NULL) return true;
    unsigned flags = settings->flags | (use <= REGEX_USE_TEST_WHOLE ? REGEX_MANY_TESTS : 0);
    settings->regex = regex_compile(pattern->texts[0], flags, binding->builder->arena, error);
    if (settings->regex == NULL) return false;
    if (use <= REGEX_USE_TEST_WHOLE) binding->passed_count = 1;
    uint32_t group_count = regex_group_count(settings->regex);
    if (binding->function->parameters[2] == TYPE_LIST && settings->last_group > group_count) {
        return error_set(error, ERROR_BIND,
                         "there are %" PRIu32
                         " names, but the pattern has groups for only %" PRIu32,
                         settings->last_group, group_count);
    }
    const Vector *replacement =
        use == REGEX_USE_REPLACE ? expression_value(binding->arguments[2]) : NULL;
    settings->replacement_checked = replacement != NULL;
    return replacement == NULL ||
           regex_check_replacement(settings->regex, replacement->texts[0], error);
}

bool regex_bind(Binding *binding, Error *error) {
    RegexSettings *settings = arena_allocate(binding->builder->arena, sizeof *settings, error);
    if (settings == NULL) return false;
    binding->settings = settings;
    if (binding->function->variant == REGEX_USE_TEST_WHOLE) settings->flags = REGEX_WHOLE;
    bool bound = regex_bind_options(binding, settings, error) &&
                 regex_bind_result(binding, settings, error) &&
                 regex_bind_pattern(binding, settings, error);
    if (!bound && error->code == ERROR_RANGE) error->code = ERROR_BIND;
    return bound;
}

static bool regex_rows_start(RegexRows *rows, const Regex *regex, Arena *arena) {
    rows->regex = regex;
    rows->matcher =
        regex == NULL ? NULL
                      : regex_matcher_create(regex, rows->settings->last_group, arena, rows->error);
    return rows->matcher != NULL;
}

// `scratch` holds one pattern at a time, so a batch of different ones takes no more memory.
static bool regex_rows_vary(RegexRows *rows, RegexRowKernel *compute, Arena *scratch) {
    Call *call = rows->call;
    Bytes compiled = BYTES("");
    FOR_SELECTED (row, call->selection) {
        Bytes pattern = text_argument(call, 1, row);
        if (rows->matcher == NULL || !bytes_equal(pattern, compiled)) {
            arena_reset(scratch);
            compiled = pattern;
            const Regex *regex =
                regex_compile(pattern, rows->settings->flags, scratch, rows->error);
            if (!regex_rows_start(rows, regex, scratch)) {
                if (rows->error->code != ERROR_RANGE) return false;
                call_fail_with(call, row, rows->error);
                continue;
            }
        }
        if (!compute(rows, row, text_argument(call, 0, row))) return false;
    }
    return true;
}

bool regex_run_rows(Call *call, RegexRowKernel *compute, Error *error) {
    RegexRows rows = {.call = call, .error = error, .settings = call->settings};
    if (rows.settings->regex == NULL) {
        Arena scratch = {0};
        bool done = regex_rows_vary(&rows, compute, &scratch);
        arena_release(&scratch);
        return done;
    }
    if (!regex_rows_start(&rows, rows.settings->regex, call->arena)) return false;
    FOR_SELECTED (row, call->selection) {
        if (!compute(&rows, row, text_argument(call, 0, row))) return false;
    }
    return true;
}
