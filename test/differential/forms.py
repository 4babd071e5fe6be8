"""The forms that expressions take, by the kind of their result.

`<kind>` stands for any expression of that kind, and `<a|b|c>` for one of those texts. Forms are
separated by a semicolon or a line break. Only those in FALLIBLE can fail, since two right engines
may differ in which parts of a query they leave uncomputed.
"""

import re


def forms(text: str) -> list[str]:
    return [form.strip() for form in re.split(r"[;\n]", text) if form.strip()]


PARTS = "year|quarter|month|week|day|hour|minute|second|millisecond|decade"
COMPARE = "<=|!=|≺|≺=|≻|≻=|IS DISTINCT FROM|IS NOT DISTINCT FROM>"  # ≺ and ≻ are < and >.

TYPES = {
    "bool": "BOOLEAN",
    "int": "BIGINT",
    "real": "DOUBLE",
    "decimal": "DECIMAL(12, 3)",
    "text": "VARCHAR",
    "time": "TIMESTAMP",
    "date": "DATE",
    "span": "INTERVAL",
    "ints": "BIGINT[]",
    "texts": "VARCHAR[]",
    "person": "STRUCT(name VARCHAR, age BIGINT)",
    "json": "JSON",
}

LITERALS = {
    "bool": forms("true; false"),
    "int": forms("<0|1|2|3|7|10|100|255|(-1)|(-13)>"),
    "real": forms("<0.5|2|0.125|(-1.5)|100|0.1>::DOUBLE; 1e3"),
    "decimal": forms("<0.5|1.25|(-2.50)|10.0|0.001|99.99>"),
    "text": forms("'<|a|b|ab|acme| |,|é|日|12|A>'"),
    "time": forms("TIMESTAMP '<2024-03-01 00:00:00|2000-01-01 00:00:01.5|1969-12-31 23:59:59>'"),
    "date": forms("DATE '<2024-02-29|2000-01-03|1969-12-31|2023-12-31>'"),
    "span": forms("INTERVAL <1|2|13|90> <SECOND|MINUTE|HOUR|DAY|MONTH>; INTERVAL '1 day 02:03:04'"),
    "ints": forms("[1, 2, 3]; []::BIGINT[]; [2, NULL, 2]"),
    "texts": forms("['a', 'acme']; []::VARCHAR[]; ['é', NULL]"),
    "person": forms("{'name': 'a', 'age': 30}"),
    "json": forms("""'{"a":{"b":[1,2]},"c":null}'::JSON; '[1,"a",[]]'::JSON"""),
}

# `same` is the kind of the result.
ANY_KIND = forms("""
    CASE WHEN <bool> THEN <same> ELSE <same> END; coalesce(<same>, <same>)
    CASE WHEN <bool> THEN <same> WHEN <bool> THEN <same> END; if(<bool>, <same>, <same>)
    CASE <int> WHEN 1 THEN <same> WHEN <int> THEN NULL ELSE <same> END; nullif(<same>, <same>)
""")

