// `rewrite` from end to end: apply the steps, assemble both versions, and write the result.
#pragma once

#include "driver/inputs.h"
#include "results/rewrite.h"
#include "rewrite/script.h"

typedef struct {
    const Input *input;
    const Script *script;
    bool force;
    const char *output, *cubin; // NULL for one that is not wanted
} RewriteJob;

// Nothing is written after an error. Returns false if there is not even a report to show.
bool rewrite_and_compare(Session *session, const RewriteJob *job, RewriteReport *report);
