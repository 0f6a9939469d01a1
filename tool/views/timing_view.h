// What `bench`, `tune` and `capture` find, as text.
#pragma once

#include "tool/results/capture.h"
#include "tool/views/terminal.h"

void print_timing(Terminal *terminal, const TimingReport *report);

// The best variant's steps as a script, with comments that say what they hold for.
// `dynamic_shared` is that of --dynamic-shared, or UNKNOWN.
Slice tuned_script(Arena *arena, const TimingReport *report, int64_t dynamic_shared);

// Its parts.
void start_tuned_script(Buffer *text, const char *device, bool has_steps, int64_t dynamic_shared);
void add_tuned_section(Buffer *text, const TimingReport *report);

// tuning_view.c
void print_program_tuning(Terminal *terminal, const ProgramTuning *tuning);
void print_script_timing(Terminal *terminal, const ScriptTiming *timing);
Slice program_script(Arena *arena, const ProgramTuning *tuning, int64_t dynamic_shared);

// capture_view.c
void print_capture(Terminal *terminal, const CaptureReport *report);

// How to have the best variant without ptxlive.
void print_source_changes(Terminal *terminal, const TimingReport *report, int indent);
