#include "cmd/options.h"

#include "cmd/setters.h"

#define STRUCTURE_OPTION(name, options, values, help) \
    {options, values, READERS, set_structure, STRUCTURE_##name, help},
#define FOR(verb) (1U << VERB_##verb)
#define SERVICES (FOR(RUN) | FOR(SERVE))
#define READERS (FOR(QUERY) | FOR(DESCRIBE))
#define LISTENERS (SERVICES | FOR(QUERY))
#define CATALOGS (SERVICES | FOR(SHELL)) // Which run statements.
#define ENGINES (READERS | CATALOGS)
#define CLIENTS (ENGINES | FOR(CHECK)) // Of Kafka.
#define HEADING(title) \
    { .help = (title) }
#define SETTING(member) offsetof(Command, settings.member)

static const Option options[] = {
    HEADING("Sources"),
    {"from", "SOURCE", READERS, set_from, 0,
     "kafka://HOST:PORT/TOPIC, a file, a folder, a glob, or - for standard input"},
    {"table", "NAME=SOURCE", READERS, add_input, true, "a table to look rows up in"},
    {"stream", "NAME=SOURCE", READERS, add_input, false, "a second stream, for an interval join"},
    {"follow", NULL, READERS, set_flag, SETTING(follow),
     "keep reading; otherwise the ends are fixed at the start"},
    {"start,backfill-start-time,backfill-start-offsets", "WHERE", READERS, set_bound,
     SETTING(start),
     "earliest (the default), latest, a time, '1 hour ago', or PARTITION:OFFSET,..."},
    {"end,backfill-end-time,backfill-end-offsets", "WHERE", READERS, set_bound, SETTING(end),
     "a time or offsets to stop before"},

    HEADING("Formats, where the bytes do not tell"),
    {"schema-registry", "URL", CLIENTS, set_text, SETTING(registry_url),
     "for framed Avro and Protobuf; it takes WEIR_SCHEMA_REGISTRY_USER, _PASSWORD, _TOKEN, _CA, "
     "_CERT and _KEY"},
    {"schema", "FILE", READERS, set_text, SETTING(schema_path),
     "an .avsc or a .proto, for Avro or Protobuf with no frame"},
    {"schema-message", "NAME", READERS, set_text, SETTING(schema_message),
     "which of the .proto file's messages the records are"},
    {"format", "json|avro|protobuf|csv|tsv", READERS, set_format, 0, "instead of detecting it"},
    {"envelope", "debezium|maxwell|canal|waevent", READERS, set_envelope, 0,
     "the records are changes to a database's rows"},
    {"primary-key", "NAME,...", READERS, set_text, SETTING(primary_key),
     "the key of those rows, instead of what each record says"},
    {"column", "NAME=TYPE", READERS, add_column, 0, "instead of the sampled type; may be repeated"},
    {"delimiter", "CHARACTER", READERS, set_delimiter, 0, "between a CSV file's cells"},
    {"decimal-mark", ".|,", READERS, set_decimal_mark, 0, "in a CSV file's numbers"},
    {"date-order", "dmy|mdy", READERS, set_date_order, 0,
     "for a CSV file's dates such as 03/04/2026"},
    {"header", "yes|no", READERS, set_header, 0,
     "whether a CSV file's first row names its columns"},
    {"skip-lines", "N", READERS, set_skip_lines, 0, "lines before a CSV file's table"},

    HEADING("Time"),
    {"watermark-delay", "DURATION", READERS, set_watermark_delay, 0,
     "how far out of order rows may come; 5s when following, else no row is late"},
    {"idle-partition-timeout", "DURATION", READERS, set_duration, SETTING(idle_timeout_us),
     "a partition that is quiet for so long stops holding windows back"},
    {"max-future", "DURATION|off", READERS, set_max_future, 0,
     "a row stamped further ahead of the clock moves no watermark; default 1m"},
    {"emit-every", "DURATION", READERS, set_emit_every, SETTING(emit_every_us),
     "how often a GROUP BY with no window gives its changed groups; default 2s"},
    {"late-to", "SINK", READERS, set_text, SETTING(late_path), "keeps late records there"},

    HEADING("Results"),
    {"rules", "standard|ksql", READERS, set_switch, SETTING(ksql_rules),
     "whose SQL a --from query is: DuckDB's, the default, or ksqlDB's"},
    {"to", "SINK", READERS, set_text, SETTING(sink.uri),
     "kafka://HOST:PORT/TOPIC or a file; default: standard output"},
    {"output", "json|csv|table|avro", CLIENTS, set_output, 0,
     "default: what a file's ending says, or else JSON"},
    {"on-error", "fail|skip", ENGINES, set_on_error, SETTING(skip_bad_records),
     "for a record that cannot be decoded or computed; default fail"},
    {"dead-letter", "SINK", ENGINES, set_text, SETTING(dead_letter_path),
     "keeps bad records there, and makes skip the default"},
    {"progress-interval", "DURATION", READERS, set_duration,
     offsetof(Command, progress_interval_us), "reports progress as JSON lines on standard error"},
    {"quiet", NULL, ENGINES | FOR(TEST), set_flag, offsetof(Command, quiet),
     "prints only rows, warnings and errors"},

    HEADING("Messages, for --to a topic"),
    STRUCTURE_SETTINGS(STRUCTURE_OPTION) // Each is a property of WITH too.
    {"source-serializer", "Confluent|Striim", READERS, set_source_serializer,
     SETTING(reads_length_frames), "For reading, where that differs."},

    HEADING("Exactly once"),
    {"checkpoint", "DIR", READERS, set_text, SETTING(commit.path),
     "keeps the job's place and state there, and resumes from it after any stop"},
    {"commit-interval", "DURATION", ENGINES, set_milliseconds, SETTING(commit.interval_ms),
     "default 1s"},
    {"job", "NAME", READERS, set_job, 0,
     "names its consumer group and transactions; by default random, and kept in the checkpoint"},

    HEADING("Kafka"),
    {"F", "FILE", CLIENTS, read_kafka_settings, 0,
     "a file of client settings, as kcat and Java take them"},
    {"X", "NAME=VALUE", CLIENTS, set_kafka_setting, 0, "one client setting; `-X help` lists them"},
    {"to-F", "FILE", READERS, set_text, offsetof(Command, sink_kafka_path),
     "settings for the sink's cluster, in place of those two"},
    {"to-X", "NAME=VALUE", READERS, add_sink_setting, 0, "one setting for the sink alone"},
    {"to-schema-registry", "URL", READERS, set_text, SETTING(sink.registry_url),
     "for the sink's schemas; by default the source's"},
    {"partitions", "N", READERS, set_topic_count, SETTING(sink.partition_count),
     "for a sink topic that weir creates; by default the cluster's choice"},
    {"replicas", "N", READERS, set_topic_count, SETTING(sink.replica_count), "likewise"},
    {"cleanup-policy", "delete|compact|compact,delete", READERS, set_cleanup_policy, 0, "likewise"},
    {"broker-timeout", "DURATION", CLIENTS, set_milliseconds, SETTING(broker_timeout_ms),
     "how long to bear an outage; 5s at the start, then 5m, or for ever when following"},
    {"on-gap", "stop|continue", ENGINES, set_switch, SETTING(continue_on_gap),
     "when offsets that were to be read are gone; default stop"},

    HEADING("weir run and weir serve"),
    {"broker", "HOST:PORT", CATALOGS, set_text, offsetof(Command, brokers),
     "the Kafka cluster, for all but streams of files; several are separated by commas"},
    {"state-dir", "DIR", CATALOGS, set_text, offsetof(Command, service.state_path),
     "keeps the catalog and the queries' state, so that another run goes on from there"},
    {"until-caught-up", NULL, CATALOGS, set_flag, offsetof(Command, service.until_caught_up),
     "commit and exit once every query has reached the ends of its sources"},
    {"data-dir", "DIR", SERVICES, set_text, offsetof(Command, data_path),
     "the only folder that a PATH sent over HTTP may reach"},
    {"adopt", "QUERY=GROUP", CATALOGS, add_adoption, 0,
     "a new query, named by its id or its sink, starts from that consumer group's offsets"},

    HEADING("Clusters"),
    {"cluster", "NAME", SERVICES, set_cluster, 0,
     "shares the statements and the queries with every node that is given this name"},
    {"advertise", "ADDRESS", FOR(SERVE), set_address, offsetof(Command, advertised),
     "HOST:PORT, where other nodes reach this server; by default from --listen"},
    {"cluster-ca", "FILE", FOR(SERVE), set_text, offsetof(Command, node_authorities_path),
     "the authorities to trust for other nodes' HTTPS; by default the system's"},

    HEADING("weir serve"),
    {"listen", "ADDRESS", FOR(SERVE), set_address, offsetof(Command, server.address),
     "HOST:PORT; default 127.0.0.1:8088"},
    {"allow-origin", "URL", FOR(SERVE), add_origin, 0,
     "lets that site's pages send requests, and any client use its host's name"},
    {"max-connections", "N", FOR(SERVE), set_limit, offsetof(Command, server.connection_max),
     "default 4096"},
    {"max-push-queries", "N", FOR(SERVE), set_limit, offsetof(Command, api.push_query_max),
     "default 2000"},
    {"max-request-bytes", "N", FOR(SERVE), set_limit, offsetof(Command, server.body_bytes_max),
     "default 8388608"},
    {"request-timeout", "DURATION", FOR(SERVE), set_milliseconds,
     offsetof(Command, server.request_timeout_ms),
     "for a request to arrive, and for a client to take some of a reply; default 30s"},

    HEADING("weir shell"),
    {"execute,e", "SQL", FOR(SHELL), add_script, false,
     "or -e: runs these statements and exits; may be repeated"},
    {"file,f", "FILE", FOR(SHELL), add_script, true,
     "or -f: likewise for a file's; - is standard input"},
    {"user", "NAME", FOR(SHELL), set_text, offsetof(Command, shell.user),
     "for the server; the password comes from WEIR_PASSWORD, or is asked for"},
    {"server-ca", "FILE", FOR(SHELL), set_text, offsetof(Command, shell.authorities_path),
     "the authorities to trust for an https URL; by default the system's"},
    {"history", "FILE", FOR(SHELL), set_text, offsetof(Command, shell.history_path),
     "default ~/.weir_history"},

    HEADING("weir user"),
    {"read-only", NULL, FOR(USER), set_flag, offsetof(Command, is_read_only),
     "the user may query and look, and change nothing"},
    {"iterations", "N", FOR(USER), set_limit, offsetof(Command, iterations),
     "of the password's hash; default 600000"},

    HEADING("Metrics and access"),
    {"metrics", "ADDRESS", LISTENERS, set_address, offsetof(Command, metrics_address),
     "serves /metrics and /healthcheck there"},
    {"stuck-after", "DURATION", LISTENERS, set_milliseconds, offsetof(Command, api.stuck_after_ms),
     "a query that should move, and has not for so long, is stuck; default 10s"},
    {"users", "FILE", LISTENERS, set_text, offsetof(Command, users_path),
     "who may send requests; `weir user` makes its lines"},
    {"tls-cert", "FILE", LISTENERS, set_text, offsetof(Command, server_tls.certificate.path),
     "serve HTTPS with this PEM certificate, and its intermediates"},
    {"tls-key", "FILE", LISTENERS, set_text, offsetof(Command, server_tls.key.path),
     "its private key; default: in the same file"},
    {"no-auth", NULL, LISTENERS, set_flag, offsetof(Command, allows_anybody),
     "lets anybody in, also on an address that is not loopback"},

    HEADING("weir test"),
    {"sql-file,s", "FILE", FOR(TEST), set_text, offsetof(Command, rehearsal.statements),
     "or -s: the statements"},
    {"input-file,i", "FILE", FOR(TEST), set_text, offsetof(Command, rehearsal.inputs),
     "or -i: {\"inputs\":[...]}"},
    {"output-file,o", "FILE", FOR(TEST), set_text, offsetof(Command, rehearsal.outputs),
     "or -o: {\"outputs\":[...]}"},
    {"extension-dir,e", "DIR", FOR(TEST), refuse_extensions, 0,
     "or -e: refused, since weir runs no Java"},

    HEADING("Other"),
    {"workers", "N", ENGINES, set_workers, 0,
     "threads; by default one for each core that weir may use"},
    {"state-memory-mb", "N", ENGINES, set_state_memory, 0,
     "state beyond this goes to disk; by default half of the memory that weir may use"},
    {"spill-dir", "DIR", ENGINES, set_text, SETTING(spill_path),
     "where it goes without a checkpoint; by default $TMPDIR or /var/tmp"},
    {"chunk-bytes", "N", ENGINES, set_chunk_bytes, 0,
     "how much of a file a worker takes at a time"},
    {"help,h", NULL, READERS, set_verb, VERB_HELP, "this text"},
    {"version,V", NULL, READERS, set_verb, VERB_VERSION, "weir's version"},
};

_Static_assert(COUNT_OF(options) <= OPTIONS_MAX, "a set of options has a place for each");

const Option *option_at(size_t position) {
    return position < COUNT_OF(options) ? &options[position] : NULL;
}

Bytes option_name(const Option *option) {
    Bytes names = bytes_of(option->names), first;
    bytes_cut(&names, ',', &first);
    return first;
}

const char *option_dashes(Bytes name) {
    return name.size == 1 ? "-" : "--";
}

bool option_serves(const Option *option, Verb verb) {
    return (option->verbs & 1U << verb) != 0;
}

bool option_is_verb(const Option *option) {
    return option->apply == set_verb;
}
