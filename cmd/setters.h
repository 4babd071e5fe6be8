// setters.h: how each option's value is checked and put into a command. The table in options.c
// names one of these in each row.
#ifndef CMD_SETTERS_H
#define CMD_SETTERS_H

#include "cmd/options.h"

typedef bool Setter(Command *command, const Option *option, const char *value, Error *error);

Setter set_flag, set_text, set_duration, set_switch, set_verb, set_from, add_input, add_column,
    set_envelope, set_format, set_delimiter, set_decimal_mark, set_date_order, set_header,
    set_skip_lines, set_bound, set_watermark_delay, set_max_future, set_emit_every, set_on_error,
    set_output, set_milliseconds, set_kafka_setting, read_kafka_settings, add_sink_setting,
    set_topic_count, set_limit, set_address, add_origin, set_cleanup_policy, set_job, set_cluster,
    set_workers, set_state_memory, set_chunk_bytes, add_adoption, add_script, refuse_extensions,
    set_structure, set_source_serializer;

#endif
