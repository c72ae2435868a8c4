// Reading a whole file.
#ifndef FILES_H
#define FILES_H

#include <errno.h>
#include <string.h>

#include "check.h"

// Reads up to a byte more than the largest compiled track, so that a longer file is refused as one.
static inline uint8_t *read_file(const char *path, size_t *length) {
    const size_t most = ((size_t)8 << 20) + 1;
    FILE *file = fopen(path, "rb");
    if (!file) fail(path, strerror(errno));
    uint8_t *bytes = allocate(most);
    *length = fread(bytes, 1, most, file);
    if (ferror(file)) fail(path, strerror(errno));
    fclose(file);
    return bytes;
}

#endif
