#include "framework/input/cgroup_members.h"

#include <algorithm>
#include <map>
#include <string_view>
#include <vector>

#include "framework/model/what_if_scope.h"

namespace plugsched {
namespace {

using Paths = std::set<std::string_view>;

// The cgroups that the tasks of one kind can be in.
struct Whereabouts {
  Paths at_birth;
  Paths by_own_steps;
  Paths by_others;                      // through steps such as "cgroup /batch for hog"
  std::map<int, std::string_view> put;  // by ordinal, where a what-if that names the task puts it
  bool all_put = false;
};

bool AddAll(const Paths& paths, Paths& to) {
  const size_t before = to.size();
  to.insert(paths.begin(), paths.end());
  return to.size() > before;
}

class MemberFinder {
 public:
  MemberFinder(const std::set<std::string>& subjects, Workload& workload)
      : subjects_(subjects), workload_(workload), kinds_(workload.tasks.size()) {}

  void Run() {
    std::vector<int> pending;
    for (int kind = 0; kind < std::ssize(kinds_); ++kind) {
      NoteWhatIsWritten(kind);
      pending.push_back(kind);
    }
    while (!pending.empty()) {
      const int parent = pending.back();
      pending.pop_back();
      PassOnToChildren(parent, pending);
    }
    for (int kind = 0; kind < std::ssize(kinds_); ++kind) RecordMembers(kind);
  }

 private:
  // The cgroup to which a step moves some task, or null.
  const std::string* DestinationOf(const Step& step) const {
    if (step.action != Action::kChange) return nullptr;
    const std::optional<std::string>& cgroup = workload_.changes[step.object].cgroup;
    return cgroup ? &*cgroup : nullptr;
  }

  const std::string* OwnMoveIn(const Step& step) const {
    return step.second_object == kNoObject ? DestinationOf(step) : nullptr;
  }

  void NoteWhatIsWritten(int kind) {
    const TaskSpec& spec = workload_.tasks[kind];
    Whereabouts& own = kinds_[kind];
    if (spec.properties.cgroup) {
      own.at_birth.insert(*spec.properties.cgroup);
    } else if (spec.count > 0) {
      own.at_birth.insert(kRootCgroup);
    }
    for (const Step& step : spec.steps) {
      const std::string* path = DestinationOf(step);
      if (path == nullptr) continue;
      (step.second_object == kNoObject ? own.by_own_steps : kinds_[step.second_object].by_others)
          .insert(*path);
    }
    for (const WhatIf& what_if : workload_.what_ifs) {
      if (!what_if.forced.cgroup || subjects_.contains(what_if.tasks)) continue;
      const std::string_view destination = *what_if.forced.cgroup;
      for (int ordinal = 0; ordinal < ordinals_[kind]; ++ordinal) {
        if (Selects(what_if.tasks, spec, ordinal)) own.put[ordinal] = destination;
      }
    }
    own.all_put = std::ssize(own.put) == ordinals_[kind];
  }

  // For the first step of each loop, where the loop's earlier passes can leave the task.
  std::map<int, std::string_view> MovesBeforeRepeats(const TaskSpec& spec) const {
    std::map<int, std::string_view> moves;
    int last = -1;
    for (int index = 0; index < std::ssize(spec.steps); ++index) {
      const Step& step = spec.steps[index];
      if (OwnMoveIn(step) != nullptr) last = index;
      if (step.action == Action::kEndLoop && last > step.object &&
          spec.steps[step.object].number != 1)
        moves[step.object + 1] = *OwnMoveIn(spec.steps[last]);
    }
    if (last >= 0 && spec.repeat != 1) moves[0] = *OwnMoveIn(spec.steps[last]);
    return moves;
  }

  // A child without a cgroup of its own starts where its parent is at the fork.
  void PassOnToChildren(int kind, std::vector<int>& pending) {
    const TaskSpec& spec = workload_.tasks[kind];
    const Whereabouts& parent = kinds_[kind];
    const std::map<int, std::string_view> repeats = MovesBeforeRepeats(spec);
    Paths at_any_step = parent.all_put ? Paths() : parent.by_others;
    for (const auto& entry : parent.put) at_any_step.insert(entry.second);
    Paths here = parent.at_birth;
    for (int index = 0; index < std::ssize(spec.steps); ++index) {
      const Step& step = spec.steps[index];
      if (repeats.contains(index)) here.insert(repeats.at(index));
      if (const std::string* path = OwnMoveIn(step)) here = {*path};
      if (step.action != Action::kFork || workload_.tasks[step.object].properties.cgroup) continue;
      Paths& child = kinds_[step.object].at_birth;
      const bool gains_here = !parent.all_put && AddAll(here, child);
      if (AddAll(at_any_step, child) || gains_here) pending.push_back(step.object);
    }
  }

  // `paths` are where a task can be before the what-ifs that move whole cgroups.
  bool IsMember(Paths paths, const std::string& subject, const TaskSpec& spec) {
    const auto can_be_in = [&](const std::string& cgroup) {
      return std::ranges::any_of(paths,
                                 [&](std::string_view path) { return IsInCgroup(path, cgroup); });
    };
    const auto is_outside = [&](std::string_view path) { return !IsInCgroup(path, subject); };
    if (can_be_in(subject) && std::ranges::any_of(paths, is_outside) &&
        warned_.insert(subject).second) {
      workload_.warnings.push_back(absl::StrCat(
          Origin{workload_.file, spec.line}.Prefix(), Quoted(spec.name), " is not always in ",
          Quoted(subject), ", but a what-if about that cgroup's tasks holds for it throughout"));
    }
    for (const WhatIf& what_if : workload_.what_ifs) {
      if (what_if.forced.cgroup && subjects_.contains(what_if.tasks) && can_be_in(what_if.tasks))
        paths.insert(*what_if.forced.cgroup);
    }
    return can_be_in(subject);
  }

  void RecordMembers(int kind) {
    TaskSpec& spec = workload_.tasks[kind];
    const Whereabouts& own = kinds_[kind];
    Paths ever = own.at_birth;
    AddAll(own.by_own_steps, ever);
    AddAll(own.by_others, ever);
    for (const std::string& subject : subjects_) {
      std::vector<bool>& members = spec.in_cgroup[subject];
      members.assign(own.put.empty() ? 1 : ordinals_[kind],
                     !own.all_put && IsMember(ever, subject, spec));
      for (const auto& [ordinal, path] : own.put)
        members[ordinal] = IsMember({path}, subject, spec);
    }
  }

  const std::set<std::string>& subjects_;
  Workload& workload_;
  std::vector<Whereabouts> kinds_;
  const std::vector<int> ordinals_ = OrdinalsToTry(workload_);
  std::set<std::string> warned_;
};

}  // namespace

void FindCgroupMembers(const std::set<std::string>& paths, Workload& workload) {
  if (!paths.empty()) MemberFinder(paths, workload).Run();
}

}  // namespace plugsched
