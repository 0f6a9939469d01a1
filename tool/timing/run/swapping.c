#include "tool/timing/run/swapping.h"

#include "ptx/coarse.h"
#include "ptx/short_names.h"
#include "tool/timing/jit/cache.h"
#include "tool/timing/swap/image/copy_text.h"

#include <stdlib.h>

static const char UNRELATED_ENTRY[] = "unrelated";

bool swapping_open(Swapping *swapping, Session *session, SwapPlan plan) {
    *swapping = (Swapping){session, .swapper = swapper_open(session, plan)};
    const char *folder = swapping->swapper ? swapper_folder(swapping->swapper) : NULL;
    CacheEntry entry = {0};
    if (folder && cache_read(session->arena, folder, UNRELATED_ENTRY, &entry) && entry.count) {
        Slice places = entry.items[0];
        swapping->unrelated.items = arena_copy(session->arena, places.data, places.length);
        swapping->unrelated_before = (uint32_t)(places.length / sizeof(uint64_t));
        swapping->unrelated.count = swapping->unrelated.capacity = swapping->unrelated_before;
    }
    return swapping->swapper != NULL;
}

static int compare_places(const void *a, const void *b) {
    return ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

static Field unrelated_places(Swapping *swapping) {
    uint64_t *places = swapping->unrelated.items;
    uint32_t kept = 0;
    VEC_SORT(&swapping->unrelated, compare_places);
    VEC_EACH (place, &swapping->unrelated)
        if (!kept || *place != places[kept - 1])
            places[kept++] = *place;
    swapping->unrelated.count = kept;
    return (Field){places, kept * sizeof *places};
}

static void offer(Swapping *swapping, Arena *scratch, int peer, const Swap *swap) {
    Arena *arena = swapping->session->arena;
    uint32_t number = swapping->offers.count;
    VEC(Field) fields = {0};
    SwappedKernels kept = {0};
    VEC_PUSH(scratch, &fields, FIELD_OF(number));
    VEC_PUSH(scratch, &fields, (Field){swap->image.data, swap->image.length});
    VEC_EACH (kernel, &swap->kernels) {
        Field own[NEW_FIELDS] = {
            [NEW_TERMS] = FIELD_OF(kernel->terms),
            [NEW_NAME] = text_field(kernel->name),
            [NEW_COARSE_NAME] =
                text_field(kernel->terms.rule.factor ? coarse_name(scratch, kernel->name) : ""),
            [NEW_COPY_NAME] = text_field(
                kernel->terms.fallback == SERVER_COPY ? original_name(scratch, kernel->name) : "")};
        for (size_t i = 0; i < NEW_FIELDS; i++)
            VEC_PUSH(scratch, &fields, own[i]);
        VEC_PUSH(arena, &kept, *kernel);
        VEC_LAST(&kept).name = string_copy(arena, kernel->name);
        VEC_LAST(&kept).change = string_copy(arena, kernel->change);
    }
    VEC_PUSH(arena, &swapping->offers, kept);
    wire_send(peer, ASK_SWAP, fields.items, fields.count);
}

static void answer_load(Swapping *swapping, int peer, const Message *message) {
    Session *session = swapping->session;
    Arena scratch = {0};
    LoadFacts facts = {0};
    message_value(message, &facts, sizeof facts);
    Image image = image_in(&scratch, message);
    session->workspace->input_size += image.bytes.length;
    swapping->has_mixed_gpus |= !facts.arch;
    Swap swap = {0};
    if (facts.arch)
        swap = swap_for(swapping->swapper, &scratch, &image, (Target){(uint32_t)facts.arch, 0});
    if (swap.is_unrelated && facts.place)
        VEC_PUSH(session->arena, &swapping->unrelated, facts.place);
    if (swap.image.length)
        offer(swapping, &scratch, peer, &swap);
    else
        wire_send(peer, ASK_GO_ON, NULL, 0);
    arena_free(&scratch);
}

static void add_replaced(Swapping *swapping, const SwappedKernel *kernel) {
    VEC_EACH (known, &swapping->replaced)
        if (string_is(known->name, kernel->name) && string_is(known->change, kernel->change))
            return;
    VEC_PUSH(swapping->session->arena, &swapping->replaced, *kernel);
}

static void add_failure(Swapping *swapping, const char *what, const char *why) {
    Arena *arena = swapping->session->arena;
    VEC_EACH (known, &swapping->failed)
        if (string_is(known->what, what))
            return;
    VEC_PUSH(arena, &swapping->failed, (SwapMiss){what, string_copy(arena, why)});
}

static void hear_outcome(Swapping *swapping, const Message *message) {
    uint32_t number = NONE;
    const char *failure = message_text(message, 1);
    message_value(message, &number, sizeof number);
    if (number >= swapping->offers.count)
        return;
    VEC_EACH (kernel, &swapping->offers.items[number])
        if (*failure)
            add_failure(swapping, name_in_message(swapping->session->arena, kernel->name), failure);
        else
            add_replaced(swapping, kernel);
}

static void hear_served(Swapping *swapping, const Message *message) {
    Arena *arena = swapping->session->arena;
    LaunchShape launch = {0};
    const char *name = message_text(message, 1), *why = message_text(message, 2);
    message_value(message, &launch, sizeof launch);
    VEC_EACH (known, &swapping->served)
        if (string_is(known->name, name) && known->launch.service.server == launch.service.server)
            return;
    VEC_PUSH(arena, &swapping->served,
             (ServedLaunch){string_copy(arena, name), launch, string_copy(arena, why)});
}

void swapping_hear(Swapping *swapping, int peer, const Message *message) {
    if (message->kind == SAY_STARTED)
        wire_send(peer, ASK_PASS_OVER, (Field[]){unrelated_places(swapping)}, 1);
    else if (message->kind == SAY_LOADING)
        answer_load(swapping, peer, message);
    else if (message->kind == SAY_SWAPPED)
        hear_outcome(swapping, message);
    else if (message->kind == SAY_SERVED)
        hear_served(swapping, message);
}

static void save_unrelated(Swapping *swapping) {
    Field places = unrelated_places(swapping);
    const char *folder = swapping->unrelated.count > swapping->unrelated_before
                             ? swapper_folder(swapping->swapper)
                             : NULL;
    if (folder)
        cache_write(swapping->session->workspace, folder, UNRELATED_ENTRY,
                    &(CacheEntry){&(Slice){places.data, places.length}, 1, 1});
}

SwapSummary swapping_finish(Swapping *swapping) {
    SwapSummary summary = swapper_summary(swapping->swapper);
    save_unrelated(swapping);
    summary.replaced = swapping->replaced;
    if (swapping->has_mixed_gpus)
        add_failure(swapping, "the program's code",
                    "its GPUs are of different kinds; choose among them with CUDA_VISIBLE_DEVICES");
    VEC_EACH (failure, &swapping->failed)
        VEC_PUSH(swapping->session->arena, &summary.refused, *failure);
    return summary;
}
