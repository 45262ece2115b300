#include "framework/sim/standstill.h"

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

}  // namespace

Finding Standstill(std::string kind, const std::string& headline,
                   const std::vector<const Actor*>& actors, const Workload& workload,
                   const Core& core, const Sync& sync) {
  constexpr size_t kMostDescribed = 6;
  Finding finding{.kind = std::move(kind), .time = core.now(), .message = headline};
  for (const Actor* actor : actors) {
    const std::string& name = finding.tasks.emplace_back(core.NameOf(actor->id));
    if (finding.tasks.size() > kMostDescribed) continue;
    absl::StrAppend(&finding.message, finding.tasks.size() == 1 ? ": " : "; ", Printable(name),
                    " waits for ", Awaited(*actor, workload, core, sync));
  }
  if (actors.size() > kMostDescribed) {
    absl::StrAppend(&finding.message, "; and ", actors.size() - kMostDescribed, " more");
  }
  return finding;
}

}  // namespace plugsched
