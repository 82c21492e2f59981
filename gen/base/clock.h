// Elapsed time, for deadlines.
#ifndef BASE_CLOCK_H
#define BASE_CLOCK_H

// Counts from a fixed time in the past, which is the same in every process, and never goes back.
double clock_seconds(void);

#endif
