#include "framework/trace/traced_settings.h"

#include <algorithm>
#include <map>
#include <set>

#include "framework/model/cgroup_rules.h"
#include "framework/model/text.h"
#include "framework/trace/programs.h"
#include "framework/trace/settings_timeline.h"

namespace plugsched {
namespace {

using Notes = std::vector<SettingsNote>;

// Turns the kernel's numbers into places among `simulated`. All of them, or none, means any CPU.
std::vector<Cpu> AffinityAmong(const std::vector<Cpu>& simulated, const std::vector<Cpu>& cpus) {
  std::vector<Cpu> places;
  for (Cpu place = 0; place < std::ssize(simulated); ++place) {
    if (std::ranges::binary_search(cpus, simulated[place])) places.push_back(place);
  }
  if (places.size() == simulated.size()) places.clear();
  return places;
}

// Declares the groups that the tasks are in, and returns whether the tasks should be put in them.
// One group with no quota over it changes nothing, and is left out.
bool DeclareGroups(const RecordingFacts& facts, const RecordedHistory& history,
                   const std::vector<SettingsTimeline>& timelines, Workload& workload,
                   Fidelity& fidelity) {
  std::set<std::string> used;
  for (size_t i = 0; i < timelines.size(); ++i) {
    // The settings of background tasks are not recorded.
    const RecordedThread& thread = history.threads[i];
    if (thread.replayed() && !thread.chosen && timelines[i].notes.empty())
      used.emplace(kRootCgroup);
    for (const SettingsNote& note : timelines[i].notes) used.insert(note.settings.cgroup);
  }
  used.erase("");
  std::set<std::string> paths;
  for (const std::string& path : used) AddWithAncestors(path, paths);
  paths.erase(std::string(kRootCgroup));
  const int64_t count = std::ssize(paths);
  if (count > kMaxCgroups) {
    fidelity.caveats.push_back(
        {"too_many_cgroups", count,
         absl::StrCat(count, " cgroups left out, since the limit is ", kMaxCgroups, " (--tree)")});
    return false;
  }
  std::vector<CgroupSpec> cgroups;
  bool limited = false;
  for (const CgroupSpec& cgroup : facts.cgroups) {
    if (paths.erase(cgroup.path) == 0) continue;
    limited = limited || cgroup.max;
    if (cgroup.max || cgroup.idle || cgroup.weight != kDefaultCgroupWeight)
      cgroups.push_back(cgroup);
  }
  if (used.size() <= 1 && !limited) return false;
  workload.cgroups = std::move(cgroups);
  return true;
}

// The events give the exact time of a change to or from a real-time priority, but not the policy.
// This returns the recorded policy that best fits `guess`, which was made from the priority.
Policy RecordedPolicyFor(Policy guess, const Notes& notes, Duration run) {
  const SettingsNote* best = nullptr;
  for (const SettingsNote& note : notes) {
    const Policy& policy = note.settings.policy;
    const int priority = policy.deadline() ? kTopRealtimePriority : policy.realtime_priority;
    if (priority != guess.realtime_priority) continue;
    if (best == nullptr || std::chrono::abs(note.run - run) < std::chrono::abs(best->run - run))
      best = &note;
  }
  return best != nullptr ? best->settings.policy : guess;
}

// Applies the threads' timelines to their tasks, each parent before its children.
class SettingsWriter {
 public:
  SettingsWriter(const std::vector<Cpu>& cpus, bool with_groups, Workload& workload)
      : cpus_(cpus), with_groups_(with_groups), workload_(workload) {}

