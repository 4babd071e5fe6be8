// windowing.h: how time is cut into windows, and windows into panes. A pane is the longest stretch
// that no window's edge crosses, so each row is aggregated once however many windows hold it.
// Times are microseconds. Results that would leave the range of int64_t stop at its ends.
#ifndef BASE_WINDOWING_H
#define BASE_WINDOWING_H

#include "base/common.h"

typedef enum { WINDOW_NONE, WINDOW_TUMBLE, WINDOW_HOP, WINDOW_SESSION } WindowKind;

typedef struct {
    WindowKind kind;
    uint32_t key;      // Which group key it is: the time going in, the window's start coming out.
    int64_t origin_us; // Some window starts here. Month windows count from January 2000.
    bool in_months;    // The unit of `size` and `slide`, which is otherwise the microsecond.
    int64_t size;      // SESSION: the gap.
    int64_t slide;     // TUMBLE: the same as the size.
} Windowing;

typedef struct {
    int64_t start, end; // The end is excluded.
} Period;

// These need a slide.

Period windowing_pane(const Windowing *windowing, int64_t time);

// The earliest window that ends after `time`. It holds `time`, unless that lies between windows.
Period windowing_first(const Windowing *windowing, int64_t time);

Period windowing_from(const Windowing *windowing, int64_t start); // The one that starts there.
Period windowing_next(const Windowing *windowing, Period window);

static inline int64_t saturating_add(int64_t left, int64_t right) {
    int64_t sum;
    if (!__builtin_add_overflow(left, right, &sum)) return sum;
    return right < 0 ? INT64_MIN : INT64_MAX;
}

#endif
