/* plain: all CPUs share one queue, and a stronger nice gets a longer turn.
 * It does badly for a task that wakes, which waits behind every hog.
 *
 * plugsched/abi.h says when each hook is called. */
#include <stdlib.h>

#include "plugsched/abi.h"

/* The core keeps one of these for each task, zeroed at first. */
struct Task {
  const ps_task* next;
  int64_t turn_ends_ns;
};

/* All state lives here and none in globals, since several instances may run at once. */
struct Policy {
  const ps_services* services;
  const ps_task* head;
  const ps_task** tail;
  int64_t slice_ns;
};

static struct Task* Own(const ps_task* task) { return task->storage; }

static int MayRunOn(const ps_task* task, ps_cpu_id cpu) {
  return (int)((task->allowed.words[cpu / 64] >> (cpu % 64)) & 1);
}

static void PushBack(struct Policy* policy, const ps_task* task) {
  Own(task)->next = NULL;
  *policy->tail = task;
  policy->tail = &Own(task)->next;
}

static void Remove(struct Policy* policy, const ps_task* task) {
  const ps_task** link = &policy->head;
  while (*link != task) link = &Own(*link)->next;
  *link = Own(task)->next;
  if (*link == NULL) policy->tail = link;
}

/* An idle CPU does not look for work unless it is asked to. */
static void WakeIdleCpu(const ps_services* services, const ps_task* task) {
  for (ps_cpu_id cpu = 0; cpu < services->cpu_count; ++cpu) {
    const ps_cpu* info = services->cpus[cpu];
    if (info->current == NULL && !info->taken && !info->pending_pick && MayRunOn(task, cpu)) {
      services->reschedule(services->core, cpu, PS_PICK_SOFT);
      return;
    }
  }
}

static void* Create(const ps_services* services) {
  /* Users set this as plain.slice=5ms. */
  const ps_tunable slice = {.size = sizeof(ps_tunable),
                            .type = PS_TUNABLE_DURATION,
                            .name = "slice",
                            .help = "the length of a turn at nice 0",
                            .initial = 10000000,
                            .min = 1,
                            .max = 1000000000};
  struct Policy* policy = calloc(1, sizeof(struct Policy));
  if (policy == NULL) return NULL;
  policy->services = services;
  policy->tail = &policy->head;
  services->declare_tunable(services->core, &slice, &policy->slice_ns);
  return policy;
}

/* A task is new, or has woken. */
static void Enqueue(void* self, const ps_enqueue_event* event) {
  struct Policy* policy = self;
  PushBack(policy, event->task);
  WakeIdleCpu(policy->services, event->task);
}

/* A task has blocked, exited or left. One that was running is in no queue. */
static void Dequeue(void* self, const ps_dequeue_event* event) {
  if (!event->was_running) Remove(self, event->task);
}

static void Tick(void* self, const ps_tick_event* event) {
  const ps_services* services = ((struct Policy*)self)->services;
  if (event->current != NULL && services->clock->now_ns >= Own(event->current)->turn_ends_ns) {
    services->reschedule(services->core, event->cpu, PS_PICK_SOFT);
  }
}

/* The one decision. The outgoing task gets no other notice, so it is queued here. */
static ps_task_id Pick(void* self, const ps_pick_event* event) {
  struct Policy* policy = self;
  if (event->current != NULL) PushBack(policy, event->current);
  const ps_task* next = policy->head;
  while (next != NULL && !MayRunOn(next, event->cpu)) next = Own(next)->next;
  if (event->current != NULL && event->current != next)
    WakeIdleCpu(policy->services, event->current);
  if (next == NULL) return PS_NO_TASK;
  Remove(policy, next);
  Own(next)->turn_ends_ns =
      policy->services->clock->now_ns + policy->slice_ns * (21 - next->nice) / 21;
  return next->id;
}

/* `plugsched check` prints this when something has gone wrong. */
static void Dump(const void* self, void (*write)(void*, const char*), void* sink) {
  write(sink, "queue:");
  for (const ps_task* task = ((const struct Policy*)self)->head; task != NULL;
       task = Own(task)->next) {
    write(sink, " ");
    write(sink, task->name);
  }
}

const ps_plugin* plugsched_entry(void) {
  static const ps_plugin kTable = {.abi_version = PS_ABI_VERSION,
                                   .size = sizeof(ps_plugin),
                                   .name = "plain",
                                   .summary = "Turns, as long as nice says",
                                   .task_size = sizeof(struct Task),
                                   .create = Create,
                                   .destroy = free,
                                   .pick = Pick,
                                   .enqueue = Enqueue,
                                   .dequeue = Dequeue,
                                   .tick = Tick,
                                   .dump = Dump};
  return &kTable;
}
