// A workload, whatever format it was read from: kinds of task, each with a program of steps, and
// the objects through which they meet. Steps name objects by their index in the workload.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "framework/model/claims.h"
#include "framework/model/fidelity.h"
#include "framework/model/machine.h"
#include "framework/model/setting.h"
#include "framework/model/task.h"
#include "framework/model/time.h"

namespace plugsched {

inline constexpr int64_t kForever = -1;  // as a number of repeats
inline constexpr int kNoObject = -1;
inline constexpr int kMaxSeeds = 10'000;
inline constexpr int64_t kLargestSeed = std::numeric_limits<int64_t>::max() - kMaxSeeds;
inline constexpr int kMaxLiveTasks = 250'000;
inline constexpr int kMaxSelfForkedTasks = 10'000;  // at once; more is taken for a fork bomb
inline constexpr int kMaxLenders =
    4'000;  // on one mutex, since each lock and unlock visits them all
inline constexpr int kMaxTasks = 1'000'000;  // in one run, those that have exited included

// Older names of the limits above, for programs that use them.
inline constexpr int kMostSeeds = kMaxSeeds;
inline constexpr int kMostLiveTasks = kMaxLiveTasks;
inline constexpr int kMostSelfForkedTasks = kMaxSelfForkedTasks;
inline constexpr int kMostLenders = kMaxLenders;
inline constexpr int kMostTasks = kMaxTasks;

// A length of time that may be drawn afresh at each use.
struct Span {
  Duration low{};
  Duration high{};           // uniform over low..high; kNever for no end
  bool exponential = false;  // with mean `low` instead

  static Span Exactly(Duration length) { return {length, length}; }
  bool operator==(const Span&) const = default;
};

enum class Action : uint8_t {
  kRun,         // `span` of work
  kSpin,        // stay busy until `span` has passed on the clock
  kSleep,       // for `span`
  kDisk,        // an uninterruptible wait of `span`, queued at device `object` if there is one
  kNet,         // the same, but an interruptible wait on a socket
  kPeriod,      // advance timer `object` by `span` and sleep until it is due
  kStartTimer,  // timer `object` counts from now
  kYield,
  kFork,  // start task `object`, once fewer than `number` children are alive if that is above 0
  kExec,
  kKill,  // end every other task of kind `object`, whatever it is doing
  kJoin,  // wait until no more than `number` children are alive
  kLock,  // mutex `object`
  kUnlock,
  kPost,  // semaphore `object`
  kTake,  // by a try after each sleep of `span`, if that is above 0; uninterruptibly if `number` is
          // 1
  kWait,  // on condition `object`, giving up mutex `second_object` meanwhile if there is one
  kSignal,
  kBroadcast,
  kBarrier,
  kWrite,  // `number` items, through pipe `object`
  kRead,
  kChange,  // apply change `object` to itself, or to every task of kind `second_object`
  kLoop,    // `number` passes (at least 1, or kForever) over the one or more steps that follow
  kEndLoop  // `object` is the index of its kLoop
};

struct Step {
  Action action = Action::kRun;
  int object = kNoObject;
  int second_object = kNoObject;
  int64_t number = 0;
  Span span;
  int line = 0;
};

// Properties of a task. What is absent stays as it was, or is inherited.
struct Properties {
  std::optional<int> nice;
  std::optional<Policy> policy;
  std::optional<std::vector<Cpu>> cpus;  // empty for all
  std::vector<Setting> attributes;
  int cpus_line = 0;
};

struct TaskSpec {
  std::string name;
  std::string group;      // under which it is reported with others; empty for one of its own
  int count = 1;          // present from the start; more may be forked
  bool numbered = false;  // the first is "name.0" rather than "name"
  ps_task_kind kind = PS_KIND_PROCESS;
  Properties properties;
  Span start;  // the delay before each of the `count` appears
  int64_t repeat = 1;
  std::vector<Step> steps;
  bool ends_run = false;  // the run stops when all tasks so marked have ended
  int line = 0;

  std::string NameOf(int ordinal) const {
    return numbered || ordinal > 0 ? absl::StrCat(name, ".", ordinal) : name;
  }
  bool IsForkedOnce() const { return count == 0 && !numbered; }
  const std::string& GroupName() const { return group.empty() ? name : group; }

  // Whether this is the name of its group, of itself, or of one of its numbered tasks.
  bool AnswersTo(const std::string& wanted) const;
};

struct Mutex {
  std::string name;
  bool inherit = false;  // waiters lend their priority to the holder
  bool kernel = false;   // waiting is uninterruptible, as on a lock inside the kernel
};

struct Semaphore {
  std::string name;
  int64_t initial = 0;
};

struct Condition {
  std::string name;
};

struct Barrier {
  std::string name;
  int64_t parties = 0;
};

struct Pipe {
  std::string name;
  int64_t capacity = 16;
  bool socket = false;
};

struct PeriodicTimer {
  std::string name;
  bool shared = false;    // one for all tasks, rather than one each
  bool catch_up = false;  // an overrun is made up for, not forgiven
};

// A device as the steps name it. The machine must have it.
struct DeviceUse {
  std::string name;
  int line = 0;
};

// A change of scheduler or tunables in mid-run. With neither, the scheduler starts afresh.
struct SchedulerSwitch {
  Time time{};
  std::optional<Setting> scheduler;
  std::vector<Setting> tunables;  // named "scheduler.tunable"
};

struct Workload {
  std::string file;
  std::vector<TaskSpec> tasks;
  std::vector<Properties> changes;
  std::vector<Mutex> mutexes;
  std::vector<Semaphore> semaphores;
  std::vector<Condition> conditions;
  std::vector<Barrier> barriers;
  std::vector<Pipe> pipes;
  std::vector<PeriodicTimer> timers;
  std::vector<DeviceUse> devices;
  std::vector<SchedulerSwitch> switches;  // in order of time

  // What the file asks for. The command line may override each.
  Machine machine;
  std::optional<Duration> duration;
  std::optional<Setting> scheduler;
  std::vector<Setting> tunables;  // named "scheduler.tunable"
  int hz = 1000;
  uint64_t seed = 1;

  std::vector<std::string> machine_files;  // each that was read for it, even if it was overridden
  std::vector<std::string> warnings;
  std::optional<Fidelity> fidelity;  // if it comes from a trace

  Claims claims;
  std::string variant;  // its name, if this is one
  std::vector<Workload> variants;

  // No name gives this workload itself.
  absl::StatusOr<const Workload*> Variant(const std::string& name) const;

  // For each of `tasks`, the number of its group. Groups are numbered as they first appear.
  std::vector<int> GroupNumbers() const;

  absl::Status CheckHasTask(const std::string& name) const;
};

}  // namespace plugsched
