// Results as text.
#pragma once

#include "report/terminal.h"
#include "results/rewrite.h"

// report_view.c
void print_report(Terminal *terminal, const Report *report);

// annotate_view.c
void print_annotated(Terminal *terminal, const Report *report);

// rewrite_view.c
void print_rewrite(Terminal *terminal, const RewriteReport *rewrite);

// dot.c
Slice cfg_to_dot(Arena *arena, const Report *report);
