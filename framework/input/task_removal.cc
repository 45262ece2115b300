#include "framework/input/task_removal.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "framework/model/barrier_size.h"
#include "framework/model/status.h"
#include "framework/model/what_if_scope.h"

namespace plugsched {
namespace {

// An action and its object. A broadcast counts as a signal.
using Use = std::pair<Action, int>;

Use UseOf(const Workload& workload, const Step& step) {
  return {step.action == Action::kBroadcast ? Action::kSignal : step.action,
          workload.FirstObjectOf(step)};
}

// What some other task must do for a step to get past its wait.
struct Need {
  Action action;
  std::string words;
};

std::optional<Need> NeedOf(const Workload& workload, const Step& step) {
  const auto name = [&](const auto& objects) {
    return Quoted(step.index == kNoObject ? objects[step.object].name
                                          : workload.indexes[step.index].array);
  };
  if (step.timeout != kNoObject && !workload.timeouts[step.timeout].retry) return std::nullopt;
  switch (step.action) {
    case Action::kTake: return Need{Action::kPost, "post semaphore " + name(workload.semaphores)};
    case Action::kWait:
      return Need{Action::kSignal, "signal condition " + name(workload.conditions)};
    case Action::kRead: return Need{Action::kWrite, "write to pipe " + name(workload.pipes)};
    case Action::kWrite: return Need{Action::kRead, "read from pipe " + name(workload.pipes)};
    default: return std::nullopt;
  }
}

class Removal {
 public:
  explicit Removal(Workload& workload) : workload_(workload) {}

  absl::Status Run(const Replay& replay) {
    if (std::ranges::none_of(survivors_, &Survivors::any))
      return BadInput(Prefix(), "no task is left to run",
                      std::ranges::all_of(survivors_, &Survivors::named)
                          ? ""
                          : ", because a removed task takes its descendants with it");
    WarnOfDescendants();
    if (IsRecording(workload_)) {
      PS_RETURN_IF_ERROR(CheckKillersRemain(survivors_, workload_));
      const std::vector<int> freed = DropRecordedWaits(survivors_, workload_);
      WarnOf(freed, "the waits for removed tasks are dropped from ");
      PS_RETURN_IF_ERROR(RecountChildren(survivors_, replay, workload_));
    } else {
      WarnOfCountedJoins();
    }
    WarnOfLostPartners();
    WarnOfLostSteps();
    WarnOfEnding();
    ResizeBarriers();
    EmptyRemovedKinds();
    return absl::OkStatus();
  }

 private:
  int kinds() const { return static_cast<int>(survivors_.size()); }

  std::string Prefix() const {
    std::vector<std::string> texts;
    for (const WhatIf& what_if : workload_.what_ifs) {
      if (what_if.remove) texts.push_back(Quoted(what_if.text));
    }
    return absl::StrCat(Origin{workload_.file}.Prefix(), "with ", absl::StrJoin(texts, " and "),
                        ", ");
  }

  template <class... Parts>
  void Warn(const Parts&... parts) {
    std::string warning = absl::StrCat(Prefix(), parts...);
    if (said_.insert(warning).second) workload_.warnings.push_back(std::move(warning));
  }

  // Gives a warning that ends with the groups of these kinds of task, if there are any.
  void WarnOf(const std::vector<int>& kinds, const char* words) {
    constexpr size_t kMaxNamed = 6;
    std::set<std::string> groups;
    std::vector<std::string> names;
    for (const int kind : kinds) {
      const std::string& group = workload_.tasks[kind].GroupName();
      if (groups.insert(group).second && names.size() < kMaxNamed) names.push_back(Quoted(group));
    }
    if (groups.size() > names.size())
      names.push_back(absl::StrCat("and ", groups.size() - names.size(), " more"));
    if (!names.empty()) Warn(words, absl::StrJoin(names, ", "));
  }

  void WarnOfDescendants() {
    std::vector<int> lost;
    for (int kind = 0; kind < kinds(); ++kind) {
      const Survivors& left = survivors_[kind];
      if (left.lost_parent && (left.any || !left.named)) lost.push_back(kind);
    }
    WarnOf(lost, "the tasks that removed tasks would have forked are gone too: ");
  }

  void WarnOfCountedJoins() {
    std::vector<int> parents;
    for (int kind = 0; kind < kinds(); ++kind) {
      bool lost_child = false;
      bool counts = false;
      for (const Step& step : workload_.tasks[kind].steps) {
        lost_child |= step.action == Action::kFork && survivors_[step.object].named;
        counts |= step.action == Action::kJoin && step.number > 0;
      }
      if (survivors_[kind].any && lost_child && counts) parents.push_back(kind);
    }
    WarnOf(parents, "\"join all but\" counts fewer children, and so may return sooner, in ");
  }

