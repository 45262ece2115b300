#include "framework/study/generate/random_limits.h"

#include <algorithm>
#include <map>
#include <string>

#include "absl/strings/str_cat.h"

namespace plugsched {
namespace {

using namespace std::chrono_literals;  // NOLINT(google-build-using-namespace)

// Adds the first of `available` to a request for CPUs that has none of them.
void MakeOverlap(std::optional<std::vector<Cpu>>& request, const std::vector<Cpu>& available) {
  if (!request || request->empty() ||
      std::ranges::find_first_of(*request, available) != request->end())
    return;
  request->insert(std::ranges::lower_bound(*request, available.front()), available.front());
}

class LimitGenerator : private Dice {
 public:
  LimitGenerator(Workload& workload, int inheriting_mutex, Dice dice)
      : Dice(dice), workload_(workload), inheriting_mutex_(inheriting_mutex) {
    cpus_of_[std::string(kRootCgroup)] = CpuRange(0, cpu_count() - 1);
  }

  void Generate() {
    if (Chance(25)) return;
    const bool has_deadline_tasks = Chance(45);
    if (Chance(35)) AddRealtimeLimit(has_deadline_tasks);
    if (has_deadline_tasks && !workload_.realtime_limit) GiveDeadlinesToAnyTasks();
    if (Chance(75)) AddCgroups();
    if (has_deadline_tasks) AddDeadlineTasks();
  }

 private:
  int cpu_count() const { return workload_.machine.cpus; }

  Step Timed(Action action) {
    return {.action = action,
            .span = Choice<Span>({Span::Exactly(1ms), {30us, 900us}, {2ms, 12ms}, {5ms, 40ms}})};
  }

  void InsertAnywhere(TaskSpec& task, const Step& step) {
    const auto place = static_cast<size_t>(Number(0, std::ssize(task.steps)));
    ReplaceSteps(task, {place, place}, {step});
  }

  // ---- Cgroups ----

  void AddCgroups() {
    for (int64_t count = Number(1, 5); count > 0; --count) AddCgroup();
    for (TaskSpec& task : workload_.tasks) {
      // A forked task usually stays in its parent's cgroup.
      if (Chance(task.count > 0 ? 75 : 25)) task.properties.cgroup = AnyOf(workload_.cgroups).path;
      MakeOverlap(task.properties.cpus,
                  cpus_of_[task.properties.cgroup.value_or(std::string(kRootCgroup))]);
    }
    // A task may be in any cgroup by the time that a step changes its affinity.
    for (Properties& change : workload_.changes) {
      for (const auto& [path, cpus] : cpus_of_) MakeOverlap(change.cpus, cpus);
    }
    for (int64_t moves = Choice({0, 0, 1, 2, 5}); moves > 0; --moves) {
      const std::string path =
          Chance(25) ? std::string(kRootCgroup) : AnyOf(workload_.cgroups).path;
      const Step move = ChangeStep(workload_, {.cgroup = path}, Choice({kNoObject, 0, 1}));
      InsertAnywhere(AnyOf(workload_.tasks), move);
    }
  }

  void AddCgroup() {
    const bool is_nested = !workload_.cgroups.empty() && Chance(50);
    const std::string parent = is_nested ? AnyOf(workload_.cgroups).path : "";
    CgroupSpec cgroup{.path = absl::StrCat(parent, "/g", workload_.cgroups.size())};
    cgroup.idle = Chance(12);
    if (!cgroup.idle && Chance(60))
      cgroup.weight = Choice({1, 10, 50, 200, 1000, kMaxCgroupWeight});
    if (Chance(55)) {
      cgroup.max = AnyQuota();
      if (Chance(30)) cgroup.burst = cgroup.max->quota / Choice({1, 2, 5});
    }
    std::vector<Cpu> cpus = cpus_of_[std::string(ParentOfCgroup(cgroup.path))];
    if (Chance(25)) {
      const std::vector<Cpu> positions = SomeCpus(static_cast<int>(cpus.size()));
      cpus = cgroup.cpus = CpuRange(cpus[positions.front()], cpus[positions.back()]);
    }
    cpus_of_[cgroup.path] = cpus;
    workload_.cgroups.push_back(cgroup);
  }

  // A quota grows with the machine, as the work does, so that no run takes very long.
  Bandwidth AnyQuota() {
    const auto period = Choice<Duration>({100ms, 100ms, 4ms, 10ms, 33ms, 250ms});
    const int64_t percent = Choice({10, 25, 50, 90}) * int64_t{1 + cpu_count() / 4};
    return {std::max<Duration>(1ms, period * percent / 100), period};
  }

  // ---- The real-time limit ----

