// Takes each plugin through random events in a tree of cgroups, and checks after every instant that
// its queues agree with each other and with the core.
#include <algorithm>

#include "framework/core/plugin.h"
#include "framework/model/random.h"
#include "schedulers/cfs/cfs.h"
#include "schedulers/eevdf/eevdf.h"
#include "tests/schedulers/fair/stories.h"

namespace plugsched {
namespace {

constexpr int kSeeds = 12;
constexpr int kEvents = 400;
constexpr size_t kMostTasks = 14;
const std::vector<std::string> kPaths{"/", "/a", "/b", "/a/x", "/a/y", "/a/x/deep", "/b/z"};

template <class Scheduler>
class Shuffle : public Driver {
 public:
  explicit Shuffle(uint64_t seed)
      : Driver(Scheduler::kAbout.name, OptionsFor(seed)),
        cpus_(OptionsFor(seed).machine.cpus),
        random_(seed) {}

  void Step() {
    const int dice = Below(10);
    if (tasks_.empty() || (dice == 0 && tasks_.size() < kMostTasks)) {
      tasks_.push_back(Create("task", {.parent = tasks_.empty() ? TaskId::kNone : AnyTask(),
                                       .blocked = Below(8) == 0,
                                       .cgroup = AnyPath()}));
    } else if (dice == 1 && Below(20) == 0) {
      HandOverTo("round_robin");
      RunFor(Below(3) * 1ms);
      HandOverTo(Scheduler::kAbout.name);
    } else if (dice == 1) {
      ChangeSomeCgroup();
    } else if (dice < 5) {
      Change(AnyTask());
    } else {
      BlockOrWake(AnyTask());
    }
    if (Below(3) == 0) return;  // the next event comes in the same instant
    Settle();
    CheckQueues();
    RunFor(Below(4) == 0 ? Below(12) * 1000us : Below(900) * 1us);
  }

 private:
  static DriverOptions OptionsFor(uint64_t seed) {
    const std::vector<Machine> machines{{.cpus = 1}, {.cpus = 2}, kTwoCaches, kSmallThenBig};
    DriverOptions options{.machine = machines[seed % machines.size()], .seed = seed};
    if (seed % 3 == 0) options.realtime_limit = Bandwidth{8ms, 10ms};
    return options;
  }

  int Below(size_t limit) { return static_cast<int>(random_.Next() % limit); }
  TaskId AnyTask() { return tasks_[Below(tasks_.size())]; }
  const std::string& AnyPath() { return kPaths[Below(kPaths.size())]; }

  void HandOverTo(const std::string& plugin) {
    const auto no_attributes = [](TaskId) { return std::vector<AttributeValue>(); };
    REQUIRE(core().HandOver(Ok(FindPlugin(plugin)), {}, no_attributes).ok());
  }

  void ChangeSomeCgroup() {
    CgroupSpec settings{.path = AnyPath(), .idle = Below(5) == 0};
    if (settings.path == kRootCgroup) return;
    if (Below(3) == 0 && core().RemoveCgroup(settings.path).ok()) return;
    settings.weight = std::vector{1, 30, 100, 100, 700, kMaxCgroupWeight}[Below(6)];
    if (Below(2) == 0) settings.max = Bandwidth{(1 + Below(4)) * 1ms, (2 + Below(20)) * 1ms};
    if (Below(5) == 0) settings.cpus = {Below(cpus_)};
    core().SetCgroup(settings);
  }

  void Change(TaskId task) {
    const std::vector<Policy> policies{{PS_POLICY_NORMAL},
                                       {PS_POLICY_NORMAL},
                                       {PS_POLICY_NORMAL},
                                       {PS_POLICY_BATCH},
                                       {PS_POLICY_IDLE},
                                       kRealtime,
                                       {PS_POLICY_DEADLINE, 0, {1ms, 10ms, 10ms}}};
    switch (Below(9)) {
      case 0: return core().Renice(task, Below(40) - 20);
      case 1: return core().SetPolicy(task, policies[Below(policies.size())]);
      case 2: return Pin(task, {Below(cpus_)});
      case 3: return core().SetAffinity(task, CpuSet::All(cpus_));
      case 4: return Below(2) == 0 ? core().Yield(task) : core().Exec(task);
      case 5:
        if (Scheduler::kAbout.fair_server)
          SetAttribute(task, sdk::Text("slice=", 300 * Below(9), "us"));
        return;
      case 6: std::erase(tasks_, task); return Exit(task);
      default: return core().MoveToCgroup(task, AnyPath());
    }
  }

