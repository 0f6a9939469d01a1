// Code as a program hands it to the driver: PTX, a cubin, a fat binary, or a wrapper around one.
#pragma once

#include "tool/timing/inject/host.h"

// The runtime loads a program's own code through a wrapper, which lasts as long as the program.
bool is_wrapper(const void *image);

// What a wrapper holds; else the image itself.
const void *unwrapped(const void *image);

// The driver is given no size, so each kind of image is measured by its own rules.
uint64_t image_size(const void *image);

// A file's bytes, and a NUL. The caller frees them. NULL if it cannot be read.
Field image_read(const char *path);

// Sends `first`, and what ImageField lists. A size of 0 is found out. `path` is NULL unless
// it was loaded from a file. The caller holds the line.
bool image_send(MessageKind kind, Field first, const void *image, uint64_t size, const char *path);