FORMS = {
    "bool": forms(f"""
        (<int> {COMPARE} <int>); (<real> {COMPARE} <number>); (<decimal> {COMPARE} <number>)
        (<text> {COMPARE} <text>); (<time> {COMPARE} <time>); (<date> {COMPARE} <time>)
        (<span> {COMPARE} <span>); (<ints> {COMPARE} <ints>); (<person> {COMPARE} <person>)
        (<bool> {COMPARE} <bool>); (<bool> AND <bool>); (<bool> OR <bool>); (NOT <bool>)
        (<any> IS <NULL|NOT NULL>); (<bool> IS <|NOT> <TRUE|FALSE>)
        (<number> <|NOT> BETWEEN <number> AND <number>); (<text> BETWEEN <text> AND <text>)
        (<int> <|NOT> IN (1, 2, <int>)); (<text> <|NOT> IN ('acme', '', <text>, <NULL|'é'>))
        (<text> <|NOT> <LIKE|ILIKE> '<a%|%b%|_|%E|a_c%|%é%|%|%a%a%|__%>')
        (<text> LIKE '%!<%|_>%' ESCAPE '!'); (<text> GLOB '<a*|?|[a-c]*|*[!a]>')
        <contains|starts_with|ends_with>(<text>, <text>); <isnan|isinf|isfinite>(<real>)
        TRY_CAST(<text> AS BOOLEAN); <int>::BOOLEAN
        <regexp_matches|regexp_full_match>(<text>, <pattern>); (<text> ~ <pattern>)
        list_contains(<ints>, <int>); (<text> = ANY(<texts>))
        list_has_<any|all>(<ints>, <ints>)
        regexp_matches(<text>, <pattern>, 'i'); json_valid(<text>); json_exists(<json>, <path>)
        json_contains(<json>, <json>); map_contains(<map>, <text>); (<texts> <=|≺|≻=> <texts>)
        (<int> <≺|≻=|!=> <ANY|ALL>(<ints>)); (<time> BETWEEN <date> AND <time>)
    """),
    "int": forms(f"""
        (<int> <+|-> <int>); (<int> % 1000 * (<int> % 1000)); (- <int>); abs(<int>)
        (<int> <//|%> nullif(<int>, 0)); <greatest|least>(<int>, <int>, <int>)
        (<int> & <int>); xor(<int>, <int>); (~ <int>); (<int> ≻≻ 2); bit_count(<int>::BIGINT)
        gcd(<int>, <int>); sign(<number>)::BIGINT; <round|trunc>(<int>, <small>)
        TRY_CAST(<real> AS SMALLINT)::BIGINT; TRY_CAST(<decimal> AS INTEGER)::BIGINT
        TRY_CAST(<text> AS INTEGER)::BIGINT; TRY_CAST(<int> AS TINYINT)::BIGINT
        <bool>::INTEGER; <length|strlen|bit_length|ascii|unicode|length_grapheme>(<text>)
        strpos(<text>, <text>); position(<text> IN <text>); <person>.age
        <year|month|day|hour|minute|second|dayofweek|isodow|dayofyear|week|yearweek>(<time>)
        extract(<{PARTS}|isoyear|century|microsecond> FROM <time>)::BIGINT
        date_part('<{PARTS}>', <date>)::BIGINT
        date_part('<year|month|day|hour|minute|second>', <span>)::BIGINT; (<date> - <date>)
        <date_diff|date_sub>('<{PARTS}>', <time>, <time>); epoch_ms(<time>)
        <levenshtein|damerau_levenshtein>(<text>, <text>); len(<ints>); <ints>[<small>]
        list_position(<texts>, <text>); list_<min|max|sum|count|unique>(<ints>)::BIGINT
        json_array_length(<json>)::BIGINT; TRY_CAST((<json> -≻≻ <path>) AS INTEGER)::BIGINT
        lcm(<small>, <small>); cardinality(<map>)::BIGINT; <map>[<text>]; list_<first|last>(<ints>)
        list_reduce(<ints>, lambda a, b: a - b, <int>::BIGINT); list_bit_<and|or|xor>(<ints>)
        <era|millennium|nanosecond|epoch_us>(<time>) % 100000; days_in_month(<date>)
    """),
    "real": forms("""
        (<real> <+|-|*> <number>); (<number> / nullif(<real>, 0)); (<int> / nullif(<int>, 0))
        (<real> % nullif(<real>, 0)); (- <real>); <abs|floor|ceil|round|trunc|even>(<real>)
        round(<real>, <small>); <greatest|least>(<real>, <number>); <int>::DOUBLE; <decimal>::DOUBLE
        <sqrt|ln|log2|log10>(abs(<real>) + 1); <cbrt|atan|tanh|degrees|radians|asinh>(<real>)
        <sin|cos|exp>(atan(<real>)); atan2(<real>, 2); pow(<real>, <2|3>)
        TRY_CAST(<text> AS DOUBLE); epoch(<time>); epoch(<span>)
        <jaro_similarity|jaro_winkler_similarity>(<text>, <text>); list_avg(<ints>)
        <fmod|fdiv>(<real>, 1.5)
        round_even(<real>, <small>); <asin|acos>(tanh(<real>)); julian(<time>)
        list_<median|var_pop|entropy>(<ints>)::FLOAT::DOUBLE; <real>::FLOAT::DOUBLE
    """),
    "decimal": forms("""
        (<decimal> <+|-> <decimal>); (<decimal> * <0.5|1.25|3>); (- <decimal>); (<decimal> % 0.7)
        TRY_CAST(<number> AS DECIMAL(<4, 1|9, 2|12, 3|24, 4>)); TRY_CAST(<text> AS DECIMAL(6, 1))
        <abs|floor|ceil|round|trunc>(<decimal>); <round|trunc>(<decimal>, <0|1|2|-1>)
        <greatest|least>(<decimal>, <decimal>)
    """),
    "text": forms("""
        (<text> || <text>); concat(<text>, <int>, <text>); concat_ws(<text>, <text>, <text>)
        <lower|upper|reverse|trim|ltrim|rtrim|strip_accents|nfc_normalize>(<text>)
        <trim|ltrim|rtrim>(<text>, <text>); <left|right|repeat>(<text>, <small>)
        substring(<text>, <small>); substring(<text>, <small>, <small>); <text>[<small>]
        <text>[<small>:<small>]; <lpad|rpad>(<text>, <small>, '<*|é-|ab>')
        <replace|translate>(<text>, <text>, <text>); split_part(<text>, <text>, <small>)
        <greatest|least>(<text>, <text>); <person>.name; <dayname|monthname>(<date>)
        <int>::VARCHAR; <decimal>::VARCHAR; <bool>::VARCHAR; <time>::VARCHAR; <date>::VARCHAR
        <span>::VARCHAR; (<real> + 0)::VARCHAR; <time>::TIME::VARCHAR; <ints>::VARCHAR
        <texts>::VARCHAR; <person>::VARCHAR
        strftime(<time>, '<%Y-%m-%d|%H:%M:%S.%f|%a %b %-d|%j %U %W|%y %I %p|%G-%V-%u>')
        <md5|sha1|sha256|hex|url_encode|regexp_escape>(<text>); base64(encode(<text>))
        regexp_extract(<text>, <pattern>); regexp_replace(<text>, <pattern>, '<|-|[\\0]>'<|, 'g'>)
        printf('%<d|5d|-4d|05d|+d> %s', <int>::BIGINT, <text>); printf('%<.2f|g|10.3e>', <real> + 0)
        format('{}: {:<≻6|≺3|^7>}', <int>::BIGINT, <text>); <texts>[<small>]; hex(<int>::BIGINT)
        array_to_string(<texts>, '<,|>'); (<json> -≻≻ <path>); json_type(<json>); <json>::VARCHAR
        <left|right>_grapheme(<text>, <small>); substring_grapheme(<text>, <small>, <small>)
        overlay(<text> PLACING <text> FROM <1|2|9> FOR <0|1|3>); to_base(abs(<int>)::BIGINT, <2|36>)
        bin(<int>::BIGINT); url_decode(url_encode(<text>)); parse_filename(<text>); <map>::VARCHAR
        json_<pretty|structure>(<json>)::VARCHAR; json_value(<json>, <path>); typeof(<decimal>)
        format_bytes(<int>::BIGINT % 100000 * 999); bar(<real>, -10, 50, 7)
    """),
    "time": forms(f"""
        (<time> <+|-> <span>); (<date> + <span>); <date>::TIMESTAMP
        date_trunc('<{PARTS}>', <time>); <greatest|least>(<time>, <time>)
        time_bucket(INTERVAL <1|7|90> <SECOND|MINUTE|DAY|MONTH>, <time>)
        epoch_ms(<int>::BIGINT % 100000 * 1234567); TRY_CAST(<time>::VARCHAR AS TIMESTAMP)
        try_strptime(strftime(<time>, '%d/%m/%Y %H.%M'), '%d/%m/%Y %H.%M')
        timezone('UTC', timezone('<Europe/Paris|America/New_York|Asia/Kolkata>', <time>))
        make_timestamp(2024, 2, 20 + <small>, 3, 4, 5.25); date_add(<time>, <span>)
        to_timestamp(<eighths>)::TIMESTAMP
        time_bucket(INTERVAL <5|45> <MINUTE|HOUR>, <time>, <time>)
    """),
    "date": forms("""
        <time>::DATE; (<date> <+|-> <small>); last_day(<date>); <greatest|least>(<date>, <date>)
        make_date(2000 + <small>, 6 + <small>, 20 + <small>); TRY_CAST(<text> AS DATE)
    """),
    "span": forms("""
        (<time> - <time>); age(<time>, <time>); (<span> <+|-> <span>); (<span> * <small>)
        (- <span>); to_<seconds|minutes|hours|days|weeks|months|years>(<small>)
        normalized_interval(<span>); (<span> / <2|7|(-3)>); date_trunc('<day|hour|month>', <span>)
    """),
    "ints": forms("""
        [<int>::BIGINT, <int>::BIGINT]; list_concat(<ints>, <ints>); (<ints> || <ints>)
        list_<sort|reverse|reverse_sort>(<ints>); list_sort(list_distinct(<ints>))
        <ints>[<small>:<small>]; list_append(<ints>, <int>::BIGINT); flatten([<ints>, <ints>])
        list_transform(<ints>, lambda e: e + <int>::BIGINT); range(<small>, <small>)
        list_filter(<ints>, lambda e: e ≻ <int>); [length(e) FOR e IN <texts> IF e != <text>]
        TRY_CAST(<texts> AS BIGINT[])
        array_pop_<back|front>(<ints>); list_grade_up(list_sort(<ints>)); map_values(<map>)
        list_sort(list_intersect(<ints>, <ints>)); list_resize(<ints>, <0|2|5>, <int>::BIGINT)
        list_select(<ints>, [<1|-1|4>, 2]); <ints>[<1|2|-1>:<1|-1|5>:<2|-1>]
        list_sort(<ints>, '<ASC|DESC>', 'NULLS <FIRST|LAST>')
        from_json(to_json(<ints>), '["BIGINT"]')
    """),
    "texts": forms("""
        string_split(<text>, '<,| |a|>'); [<text>, <text>]; list_sort(<texts>); <ints>::VARCHAR[]
        <regexp_extract_all|string_split_regex>(<text>, <pattern>); json_keys(<json>)
        list_prepend(<text>, <texts>); list_transform(<texts>, lambda e: e || <text>)
        map_keys(<map>); json_extract_string(<json>, '$.<a|b>[*]')::VARCHAR[]
        string_split(<text>, <text>)
    """),
    "person": forms("""
        {'name': <text>, 'age': <int>::BIGINT}; struct_pack(name := <text>, age := 1::BIGINT)
        [<person>, <person>][<small>]; map(['a', 'b'], [<person>, <person>])[<text>]
        struct_update(<person>, age := <int>::BIGINT)
        to_json(<person>)::STRUCT(name VARCHAR, age BIGINT)
    """),
    "json": forms("""
        json_extract(<json>, <path>); to_json(<ints>); to_json(<person>); to_json(<text>)
        json_object('a', <int>::BIGINT, 'b', <json>); json_array(<text>, <bool>, <json>)
        to_json(<map>); to_json(map_entries(<map>))
    """),
}

