/* A plugin in plain C: first come, first served. Its tunable `vice` makes it misbehave. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "plugsched/abi.h"

enum Vice { kNone, kNamesNobody, kCrashes, kHangs, kExits, kPrints, kOverflows };

struct Waiter {
  const ps_task* next;
};

struct Queue {
  const ps_services* services;
  const ps_task* first;
  int64_t vice;
};

static const ps_task** LinkTo(struct Queue* queue, const ps_task* task) {
  const ps_task** link = &queue->first;
  while (*link != task) link = &((struct Waiter*)(*link)->storage)->next;
  return link;
}

static void Remove(struct Queue* queue, const ps_task* task) {
  struct Waiter* waiter = task->storage;
  *LinkTo(queue, task) = waiter->next;
  waiter->next = NULL;
}

static void* Create(const ps_services* services) {
  const ps_tunable vice = {.size = sizeof(ps_tunable),
                           .type = PS_TUNABLE_CHOICE,
                           .name = "vice",
                           .choices = "none,names_nobody,crashes,hangs,exits,prints,overflows"};
  struct Queue* queue = calloc(1, sizeof(struct Queue));
  if (queue == NULL) return NULL;
  queue->services = services;
  services->declare_tunable(services->core, &vice, &queue->vice);
  return queue;
}

static void Enqueue(void* self, const ps_enqueue_event* event) {
  struct Queue* queue = self;
  *LinkTo(queue, NULL) = event->task;
  for (ps_cpu_id cpu = 0; cpu < queue->services->cpu_count; ++cpu) {
    if (queue->services->cpus[cpu]->current == NULL) {
      queue->services->reschedule(queue->services->core, cpu, PS_PICK_SOFT);
    }
  }
}

static void Dequeue(void* self, const ps_dequeue_event* event) {
  if (!event->was_running) Remove(self, event->task);
}

/* Reading the vice again after the call keeps the compiler from turning this into a loop. */
static int64_t Recurse(const volatile int64_t* vice) {
  const int64_t deeper = *vice == kOverflows ? Recurse(vice) : 0;
  return deeper + *vice;
}

static ps_task_id Pick(void* self, const ps_pick_event* event) {
  struct Queue* queue = self;
  const volatile int64_t* vice = &queue->vice;
  if (*vice == kNamesNobody) return 12345;
  if (*vice == kCrashes) (void)raise(SIGABRT);
  if (*vice == kExits) exit(0);
  if (*vice == kPrints) (void)puts("unruly picks");
  if (*vice == kOverflows) Recurse(vice);
  while (*vice == kHangs) {
  }
  if (event->current != NULL) return event->current->id;
  const ps_task* next = queue->first;
  if (next == NULL) return PS_NO_TASK;
  Remove(queue, next);
  return next->id;
}

const ps_plugin* plugsched_entry(void) {
  static const ps_plugin kTable = {.abi_version = PS_ABI_VERSION,
                                   .size = sizeof(ps_plugin),
                                   .name = "unruly",
                                   .task_size = sizeof(struct Waiter),
                                   .create = Create,
                                   .destroy = free,
                                   .pick = Pick,
                                   .enqueue = Enqueue,
                                   .dequeue = Dequeue};
  return &kTable;
}