  // `parent` is null for a task that is not forked.
  void Write(const RecordedThread& thread, const Notes& notes, const TaskSpec* parent,
             TaskSpec& task) {
    TaskSettings first = notes.empty() ? TaskSettings() : Simulated(notes.front().settings);
    first.policy = RecordedPolicyFor(PolicyOfPriority(thread.first_priority), notes, {});
    if (first.cgroup.empty()) first.cgroup = kRootCgroup;

    // A setting is left unsaid if the task is sure to start with it anyway.
    const TaskSettings defaults{.cgroup = std::string(kRootCgroup)};
    const Inheritance inherited = parent != nullptr ? inheritances_[parent] : Inheritance{defaults};
    Properties& properties = task.properties;
    properties.policy.reset();
    if (inherited.policy_varies || first.policy != inherited.settings.policy)
      properties.policy = first.policy;
    if (inherited.cpus_vary || first.cpus != inherited.settings.cpus) properties.cpus = first.cpus;
    if (inherited.cgroup_varies || first.cgroup != inherited.settings.cgroup)
      properties.cgroup = first.cgroup;

    AddChanges(notes, task);
    Inheritance& own = inheritances_[&task] = {first, first.policy.deadline()};
    for (const Step& step : task.steps) {
      if (step.action != Action::kChange) continue;
      const Properties& change = workload_.changes[step.object];
      own.policy_varies = own.policy_varies || change.policy;
      own.cpus_vary = own.cpus_vary || change.cpus;
      own.cgroup_varies = own.cgroup_varies || change.cgroup;
    }
  }

  int64_t changes() const { return changes_; }

 private:
  // What a task's children inherit from it.
  struct Inheritance {
    TaskSettings settings;
    bool policy_varies = false;
    bool cpus_vary = false;
    bool cgroup_varies = false;
  };

  TaskSettings Simulated(const TaskSettings& settings) const {
    return {settings.policy, AffinityAmong(cpus_, settings.cpus),
            with_groups_ ? settings.cgroup : ""};
  }

  void AddChange(const SettingsNote& from, const SettingsNote& to, std::vector<Step>& steps) {
    const TaskSettings before = Simulated(from.settings);
    const TaskSettings after = Simulated(to.settings);
    const auto add = [&](const Properties& change) {
      steps.push_back(
          {.action = Action::kChange, .object = static_cast<int>(workload_.changes.size())});
      workload_.changes.push_back(change);
      ++changes_;
    };
    // Any other change of policy alters the priority, and so already has its step.
    if (before.policy != after.policy && before.policy.deadline() == after.policy.deadline() &&
        before.policy.realtime_priority == after.policy.realtime_priority)
      add({.policy = after.policy});
    if (before.cpus != after.cpus) add({.cpus = after.cpus});
    if (before.cgroup != after.cgroup && !after.cgroup.empty()) add({.cgroup = after.cgroup});
  }

  // Whether the step does nothing but work until another task ends it.
  bool WorksUntilKilled(const Step& step) const {
    return step.timeout != kNoObject && workload_.timeouts[step.timeout].length == Span();
  }

  // Each change goes where the task has done as much work as the thread had.
  void AddChanges(const Notes& notes, TaskSpec& task) {
    Duration run{};
    size_t next = 1;
    std::vector<Step> steps;
    for (Step step : task.steps) {
      if (step.action == Action::kChange) {
        std::optional<Policy>& policy = workload_.changes[step.object].policy;
        if (policy) policy = RecordedPolicyFor(*policy, notes, run);
      }
      const bool works = step.action == Action::kRun;
      const Duration run_after = works ? run + step.span.low : run;
      while (next < notes.size() &&
             ((works && notes[next].run < run_after) || WorksUntilKilled(step))) {
        if (notes[next].run > run) steps.push_back({.span = Span::Exactly(notes[next].run - run)});
        run = std::max(run, notes[next].run);
        AddChange(notes[next - 1], notes[next], steps);
        ++next;
      }
      if (works) step.span = Span::Exactly(run_after - run);
      run = std::max(run, run_after);
      if (notes.size() > 1) steps.push_back(step);
    }
    if (notes.size() > 1) task.steps = std::move(steps);
  }

