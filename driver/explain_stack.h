// Sets what a function and its callees put in local memory against ptxas's figures.
#pragma once

#include "driver/explain_places.h"

// `sass` is NULL if the machine code was not read.
void explain_stack(Locator *locator, const Sass *sass, Explanation *explanation);

// Whether ptxas gave any function a stack frame.
bool log_has_stack(const PtxasLog *log);
