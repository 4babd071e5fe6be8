// Functions of numbers. Those that give a DOUBLE follow IEEE 754: NaN or an infinity, never a
// failure.
#include <math.h>

#include "base/hash.h"
#include "base/value/decimal.h"
#include "sql/function/catalog.h"
#include "sql/function/numeric.h"
#include "sql/ksql/common.h"

// One step of Newton's method takes out the last-digit error that some C libraries leave.
static double cube_root(double value) {
    double root = cbrt(value), square = root * root;
    if (!isnormal(value) || !isfinite(square * root)) return root;
    double excess = fma(square, root, -value) + fma(root, root, -square) * root;
    return root - excess / (3 * square);
}

static double logarithm(double base, double value) {
    return base <= 0 || base == 1 ? NAN : log(value) / log(base);
}

// Unlike C's, Java's power of 1 or -1 is NaN when the exponent is not finite.
static double power(double base, double exponent) {
    return fabs(base) == 1 && !isfinite(exponent) ? NAN : pow(base, exponent);
}

static bool random_rows(Call *call, Error *error) {
    (void)error;
    uint64_t state = hash_random_seed();
    FOR_SELECTED (row, call->selection) {
        state += HASH_GOLDEN;
        uint64_t bits = hash_mix(hash_mix(state, state ^ HASH_GOLDEN), HASH_GOLDEN);
        call->result->doubles[row] = (double)(bits >> 11) * 0x1p-53;
    }
    return true;
}

static void absolute_row(Call *call, uint32_t row) {
    const Vector *from = call->arguments;
    const Type *type = from->type;
    size_t count = decimal_word_count(type);
    uint64_t *to = vector_words(call->result, row);
    if (type->kind == TYPE_DOUBLE) {
        call->result->doubles[row] = fabs(from->doubles[row]);
    } else if (!decimal_is_negative(vector_words(from, row), count)) {
        memcpy(to, vector_words(from, row), type->width);
    } else if (count == 1) {
        call->result->integers[row] = ksql_wrap_integer(type->kind, 0 - from->words[row]);
    } else if (!decimal_negate(to, vector_words(from, row), count)) {
        call_fail(call, row, ERROR_RANGE, "the result is out of range");
    }
}

static void sign_row(Call *call, uint32_t row) {
    const Vector *from = call->arguments;
    call->result->integers[row] =
        from->type->kind == TYPE_DOUBLE
            ? (from->doubles[row] > 0) - (from->doubles[row] < 0)
            : decimal_sign(vector_words(from, row), decimal_word_count(from->type));
}

// The variant is the sign of the comparison that wins.
static bool extreme_row(Call *call, uint32_t row, Error *error) {
    const Vector *best = call->arguments;
    for (const Vector *next = best + 1; next < call->arguments + call->argument_count; next++) {
        if (next->nulls[row]) continue;
        if (best->nulls[row] || ksql_order(next, row, best, row) * call->function->variant > 0) {
            best = next;
        }
    }
    return vector_copy_value(call->result, row, best, row, call->arena, error);
}

static bool extreme_bind_decimals(Binding *binding, Error *error) {
    return binding->result->kind != TYPE_DECIMAL || ksql_bind_alike(binding, error);
}

// 0 if the unit is unknown.
static double earth_radius(Bytes unit) {
    if (bytes_trim(unit).size == 0) return 6371;
    if (names_include("km,kilometer,kilometers,kilometre,kilometres", unit)) return 6371;
    return names_include("mi,mile,miles", unit) ? 3959 : 0;
}

static double haversine(double angle) {
    double sine = sin(real_radians(angle) / 2);
    return sine * sine;
}

static void geo_distance_row(Call *call, uint32_t row) {
    const Vector *given = call->arguments;
    double place[4]; // Two latitudes, each with its longitude.
    for (size_t at = 0; at < COUNT_OF(place); at++) {
        if (given[at].nulls[row] || fabs(given[at].doubles[row]) > (at % 2 == 0 ? 90 : 180)) {
            call_fail(call, row, ERROR_RANGE,
                      "a latitude must be within 90 degrees of 0, and a longitude within 180");
            return;
        }
        place[at] = given[at].doubles[row];
    }
    bool has_unit = call->argument_count > 4 && !given[4].nulls[row];
    double radius = earth_radius(has_unit ? given[4].texts[row] : BYTES(""));
    if (radius == 0) call_fail(call, row, ERROR_RANGE, "the unit must be 'km' or 'mi'");
    double across =
        haversine(place[3] - place[1]) * cos(real_radians(place[0])) * cos(real_radians(place[2]));
    call->result->doubles[row] = 2 * asin(sqrt(haversine(place[2] - place[0]) + across)) * radius;
}

// clang-format off
#define EXTREME_OF(kind, sign) \
    {kind}, .run = EACH_ROW(extreme_row), .bind = extreme_bind_decimals, .variant = (sign), \
    .variadic = true, .sees_nulls = true
