/* Version 1 of plugsched/abi.h, without its comments. Never change this copy. */
#include <stdint.h>

struct ps_task;
typedef int32_t ps_cpu_id;
#define PS_NO_CPU (-1)
#define PS_FULL_CAPACITY 1024
typedef struct ps_cpu_set {
  int32_t cpu_count;
  const uint64_t* words;
} ps_cpu_set;
typedef struct ps_cpu {
  uint32_t size;
  ps_cpu_id id;
  int32_t core;
  int32_t cache;
  int32_t node;
  int32_t capacity;
  const struct ps_task* current;
  uint32_t taken;
  int32_t realtime_tasks;
  uint32_t pending_pick;
} ps_cpu;
typedef struct ps_clock {
  uint32_t size;
  int32_t hz;
  int64_t now_ns;
  int64_t ticks;
  int64_t ticked_until_ns;
} ps_clock;

typedef int32_t ps_task_id;
#define PS_NO_TASK (-1)
enum ps_task_state {
  PS_TASK_NEW = 1,
  PS_TASK_WAITING = 2,
  PS_TASK_RUNNING = 3,
  PS_TASK_BLOCKED = 4,
  PS_TASK_AWAY = 5,
  PS_TASK_EXITED = 6
};
enum ps_task_kind { PS_KIND_PROCESS = 1, PS_KIND_THREAD = 2, PS_KIND_KERNEL = 3 };
enum ps_policy {
  PS_POLICY_NORMAL = 1,
  PS_POLICY_BATCH = 2,
  PS_POLICY_IDLE = 3,
  PS_POLICY_FIFO = 4,
  PS_POLICY_ROUND_ROBIN = 5
};
enum ps_sleep_kind {
  PS_SLEEP_UNKNOWN = 0,
  PS_SLEEP_TIMER = 1,
  PS_SLEEP_DISK = 2,
  PS_SLEEP_PIPE = 3,
  PS_SLEEP_SOCKET = 4,
  PS_SLEEP_LOCK = 5,
  PS_SLEEP_CHILD = 6
};
typedef struct ps_task {
  uint32_t size;
  ps_task_id id;
  void* storage;
  const char* name;
  ps_task_id process;
  uint32_t kind;
  uint32_t state;
  uint32_t policy;
  int32_t nice;
  int32_t realtime_priority;
  ps_cpu_id cpu;
  ps_cpu_set allowed;
  uint32_t restricted;
  uint32_t sleep_kind;
  uint32_t uninterruptible;
  const int64_t* attributes;
  const struct ps_task* first_lender;
  const struct ps_task* next_lender;
} ps_task;

enum ps_tunable_type {
  PS_TUNABLE_INTEGER = 1,
  PS_TUNABLE_FLAG = 2,
  PS_TUNABLE_DURATION = 3,
  PS_TUNABLE_CHOICE = 4
};
typedef struct ps_tunable {
  uint32_t size;
  uint32_t type;
  const char* name;
  const char* help;
  const char* unit;
  const char* original;
  const char* choices;
  int64_t initial;
  int64_t min;
  int64_t max;
} ps_tunable;

