#include "tool/timing/search/workshop.h"

#include "support/pool.h"

#include <math.h>
#include <time.h>

typedef struct {
    Workshop *workshop;
    void (*lead)(void *);
    void *context;
} Shift;

static void enqueue(Errand **queue, Errand *errand) {
    while (*queue && ((*queue)->is_urgent || !errand->is_urgent))
        queue = &(*queue)->next;
    errand->next = *queue;
    *queue = errand;
}

static Errand *dequeue(Errand **queue) {
    Errand *first = *queue;
    if (first)
        *queue = first->next;
    return first;
}

static void do_errands(Workshop *workshop) {
    pthread_mutex_lock(&workshop->lock);
    while (!workshop->is_closed) {
        Errand *errand = dequeue(&workshop->waiting);
        if (!errand) {
            pthread_cond_wait(&workshop->has_work, &workshop->lock);
            continue;
        }
        pthread_mutex_unlock(&workshop->lock);
        errand->work(errand);
        pthread_mutex_lock(&workshop->lock);
        enqueue(&workshop->done, errand);
        pthread_cond_signal(&workshop->has_result);
    }
    pthread_mutex_unlock(&workshop->lock);
}

// The first job of a pool runs on the caller's thread.
static void take_part(void *context, uint32_t index) {
    Shift *shift = context;
    Workshop *workshop = shift->workshop;
    if (index) {
        do_errands(workshop);
        return;
    }
    shift->lead(shift->context);
    pthread_mutex_lock(&workshop->lock);
    workshop->is_closed = true;
    pthread_cond_broadcast(&workshop->has_work);
    pthread_mutex_unlock(&workshop->lock);
}

void workshop_run(Workshop *workshop, uint32_t workers, void (*lead)(void *), void *context) {
    *workshop = (Workshop){.workers = workers};
    pthread_mutex_init(&workshop->lock, NULL);
    pthread_cond_init(&workshop->has_work, NULL);
    pthread_cond_init(&workshop->has_result, NULL);
    Pool crew;
    pool_init(&crew, (int)workers + 1);
    pool_for(&crew, workers + 1, take_part, &(Shift){workshop, lead, context});
    pthread_cond_destroy(&workshop->has_result);
    pthread_cond_destroy(&workshop->has_work);
    pthread_mutex_destroy(&workshop->lock);
}

void workshop_give(Workshop *workshop, Errand *errand) {
    workshop->out++;
    pthread_mutex_lock(&workshop->lock);
    enqueue(&workshop->waiting, errand);
    pthread_cond_signal(&workshop->has_work);
    pthread_mutex_unlock(&workshop->lock);
}

Errand *workshop_take(Workshop *workshop, double seconds) {
    const double longest = 1e6;
    struct timespec end;
    clock_gettime(CLOCK_REALTIME, &end);
    double fraction = (double)end.tv_nsec / 1e9 + fmin(fmax(seconds, 0), longest);
    end.tv_sec += (time_t)fraction;
    end.tv_nsec = (long)((fraction - floor(fraction)) * 1e9);
    pthread_mutex_lock(&workshop->lock);
    while (workshop->out && !workshop->done && seconds > 0 &&
           !pthread_cond_timedwait(&workshop->has_result, &workshop->lock, &end))
        continue;
    Errand *errand = dequeue(&workshop->done);
    pthread_mutex_unlock(&workshop->lock);
    workshop->out -= errand != NULL;
    return errand;
}
