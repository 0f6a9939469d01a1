// Threads that do errands, while the thread that hands them out goes on with the GPU.
#pragma once

#include "support/vec.h"

#include <pthread.h>

typedef struct Errand Errand;
struct Errand {
    void (*work)(Errand *errand);
    bool is_urgent; // it goes before the others that wait
    Errand *next;
};

typedef struct {
    uint32_t workers;
    uint32_t out; // errands that have not been taken back

    pthread_mutex_t lock;
    pthread_cond_t has_work, has_result;
    Errand *waiting, *done;
    bool is_closed;
} Workshop;

// Calls lead(context) on this thread, with the workers at hand. It must take back every errand.
void workshop_run(Workshop *workshop, uint32_t workers, void (*lead)(void *), void *context);

void workshop_give(Workshop *workshop, Errand *errand);

// One that is done. NULL if none is out, or none is done within so many seconds.
Errand *workshop_take(Workshop *workshop, double seconds);