  const std::vector<Cpu>& cpus_;
  bool with_groups_;
  Workload& workload_;
  std::map<const TaskSpec*, Inheritance> inheritances_;
  int64_t changes_ = 0;
};

// With a limit, the simulator would also refuse reservations that do not fit a smaller machine.
void SetRealtimeLimit(const RecordingFacts& facts, Workload& workload, Fidelity& fidelity) {
  bool realtime = false;
  bool deadline = false;
  for (const Properties* properties : workload.AllProperties()) {
    realtime = realtime || (properties->policy && properties->policy->realtime());
    deadline = deadline || (properties->policy && properties->policy->deadline());
  }
  if (!realtime || !facts.realtime_limit) return;
  if (!deadline) {
    workload.realtime_limit = facts.realtime_limit;
    return;
  }
  fidelity.caveats.push_back(
      {"realtime_limit_dropped", 1,
       absl::StrCat("the real-time limit of ", facts.realtime_limit->Text(),
                    " is left out, so that the reservations fit any machine")});
}

void NoteMissing(const RecordingFacts& facts, Fidelity& fidelity) {
  const std::map<std::string, const char*> effects{
      {"calls", "the calls in which tasks slept or yielded"},
      {"timeouts", "the timeouts of waits"},
      {"signals", "the signals that ended tasks"},
      {"cgroups", "the tasks' cgroups"}};
  for (const auto& [name, what] : effects) {
    if (std::ranges::count(facts.missing, name) > 0)
      fidelity.caveats.push_back({"no_" + name, 1, absl::StrCat(what, " could not be recorded")});
  }
  if (facts.brief_switches <= 0) return;
  fidelity.caveats.push_back(
      {"brief_switches", facts.brief_switches,
       absl::StrCat("the system calls behind ", facts.brief_switches,
                    " context switches on very busy CPUs inferred from samples")});
}

}  // namespace

std::vector<bool> ApplyRecordedSettings(const RecorderNotes& notes, const RecordedHistory& history,
                                        const std::vector<Cpu>& cpus, Workload& workload,
                                        Fidelity& fidelity) {
  std::vector<bool> known(history.threads.size());
  NoteMissing(notes.facts, fidelity);
  if (notes.settings.empty()) return known;
  const std::vector<SettingsTimeline> timelines = TimelinesOf(notes, history);
  const bool with_groups = DeclareGroups(notes.facts, history, timelines, workload, fidelity);
  SettingsWriter writer(cpus, with_groups, workload);
  std::vector<TaskSpec*> tasks(timelines.size());
  int64_t inherited = 0;
  int64_t unknown = 0;
  auto next_task = workload.tasks.begin();
  for (size_t i = 0; i < timelines.size(); ++i) {
    const RecordedThread& thread = history.threads[i];
    if (!thread.replayed()) continue;
    tasks[i] = &*next_task++;
    known[i] = !timelines[i].notes.empty();
    if (timelines[i].inherited) ++inherited;
    if (!known[i] || timelines[i].notes.front().settings.cgroup.empty()) ++unknown;
    writer.Write(thread, timelines[i].notes,
                 thread.parent != kNobody ? tasks[thread.parent] : nullptr, *tasks[i]);
  }
  SetRealtimeLimit(notes.facts, workload, fidelity);

  const auto add = [&](const char* kind, int64_t count, const char* noun, const char* words) {
    if (count > 0) fidelity.caveats.push_back({kind, count, Counted(count, noun) + words});
  };
  add("settings_changes", writer.changes(), "change",
      " of policy, affinity or cgroup placed where the recorder noticed, which may be late");
  // Where every task that was read has the default settings, the others most likely have them too.
  const bool any_setting = with_groups || std::ranges::any_of(workload.tasks, [](const auto& task) {
                             return task.properties.cpus || task.properties.policy;
                           });
  add("settings_inherited", any_setting ? inherited : 0, "short task",
      " assumed to have kept the parent's policy, affinity and cgroup");
  add("cgroup_unknown", with_groups ? unknown : 0, "task",
      " put in the root cgroup, since the real one was not recorded");
  add("cgroups_changed", notes.facts.changed_cgroups, "cgroup",
      " changed in mid-run, and replayed with the first settings");
  return known;
}

}  // namespace plugsched
