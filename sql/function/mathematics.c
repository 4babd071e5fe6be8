// Functions of doubles. Outside its domain each gives NaN or an infinity, and fails no row.
#include <math.h>

#include "sql/function/families.h"
#include "sql/function/numeric.h"

bool real_run(Call *call, Error *error) {
    (void)error;
    RealFunction real = *(const RealFunction *)call->settings;
    const Vector *given = call->arguments;
    double *results = call->result->doubles;
    FOR_SELECTED (row, call->selection) {
        results[row] = real.of_one != NULL
                           ? real.of_one(given[0].doubles[row])
                           : real.of_two(given[0].doubles[row], given[1].doubles[row]);
    }
    call_narrow_floats(call);
    return true;
}

bool real_pi(Call *call, Error *error) {
    (void)error;
    FOR_SELECTED (row, call->selection) {
        call->result->doubles[row] = M_PI;
    }
    return true;
}

static double real_logarithm(double base, double x) {
    return log10(x) / log10(base);
}

static double real_log_gamma(double x) {
    int sign; // `lgamma` would keep it in a global.
    return lgamma_r(x, &sign);
}

double real_cotangent(double x) {
    return 1 / tan(x);
}

double real_degrees(double radians) {
    return radians * (180 / M_PI);
}

double real_radians(double degrees) {
    return degrees * (M_PI / 180);
}

static double real_even(double x) {
    double whole = ceil(fabs(x));
    if (isfinite(whole)) whole += fmod(whole, 2);
    return copysign(whole, x);
}

static double real_floored_quotient(double left, double right) {
    return floor(left / right);
}

static double real_floored_remainder(double left, double right) {
    double rest = fmod(left, right);
    if (rest == 0) return 0; // Never -0.0.
    return (rest < 0) != (right < 0) ? rest + right : rest;
}

static double real_next_float(double from, double toward) {
    return nextafterf((float)from, (float)toward);
}

typedef enum { REAL_NAN, REAL_INFINITE, REAL_FINITE, REAL_SIGNED } RealTest;

static bool real_test(Call *call, Error *error) {
    (void)error;
    FOR_SELECTED (row, call->selection) {
        double x = call->arguments[0].doubles[row];
        bool answers[] = {[REAL_NAN] = isnan(x),
                          [REAL_INFINITE] = isinf(x),
                          [REAL_FINITE] = isfinite(x),
                          [REAL_SIGNED] = signbit(x)};
        call->result->booleans[row] = answers[call->function->variant];
    }
    return true;
}

static bool real_sign(Call *call, Error *error) {
    (void)error;
    FOR_SELECTED (row, call->selection) {
        double x = call->arguments[0].doubles[row];
        call->result->integers[row] = (x > 0) - (x < 0);
    }
    return true;
}

// clang-format off
#define TESTS(test) {TYPE_DOUBLE}, TYPE_BOOLEAN, real_test, .variant = (test)