  void BlockOrWake(TaskId task) {
    const TaskId other = AnyTask();
    if (!core().task(task).runnable()) {
      Wake(task, {core().task(other).running() ? other : TaskId::kNone});
    } else if (core().task(task).running() || Below(4) == 0) {
      Block(task, PS_SLEEP_PIPE);
    }
  }

  void CheckQueues() {
    const Scheduler& scheduler = Instance<Scheduler>();
    std::vector<fair::Headcount> counts(cpus_);
    for (const TaskId id : tasks_) CheckTask(id, counts);
    for (Cpu cpu = 0; cpu < cpus_; ++cpu) {
      const fair::RunQueue& queue = scheduler.queue(cpu).run_queue();
      const bool taken = scheduler.IsTaken(cpu);
      REQUIRE(queue.members() == counts[cpu].tasks);
      REQUIRE(queue.delayed_members() == counts[cpu].delayed);
      REQUIRE(queue.free() == (!taken && counts[cpu].idle == counts[cpu].tasks));
      REQUIRE(queue.current() == (taken ? nullptr : scheduler.CurrentOn(cpu)));
      REQUIRE((taken || queue.current() != nullptr || counts[cpu].awake() == 0));
      CheckQueue(scheduler.queue(cpu));
      if (!taken) CheckSums(queue, scheduler.now_ns());
    }
    for (const auto& cgroup : scheduler.cgroups()) {
      for (const auto& [cpu, node] : cgroup.nodes) {
        const bool has_work = node.queue.members() > 0 && !cgroup.IsThrottledOn(cpu);
        REQUIRE((node.entity.member() && !node.entity.delayed) == has_work);
        CheckQueue(node.queue);
      }
    }
  }

  void CheckTask(TaskId id, std::vector<fair::Headcount>& counts) {
    const auto& task = StateOf<fair::Task>(id);
    REQUIRE((task.member() && !task.delayed) == task.runnable());
    if (!task.member()) return;
    const fair::Branch* branch = task.queue->branch();
    REQUIRE((branch != nullptr ? branch->cgroup().id() : PS_ROOT_CGROUP) == task.raw().cgroup->id);
    const bool throttled = fair::IsThrottledOn(task, task.home->cpu());
    if (task.runnable()) REQUIRE(core().task(id).account.is_throttled() == throttled);
    if (throttled) return;
    fair::Headcount count = fair::Headcount::Of(task);
    for (const fair::Entity* entity = &task; entity != nullptr; entity = fair::Above(*entity)) {
      if (entity->idle) count.idle = 1;
      if (task.running()) REQUIRE(entity == entity->queue->current());
    }
    counts[task.home->cpu()].Add(count, 1);
  }

  // The sums that a domain keeps must be right for as long as they are not stale.
  static void CheckSums(const fair::RunQueue& queue, int64_t now_ns) {
    const fair::Domain* domain = queue.place().cpu;
    if (now_ns < domain->sums_stale_at_ns) REQUIRE((domain->sums == queue.sums()));
    for (; domain->parent != nullptr; domain = domain->parent)
      REQUIRE(domain->parent->sums_stale_at_ns <= domain->sums_stale_at_ns);
  }

  template <class Queue>
  static void CheckQueue(const Queue& queue) {
    std::vector<const fair::Entity*> members;
    if (queue.running() != nullptr) members.push_back(queue.running());
    for (auto* each = queue.order().first(); each != nullptr; each = Queue::Order::After(*each))
      members.push_back(each);
    int64_t fine_weight = 0;
    for (const fair::Entity* member : members) fine_weight += member->weight.fine();
    REQUIRE(queue.members() == std::ssize(members));
    REQUIRE(queue.total_weight() == (members.empty() ? 0 : fair::Weight::Coarse(fine_weight)));
    REQUIRE(queue.HasOnlyIdleMembers() ==
            (!members.empty() && std::ranges::all_of(members, &fair::Entity::idle)));
    // Only the path of the running task has running entities.
    const fair::Entity* entity = queue.run_queue().current();
    while (entity != nullptr && entity->queue != &queue) entity = fair::Above(*entity);
    REQUIRE(queue.current() == entity);
  }

  int cpus_;
  Random random_;
  std::vector<TaskId> tasks_;
};

TEST_CASE_TEMPLATE("random events keep the tree of queues whole", Scheduler, cfs::Cfs,
                   eevdf::Eevdf) {
  for (int seed = 1; seed <= kSeeds; ++seed) {
    CAPTURE(seed);
    Shuffle<Scheduler> shuffle(seed);
    for (int event = 0; event < kEvents; ++event) shuffle.Step();
  }
}

}  // namespace
}  // namespace plugsched