FALLIBLE = forms("""
    CAST(<text> AS <INTEGER|DOUBLE|BOOLEAN|DATE>); CAST(<number> AS <TINYINT|DECIMAL(4, 2)>)
    (<int>::BIGINT * 92233720368547758); (<int>::BIGINT + 9223372036854775000); <sqrt|ln>(<real>)
    (<number> </|//|%> <number>); make_date(2023, 2, 27 + <small>); (<int>::BIGINT ≺≺ <small>)
""")

# `<rows>` is DISTINCT or nothing; `<order>` is an ORDER BY that leaves no ties.
AGGREGATES = {
    "bool": forms("<bool_and|bool_or|min|max>(<bool>)"),
    "int": forms("""
        count(*); count(<rows> <any>); sum(<rows> <int>); count_if(<bool>); <min|max>(<int>)
        <bit_and|bit_or|bit_xor>(<rows> <int>)
        quantile_disc(<int>, <0|0.25|0.5|0.9|1>)
        percentile_disc(<0.25|0.5>) WITHIN GROUP (ORDER BY <int> <|DESC>)
    """),
    "real": forms("<min|max>(<real>); sum(<rows> <eighths>); median(<eighths>)"),
    "decimal": forms("<min|max|sum>(<rows> <decimal>); quantile_disc(<decimal>, 0.5)"),
    "text": forms("<min|max|median>(<text>); string_agg(<text>, '<,|é|>' <order>)"),
    "time": forms("<min|max>(<time>); quantile_disc(<time>, 0.75)"),
    "date": forms("<min|max>(<date>)"),
    "span": [],
    "ints": forms("list(<int> <order>); <min|max>(<ints>); <min|max>(<int>, 3)"),
    "texts": forms("list(<text> <order>); <min|max>(<texts>)"),
    "person": forms("<min|max>(<person>)"),
    "json": [],
}
ANY_AGGREGATE = forms(
    "<first|last|any_value>(<same> <order>); arg_<min|max><|_null>(<same>, <rank>)"
)

