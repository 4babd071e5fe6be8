// families.h: every family of functions. To add one, declare it here and list it in families.c.
#ifndef SQL_FUNCTION_FAMILIES_H
#define SQL_FUNCTION_FAMILIES_H

#include "sql/function.h"

extern const FunctionFamily comparison_functions;
extern const FunctionFamily membership_functions;
extern const FunctionFamily conditional_functions;
extern const FunctionFamily arithmetic_functions;
extern const FunctionFamily rounding_functions;
extern const FunctionFamily mathematics_functions;
extern const FunctionFamily exact_functions;
extern const FunctionFamily trigonometry_functions;
extern const FunctionFamily bit_functions;
extern const FunctionFamily text_join_functions;
extern const FunctionFamily text_slice_functions;
extern const FunctionFamily text_letter_functions;
extern const FunctionFamily text_search_functions;
extern const FunctionFamily text_like_functions;
extern const FunctionFamily text_regex_functions;
extern const FunctionFamily text_similarity_functions;
extern const FunctionFamily text_format_functions;
extern const FunctionFamily text_path_functions;
extern const FunctionFamily text_hash_functions;
extern const FunctionFamily text_encoding_functions;
extern const FunctionFamily time_operator_functions;
extern const FunctionFamily time_bucket_functions;
extern const FunctionFamily time_part_functions;
extern const FunctionFamily time_measure_functions;
extern const FunctionFamily time_make_functions;
extern const FunctionFamily time_formatted_functions;
extern const FunctionFamily list_make_functions;
extern const FunctionFamily list_slice_functions;
extern const FunctionFamily list_search_functions;
extern const FunctionFamily list_lambda_functions;
extern const FunctionFamily list_summary_functions;
extern const FunctionFamily struct_functions;
extern const FunctionFamily map_functions;
extern const FunctionFamily json_read_functions;
extern const FunctionFamily json_make_functions;
extern const FunctionFamily json_merge_functions;
extern const FunctionFamily json_structure_functions;
extern const FunctionFamily record_functions;

#endif
