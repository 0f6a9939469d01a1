// The PTX that `run` would rewrite for a kernel of a running program, for `tune` to search in.
#pragma once

#include "tool/timing/swap/image/link.h"

typedef struct {
    const char *obstacle; // why `run` could apply no steps to it; then no more than this is set
    bool has_no_ptx;      // that is why
    const Input *input;   // with the ptxas, options and metadata that built it
    const PtxFile *file;
    const Function *kernel;
    Target target;              // to assemble it for
    bool is_launched_by_kernel; // perhaps; then `run` refuses steps that narrow its launches
    const LinkSet *link; // under -rdc, the image's other objects; else NULL; see link_in_place()
} KernelSource;

// It lives as long as the session, and is for the session's own thread.
KernelSource kernel_source(Session *session, const Image *image, const char *kernel, Target gpu);
