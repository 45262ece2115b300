#include "framework/input/rt_app_workload.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "framework/input/cgroup_warnings.h"
#include "framework/input/rt_app_events.h"
#include "framework/input/rt_app_legacy.h"
#include "framework/input/rt_app_settings.h"
#include "framework/input/workload_checks.h"
#include "framework/model/cgroup_rules.h"

namespace plugsched {
namespace {

bool Among(const std::vector<std::string>& names, const std::string& name) {
  return std::ranges::find(names, name) != names.end();
}

// Returns the tasks or phases in a table, without the comments that other tools put among them.
std::vector<const Node*> Members(const Node* table) {
  std::vector<const Node*> members;
  if (table == nullptr) return members;
  for (const Node& member : table->children) {
    if (member.Is(Node::Type::kTable) || !member.key.starts_with('_')) members.push_back(&member);
  }
  return members;
}

// Old versions of LISA wrote a task's delay as a phase.
bool IsOnlyDelay(const Node& phase) {
  return phase.Find("delay") != nullptr &&
         std::ranges::all_of(phase.children, [](const Node& member) {
           return RtAppEventOf(member.key).empty() && member.key != "exec";
         });
}

// Reads "loop", in which zero or a negative number means for ever.
absl::StatusOr<int64_t> PassesOf(const Node& node, int64_t otherwise) {
  int64_t passes = otherwise;
  PS_RETURN_IF_ERROR(node.Get("loop", passes, -kRtAppLargestInteger, kRtAppLargestInteger));
  return passes > 0 ? passes : kForever;
}

// Reads one rt-app file.
class RtAppReader {
 public:
  explicit RtAppReader(const Node& root) : root_(root), draft_(*root.file), settings_(draft_) {}

  absl::StatusOr<Workload> Read() {
    PS_RETURN_IF_ERROR(root_.CheckIsTable());
    const Node* tasks = root_.Find("tasks");
    if (tasks == nullptr) {
      return root_.Error("this rt-app file has no \"tasks\"; if it is a fragment, merge it with ",
                         "its other parts first");
    }
    WarnOfUnknownKeys(root_, {"tasks", "global", "resources"});
    draft_.resources = root_.Find("resources");
    std::vector<const Node*> task_nodes;
    for (const Node& section : root_.children) {
      if (section.key == "global") PS_RETURN_IF_ERROR(ReadGlobal(section));
      if (section.key != "tasks") continue;
      PS_RETURN_IF_ERROR(section.CheckIsTable());
      for (const Node* task : Members(&section)) task_nodes.push_back(task);
    }

    for (const Node* task : task_nodes) PS_RETURN_IF_ERROR(PreScanTask(*task));
    for (int index = 0; index < std::ssize(task_nodes); ++index) {
      PS_RETURN_IF_ERROR(ReadTask(*task_nodes[index], index));
    }
    for (Mutex& mutex : draft_.workload.mutexes) mutex.inherit = inherit_;
    draft_.workload.machine.cpus = settings_.CpusNeeded();
    PS_RETURN_IF_ERROR(CheckCgroupsAndLimits(draft_.workload));
    for (const std::string& warning : CgroupWarnings(draft_.workload))
      draft_.workload.warnings.push_back(warning);
    WarnOfMisplacedEvents();
    return std::move(draft_.workload);
  }

 private:
  void WarnOfUnknownKeys(const Node& table, const std::vector<std::string>& valid) {
    for (const Node& member : table.children) {
      if (!Among(valid, member.key)) draft_.WarnOfUnknownKey(member, valid);
    }
  }

  void WarnOfRepeat(const Node& node) {
    draft_.Warn("repeat", node, "the key ", Quoted(node.key), " is repeated; each repeat counts, ",
                "as with rt-app's workgen wrapper, where rt-app alone would keep only the last");
  }

  void WarnOfMisplacedEvents() {
    for (const TaskSpec& task : draft_.workload.tasks) {
      const Step* step = FirstUnheldMutex(task);
      if (step == nullptr) continue;
      draft_.Warn("order", {.file = root_.file, .line = step->line}, "the events of ",
                  Quoted(task.name),
                  " make no sense in this order; a JSON library may have sorted ",
                  "the keys and dropped the repeats, which cannot be undone");
    }
  }

