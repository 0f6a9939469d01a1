// Whether ptxas did what a step asked for, read from the machine code.
#pragma once

#include "results/rewrite.h"
#include "rewrite/rewriter.h"

// Sets each step's verdict, and adds to its reason where ptxas did not honour it.
void judge_steps(Arena *arena, const Rewrite *rewrite, RewriteReport *report);
