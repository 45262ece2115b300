// A live host does what the simulator never does: tasks arrive asleep, block while waiting, leave
// in any state, and fail to start. Every plugin must take all that the ABI allows.
#include "framework/input/machine_reader.h"
#include "framework/model/random.h"
#include "tests/schedulers/every_plugin.h"
#include "tests/support/driver.h"
#include "tests/support/simulate.h"

namespace plugsched {
namespace {

class Chaos {
 public:
  Chaos(const Plugin& plugin, const Machine& machine, uint64_t seed)
      : driver_(plugin, {.machine = machine, .hz = seed % 3 == 0 ? 250 : 1000, .seed = seed}),
        core_(driver_.core()),
        random_(seed),
        cpus_(machine.cpus) {}

  void Step() {
    if (tasks_.size() < 3 || (Number(0, 11) == 0 && tasks_.size() < 24)) {
      Create();
    } else {
      Disturb(AnyTask());
    }
    if (Number(0, 2) == 0) driver_.RunFor(Duration(Number(1, 4'000'000)));
  }

  // Frees every task, and ends each once it has run. Returns how many never did.
  size_t Drain() {
    for (const TaskId task : tasks_) {
      core_.Lend({&task, 1}, TaskId::kNone);
      if (!core_.task(task).runnable()) driver_.Wake(task);
    }
    for (int round = 0; round < 3000 && !tasks_.empty(); ++round) {
      driver_.RunFor(10ms);
      std::erase_if(tasks_, [&](TaskId task) {
        const bool ran = driver_.CpuOf(task) != kNoCpu;
        if (ran) driver_.Exit(task);
        return ran;
      });
    }
    CheckIdentities(Ok(core_.Finish()));
    return tasks_.size();
  }

 private:
  int Number(int64_t low, int64_t high) { return static_cast<int>(random_.Between(low, high)); }
  TaskId AnyTask() { return tasks_[Number(0, std::ssize(tasks_) - 1)]; }
  TaskId AnyTaskOrNone() { return tasks_.empty() || Number(0, 2) == 0 ? TaskId::kNone : AnyTask(); }

  void Create() {
    tasks_.push_back(driver_.Create("task", {.kind = static_cast<ps_task_kind>(Number(1, 3)),
                                             .parent = AnyTaskOrNone(),
                                             .blocked = Number(0, 3) == 0}));
  }

  void Toggle(TaskId task) {
    if (!core_.task(task).runnable()) {
      core_.Lend({&task, 1}, TaskId::kNone);
      const TaskId waker = AnyTaskOrNone();
      driver_.Wake(task, {waker == task ? TaskId::kNone : waker, Number(0, 1) == 0});
      return;
    }
    const auto kind = static_cast<ps_sleep_kind>(Number(0, 6));
    core_.Block(task, kind, Number(0, 2) == 0);
    if (kind == PS_SLEEP_LOCK) core_.Lend({&task, 1}, AnyTask());
  }

  void Remove(TaskId task) {
    std::erase(tasks_, task);
    const TaskId parent = AnyTaskOrNone();
    if (Number(0, 2) == 0) {
      core_.Release(task);
    } else if (parent != TaskId::kNone && !core_.task(parent).runnable()) {
      driver_.ExitAndWake(task, parent);
    } else {
      driver_.Exit(task, parent);
    }
  }

  void ChangePolicy(TaskId task) {
    Policy policy{static_cast<ps_policy>(std::max(1, Number(-2, 5)))};
    if (policy.realtime()) policy.realtime_priority = Number(1, 3);
    core_.SetPolicy(task, policy, AnyTaskOrNone());
  }

  void ChangeAffinity(TaskId task) {
    CpuSet allowed = Number(0, 1) == 0 ? CpuSet::All(cpus_) : CpuSet(cpus_);
    for (int count = Number(1, 2); count > 0; --count) allowed.Add(Number(0, cpus_ - 1));
    core_.SetAffinity(task, allowed, AnyTaskOrNone());
  }

  void ChangeAttribute(TaskId task) {
    const std::vector<Tunable>& attributes = core_.plugin().attributes();
    if (attributes.empty()) return;
    const int index = Number(0, std::ssize(attributes) - 1);
    core_.SetAttribute(task,
                       {index, random_.Between(attributes[index].min, attributes[index].max)});
  }

  void Disturb(TaskId task) {
    switch (Number(0, 15)) {
      case 0: Remove(task); break;
      case 1: core_.Renice(task, Number(-20, 20)); break;
      case 2: ChangePolicy(task); break;
      case 3: ChangeAffinity(task); break;
      case 4: ChangeAttribute(task); break;
      case 5: core_.Yield(task); break;
      case 6: core_.Exec(task); break;
      case 7:
        driver_.FailDispatches(1);
        driver_.Settle();
        driver_.FailDispatches(0);
        break;
      case 8:
        core_.PriorityOf(task);
        core_.UsageEstimateOf(task);
        core_.DumpPlugin();
        break;
      default: Toggle(task);
    }
  }

  Driver driver_;
  Core& core_;
  Random random_;
  int cpus_;
  std::vector<TaskId> tasks_;
};

TEST_CASE("tasks that come, change and go in any state break no rule, and none is lost") {
  for (uint64_t seed = 0; seed < SeedsToTry(12); ++seed) {
    const std::string text = MachineOf(seed);
    const Machine machine = Ok(ReadMachine(Ok(ParseToml(text, "random")).children.front()));
    for (const Plugin& plugin : PluginsUnderTest()) {
      INFO(plugin.name(), " on seed ", seed, ":\n", text);
      Chaos chaos(plugin, machine, seed);
      for (int step = 0; step < 2000; ++step) chaos.Step();
      CHECK(chaos.Drain() == 0);
    }
  }
}

}  // namespace
}  // namespace plugsched
