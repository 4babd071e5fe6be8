#include "sql/function/families.h"

const FunctionFamily *function_family(size_t index) {
    // clang-format off
    static const FunctionFamily *const families[] = {
        &comparison_functions,
        &membership_functions,
        &conditional_functions,
        &arithmetic_functions,
        &rounding_functions,
        &mathematics_functions,
        &exact_functions,
        &trigonometry_functions,
        &bit_functions,
        &text_join_functions,
        &text_slice_functions,
        &text_letter_functions,
        &text_search_functions,
        &text_like_functions,
        &text_regex_functions,
        &text_similarity_functions,
        &text_format_functions,
        &text_path_functions,
        &text_hash_functions,
        &text_encoding_functions,
        &time_operator_functions,
        &time_bucket_functions,
        &time_part_functions,
        &time_measure_functions,
        &time_make_functions,
        &time_formatted_functions,
        &list_make_functions,
        &list_slice_functions,
        &list_search_functions,
        &list_lambda_functions,
        &list_summary_functions,
        &struct_functions,
        &map_functions,
        &json_read_functions,
        &json_make_functions,
        &json_merge_functions,
        &json_structure_functions,
        &record_functions,
    };
    // clang-format on
    return index < COUNT_OF(families) ? families[index] : NULL;
}
