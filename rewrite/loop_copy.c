#include "rewrite/loop_copy.h"

#include "rewrite/legality.h"

// In place of an iteration: the label of what a block falls through to, outside the loop.
#define ON_LEAVING NONE

uint32_t jump_target(const Site *site, uint32_t instruction) {
    const Instruction *branch = instruction_at(site->facts, instruction);
    if (branch->opcode->op != OP_BRA)
        return NONE;
    return site->facts->cfg.block_of[label_target(site->function, operand_at(branch, 0))];
}

LoopOutline outline_block(Site *site, uint32_t block) {
    uint32_t first = site->facts->cfg.blocks[block].first;
    const Scope *braces = outermost_braces(site->function, first);
    LoopOutline outline = {NONE, block, NONE,
                           .head = braces ? point_before_text(&site->editor, braces->span)
                                          : point_before(&site->editor, first)};
    VEC_PUSH(site->arena, &outline.blocks, block);
    return outline;
}

LoopOutline outline_loop(Site *site, uint32_t loop) {
    const Cfg *cfg = &site->facts->cfg;
    const Loops *loops = facts_loops(site->facts);
    LoopOutline outline = outline_block(site, loops->list.items[loop].header);
    outline.loop = loop;
    outline.blocks = loop_blocks(site->arena, cfg, loops, loop);
    uint32_t latches = 0;
    EACH_ID (from, lists_at(cfg->predecessors, outline.header))
        if (loop_contains(loops, loop, from))
            outline.latch = latches++ ? NONE : from;
    return outline;
}

Point point_past(Site *site, uint32_t instruction) {
    const Scope *braces = outermost_braces(site->function, instruction);
    return braces ? point_after_text(&site->editor, braces->span)
                  : point_after(&site->editor, instruction);
}

bool can_copy_head(Site *site, const LoopOutline *outline) {
    uint32_t first = site->facts->cfg.blocks[outline->header].first;
    if (outline->loop != NONE && facts_loops(site->facts)->list.items[outline->loop].is_irreducible)
        return pass_over(site, first, "the loop at %s has more than one way in",
                         quote(site, first));
    LabelList labels = labels_before(site->function, first);
    VEC_EACH (label, &labels)
        if (label->scope && outermost_braces(site->function, first))
            return pass_over(site, first, "the %s at %s is inside { }",
                             outline->loop == NONE ? "block" : "loop", quote(site, first));
    return true;
}

// Where the name in an operand is declared in the function; NULL if it is not.
static const Span *declaration_of(const Function *function, const Operand *operand) {
    if (operand->kind == OPERAND_LABEL)
        return &function->labels.items[operand->id].name;
    if (operand->kind == OPERAND_REGISTER)
        return &register_declaration(function, operand->id)->name;
    const Symbol *symbol =
        operand->kind == OPERAND_SYMBOL ? &function->module->symbols.items[operand->id] : NULL;
    return symbol && symbol->owner != NONE ? &function->declarations.items[symbol->declaration].name
                                           : NULL;
}

// Braces are copied whole. Each copy has its own of what they declare, which must therefore not
// keep anything, and it must see the other names from the head.
static bool names_survive_in_braces(Site *site, const LoopOutline *outline, uint32_t instruction,
                                    Span braces) {
    const Function *function = site->function;
    IdList live = lists_at(site->facts->liveness.live_in, site->facts->cfg.block_of[instruction]);
    OPERANDS_OF (operand, instruction_at(site->facts, instruction)) {
        const Span *name = declaration_of(function, operand);
        if (name && name->begin >= MIN(outline->head.offset, braces.begin) &&
            (name->begin < braces.begin ||
             (operand->kind == OPERAND_REGISTER &&
              list_between(live, operand->id, operand->id + 1).count) ||
             (operand->kind == OPERAND_SYMBOL &&
              function->module->symbols.items[operand->id].space != SPACE_PARAM)))
            return false;
    }
    return true;
}

bool can_copy_instruction(Site *site, const LoopOutline *outline, uint32_t instruction) {
    const Function *function = site->function;
    const Cfg *cfg = &site->facts->cfg;
    Block block = cfg->blocks[cfg->block_of[instruction]];
    const Scope *braces = outermost_braces(function, instruction);
    if (instruction_at(site->facts, instruction)->opcode->op == OP_BRX &&
        !is_barrier_anchor(function, instruction))
        return pass_over(site, instruction, "%s cannot be copied: it jumps through a table",
                         quote(site, instruction));
    if (braces ? instruction_from(function, braces->span.begin) < block.first ||
                     instruction_from(function, braces->span.end) > block.end ||
                     has_traits(instruction_at(site->facts, instruction), CONTROL) ||
                     !names_survive_in_braces(site, outline, instruction, braces->span)
               : name_lost_at(function, instruction, outline->head.offset).length > 0)
        return pass_over(site, instruction,
                         "%s cannot be copied: it is in { } that span blocks, or uses a name "
                         "declared in the loop",
                         quote(site, instruction));
    return true;
}

bool can_copy_stretch(Site *site, const LoopOutline *outline, Block stretch) {
    for (uint32_t i = stretch.first; i < stretch.end; i++)
        if (!can_copy_instruction(site, outline, i))
            return false;
    return true;
}

bool can_copy_loop(Site *site, const LoopOutline *outline) {
    if (!can_copy_head(site, outline))
        return false;
    EACH_ID (id, outline->blocks)
        if (!can_copy_stretch(site, outline, site->facts->cfg.blocks[id]))
            return false;
    return true;
}