enum ps_pick_reason {
  PS_PICK_SOFT = 1,
  PS_PICK_HARD = 2,
  PS_PICK_YIELD = 3,
  PS_PICK_VACATED = 4,
  PS_PICK_BLOCKED = 5,
  PS_PICK_EXITED = 6
};
typedef struct ps_pick_event {
  uint32_t size;
  uint32_t reason;
  ps_cpu_id cpu;
  const ps_task* current;
} ps_pick_event;
enum ps_enqueue_reason {
  PS_ENQUEUE_NEW = 1,
  PS_ENQUEUE_WOKEN = 2,
  PS_ENQUEUE_DISPLACED = 3,
  PS_ENQUEUE_JOINED = 4
};
typedef struct ps_enqueue_event {
  uint32_t size;
  uint32_t reason;
  const ps_task* task;
  const ps_task* waker;
  ps_cpu_id cpu;
  uint32_t waker_will_sleep;
} ps_enqueue_event;
enum ps_dequeue_reason { PS_DEQUEUE_BLOCKED = 1, PS_DEQUEUE_EXITED = 2, PS_DEQUEUE_LEFT = 3 };
typedef struct ps_dequeue_event {
  uint32_t size;
  uint32_t reason;
  const ps_task* task;
  uint32_t was_running;
} ps_dequeue_event;
typedef struct ps_tick_event {
  uint32_t size;
  ps_cpu_id cpu;
  const ps_task* current;
} ps_tick_event;
typedef struct ps_task_event {
  uint32_t size;
  const ps_task* task;
  const ps_task* parent;
} ps_task_event;
enum ps_change {
  PS_CHANGE_NICE = 1,
  PS_CHANGE_POLICY = 2,
  PS_CHANGE_AFFINITY = 3,
  PS_CHANGE_ATTRIBUTE = 4,
  PS_CHANGE_LENDERS = 5
};
typedef struct ps_change_event {
  uint32_t size;
  uint32_t change;
  const ps_task* task;
  ps_cpu_id cpu;
  int32_t attribute;
  int64_t old_value;
} ps_change_event;

typedef struct ps_core ps_core;
typedef struct ps_services {
  uint32_t size;
  uint32_t listening;
  ps_core* core;
  const ps_clock* clock;
  int32_t cpu_count;
  const ps_cpu* const* cpus;
  ps_cpu_set idle_cpus;
  void (*declare_tunable)(ps_core* core, const ps_tunable* tunable, int64_t* value);
  int32_t (*declare_attribute)(ps_core* core, const ps_tunable* attribute);
  void (*set_tick_rate)(ps_core* core, int32_t ticks_per_second);
  void (*tick_when_idle)(ps_core* core, ps_cpu_id cpu, uint32_t enabled);
  void (*reschedule)(ps_core* core, ps_cpu_id cpu, uint32_t reason);
  void (*set_timer)(ps_core* core, uint64_t key, int64_t due_ns);
  void (*cancel_timer)(ps_core* core, uint64_t key);
  uint64_t (*random)(ps_core* core);
  void (*explain)(ps_core* core, const ps_task* task, const char* reason);
  void (*fail)(ps_core* core, const char* message);
} ps_services;

#define PS_ABI_VERSION 1
enum ps_plugin_flag { PS_PLUGIN_HAS_IDLE_CLASS = 1 };
typedef struct ps_plugin {
  uint32_t abi_version;
  uint32_t size;
  const char* name;
  const char* summary;
  const char* fidelity;
  uint32_t task_size;
  uint32_t flags;
  void* (*create)(const ps_services* services);
  void (*destroy)(void* self);
  const char* (*tunable_changed)(void* self, const int64_t* value);
  const char* (*start)(void* self);
  ps_task_id (*pick)(void* self, const ps_pick_event* event);
  void (*enqueue)(void* self, const ps_enqueue_event* event);
  void (*dequeue)(void* self, const ps_dequeue_event* event);
  void (*tick)(void* self, const ps_tick_event* event);
  void (*timer)(void* self, uint64_t key);
  void (*task_created)(void* self, const ps_task_event* event);
  void (*task_changed)(void* self, const ps_change_event* event);
  void (*task_exec)(void* self, const ps_task_event* event);
  void (*task_exited)(void* self, const ps_task_event* event);
  void (*task_reaped)(void* self, const ps_task_event* event);
  void (*task_released)(void* self, const ps_task_event* event);
  void (*cpu_taken)(void* self, const ps_cpu* cpu);
  void (*cpu_returned)(void* self, const ps_cpu* cpu);
  int32_t (*priority)(const void* self, const ps_task* task);
  int32_t (*usage_estimate)(const void* self, const ps_task* task);
  int64_t (*round_robin_quantum)(const void* self, const ps_task* task);
  void (*dump)(const void* self, void (*write)(void* sink, const char* text), void* sink);
} ps_plugin;
__attribute__((visibility("default"))) const ps_plugin* plugsched_entry(void);
