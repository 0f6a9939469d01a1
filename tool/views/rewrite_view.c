// The steps of a rewrite, and each function's figures before and after them.
#include "ptx/coarse.h"
#include "tool/views/comparison.h"
#include "tool/views/findings_view.h"
#include "tool/views/labels.h"

#include "tool/views/views.h"

static void print_steps(Terminal *terminal, const RewriteReport *rewrite) {
    static const char *const verdicts[] = {[VERDICT_UNCHECKED] = "applied",
                                           [VERDICT_NO] = "applied, but NOT honoured",
                                           [VERDICT_YES] = "applied and honoured"};
    VEC_EACH (step, &rewrite->steps)
        terminal_paragraph(terminal, step->honoured == VERDICT_NO ? YELLOW : PLAIN, 0, "%s: %s%s%s",
                           step->text, verdicts[step->honoured], step->reason ? "; " : "",
                           step->reason ? step->reason : "");
    VEC_EACH (note, &rewrite->notes)
        terminal_paragraph(terminal, PLAIN, 0, "%s", *note);
}

// The selected kernels, and anything else whose figures moved.
static bool is_of_interest(const NameMap *selected, const FunctionReport *before,
                           const FunctionReport *after) {
    return name_map_get(selected, slice_of(before->name)) != NONE ||
           (before->is_kernel && !selected->count) || before->instructions != after->instructions ||
           memcmp(&before->ptxas, &after->ptxas, sizeof before->ptxas) != 0;
}

void print_rewrite(Terminal *terminal, const RewriteReport *rewrite) {
    NameMap selected = {0};
    VEC_EACH (name, &rewrite->kernels_selected)
        *name_map_slot(terminal->arena, &selected, slice_of(*name)) = 0;
    print_steps(terminal, rewrite);
    for (uint32_t i = 0; i < MIN(rewrite->before.count, rewrite->after.count); i++) {
        const ModuleReport *before = &rewrite->before.items[i], *after = &rewrite->after.items[i];
        if (i || rewrite->steps.count)
            terminal_newline(terminal);
        print_module_heading(terminal, after);
        print_notes(terminal, &after->notes);
        print_findings(terminal, after);
        FunctionIndex index = index_functions(terminal->arena, after),
                      originals = index_functions(terminal->arena, before);
        VEC_EACH (function, &before->functions) {
            const FunctionReport *changed = find_function(&index, function->name);
            const char *coarse_one = coarse_name(terminal->arena, function->name);
            const FunctionReport *coarse =
                find_function(&originals, coarse_one) ? NULL : find_function(&index, coarse_one);
            if (changed && is_of_interest(&selected, function, changed)) {
                terminal_newline(terminal);
                print_comparison(terminal, function, (Placed){after, changed}, "before", "after");
                print_reassembly(terminal, "\"before\"", function->reassembly);
            }
            if (coarse) {
                terminal_newline(terminal);
                print_comparison(terminal, function, (Placed){after, coarse}, "before", "coarse");
            }
        }
    }
}
