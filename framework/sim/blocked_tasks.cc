#include "framework/sim/blocked_tasks.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"

namespace plugsched {
namespace {

std::string Awaited(const Actor& actor, const Workload& workload, const Core& core,
                    const Sync& sync) {
  if (core.task(actor.id).runnable()) return "a CPU";
  if (actor.awaited_mutex != kNoObject) {
    return absl::StrCat("mutex ", Quoted(workload.mutexes[actor.awaited_mutex].name), ", held by ",
                        Printable(core.NameOf(sync.HolderOf(actor.awaited_mutex))));
  }
  const int object = actor.step->object;
  switch (actor.step->action) {
    case Action::kTake: return "semaphore " + Quoted(workload.semaphores[object].name);
    case Action::kWait: return "condition " + Quoted(workload.conditions[object].name);
    case Action::kBarrier: return "barrier " + Quoted(workload.barriers[object].name);
    case Action::kRead: return "data in pipe " + Quoted(workload.pipes[object].name);
    case Action::kWrite: return "room in pipe " + Quoted(workload.pipes[object].name);
    default: return "its children";
  }
}

// The steps in the programs of some tasks, and of all the tasks that they may fork.
class Prospects {
 public:
  explicit Prospects(const Workload& workload) : workload_(workload) {}

  void AddArrivals() {
    for (const Arrivals& arrivals : workload_.arrivals)
      actions_.emplace(Action::kWrite, arrivals.pipe);
  }

  void Add(const TaskSpec& spec) {
    std::vector<const TaskSpec*> pending{&spec};
    while (!pending.empty()) {
      const TaskSpec* next = pending.back();
      pending.pop_back();
      if (!specs_.insert(next).second) continue;
      for (const Step& step : next->steps) {
        actions_.emplace(step.action, step.object);
        if (step.action == Action::kFork) pending.push_back(&workload_.tasks[step.object]);
      }
    }
  }

  // Whether one of these steps could end the wait of `actor`.
  bool Serve(const Actor& actor) const {
    const auto will = [&](Action action) {
      return actions_.contains({action, workload_.FirstObjectOf(*actor.step)});
    };
    if (actions_.contains({Action::kKill, actor.spec - workload_.tasks.data()})) return true;
    if (actor.awaited_mutex != kNoObject) return false;
    switch (actor.step->action) {
      case Action::kTake: return will(Action::kPost);
      case Action::kWait: return will(Action::kSignal) || will(Action::kBroadcast);
      case Action::kBarrier: return will(Action::kBarrier);
      case Action::kRead: return will(Action::kWrite);
      case Action::kWrite: return will(Action::kRead);
      default: return false;
    }
  }

 private:
  const Workload& workload_;
  std::set<const TaskSpec*> specs_;
  std::set<std::pair<Action, int>> actions_;
};

}  // namespace

std::vector<const Actor*> StuckForGood(const Population& population, const Workload& workload,
                                       const Sync& sync) {
  if (population.AnyUnstarted()) return {};
  std::vector<const Actor*> stuck = population.Living();
  std::set<TaskId> free;
  std::set<TaskId> parents_of_free;
  Prospects prospects(workload);
  prospects.AddArrivals();
  const auto can_run = [&](const Actor* actor) {
    const bool for_mutex = actor->awaited_mutex != kNoObject;
    const bool for_children = actor->stuck && (actor->step->action == Action::kJoin ||
                                               actor->step->action == Action::kFork);
    if (actor->stuck && !prospects.Serve(*actor) &&
        !(for_children && parents_of_free.contains(actor->id)) &&
        !(for_mutex && free.contains(sync.HolderOf(actor->awaited_mutex)))) {
      return false;
    }
    free.insert(actor->id);
    parents_of_free.insert(actor->parent);
    prospects.Add(*actor->spec);
    return true;
  };
  if (std::ranges::none_of(stuck, &Actor::stuck)) return {};
  while (std::erase_if(stuck, can_run) > 0) {
  }
  // A task whose partners have ended is not deadlocked. It is a deadlock only if a blocked task
  // waits for a mutex, or for a step in the program of a blocked task.
  Prospects among(workload);
  for (const Actor* actor : stuck) among.Add(*actor->spec);
  const bool mutual = std::ranges::any_of(stuck, [&](const Actor* actor) {
    return actor->awaited_mutex != kNoObject || among.Serve(*actor);
  });
  return mutual ? stuck : std::vector<const Actor*>();
}

Finding DescribeBlockedTasks(std::string kind, const std::string& headline,
                             const std::vector<const Actor*>& actors, const Workload& workload,
                             const Core& core, const Sync& sync) {
  constexpr size_t kMaxDescribed = 6;
  Finding finding{.kind = std::move(kind), .time = core.now(), .message = headline};
  for (const Actor* actor : actors) {
    const std::string& name = finding.tasks.emplace_back(core.NameOf(actor->id));
    if (finding.tasks.size() > kMaxDescribed) continue;
    absl::StrAppend(&finding.message, finding.tasks.size() == 1 ? ": " : "; ", Printable(name),
                    " waits for ", Awaited(*actor, workload, core, sync));
  }
  if (actors.size() > kMaxDescribed) {
    absl::StrAppend(&finding.message, "; and ", actors.size() - kMaxDescribed, " more");
  }
  return finding;
}

}  // namespace plugsched