  // In a workload that someone wrote, a task that waits for work that never comes is the answer.
  void WarnOfLostPartners() {
    std::set<Use> kept;
    std::set<Use> lost;
    for (const Arrivals& arrivals : workload_.arrivals) {
      kept.insert(UseOf(
          workload_, {.action = Action::kWrite, .object = arrivals.pipe, .index = arrivals.index}));
    }
    for (int kind = 0; kind < kinds(); ++kind) {
      for (const Step& step : workload_.tasks[kind].steps) {
        if (survivors_[kind].any) kept.insert(UseOf(workload_, step));
        if (survivors_[kind].lost_some()) lost.insert(UseOf(workload_, step));
      }
    }
    for (int kind = 0; kind < kinds(); ++kind) {
      if (!survivors_[kind].any) continue;
      const std::string waiter = Quoted(workload_.tasks[kind].name);
      for (const Step& step : workload_.tasks[kind].steps) {
        const std::optional<Need> need = NeedOf(workload_, step);
        if (!need || !lost.contains({need->action, workload_.FirstObjectOf(step)})) continue;
        const bool has_partner = kept.contains({need->action, workload_.FirstObjectOf(step)});
        if (has_partner && step.index == kNoObject) continue;
        Warn(has_partner ? "fewer tasks are" : "no task is", " left to ", need->words, ", so ",
             waiter, " may wait for ever");
      }
    }
    for (int request = 0; request < std::ssize(workload_.requests); ++request) {
      if (lost.contains({Action::kEndRequest, request}) &&
          !kept.contains({Action::kEndRequest, request}))
        Warn("no task is left to end the requests ", Quoted(workload_.requests[request].name));
    }
  }

  void WarnOfLostSteps() {
    std::vector<int> spared;
    std::vector<int> unchanged;
    for (int kind = 0; kind < kinds(); ++kind) {
      if (survivors_[kind].any) continue;
      for (const Step& step : workload_.tasks[kind].steps) {
        if (step.action == Action::kKill && survivors_[step.object].any)
          spared.push_back(step.object);
        if (step.action == Action::kChange && step.second_object != kNoObject &&
            survivors_[step.second_object].any)
          unchanged.push_back(step.second_object);
      }
    }
    WarnOf(spared, "the removed tasks no longer kill ");
    WarnOf(unchanged, "the removed tasks no longer change ");
  }

  void WarnOfEnding() {
    std::vector<int> lost;
    bool any_left = false;
    for (int kind = 0; kind < kinds(); ++kind) {
      if (!workload_.tasks[kind].ends_run) continue;
      any_left |= survivors_[kind].any;
      if (!survivors_[kind].any) lost.push_back(kind);
    }
    if (!any_left) {
      WarnOf(lost, "the run goes on until its duration or the end of all tasks, and not of ");
    } else if (!workload_.fidelity) {
      WarnOf(lost, "the run no longer waits for ");
    }
  }

  void EmptyRemovedKinds() {
    for (int kind = 0; kind < kinds(); ++kind) {
      if (survivors_[kind].any) continue;
      TaskSpec& spec = workload_.tasks[kind];
      spec.steps.clear();
      spec.repeat = 1;
      spec.ends_run = false;
      spec.properties = {};
    }
  }

  // An array of barriers always has a size that its file states.
  void ResizeBarriers() {
    struct Users {
      int64_t left = 0;  // of the tasks that start without a parent
      bool any_left = false;
      bool any_lost = false;
      int index = kNoObject;
    };
    std::map<int, Users> barriers;
    for (int kind = 0; kind < kinds(); ++kind) {
      std::set<int> used;
      for (const Step& step : workload_.tasks[kind].steps) {
        const int object = workload_.FirstObjectOf(step);
        if (step.action != Action::kBarrier || !used.insert(object).second) continue;
        Users& users = barriers[object];
        users.left += survivors_[kind].initial;
        users.any_left |= survivors_[kind].any;
        users.any_lost |= survivors_[kind].lost_some();
        users.index = step.index;
      }
    }
    const std::vector<int64_t> default_sizes = DefaultBarrierSizes(workload_);
    for (const auto& [object, users] : barriers) {
      if (!users.any_lost || !users.any_left) continue;
      Barrier& barrier = workload_.barriers[object];
      const bool is_array = users.index != kNoObject;
      const bool shrinks = !is_array && barrier.parties == default_sizes[object] && users.left > 0;
      if (shrinks) barrier.parties = users.left;
      Warn("barrier ", Quoted(is_array ? workload_.indexes[users.index].array : barrier.name),
           shrinks ? " now" : " still", " waits for ", Counted(barrier.parties, "task"));
    }
  }

  Workload& workload_;
  const std::vector<Survivors> survivors_ = SurvivorsOf(workload_);
  std::set<std::string> said_;
};

}  // namespace

absl::Status RemoveTasks(const Replay& replay, Workload& workload) {
  return Removal(workload).Run(replay);
}

}  // namespace plugsched
