#include "base/windowing.h"

#include "base/value/calendar.h"

// Windows are laid out on a line of months or of microseconds. These two lead there and back.
static int64_t windowing_position(const Windowing *windowing, int64_t time) {
    return windowing->in_months ? date_month_number(floor_divide(time, DAY_US)) : time;
}

static int64_t windowing_time(const Windowing *windowing, int64_t position) {
    if (!windowing->in_months) return position;
    int64_t date, time;
    if (date_from_month_number(position, &date) && timestamp_make(date, 0, &time)) return time;
    return position < 0 ? INT64_MIN : INT64_MAX;
}

// How far `position` lies past the last multiple of `step` from the origin.
static int64_t windowing_phase(const Windowing *windowing, int64_t position, int64_t step) {
    int64_t origin = windowing->in_months ? WINDOW_ORIGIN_MONTH : windowing->origin_us;
    return floor_modulo(floor_modulo(position, step) - floor_modulo(origin, step), step);
}

// The period of `length` that starts `offset` after `position`.
static Period windowing_period(const Windowing *windowing, int64_t position, int64_t offset,
                               int64_t length) {
    return (Period){
        windowing_time(windowing, saturating_add(position, offset)),
        windowing_time(windowing, saturating_add(position, saturating_add(offset, length))),
    };
}

Period windowing_pane(const Windowing *windowing, int64_t time) {
    int64_t width = windowing->size;
    for (int64_t rest = windowing->slide; rest != 0;) { // Their greatest common divisor.
        int64_t next = width % rest;
        width = rest;
        rest = next;
    }
    int64_t position = windowing_position(windowing, time);
    return windowing_period(windowing, position, -windowing_phase(windowing, position, width),
                            width);
}

Period windowing_first(const Windowing *windowing, int64_t time) {
    int64_t position = windowing_position(windowing, time);
    int64_t phase = windowing_phase(windowing, position, windowing->slide);
    int64_t slides_back = floor_divide(windowing->size - phase - 1, windowing->slide);
    return windowing_period(windowing, position, -phase - slides_back * windowing->slide,
                            windowing->size);
}

Period windowing_from(const Windowing *windowing, int64_t start) {
    return windowing_period(windowing, windowing_position(windowing, start), 0, windowing->size);
}

Period windowing_next(const Windowing *windowing, Period window) {
    return windowing_period(windowing, windowing_position(windowing, window.start),
                            windowing->slide, windowing->size);
}