#define OTHER_EXTREMES(name, sign) \
    {name, EXTREME_OF(TYPE_BIGINT, sign)}, {name, EXTREME_OF(TYPE_DECIMAL, sign)}, \
    {name, EXTREME_OF(TYPE_DOUBLE, sign)}, {name, EXTREME_OF(TYPE_DATE, sign)}, \
    {name, EXTREME_OF(TYPE_TIME, sign)}, {name, EXTREME_OF(TYPE_TIMESTAMP, sign)}, \
    {name, EXTREME_OF(TYPE_TEXT, sign)}, {name, EXTREME_OF(TYPE_BLOB, sign)}

static const Function math_rows[] = {
    {"abs", {TAKES_ANY}, .run = COMPUTES(absolute_row), .bind = ksql_bind_number,
     .manual = {"number", "Its magnitude, in its own type.", "ABS(-1.50)", "1.50"}},
    {"sign", {TAKES_ANY}, TYPE_INTEGER, COMPUTES(sign_row), .bind = ksql_bind_number,
     .manual = {"number", "-1, 0 or 1.", "SIGN(-0.5)", "-1"}},
    {"greatest", EXTREME_OF(TYPE_INTEGER, 1),
     .manual = {"value, ...", "The greatest that is not NULL.", "GREATEST(1, NULL, 3)", "3"}},
    OTHER_EXTREMES("greatest", 1),
    {"least", EXTREME_OF(TYPE_INTEGER, -1),
     .manual = {"value, ...", "The least that is not NULL.", "LEAST('b', 'a')", "a"}},
    OTHER_EXTREMES("least", -1),
    {"sqrt", OF_ONE(sqrt), .manual = {"number", "The square root.", "SQRT(-1)", "NaN"}},
    {"cbrt", OF_ONE(cube_root), .manual = {"number", "The cube root.", "CBRT(27)", "3.0"}},
    {"power", OF_TWO(power), .manual = {"x, y", "x to the power y.", "POWER(10, 7)", "1.0E7"}},
    {"exp", OF_ONE(exp), .manual = {"number", "e to this power.", "EXP(0)", "1.0"}},
    {"ln", OF_ONE(log), .manual = {"number", "The natural logarithm.", "LN(0)", "-Infinity"}},
    {"log", OF_TWO(logarithm),
     .manual = {"[base, ]number", "The logarithm; by default the natural one.", "LOG(2, 8)", "3.0"}},
    {"log", OF_ONE(log)},
    {"sin", OF_ONE(sin), .manual = {"radians", "The sine.", "SIN(0)", "0.0"}},
    {"cos", OF_ONE(cos), .manual = {"radians", "The cosine.", "COS(PI())", "-1.0"}},
    {"tan", OF_ONE(tan), .manual = {"radians", "The tangent.", "ROUND(TAN(1), 3)", "1.557"}},
    {"cot", OF_ONE(real_cotangent), .manual = {"radians", "The cotangent.", "COT(0)", "Infinity"}},
    {"asin", OF_ONE(asin), .manual = {"number", "The arcsine.", "DEGREES(ASIN(1))", "90.0"}},
    {"acos", OF_ONE(acos), .manual = {"number", "The arccosine.", "ACOS(1)", "0.0"}},
    {"atan", OF_ONE(atan), .manual = {"number", "The arctangent.", "DEGREES(ATAN(1))", "45.0"}},
    {"atan2", OF_TWO(atan2),
     .manual = {"y, x", "The angle of the point (x, y).", "DEGREES(ATAN2(1, 0))", "90.0"}},
    {"sinh", OF_ONE(sinh), .manual = {"number", "The hyperbolic sine.", "ROUND(SINH(1), 3)", "1.175"}},
    {"cosh", OF_ONE(cosh), .manual = {"number", "The hyperbolic cosine.", "COSH(0)", "1.0"}},
    {"tanh", OF_ONE(tanh), .manual = {"number", "The hyperbolic tangent.", "TANH(99)", "1.0"}},
    {"degrees", OF_ONE(real_degrees),
     .manual = {"radians", "In degrees.", "DEGREES(PI())", "180.0"}},
    {"radians", OF_ONE(real_radians),
     .manual = {"degrees", "In radians.", "RADIANS(90)", "1.5707963267948966"}},
    {"pi", {0}, TYPE_DOUBLE, real_pi, .manual = {"", "Pi.", "PI()", "3.141592653589793"}},
    {"random", {0}, TYPE_DOUBLE, random_rows, .varies = true,
     .manual = {"", "A number from 0 up to 1, new in each call.", "RANDOM() < 1", "true"}},
    {"geo_distance", {TYPE_DOUBLE, TYPE_DOUBLE, TYPE_DOUBLE, TYPE_DOUBLE, TYPE_TEXT}, TYPE_DOUBLE,
     COMPUTES(geo_distance_row), .optional_count = 1, .sees_nulls = true,
     .manual = {"lat1, lon1, lat2, lon2[, unit]", "The great-circle distance in 'km', or in 'mi'.",
                "ROUND(GEO_DISTANCE(0, 0, 0, 90))", "10008"}},
};
// clang-format on

KSQL_FAMILY(ksql_math_functions, "Numbers", math_rows);