# Their last digits depend on the order of the rows, so nothing is computed from them.
ROUNDED_AGGREGATES = forms("""
    avg(<rows> <eighths>); avg(<decimal>); <fsum|favg>(<eighths>); entropy(<int>); mad(<eighths>)
    <var_samp|var_pop|stddev_samp|stddev_pop|sem>(<rows> <eighths>); histogram(<text>)
    <covar_pop|covar_samp|corr>(<eighths>, <eighths>)
    regr_<count|avgx|avgy|sxx|sxy|syy|slope|intercept>(<eighths>, <eighths>)
    median(<decimal>); median(<time>); avg(<time>); arg_<min|max>(<int>, <rank>, 2)
    quantile_cont(<eighths>, <0.1|0.5|[0.25, 0.75]>)
    percentile_cont(0.3) WITHIN GROUP (ORDER BY <eighths> <|DESC>)
""")

# Kinds that are only arguments.
HELPERS = {
    "small": forms("<0|1|2|3|5|(-1)|(-2)>; (<int> % 5)::INTEGER"),
    "eighths": forms("(TRY_CAST(<real> * 8 AS SMALLINT) / 8); (<int> % 1000)::DOUBLE"),
    "path": forms("'<$.a|$.b|$.a.b|$.a[0]|$.b[#-1]|$[1]|a|/a/c|$>'"),
    "pattern": [r"'a+'", r"'^\w+'", "'(a|b)c?'", r"'\s'", "'[^a-z]'", "'.$'", r"'\d*'", "'(?i)É'"],
    "map": forms("""
        map(['a', 'acme'], [<int>::BIGINT, <int>::BIGINT])
        (list_histogram(<texts>)::MAP(VARCHAR, BIGINT))
        map_concat(MAP {'a': 1::BIGINT, 'b': 2}, MAP {'a': <int>::BIGINT})
    """),
    "number": forms("<int>; <real>; <decimal>"),
}