  // A low limit would leave deadline tasks no room beside the fair servers.
  void AddRealtimeLimit(bool has_deadline_tasks) {
    const auto period = Choice<Duration>({10ms, 50ms, 200ms, 1s});
    const int percent = Choice({95, 95, 80, 100, has_deadline_tasks ? 90 : 30});
    workload_.realtime_limit = {period * percent / 100, period};

    TaskSpec urgent{.name = "urgent", .repeat = Number(1, 4)};
    SetCount(urgent, static_cast<int>(Number(1, 2)));
    urgent.properties.policy = {Choice({PS_POLICY_FIFO, PS_POLICY_ROUND_ROBIN}), 5};
    if (Chance(30)) urgent.properties.cpus = SomeCpus(cpu_count());
    urgent.steps = {{.action = Action::kRun, .span = {period / 2, period * 3 / 2}},
                    Timed(Action::kSleep)};
    workload_.tasks.push_back(urgent);
  }

  // ---- Deadline tasks ----

  // The reservation is for at most `most_percent` of a CPU.
  Policy AnyDeadlinePolicy(int64_t most_percent) {
    const auto period = Choice<Duration>({2500us, 10ms, 10ms, 33ms, 100ms});
    const Duration runtime = period * std::min<int64_t>(most_percent, Choice({10, 25, 60})) / 100;
    const Duration deadline = Choice({period, period, (runtime + period) / 2, runtime});
    return {.kind = PS_POLICY_DEADLINE, .reservation = {runtime, deadline, period}};
  }

  // Without a real-time limit nothing is refused, so these tasks may be pinned or overload a CPU.
  void GiveDeadlinesToAnyTasks() {
    for (TaskSpec& task : workload_.tasks) {
      if (Chance(15)) task.properties.policy = AnyDeadlinePolicy(100);
      if (!Chance(20)) continue;
      const Policy policy = AnyDeadlinePolicy(100);
      InsertAnywhere(task, ChangeStep(workload_, {.policy = policy}, Choice({kNoObject, 0, 1})));
    }
  }

  // The per cent of one CPU that deadline tasks may reserve in all, rounded well down.
  int64_t RoomForDeadlineTasks() const {
    const Bandwidth limit = workload_.realtime_limit.value_or(Bandwidth{1s, 1s});
    const int64_t percent = 100 * limit.quota / limit.period;
    int64_t room = 0;
    for (Cpu cpu = 0; cpu < cpu_count(); ++cpu)
      room += percent * workload_.machine.SpeedOf(cpu) / kUnitSpeed - (100 - percent) - 1;
    return room;
  }

  // No other task changes these tasks, so they stay allowed on every CPU, as admission requires.
  void AddDeadlineTasks() {
    workload_.deadline_hrtick = Chance(25);
    const int64_t kinds = Number(1, 2);
    for (int kind = 0; kind < kinds; ++kind) {
      TaskSpec task{.name = absl::StrCat("reserved", kind), .repeat = Number(2, 12)};
      SetCount(task, static_cast<int>(Number(1, 2 + cpu_count() / 8)));
      const int64_t most_percent = RoomForDeadlineTasks() / kinds / task.count;
      task.properties.policy = AnyDeadlinePolicy(most_percent);
      if (!workload_.cgroups.empty() && Chance(50)) {
        const std::string& path = AnyOf(workload_.cgroups).path;
        if (std::ssize(cpus_of_[path]) == cpu_count()) task.properties.cgroup = path;
      }
      task.steps = {Timed(Action::kRun)};
      for (int64_t count = Number(1, 3); count > 0; --count) {
        for (const Step& step : DeadlineSteps(most_percent)) task.steps.push_back(step);
      }
      workload_.tasks.push_back(task);
    }
    if (Chance(50)) AddLockHolder();
  }

  std::vector<Step> DeadlineSteps(int64_t most_percent) {
    switch (Number(0, 5)) {
      case 0: return {{Action::kYield}};
      case 1:
      case 2: return Locked(Timed(Action::kRun));
      case 3:
        return {ChangeStep(workload_, {.policy = Policy()}, kNoObject), Timed(Action::kRun),
                ChangeStep(workload_, {.policy = AnyDeadlinePolicy(most_percent)}, kNoObject)};
      default: return {Timed(Action::kSleep)};
    }
  }

  std::vector<Step> Locked(const Step& step) const {
    return {{Action::kLock, inheriting_mutex_}, step, {Action::kUnlock, inheriting_mutex_}};
  }

  // Adds an ordinary task that a waiting deadline task lifts out of the plugin and of any quota.
  void AddLockHolder() {
    TaskSpec holder{.name = "holder", .repeat = Number(2, 12)};
    if (!workload_.cgroups.empty()) holder.properties.cgroup = AnyOf(workload_.cgroups).path;
    holder.steps = Locked(Timed(Choice({Action::kRun, Action::kRun, Action::kSleep})));
    holder.steps.push_back(Timed(Action::kSleep));
    workload_.tasks.push_back(holder);
  }

  Workload& workload_;
  int inheriting_mutex_;
  std::map<std::string, std::vector<Cpu>> cpus_of_;  // the effective CPUs of each cgroup
};

}  // namespace

void AddRandomLimits(Workload& workload, int inheriting_mutex, Dice dice) {
  LimitGenerator(workload, inheriting_mutex, dice).Generate();
}

}  // namespace plugsched