static const Function mathematics_rows[] = {
    {"even", OF_ONE(real_even),
     .manual = {"x", "The next even number, away from zero.", "even(2.1)", "4.0"}},
    {"sign", {TYPE_DOUBLE}, TYPE_TINYINT, real_sign,
     .manual = {"x", "-1, 0 or 1.", "sign(-7.5)", "-1"}},
    {"fdiv", OF_TWO(real_floored_quotient),
     .manual = {"a, b", "The quotient, rounded down.", "fdiv(-7, 2)", "-4.0"}},
    {"fdiv", OF_TWO_AS(TYPE_FLOAT, real_floored_quotient)},
    {"fmod", OF_TWO(real_floored_remainder),
     .manual = {"a, b", "The remainder, with the sign of b.", "fmod(-7, 2)", "1.0"}},
    {"fmod", OF_TWO_AS(TYPE_FLOAT, real_floored_remainder)},
    {"pow,power,^,**", OF_TWO(pow),
     .manual = {"x, y", "x to the power of y.", "pow(2, 10)", "1024.0"}},
    {"sqrt", OF_ONE(sqrt), .manual = {"x", "The square root.", "sqrt(6.25)", "2.5"}},
    {"cbrt", OF_ONE(cbrt), .manual = {"x", "The cube root.", "cbrt(-8)", "-2.0"}},
    {"exp", OF_ONE(exp), .manual = {"x", "e to the power of x.", "exp(0)", "1.0"}},
    {"ln", OF_ONE(log), .manual = {"x", "The natural logarithm.", "ln(1)", "0.0"}},
    {"log2", OF_ONE(log2), .manual = {"x", "The logarithm to base 2.", "log2(8)", "3.0"}},
    {"log10,log", OF_ONE(log10), .manual = {"x", "The logarithm to base 10.", "log10(100)", "2.0"}},
    {"log", OF_TWO(real_logarithm),
     .manual = {"base, x", "The logarithm to any base.", "log(100, 10)", "0.5"}},
    {"gamma", OF_ONE(tgamma),
     .manual = {"x", "The gamma function: the factorial of x - 1.", "gamma(5)", "24.0"}},
    {"lgamma", OF_ONE(real_log_gamma),
     .manual = {"x", "The natural logarithm of the gamma function.", "lgamma(2)", "0.0"}},
    {"nextafter", OF_TWO(nextafter),
     .manual = {"x, toward", "The next value after x, in that direction.",
                "nextafter(1, 2)", "1.0000000000000002"}},
    {"nextafter", OF_TWO_AS(TYPE_FLOAT, real_next_float)},
    {"isnan", TESTS(REAL_NAN), .manual = {"x", "Whether it is NaN.", "isnan(0 / 0)", "true"}},
    {"isinf", TESTS(REAL_INFINITE),
     .manual = {"x", "Whether it is an infinity.", "isinf(1 / 0)", "true"}},
    {"isfinite", TESTS(REAL_FINITE),
     .manual = {"x", "Whether it is neither NaN nor an infinity.", "isfinite(1.5)", "true"}},
    {"signbit", TESTS(REAL_SIGNED),
     .manual = {"x", "Whether its sign is minus, as that of -0.0 is.", "signbit(-2)", "true"}},
};

static const Function trigonometry_rows[] = {
    {"pi", .result = TYPE_DOUBLE, .run = real_pi,
     .manual = {"", "Half a turn, in radians.", "pi()", "3.141592653589793"}},
    {"degrees", OF_ONE(real_degrees),
     .manual = {"radians", "The angle in degrees.", "degrees(pi())", "180.0"}},
    {"radians", OF_ONE(real_radians),
     .manual = {"degrees", "The angle in radians.", "radians(90)", "1.5707963267948966"}},
    {"sin", OF_ONE(sin), .manual = {"radians", "The sine.", "sin(pi() / 2)", "1.0"}},
    {"cos", OF_ONE(cos), .manual = {"radians", "The cosine.", "cos(pi())", "-1.0"}},
    {"tan", OF_ONE(tan), .manual = {"radians", "The tangent.", "round(tan(1), 4)", "1.5574"}},
    {"cot", OF_ONE(real_cotangent),
     .manual = {"radians", "The cotangent.", "round(cot(1), 4)", "0.6421"}},
    {"asin", OF_ONE(asin), .manual = {"x", "The inverse sine.", "degrees(asin(1))", "90.0"}},
    {"acos", OF_ONE(acos), .manual = {"x", "The inverse cosine.", "degrees(acos(-1))", "180.0"}},
    {"atan", OF_ONE(atan), .manual = {"x", "The inverse tangent.", "degrees(atan(1))", "45.0"}},
    {"atan2", OF_TWO(atan2),
     .manual = {"y, x", "The angle of the point (x, y).", "degrees(atan2(1, -1))", "135.0"}},
    {"sinh", OF_ONE(sinh), .manual = {"x", "The hyperbolic sine.", "round(sinh(1), 4)", "1.1752"}},
    {"cosh", OF_ONE(cosh), .manual = {"x", "The hyperbolic cosine.", "cosh(0)", "1.0"}},
    {"tanh", OF_ONE(tanh), .manual = {"x", "The hyperbolic tangent.", "tanh(100)", "1.0"}},
    {"asinh", OF_ONE(asinh),
     .manual = {"x", "The inverse hyperbolic sine.", "round(asinh(1), 4)", "0.8814"}},
    {"acosh", OF_ONE(acosh), .manual = {"x", "The inverse hyperbolic cosine.", "acosh(1)", "0.0"}},
    {"atanh", OF_ONE(atanh), .manual = {"x", "The inverse hyperbolic tangent.", "atanh(1)", "inf"}},
};
// clang-format on

const FunctionFamily mathematics_functions = {"Mathematics", mathematics_rows,
                                              COUNT_OF(mathematics_rows)};
const FunctionFamily trigonometry_functions = {"Trigonometry", trigonometry_rows,
                                               COUNT_OF(trigonometry_rows)};
