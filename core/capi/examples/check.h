// What the examples do about errors: say why, and stop.
#ifndef CHECK_H
#define CHECK_H

#include <stdio.h>
#include <stdlib.h>

#include "minirace.h"

static inline void fail(const char *what, const char *cause) {
    fprintf(stderr, "error: %s: %s\n", what, cause);
    exit(1);
}

#define CHECK(call)                                                          \
    do {                                                                     \
        MrStatus status_ = (call);                                           \
        if (status_ != MR_STATUS_OK) fail(#call, mr_status_text(status_));   \
    } while (0)

static inline void *allocate(size_t size) {
    void *memory = malloc(size);
    if (!memory) fail("malloc", "out of memory");
    return memory;
}

#endif
