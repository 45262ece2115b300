// A workload, in the form that every reader produces. It has kinds of task, each with a program of
// steps, and the objects that those steps use, such as mutexes and pipes. A step refers to an
// object by its index in the workload's list of such objects.
#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "framework/model/cgroup.h"
#include "framework/model/claims.h"
#include "framework/model/fidelity.h"
#include "framework/model/machine.h"
#include "framework/model/object_index.h"
#include "framework/model/setting.h"
#include "framework/model/span.h"
#include "framework/model/task.h"
#include "framework/model/time.h"

namespace plugsched {

inline constexpr int64_t kForever = -1;  // as a number of repeats
inline constexpr int kMaxSeeds = 10'000;
inline constexpr int64_t kLargestSeed = std::numeric_limits<int64_t>::max() - kMaxSeeds;
inline constexpr int kMaxLiveTasks = 250'000;
inline constexpr int kMaxSelfForkedTasks = 10'000;  // alive at once; more counts as a fork bomb
inline constexpr int kMaxTasks = 1'000'000;         // in one run, including tasks that have exited

// Older names of the limits above, for programs that use them.
inline constexpr int kMostSeeds = kMaxSeeds;
inline constexpr int kMostLiveTasks = kMaxLiveTasks;
inline constexpr int kMostSelfForkedTasks = kMaxSelfForkedTasks;
inline constexpr int kMostLenders = kMaxLiveTasks;  // a mutex has no limit of its own on waiters
inline constexpr int kMostTasks = kMaxTasks;

// What a step does. The comments name members of Step.
enum class Action : uint8_t {
  kRun,         // do `span` of work
  kSpin,        // stay busy until `span` has passed on the clock
  kSleep,       // sleep for `span`
  kDisk,        // an uninterruptible wait of `span`, queued at device `object` if there is one
  kNet,         // like kDisk, but an interruptible wait on a socket
  kPeriod,      // advance timer `object` by `span` and sleep until it is due
  kStartTimer,  // timer `object` counts from now
  kYield,
  kFork,  // start task `object`; if `number` > 0, first wait until fewer children are alive
  kExec,
  kKill,  // end every other task of kind `object`, whatever it is doing
  kJoin,  // wait until no more than `number` children are alive
  kLock,  // lock mutex `object`
  kUnlock,
  kPost,  // post to semaphore `object`
  kTake,  // take from semaphore `object`, polling every `span` if that is above 0; the wait is
          // uninterruptible if `number` is 1
  kWait,  // wait on condition `object`, and release mutex `second_object`, if any, meanwhile
  kSignal,
  kBroadcast,
  kBarrier,
  kWrite,  // write `number` items to pipe `object`
  kRead,
  kChange,        // apply change `object` to this task, or to every task of kind `second_object`
  kBeginRequest,  // begin a request of kind `object`
  kEndRequest,    // end the requests of kind `object` that the task holds
  kLoop,     // repeat the steps up to kEndLoop (one or more) `number` times: 1 or more, or kForever
  kEndLoop,  // `object` is the index of its kLoop
};

// One step of a task's program. Action says what each member means.
struct Step {
  Action action = Action::kRun;
  int object = kNoObject;
  int second_object = kNoObject;
  int64_t number = 0;
  Span span;
  int line = 0;

  // If `object` is the first of an array, this one of Workload::indexes chooses among the array.
  int index = kNoObject;

  int timeout = kNoObject;  // for kTake, kRead and kWait, an index in Workload::timeouts
};

// A limit on how long a step waits.
struct Timeout {
  Span length;
  // If this is set, a task whose wait times out does this much work, and then waits again.
  // Otherwise it gives up, and goes on to its next step.
  std::optional<Span> retry;
};

inline bool MarksRequest(const Step& step) {
  return step.action == Action::kBeginRequest || step.action == Action::kEndRequest;
}

// The scheduling properties of a task. An absent property keeps its value, or is inherited.
struct Properties {
  std::optional<int> nice;
  std::optional<Policy> policy;
  std::optional<std::vector<Cpu>> cpus;  // an empty list means all CPUs
  std::vector<Setting> attributes;
  int cpus_line = 0;
  std::optional<std::string> cgroup;  // its path; the cgroup need not be in Workload::cgroups
  int policy_line = 0;
};

// A kind of task: one [[task]] table, from which any number of tasks may be made.
struct TaskSpec {
  std::string name;
  std::string group;      // the group that it is reported in; empty means a group of its own
  int count = 1;          // how many tasks start without a parent; more may be forked
  bool numbered = false;  // the first task is called "name.0" rather than "name"
  ps_task_kind kind = PS_KIND_PROCESS;
  Properties properties;
  Span start;  // the delay before each of the `count` tasks appears
  int64_t repeat = 1;
  std::vector<Step> steps;
  bool ends_run = false;  // the run stops when all tasks so marked have ended
  int line = 0;