  absl::Status ReadGlobal(const Node& global) {
    PS_RETURN_IF_ERROR(global.CheckIsTable());
    // All but the first three concern only calibration, memory and logs.
    WarnOfUnknownKeys(global, {"duration", "default_policy", "pi_enabled", "calibration",
                               "lock_pages", "logdir", "log_basename", "log_size", "ftrace",
                               "gnuplot", "io_device", "mem_buffer_size", "cumulative_slack"});
    if (const Node* duration = global.Find("duration")) {
      const double longest = std::chrono::duration<double>(kLongestRun).count();
      PS_ASSIGN_OR_RETURN(const double seconds, duration->Number(-longest, longest));
      if (const Duration length(std::llround(seconds * 1e9)); length > Duration(0)) {
        draft_.workload.duration = length;
      }
    }
    if (const Node* policy = global.Find("default_policy")) {
      PS_RETURN_IF_ERROR(settings_.ReadDefaultPolicy(*policy));
    }
    return global.Get("pi_enabled", inherit_);
  }

  // Notes what other tasks need to know of this one: its name and its resumes.
  absl::Status PreScanTask(const Node& task) {
    PS_RETURN_IF_ERROR(task.CheckIsTable());
    std::string name = task.key;
    while (draft_.tasks.Find(name) != kNoObject) {
      WarnOfRepeat(task);
      name = absl::StrCat(task.key, "-", ++repeats_[task.key] + 1);
    }
    draft_.tasks[name].line = task.line;

    std::vector<const Node*> parts = Members(task.Find("phases"));
    parts.push_back(&task);
    for (const Node* part : parts) {
      for (const Node& event : part->children) {
        if (RtAppEventOf(event.key) == "resume") draft_.resumed_channels.insert(event.text);
      }
    }
    return absl::OkStatus();
  }

  absl::Status ReadTask(const Node& node, int index) {
    TaskSpec& spec = draft_.workload.tasks[index];
    spec.kind = PS_KIND_THREAD;
    PS_RETURN_IF_ERROR(node.Get("instance", spec.count, 0, kMaxLiveTasks));
    spec.numbered = spec.count != 1;
    Duration delay{};
    PS_RETURN_IF_ERROR(node.GetWith("delay", delay, Microseconds));
    if (delay > Duration(0) && spec.count == 0) {
      draft_.Warn("delay", node,
                  "the \"delay\" of a forked thread is not modelled, and is ignored");
    }
    spec.start = Span::Exactly(delay);
    PS_ASSIGN_OR_RETURN(spec.repeat, PassesOf(node, kForever));
    PS_ASSIGN_OR_RETURN(spec.properties, settings_.ReadTask(node));

    const RtAppTask task{node.key, index, spec.count};
    const Node* phases = node.Find("phases");
    if (phases == nullptr) {
      PS_ASSIGN_OR_RETURN(spec.steps, ReadEvents(node, task, {"instance", "delay", "loop"}));
      return absl::OkStatus();
    }
    if (const Node* loop = node.Find("loop"); loop != nullptr && loop->text == "0") spec.repeat = 0;
    std::vector<std::string> valid = RtAppSettings::Keys();
    valid.insert(valid.end(), {"instance", "delay", "loop", "phases", "runtime"});
    for (const Node& member : node.children) {
      if (Among(valid, member.key) || RtAppEventOf(member.key).empty()) continue;
      draft_.Warn("beside", member, Quoted(member.key),
                  " is ignored: it is beside \"phases\", not inside a phase");
      valid.push_back(member.key);
    }
    WarnOfUnknownKeys(node, valid);
    return ReadPhases(*phases, task, spec);
  }

