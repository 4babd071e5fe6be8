#include "sql/parse/keyword.h"

// DuckDB reserves more, for statements that we do not have. Data often uses those as names.
static const char reserved_words[] =
    "all and any array as asc both case cast collate desc distinct else end except false fetch "
    "for from group having in intersect into lateral leading limit not null offset on or order "
    "placing qualify select some then trailing true union using when where window with";

// ksqlDB too reserves more. These are the ones that the grammar needs.
static const char ksql_reserved_words[] =
    "and as between by case cast distinct else end false from full group having in inner is join "
    "left like limit not null on or outer right select then true when where window with within";

static const char joining_words[] =
    "anti asof at between by cross escape full glob ilike inner is isnull join left like natural "
    "notnull outer pivot positional right semi similar tablesample unpivot";

static const char other_keywords[] =
    "abort absolute access action add admin after aggregate also alter always analyse analyze "
    "approx assertion assignment asymmetric attach attribute authorization backward before begin "
    "bigint binary bit boolean cache call called cascade cascaded catalog centuries century chain "
    "char character characteristics check checkpoint class close cluster coalesce collation "
    "column columns comment comments commit committed compression concurrently configuration "
    "conflict connect connection constraint constraints content continue conversion copy cost "
    "create csv cube current cursor cycle data database day days deallocate dec decade decades "
    "decimal declare default defaults deferrable deferred definer delete delimiter delimiters "
    "depends describe destroy detach dictionary disable discard disconnect distance do document "
    "domain double drop each enable encoding encrypted enum error event exact exclude excluding "
    "exclusive execute exists explain export export_state extension extensions external extract "
    "family filter first float following force foreign forward freeze function functions "
    "generated global grant granted grouping grouping_id groups handler header hold hour hours "
    "identity if ignore immediate immutable implicit import include including increment index "
    "indexes inherit inherits initially inline inout input insensitive insert install instead int "
    "integer interval invoker isolation json key label lambda language large last leakproof level "
    "listen load local location lock locked logged macro map mapping match matched materialized "
    "maxvalue merge method microsecond microseconds millennia millennium millisecond milliseconds "
    "minute minutes minvalue mode month months move name names national nchar nearest new next no "
    "none nothing notify nowait nullif nulls numeric object of off oids old only operator option "
    "options ordinality others out over overlaps overlay overriding owned owner parallel parser "
    "partial partition partitioned passing password percent persistent pivot_longer pivot_wider "
    "plans policy position pragma preceding precision prepare prepared preserve primary prior "
    "privileges procedural procedure program publication quarter quarters quote range read real "
    "reassign recheck recursive ref references referencing refresh register reindex relative "
    "release rename repeatable replace replica reset resource resources respect restart restrict "
    "returning returns revoke role rollback rollup row rows rule sample savepoint schema schemas "
    "scope scroll search second seconds secret secure security sequence sequences serializable "
    "server session set setof sets share show similarity simple skip smallint snapshot sorted "
    "source sql stable standalone start statement statistics stdin stdout storage stored strict "
    "strip struct subscription substring summarize symmetric sysid system table tables tablespace "
    "target temp template temporary text ties time timestamp to transaction transform treat "
    "trigger trim truncate trusted try_cast tuple type types unbounded uncommitted unencrypted "
    "unique unknown unlisten unlogged unpack until update use user vacuum valid validate "
    "validator value values varchar variable variadic varying verbose version view views virtual "
    "volatile week weeks whitespace within without work wrapper write xml xmlattributes xmlconcat "
    "xmlelement xmlexists xmlforest xmlnamespaces xmlparse xmlpi xmlroot xmlserialize xmltable "
    "year years yes zone";

bool words_include(const char *words, Bytes word) {
    Bytes rest = bytes_of(words), candidate;
    while (rest.size > 0) {
        bytes_cut(&rest, ' ', &candidate);
        if (bytes_equal_any_case(candidate, word)) return true;
    }
    return false;
}

bool keyword_is_reserved(Bytes word) {
    return words_include(reserved_words, word);
}

bool keyword_is_reserved_by_ksql(Bytes word) {
    return words_include(ksql_reserved_words, word);
}

bool keyword_ends_phrase(Bytes word) {
    return keyword_is_reserved(word) || words_include(joining_words, word);
}

bool keyword_is_any(Bytes word) {
    return keyword_ends_phrase(word) || words_include(other_keywords, word);
}
