#include "framework/input/workload_checks.h"

#include <algorithm>
#include <map>
#include <set>

#include "absl/strings/str_cat.h"
#include "framework/model/request_routes.h"
#include "framework/model/status.h"

namespace plugsched {
namespace {

// Maps each object that a step with one of these actions uses to the line of the first such step.
std::map<int, int> UsedBy(const Workload& workload, std::initializer_list<Action> actions) {
  std::map<int, int> lines;
  for (const TaskSpec& task : workload.tasks) {
    for (const Step& step : task.steps) {
      if (std::ranges::count(actions, step.action) > 0) lines.try_emplace(step.object, step.line);
    }
  }
  return lines;
}

// Checks that every object in `used` is also in `counterparts`. The error is `problem`, followed by
// the object's name.
template <class Object>
absl::Status CheckCounterparts(const Workload& workload, const std::vector<Object>& objects,
                               const std::map<int, int>& used,
                               const std::map<int, int>& counterparts, const char* problem) {
  for (const auto& [object, line] : used) {
    if (counterparts.contains(object)) continue;
    std::vector<std::string> names;
    names.reserve(counterparts.size());
    for (const auto& other : counterparts) names.push_back(objects[other.first].name);
    const auto nearest = Nearest(objects[object].name, names);
    return At({workload.file, line},
              BadInput(problem, " ", Quoted(objects[object].name),
                       nearest ? absl::StrCat("; did you mean ", Quoted(*nearest), "?") : ""));
  }
  return absl::OkStatus();
}

int MutexGivenUpBy(const Step& step) {
  if (step.action == Action::kUnlock) return step.object;
  return step.action == Action::kWait ? step.second_object : kNoObject;
}

absl::Status CheckLocking(const Workload& workload, const TaskSpec& task) {
  const Step* step = FirstUnheldMutex(task);
  if (step == nullptr) return absl::OkStatus();
  return At({workload.file, step->line},
            BadInput("task ", Quoted(task.name), " does not hold mutex ",
                     Quoted(workload.mutexes[MutexGivenUpBy(*step)].name), " here; lock it first"));
}

// Refuses a task called "hog.1" if that could also mean the second task of the group "hog".
absl::Status CheckNamesDiffer(const Workload& workload, const std::map<int, int>& forked) {
  std::set<std::string> groups;
  for (int i = 0; i < std::ssize(workload.tasks); ++i) {
    if (workload.tasks[i].numbered || forked.contains(i)) groups.insert(workload.tasks[i].name);
  }
  for (const TaskSpec& task : workload.tasks) {
    const size_t dot = task.name.rfind('.');
    if (task.numbered || dot == std::string::npos || !ParseInteger(task.name.substr(dot + 1)) ||
        !groups.contains(task.name.substr(0, dot))) {
      continue;
    }
    return At({workload.file, task.line},
              BadInput("the name ", Quoted(task.name), " looks like one of the tasks ",
                       Quoted(task.name.substr(0, dot)), "; choose another"));
  }
  return absl::OkStatus();
}

// Checks that each kind of request begins somewhere, and that an `end` step can get hold of it.
absl::Status CheckRequests(const Workload& workload) {
  std::map<int, int> begun = UsedBy(workload, {Action::kBeginRequest});
  for (const Arrivals& arrivals : workload.arrivals)
    begun.try_emplace(arrivals.request, arrivals.line);
  const std::map<int, int> ended = UsedBy(workload, {Action::kEndRequest});
  PS_RETURN_IF_ERROR(CheckCounterparts(workload, workload.requests, ended, begun,
                                       "no step or [[arrivals]] begins request"));
  PS_RETURN_IF_ERROR(
      CheckCounterparts(workload, workload.requests, begun, ended, "no step ends request"));
  if (begun.empty()) return absl::OkStatus();

  RequestRoutes routes(workload);
  const auto refuse = [&](int request, int line) {
    return At(
        {workload.file, line},
        BadInput("request ", Quoted(workload.requests[request].name),
                 " cannot get from here to a task that ends it; a request travels only through "
                 "pipes, semaphores that start at 0, and forks"));
  };
  for (const Arrivals& arrivals : workload.arrivals) {
    if (!routes.LeadsToEnd(arrivals)) return refuse(arrivals.request, arrivals.line);
  }
  for (int task = 0; task < std::ssize(workload.tasks); ++task) {
    for (const Step& step : workload.tasks[task].steps) {
      if (step.action == Action::kBeginRequest &&
          !routes.LeadsToEnd(RequestRoutes::Trail::kEmpty, task, step.object))
        return refuse(step.object, step.line);
    }
  }
  return absl::OkStatus();
}

}  // namespace

const Step* FirstUnheldMutex(const TaskSpec& task) {
  std::multiset<int> held;  // a task may hold several mutexes of one array
  for (const Step& step : task.steps) {
    const int given_up = MutexGivenUpBy(step);
    if (given_up != kNoObject && !held.contains(given_up)) return &step;
    if (step.action == Action::kLock && (step.index != kNoObject || !held.contains(step.object)))
      held.insert(step.object);
    if (step.action == Action::kUnlock) held.erase(held.find(step.object));
  }
  return nullptr;
}

void WarnOfLookAlikes(Workload& workload) {
  const auto warn = [&](const auto& objects, Action use) {
    std::map<std::string, std::string> spellings;
    for (const auto& [object, line] : UsedBy(workload, {use})) {
      const std::string& name = objects[object].name;
      const auto [first, added] = spellings.try_emplace(Lowercase(name), name);
      if (added) continue;
      workload.warnings.push_back(absl::StrCat(Origin{workload.file, line}.Prefix(), Quoted(name),
                                               " is not the same object as ",
                                               Quoted(first->second)));
    }
  };
  warn(workload.mutexes, Action::kLock);
  warn(workload.barriers, Action::kBarrier);

  // Without a count, "inbox[i]" is just the name of one object.
  const auto warn_of_index = [&](const auto& objects, const char* kind, Action use) {
    for (const TaskSpec& task : workload.tasks) {
      for (const Step& step : task.steps) {
        if (step.action != use || step.index != kNoObject) continue;
        const std::string& name = objects[step.object].name;
        const size_t open = name.find('[');
        if (open == std::string::npos || name.find_first_of("ijr", open) == std::string::npos)
          continue;
        workload.warnings.push_back(absl::StrCat(Origin{workload.file, step.line}.Prefix(),
                                                 Quoted(name), " is one ", kind,
                                                 "; to make it an array, give [", kind, ".",
                                                 Printable(name.substr(0, open)), "] a count"));
        return;
      }
    }
  };
  warn_of_index(workload.mutexes, "mutex", Action::kLock);
  warn_of_index(workload.semaphores, "semaphore", Action::kTake);
  warn_of_index(workload.barriers, "barrier", Action::kBarrier);
  warn_of_index(workload.pipes, "pipe", Action::kRead);
}

absl::Status CheckForMistakes(const Workload& workload) {
  const auto used = [&](std::initializer_list<Action> actions) {
    return UsedBy(workload, actions);
  };
  const std::map<int, int> forked = used({Action::kFork});
  std::map<int, int> only_forked;
  for (int i = 0; i < std::ssize(workload.tasks); ++i) {
    if (workload.tasks[i].count == 0) only_forked[i] = workload.tasks[i].line;
  }
  std::map<int, int> filled = used({Action::kPost});
  for (int i = 0; i < std::ssize(workload.semaphores); ++i) {
    if (workload.semaphores[i].initial > 0) filled[i] = 0;
  }
  std::map<int, int> written = used({Action::kWrite});
  for (const Arrivals& arrivals : workload.arrivals)
    written.try_emplace(arrivals.pipe, arrivals.line);

  PS_RETURN_IF_ERROR(
      CheckCounterparts(workload, workload.tasks, only_forked, forked,
                        "this task starts only if it is forked, but no step forks task"));
  PS_RETURN_IF_ERROR(CheckCounterparts(workload, workload.mutexes, used({Action::kUnlock}),
                                       used({Action::kLock}), "no step locks mutex"));
  PS_RETURN_IF_ERROR(CheckCounterparts(workload, workload.semaphores, used({Action::kTake}), filled,
                                       "no step posts semaphore"));
  PS_RETURN_IF_ERROR(CheckCounterparts(workload, workload.conditions, used({Action::kWait}),
                                       used({Action::kSignal, Action::kBroadcast}),
                                       "no step signals condition"));
  PS_RETURN_IF_ERROR(CheckCounterparts(workload, workload.pipes, used({Action::kRead}), written,
                                       "no step writes to pipe"));
  PS_RETURN_IF_ERROR(CheckCounterparts(workload, workload.pipes, written, used({Action::kRead}),
                                       "no step reads from pipe"));
  for (const TaskSpec& task : workload.tasks) PS_RETURN_IF_ERROR(CheckLocking(workload, task));
  PS_RETURN_IF_ERROR(CheckRequests(workload));
  return CheckNamesDiffer(workload, forked);
}

}  // namespace plugsched
