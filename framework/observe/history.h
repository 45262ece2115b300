// The state of every task and CPU, rebuilt from the event stream. The other observers build on it.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "framework/model/event.h"
#include "framework/model/machine.h"
#include "framework/model/recorded_host.h"
#include "framework/observe/cgroup_tree.h"

namespace plugsched {

// One task's current state and properties, and its totals so far.
struct TaskHistory {
  // A throttled task does not count as waiting here, because the scheduler may not run it.
  enum class State : uint8_t { kBlocked, kWaiting, kRunning, kGone, kThrottled };

  // The task's importance, where higher is more important. Deadline tasks come first, and then
  // real-time tasks by their priority. Normal tasks rank by nice, and the idle class ranks last.
  int Rank() const;
  bool MayRunOn(Cpu other) const { return !restricted || allowed.Contains(other); }
  Duration RunUntil(Time now) const {
    return run + (state == State::kRunning ? now - since : Duration(0));
  }
  Duration WaitUntil(Time now) const {
    return wait + (state == State::kWaiting ? now - since : Duration(0));
  }
  Duration ThrottledUntil(Time now) const {
    return throttled + (state == State::kThrottled ? now - since : Duration(0));
  }

  State state = State::kBlocked;
  bool restricted = false;
  bool changed = false;  // its nice, policy, affinity or cgroup changed after it first ran
  Cpu cpu = kNoCpu;      // where it runs or last ran; before that, where it was created
  bool has_run = false;
  Time since{};
  Duration run{};
  Duration wait{};
  Time start{};
  int nice = 0;
  Policy policy;
  CpuSet allowed;
  std::string name;
  ps_cgroup_id cgroup = PS_ROOT_CGROUP;
  Duration throttled{};
  int64_t throttle_cause = 0;  // these two are the value and the text of its last kThrottled event
  std::string throttle_reason;
  Bystander bystander = Bystander::kNo;
};

// Tracks all tasks and CPUs, and remembers which tasks ran recently on each CPU. Its size does not
// grow with the length of the run. All the detectors of findings read one History.
class History {
 public:
  // `weights_count` says whether the scheduler may follow the weights of cgroups.
  explicit History(Topology topology, bool weights_count = true)
      : topology_(std::move(topology)), cpus_(topology_.size()), weights_count_(weights_count) {}

  // `text` is needed only to remember why a task is throttled.
  void Apply(const Event& event, std::string_view text = {});

  // These are faster than Apply, for a caller that already knows the kind of event. The task must
  // not be throttled.
  void Enter(TaskId id, TaskHistory::State state, Time now);
  void PutOnCpu(const Event& event);

  const Topology& topology() const { return topology_; }
  int cpu_count() const { return cpu_count_; }
  int running() const { return running_; }
  int waiting() const { return waiting_; }
  bool IsIdle(Cpu cpu) const { return cpus_[cpu].task == TaskId::kNone; }
  TaskId RunningOn(Cpu cpu) const { return cpus_[cpu].task; }
  Cpu IdleCpuFor(const TaskHistory& task) const;  // the first that it may use, or kNoCpu

  const std::vector<TaskHistory>& tasks() const { return tasks_; }
  const TaskHistory& operator[](TaskId id) const { return tasks_[IndexOf(id)]; }
  std::string NameOf(TaskId id) const;  // escaped for printing

  const CgroupTree& cgroups() const { return cgroups_; }
  bool weights_count() const { return weights_count_; }

  // The tasks that are throttled now, by the value of their kThrottled events. No set is empty.
  const std::map<int64_t, std::set<TaskId>>& throttled() const { return throttled_; }

  // Whether a quota above the task, or the real-time limit, has run out on some CPU. An idle CPU
  // may then be of no use to the task, even if the task itself is not throttled.
  bool MayBeBarred(const TaskHistory& task) const;

  // Whether the weights of cgroups take part in deciding which of the two tasks runs.
  bool CompeteByWeight(const TaskHistory& one, const TaskHistory& other) const;

  // Says which weights those are, in a sentence with no full stop, or nothing if there are none.
  std::string WeightsText(const TaskHistory& one, const TaskHistory& other) const;

  // Whether the user has made `one` more important than `other`.
  bool Outranks(const TaskHistory& one, const TaskHistory& other) const;

  // The tasks that ran on `cpu` between two times, the longest runner first. Only the CPU's last
  // kIntervalsRemembered dispatches count.
  std::vector<TaskId> RunnersOn(Cpu cpu, Time from, Time until) const;

  // When the oldest of those dispatches was.
  Time RememberedSince(Cpu cpu) const {
    return cpus_[cpu].intervals[cpus_[cpu].intervals_begun % kIntervalsRemembered].start;
  }

  // The CPU time that the first task of RunnersOn got between those times.
  Duration MostRunOn(Cpu cpu, Time from, Time until) const;

  // Lists tasks for a message: "a", "a and b", or "a, b and 3 others".
  std::string Names(const std::vector<TaskId>& ids) const;

 private:
  static constexpr size_t kIntervalsRemembered = 128;

  // A task's stay on a CPU, from its dispatch until it left.
  struct Interval {
    TaskId task;
    Time start;
    Time end;
  };

  struct CpuHistory {
    TaskId task = TaskId::kNone;
    size_t intervals_begun = 0;
    Interval* latest = nullptr;
    std::array<Interval, kIntervalsRemembered> intervals{};  // a ring buffer
  };

  void EndThrottle(TaskId id, Time now);
  std::map<TaskId, Duration> TotalsOn(Cpu cpu, Time from, Time until) const;

  Topology topology_;
  std::vector<CpuHistory> cpus_;
  std::vector<TaskHistory> tasks_;
  int cpu_count_ = static_cast<int>(cpus_.size());
  int running_ = 0;
  int waiting_ = 0;
  bool weights_count_;
  CgroupTree cgroups_;
  std::map<int64_t, std::set<TaskId>> throttled_;
};

inline void History::Enter(TaskId id, TaskHistory::State state, Time now) {
  using State = TaskHistory::State;
  TaskHistory& task = tasks_[IndexOf(id)];
  const State before = task.state;
  if (before == State::kRunning) {
    task.run += now - std::exchange(task.since, now);
    if (state == State::kRunning) return;
    CpuHistory& cpu = cpus_[task.cpu];
    cpu.task = TaskId::kNone;
    cpu.latest->end = now;
    --running_;
  } else if (before == state) {
    return;
  } else if (before == State::kWaiting) {
    task.wait += now - task.since;
    --waiting_;
  }
  running_ += state == State::kRunning ? 1 : 0;
  waiting_ += state == State::kWaiting ? 1 : 0;
  task.state = state;
  task.since = now;
}

inline void History::PutOnCpu(const Event& event) {
  TaskHistory& task = tasks_[IndexOf(event.task)];
  Enter(event.task, TaskHistory::State::kRunning, event.time);
  task.cpu = event.cpu;
  task.has_run = true;
  CpuHistory& cpu = cpus_[event.cpu];
  cpu.task = event.task;
  cpu.latest = &cpu.intervals[cpu.intervals_begun++ % kIntervalsRemembered];
  *cpu.latest = {event.task, event.time, kNever};
}

}  // namespace plugsched
