#include "sql/function/families.h"

const FunctionFamily *function_family(size_t index) {
    // clang-format off
    static const FunctionFamily *const families[] = {
        &comparison_functions,
        &membership_functions,
        &conditional_functions,
        &arithmetic_functions,
    };
    // clang-format on
    return index < COUNT_OF(families) ? families[index] : NULL;
}
