// How loaded each CPU is: its count of runnable tasks, and three averages of that count.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "schedulers/linux26/domains.h"

namespace plugsched::linux26 {

// Cores are watched for changes in blocks of this many.
inline constexpr int kCoresPerBlock = 16;

// How a load is read.
struct Gauge {
  // 0 is the present load and 1 that at the last tick; 2 and 3 move a half and a quarter of the way
  // towards it at each tick.
  int index = 0;
  Mode mode = Mode::kBusy;
};

class Loads {
 public:
  Loads(const sdk::Services& services, const Domains& domains);

  // ---- Keeping count ----

  void Add(const Task& task) { Change(task.home, 1, WeightOf(task.nice())); }
  void Remove(const Task& task) { Change(task.home, -1, -WeightOf(task.nice())); }
  void Reweigh(const Task& task, int old_nice) {
    Change(task.home, 0, WeightOf(task.nice()) - WeightOf(old_nice));
  }

  // Brings the CPU's real-time tasks into its count, and says whether their number had changed.
  bool CountRealtime(Cpu cpu) {
    // One that waits at a CPU which is not taken is about to run elsewhere, or is barred from it.
    // One that has just taken a CPU is still counted on the CPU that it came from.
    const ps_cpu& info = services_.cpu_info(cpu);
    const int present = info.taken != 0 ? std::max(1, info.realtime_tasks) : 0;
    const int added = present - cpus_[cpu].realtime_tasks;
    if (added == 0) return false;
    cpus_[cpu].realtime_tasks += added;
    Change(cpu, added, added * kRealtimeWeight);
    return true;
  }

  void UpdateAverages(Cpu cpu) {
    if (!IsSettled(cpu)) MoveAverages(cpu);
  }

  // ---- Reading ----

  int TasksOn(Cpu cpu) const { return cpus_[cpu].tasks; }
  int TasksOnCoreOf(Cpu cpu) const { return core_tasks_[cpus_[cpu].core]; }
  bool AnyCoreShared() const { return shared_cores_ > 0; }

  // An idle CPU stays idle until it has switched to a task, even if tasks are queued there. A CPU
  // that is only between two tasks is not idle.
  bool IsIdle(Cpu cpu) const {
    const ps_cpu& info = services_.cpu_info(cpu);
    const bool has_just_lost_its_task = info.pending_pick >= PS_PICK_VACATED;
    return info.current == nullptr && info.taken == 0 &&
           (TasksOn(cpu) == 0 || !has_just_lost_its_task);
  }

  // Whether every average has reached the present load.
  bool IsSettled(Cpu cpu) const {
    const auto& load = cpus_[cpu].load;
    return load[1] == load[0] && load[2] == load[0] && load[3] == load[0];
  }

  // The low estimate is for a CPU that may lose a task and the high one for a CPU that may gain
  // it, so that a passing change moves nothing.
  int64_t Low(Cpu cpu, Gauge gauge) const {
    const CpuLoad& state = cpus_[cpu];
    return Weighted(state, std::min(state.load[gauge.index], state.load[0]), gauge.mode);
  }
  int64_t High(Cpu cpu, Gauge gauge) const {
    const CpuLoad& state = cpus_[cpu];
    return Weighted(state, std::max(state.load[gauge.index], state.load[0]), gauge.mode);
  }

  int64_t LowSum(const Group& group, Gauge gauge) const {
    int64_t sum = 0;
    for (const Cpu cpu : group.cpus) sum += Low(cpu, gauge);
    return sum;
  }
  int64_t HighSum(const Group& group, Gauge gauge) const {
    int64_t sum = 0;
    for (const Cpu cpu : group.cpus) sum += High(cpu, gauge);
    return sum;
  }

  // Whether a CPU with one task can read as more than one task's load.
  bool WeighsLoneTasks(Mode mode) const { return weighted_.enabled() && mode == Mode::kBusy; }

  // Rises whenever an estimate changes in that block of cores.
  int64_t RevisionOf(int block) const { return revisions_[block]; }

 private:
  // The original adds the real-time priority to 41. A plugin cannot see it, so this is for 1.
  static constexpr int kRealtimeWeight = 42;

  struct CpuLoad {
    std::array<int64_t, 4> load{};  // by Gauge::index
    int64_t weight = 0;
    int tasks = 0;
    int realtime_tasks = 0;  // counted in the other figures too
    int core = 0;
    int block = 0;
  };

  static int WeightOf(int nice) { return kWeakestNice + 1 - nice; }

  // The result is not scaled back to kTaskLoad, which is the flaw of this feature.
  int64_t Weighted(const CpuLoad& state, int64_t estimate, Mode mode) const {
    if (!weighted_.enabled() || state.tasks <= (WeighsLoneTasks(mode) ? 0 : 1)) return estimate;
    return estimate * state.weight / state.tasks;
  }

  void Change(Cpu cpu, int tasks, int weight);
  void MoveAverages(Cpu cpu);

  sdk::Services services_;
  std::vector<CpuLoad> cpus_;
  std::vector<int> core_tasks_;
  std::vector<int64_t> revisions_;
  int shared_cores_ = 0;  // those with more than one task

  sdk::Tunable weighted_{services_,
                         {.name = "weighted_balance",
                          .help = "weigh each CPU's load by nice, as only Linux 2.6.15 did",
                          .type = PS_TUNABLE_FLAG}};
};

// The load of a group, on the scale of one CPU, from the sum of its CPUs' estimates.
constexpr int64_t PerUnitPower(int64_t sum, int64_t power) { return kTaskLoad * sum / power; }

inline void Loads::Change(Cpu cpu, int tasks, int weight) {
  CpuLoad& state = cpus_[cpu];
  state.tasks += tasks;
  state.weight += weight;
  state.load[0] = kTaskLoad * state.tasks;

  const int before = core_tasks_[state.core];
  core_tasks_[state.core] = before + tasks;
  if (before > 1) --shared_cores_;
  if (before + tasks > 1) ++shared_cores_;
  ++revisions_[state.block];
}

}  // namespace plugsched::linux26
