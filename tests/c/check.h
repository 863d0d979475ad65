/* What the checks in this folder share. Each check_*.c is a program that exits with 0 if all is well. */
#ifndef MEMRT_CHECK_H
#define MEMRT_CHECK_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition)                                                    \
    do {                                                                    \
        if (!(condition)) {                                                 \
            fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition); \
            exit(1);                                                        \
        }                                                                   \
    } while (0)

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* From -1 to 1, and the same sequence on every machine. */
static inline float random_float(void) {
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (float)(state >> 40) * 0x1p-23f - 1;
}

#endif
