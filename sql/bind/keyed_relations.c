// keyed_relations.c: ksqlDB's rules over sources that nobody declared. Each is a stream with no
// key, whose columns have the nearest of ksqlDB's types.
#include "sql/bind/keyed.h"
#include "sql/parse/lexer.h"

bool keyed_adopt_column(Binder *binder, Column *column) {
    static const TypeKind nearest[TYPE_STRUCT + 1] = {
        [TYPE_NULL] = TYPE_TEXT,
        [TYPE_TINYINT] = TYPE_INTEGER,
        [TYPE_SMALLINT] = TYPE_INTEGER,
        [TYPE_FLOAT] = TYPE_DOUBLE,
        [TYPE_TIMESTAMPTZ] = TYPE_TIMESTAMP,
        [TYPE_INTERVAL] = TYPE_TEXT,
        [TYPE_JSON] = TYPE_TEXT,
        [TYPE_HUGEINT] = TYPE_DOUBLE,
    };
    if (binder->options == NULL || column->value == NULL) return true;
    TypeKind kind = nearest[column->value->type->kind];
    binder->builder.standard = true;
    if (kind != TYPE_UNUSED) column->value = make_cast(binder, column->value, kind);
    binder->builder.standard = false;
    return name_fold(&column->name, binder->arena, binder->error);
}

const PlanNode *keyed_bind_relations(Binder *binder, const Query *query) {
    const BindOptions *options = binder->options;
    uint32_t count = (uint32_t)options->relation_count;
    Definition *definitions = bind_allocate(binder, count, sizeof *definitions);
    const Type *no_keys = type_struct(binder->arena, &(Field){0}, 0, binder->error);
    binder->sources = bind_allocate(binder, count, sizeof *binder->sources);
    if (definitions == NULL || no_keys == NULL || binder->sources == NULL) return NULL;
    for (uint32_t at = 0; at < count; at++) {
        const Relation *relation = &options->relations[at];
        if (relation->is_table) {
            bind_fail(binder, ERROR_NOT_SUPPORTED, query->place,
                      "under ksqlDB's rules a table needs a key, and \"%.*s\" has none",
                      BYTES_SHOWN(relation->name));
            bind_hint(binder, "declare it with CREATE TABLE, in a file for `weir run`");
            return NULL;
        }
        definitions[at] = (Definition){.name = relation->name,
                                       .message = relation->row,
                                       .keys = no_keys,
                                       .values = relation->row,
                                       .value_encoding.kind = ENCODING_JSON};
        binder->sources[at] = &definitions[at];
    }
    binder->source_count = count;
    Catalog catalog = {.definitions = binder->sources, .definition_count = count};
    keyed_start(binder, &catalog);
    const PlanNode *plan = keyed_bind_select(binder, query, NULL);
    binder->catalog = NULL;
    return plan;
}
