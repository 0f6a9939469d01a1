// Writes out iterations of a loop, one after another, ahead of the loop itself.
//
// A copy falls into whatever is written next where the loop would go back to its top, and leaves
// where the loop would. Inner loops come along.
#pragma once

#include "rewrite/site.h"

typedef struct {
    uint32_t loop, header;
    uint32_t latch; // the block that goes back to the header; NONE if several do
    IdVec blocks;   // in reverse postorder, so the header is first
    Point head;     // before the header's first instruction, and outside all braces
} LoopOutline;

LoopOutline outline_loop(Site *site, uint32_t loop);

// One block, to be copied with copy_stretch(). Its `loop` is NONE.
LoopOutline outline_block(Site *site, uint32_t block);

// After an instruction, and outside all braces.
Point point_past(Site *site, uint32_t instruction);

// A loop can be copied if its head and all its instructions can. Else it is passed over.
bool can_copy_head(Site *site, const LoopOutline *outline);
bool can_copy_instruction(Site *site, const LoopOutline *outline, uint32_t instruction);
bool can_copy_stretch(Site *site, const LoopOutline *outline, Block stretch);
bool can_copy_loop(Site *site, const LoopOutline *outline);

// Called for each instruction outside { }, which are copied whole. It returns true if it has
// written something, or nothing, in its place. For a branch that means: this copy does not leave.
// It may be NULL.
typedef bool CopyHook(void *context, uint32_t instruction, uint32_t iteration);

typedef struct {
    Site *site;
    const LoopOutline *outline;
    Insertion insertion;   // at the head; the caller closes it
    Builder out;           // there too
    const char *stem;      // of the new labels, and free to be one itself
    NumberMap labels_used; // by block and iteration
} LoopCopier;

LoopCopier loop_copier(Site *site, const LoopOutline *outline, const char *stem);

// Each copy needs an `iteration` of its own.
void copy_iteration(LoopCopier *copier, uint32_t iteration, CopyHook *hook, void *context);

// Instructions of one block, but for a branch. Returns whether the hook took the last.
bool copy_stretch(LoopCopier *copier, Block stretch, uint32_t iteration, CopyHook *hook,
                  void *context);

// Labels the exits that the copies use. With a `top`, the loop goes back to that label instead.
void finish_copies(LoopCopier *copier, const char *top);

// The block that a branch jumps to; NONE for any other instruction.
uint32_t jump_target(const Site *site, uint32_t instruction);