  absl::Status ReadPhases(const Node& table, const RtAppTask& task, TaskSpec& spec) {
    const std::vector<const Node*> phases = Members(&table);
    if (!table.Is(Node::Type::kTable) || phases.empty())
      return table.Expected("one or more phases");
    // Unlike the other settings, affinity does not outlast its phase.
    const bool moves = std::ranges::any_of(
        phases, [](const Node* phase) { return phase->Find("cpus") != nullptr; });
    std::set<std::string> names;
    for (const Node* phase : phases) {
      PS_RETURN_IF_ERROR(phase->CheckIsTable());
      if (!names.insert(phase->key).second) WarnOfRepeat(*phase);
      PS_ASSIGN_OR_RETURN(Properties change, settings_.ReadPhase(*phase));
      if (moves && !change.cpus) change.cpus = spec.properties.cpus.value_or(std::vector<Cpu>());
      if (change.cpus_line == 0) change.cpus_line = spec.properties.cpus_line;
      if (change.policy || change.cpus || change.cgroup || !change.attributes.empty()) {
        spec.steps.push_back(draft_.AddChange(change, phase->line));
      }
      const bool leads = phases.size() > 1 && phase == phases.front();
      PS_RETURN_IF_ERROR(IsOnlyDelay(*phase) ? ReadDelay(*phase, leads, spec)
                                             : ReadPhase(*phase, task, spec));
    }
    return absl::OkStatus();
  }

  // If the delay is the first phase of a task that runs once, it postpones the task's start, so
  // that timers count from the end of the delay. Otherwise it is a sleep.
  static absl::Status ReadDelay(const Node& phase, bool leads, TaskSpec& spec) {
    PS_ASSIGN_OR_RETURN(const Duration delay, Microseconds(*phase.Find("delay")));
    if (leads && spec.repeat == 1 && spec.count > 0) {
      spec.start = Span::Exactly(spec.start.low + delay);
    } else {
      spec.steps.push_back(TimedStep(Action::kSleep, delay, phase.line));
    }
    return absl::OkStatus();
  }

  absl::Status ReadPhase(const Node& phase, const RtAppTask& task, TaskSpec& spec) {
    PS_ASSIGN_OR_RETURN(const std::vector<Step> steps, ReadEvents(phase, task, {"loop"}));
    PS_ASSIGN_OR_RETURN(const int64_t passes,
                        PassesOf(phase, IsLegacyRtAppPhase(phase) ? kForever : 1));
    AppendLoop(spec.steps, steps, passes, phase.line);
    return absl::OkStatus();
  }

  // Reads the events of a phase, or of a task without phases. `valid` lists the keys that the
  // caller reads.
  absl::StatusOr<std::vector<Step>> ReadEvents(const Node& node, const RtAppTask& task,
                                               std::vector<std::string> valid) {
    const bool legacy = IsLegacyRtAppPhase(node);
    const std::vector<std::string>& own = legacy ? LegacyRtAppKeys() : RtAppEventNames();
    valid.insert(valid.end(), RtAppSettings::Keys().begin(), RtAppSettings::Keys().end());
    valid.insert(valid.end(), own.begin(), own.end());
    if (legacy) {
      WarnOfUnknownKeys(node, valid);
      return ReadLegacyRtAppPhase(node, task, draft_);
    }
    std::vector<Step> steps;
    std::set<std::string> keys;
    for (const Node& member : node.children) {
      const bool repeated = !keys.insert(member.key).second;
      if (!RtAppEventOf(member.key).empty()) {
        if (repeated) WarnOfRepeat(member);
        PS_RETURN_IF_ERROR(AppendRtAppEvent(member, task, draft_, steps));
      } else if (!Among(valid, member.key)) {
        draft_.WarnOfUnknownKey(member, valid);
      } else if (repeated) {
        draft_.Warn("setting", member, Quoted(member.key), " is set twice; the last counts");
      }
    }
    if (!steps.empty()) return steps;
    for (const Node& member : node.children) {
      if (!Among(valid, member.key) && Nearest(member.key, own)) {
        return member.Error(Unknown("event", member.key, own));
      }
    }
    return node.Error(Quoted(node.key), " has no events; give it one, such as \"run\": 1000");
  }

  const Node& root_;
  RtAppDraft draft_;
  RtAppSettings settings_;
  std::map<std::string, int> repeats_;  // of each task's name
  bool inherit_ = false;
};

}  // namespace

absl::StatusOr<Workload> ReadRtAppWorkload(const Node& root) { return RtAppReader(root).Read(); }

}  // namespace plugsched