LoopCopier loop_copier(Site *site, const LoopOutline *outline, const char *stem) {
    return (LoopCopier){.site = site,
                        .outline = outline,
                        .insertion = insertion_open(&site->editor, outline->head),
                        .out = builder_at(&site->editor, outline->head),
                        .stem = fresh_name(&site->editor, stem)};
}

static void use_label(LoopCopier *copier, uint32_t block, uint32_t iteration) {
    *number_map_slot(copier->site->facts->arena, &copier->labels_used, pair_key(block, iteration)) =
        0;
}

static bool is_label_used(const LoopCopier *copier, uint32_t block, uint32_t iteration) {
    return number_map_get(&copier->labels_used, pair_key(block, iteration)) != NONE;
}

static bool is_inside(const LoopCopier *copier, uint32_t block) {
    return loop_contains(facts_loops(copier->site->facts), copier->outline->loop, block);
}

static Term block_label(const LoopCopier *copier, uint32_t block, uint32_t iteration) {
    return label_term(
        format_string(copier->site->arena, "%s_%u_%u", copier->stem, iteration, block));
}

static Term exit_label(const LoopCopier *copier, uint32_t from) {
    return label_term(format_string(copier->site->arena, "%s_done%u", copier->stem, from));
}

// The label for going from one block to another, within one copy.
static Term destination(LoopCopier *copier, uint32_t from, uint32_t to, uint32_t iteration) {
    Site *site = copier->site;
    uint32_t branch = site->facts->cfg.blocks[from].end - 1;
    if (is_inside(copier, to)) {
        use_label(copier, to, iteration);
        return block_label(copier, to, iteration);
    }
    if (jump_target(site, branch) == to)
        return operand_term(&site->editor, operand_at(instruction_at(site->facts, branch), 0));
    use_label(copier, from, ON_LEAVING);
    return exit_label(copier, from);
}

// Ends the copy of a block, given the block whose copy comes next.
static void copy_transfer(LoopCopier *copier, uint32_t block, uint32_t following,
                          uint32_t iteration, bool stays) {
    Site *site = copier->site;
    uint32_t last = site->facts->cfg.blocks[block].end - 1, taken = jump_target(site, last),
             otherwise = block + 1;
    Term guard = guard_of(&site->editor, last);
    if (taken != NONE && (!is_present(guard) || (stays && !is_inside(copier, otherwise)))) {
        otherwise = taken;
    } else if (taken != NONE && taken != otherwise && (!stays || is_inside(copier, taken))) {
        bool flip = taken == following;
        build_branch(guarded(copier->out, flip ? negated(guard) : guard),
                     destination(copier, block, flip ? otherwise : taken, iteration));
        otherwise = flip ? taken : otherwise;
    }
    if (otherwise != following)
        build_branch(copier->out, destination(copier, block, otherwise, iteration));
}

// The head of an inner loop needs its label before anything has jumped to it.
static void open_block(LoopCopier *copier, uint32_t block, uint32_t iteration) {
    Facts *facts = copier->site->facts;
    const Loop *loop = &facts_loops(facts)->list.items[facts_loops(facts)->innermost[block]];
    if (is_label_used(copier, block, iteration) || loop->header == block)
        place_label(copier->out, block_label(copier, block, iteration));
    if (loop->header == block && loop_is_nounroll(facts->function, &facts->cfg, loop))
        build_pragma(copier->out, "nounroll");
}

bool copy_stretch(LoopCopier *copier, Block stretch, uint32_t iteration, CopyHook *hook,
                  void *context) {
    Site *site = copier->site;
    bool is_taken = false;
    for (uint32_t i = stretch.first; i < stretch.end; i++) {
        const Scope *braces = outermost_braces(site->function, i);
        is_taken = !braces && hook && hook(context, i, iteration);
        if (braces) {
            insert_location_of(&copier->insertion, i);
            emit_copy(&site->editor, copier->out.point, braces->span, NONE);
            i = instruction_from(site->function, braces->span.end) - 1;
        } else if (!is_taken && jump_target(site, i) == NONE &&
                   !is_barrier_anchor(site->function, i)) {
            insert_copy(&copier->insertion, i, guard_of(&site->editor, i), NULL);
        }
    }
    return is_taken;
}

void copy_iteration(LoopCopier *copier, uint32_t iteration, CopyHook *hook, void *context) {
    const IdVec *blocks = &copier->outline->blocks;
    for (uint32_t k = 0; k < blocks->count; k++) {
        uint32_t block = blocks->items[k];
        if (k)
            open_block(copier, block, iteration);
        bool stays =
            copy_stretch(copier, copier->site->facts->cfg.blocks[block], iteration, hook, context);
        copy_transfer(copier, block, blocks->items[(k + 1) % blocks->count], iteration, stays);
    }
    // A jump to the header is one to the next iteration.
    if (is_label_used(copier, copier->outline->header, iteration))
        place_label(copier->out, block_label(copier, copier->outline->header, iteration));
}

void finish_copies(LoopCopier *copier, const char *top) {
    Site *site = copier->site;
    Editor *editor = &site->editor;
    uint32_t header = copier->outline->header;
    EACH_ID (block, copier->outline->blocks) {
        uint32_t last = site->facts->cfg.blocks[block].end - 1;
        const Instruction *ending = instruction_at(site->facts, last);
        Builder after = builder_at(editor, point_past(site, last));
        if (is_label_used(copier, block, ON_LEAVING))
            place_label(after, exit_label(copier, block));
        if (top && jump_target(site, last) == header)
            replace_text(editor, operand_at(ending, 0)->span, top);
        if (top && block + 1 == header && may_fall_through(ending))
            build_branch(after, label_term(top));
    }
}