  // For each cgroup whose tasks a what-if changes, whether the task of each ordinal is one of them.
  // The last entry stands for all later ordinals.
  std::map<std::string, std::vector<bool>> in_cgroup;

  std::string NameOf(int ordinal) const {
    return numbered || ordinal > 0 ? absl::StrCat(name, ".", ordinal) : name;
  }
  bool IsForkedOnce() const { return count == 0 && !numbered; }
  const std::string& GroupName() const { return group.empty() ? name : group; }

  // Whether `wanted` names this kind of task, its group, or one of its numbered tasks. It may be
  // a shell pattern.
  bool AnswersTo(const std::string& wanted) const;
};

// The objects through which tasks wait for each other.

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
  static constexpr int64_t kUnlimited = int64_t{1} << 62;  // the capacity if requests arrive in it

  std::string name;
  int64_t capacity = 16;
  bool socket = false;
};

// The timer that a kPeriod step advances.
struct PeriodicTimer {
  std::string name;
  bool shared = false;    // all tasks use one timer, rather than one each
  bool catch_up = false;  // after an overrun, keep to the old schedule rather than restart it
};

// A kind of request, whose response times are reported together.
struct RequestKind {
  std::string name;
};

// Requests that come from outside the machine: one [[arrivals]] table.
struct Arrivals {
  int request = 0;  // an index in Workload::requests
  Span every;
  int pipe = 0;
  int index = kNoObject;  // as in a Step
  int line = 0;
};

// A change that is made to some tasks from their start, whatever they later ask for.
struct WhatIf {
  std::string text;   // as the user wrote it
  std::string tasks;  // a name, a group, a shell pattern or a cgroup's path
  Properties forced;
  bool remove = false;
};

// The name of a device that some step uses. The machine must have a device of that name.
struct DeviceUse {
  std::string name;
  int line = 0;
};

// A planned change of scheduler or tunables during the run. If it changes neither, the current
// scheduler is restarted.
struct SchedulerSwitch {
  Time time{};
  std::optional<Setting> scheduler;
  std::vector<Setting> tunables;  // named "scheduler.tunable"
};

struct RecordedRun;

// Everything that one workload file describes.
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

  // The file's settings for the run. The command line may override each of them.
  Machine machine;
  std::optional<Duration> duration;
  std::optional<Setting> scheduler;
  std::vector<Setting> tunables;  // named "scheduler.tunable"
  int hz = 1000;
  uint64_t seed = 1;

  std::vector<std::string> machine_files;  // every machine file read, even an overridden one
  std::vector<std::string> warnings;
  std::optional<Fidelity> fidelity;  // only if the workload comes from a trace

  Claims claims;
  std::string variant;  // the variant's name, if this workload is a variant of another
  std::vector<Workload> variants;

  std::vector<Distribution> distributions;
  std::vector<ObjectIndex> indexes;
  std::vector<RequestKind> requests;
  std::vector<Arrivals> arrivals;
  std::vector<Setting> params;  // the values in force
  std::vector<WhatIf> what_ifs;

  Duration warmup{};  // response times and wake latencies from before this time do not count
  bool measure_task_responses = false;  // this costs time, so it is done only on request

  std::vector<CgroupSpec> cgroups;  // those that are declared, in any order; never the root
  std::optional<Bandwidth> realtime_limit;
  bool deadline_hrtick = false;  // a deadline task's budget ends exactly, rather than at a tick

  std::vector<Timeout> timeouts;
  std::shared_ptr<const RecordedRun> recorded;  // only if the workload comes from a trace

  // Returns the variant called `name`, or this workload if `name` is empty.
  absl::StatusOr<const Workload*> Variant(const std::string& name) const;

  // Every set of properties that a task can get: from its kind, from a step or from a what-if.
  std::vector<const Properties*> AllProperties() const;

  // Every cgroup but the root, in the order of PrecedesInTree. A cgroup that is only named, or that
  // is only a parent, has the default settings.
  std::vector<CgroupSpec> AllCgroups() const;

  // For each of `tasks`, the number of its group. Groups are numbered as they first appear.
  std::vector<int> GroupNumbers() const;

  // Returns an error that suggests valid names, unless some kind of task answers to `name`, or
  // `name` selects a cgroup.
  absl::Status CheckHasTask(const std::string& name) const;

  // Like CheckHasTask, but a response time may also be that of a kind of request.
  absl::Status CheckHasSubject(Metric metric, const std::string& name) const;

  // Whether the quantity is a response time of tasks, rather than of requests.
  bool NeedsTaskResponses(const Quantity& quantity) const;

  // The step's object or, if that is one of an array, the array's first.
  int FirstObjectOf(const Step& step) const {
    return step.index == kNoObject ? step.object : indexes[step.index].first;
  }
};

// Fills in what a result says about the workload that was run, and the workload's warnings.
void DescribeWorkload(const Workload& workload, RunResult& result);

}  // namespace plugsched
