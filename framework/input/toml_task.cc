#include "framework/input/toml_task.h"

#include <algorithm>
#include <limits>

#include "framework/input/cgroup_values.h"
#include "framework/input/length_parser.h"
#include "framework/input/step_parser.h"
#include "framework/input/values.h"
#include "framework/model/status.h"

namespace plugsched {
namespace {

absl::StatusOr<int64_t> ReadRepeat(const Node& node) {
  if (Lowercase(Trimmed(node.text)) == "forever") return kForever;
  const absl::StatusOr<int64_t> passes = node.Integer(1, std::numeric_limits<int64_t>::max());
  return passes.ok() ? passes : node.Expected("a whole number from 1 up, or \"forever\"");
}

absl::StatusOr<ps_task_kind> ParseKind(const std::string& text) {
  const std::string kind = Lowercase(Trimmed(text));
  if (kind == "process") return PS_KIND_PROCESS;
  if (kind == "thread") return PS_KIND_THREAD;
  if (kind == "kernel") return PS_KIND_KERNEL;
  return BadInput(Unknown("kind", text, {"process", "thread", "kernel"}));
}

absl::Status ReadProperties(const Node& table, Properties& properties) {
  PS_RETURN_IF_ERROR(table.Get("nice", properties.nice, kStrongestNice, kWeakestNice));
  PS_RETURN_IF_ERROR(table.GetParsed("policy", properties.policy, ParsePolicy));
  PS_RETURN_IF_ERROR(table.GetWith("cpus", properties.cpus, ReadTomlCpus));
  if (const Node* cpus = table.Find("cpus")) properties.cpus_line = cpus->line;
  if (const Node* policy = table.Find("policy")) properties.policy_line = policy->line;
  PS_RETURN_IF_ERROR(table.GetParsed("cgroup", properties.cgroup, ParseCgroupPath));
  if (const Node* attributes = table.Find("attributes")) {
    PS_RETURN_IF_ERROR(attributes->CheckIsTable());
    for (const Node& entry : attributes->children) {
      if (entry.text.empty()) return entry.Expected("a single value");
      properties.attributes.push_back({entry.key, entry.text, entry.origin()});
    }
  }
  return absl::OkStatus();
}

// Reads the `do` of a task or of a loop.
absl::StatusOr<std::vector<Step>> ReadSteps(const Node& table, WorkloadDraft& draft) {
  const Node* list = table.Find("do");
  if (list == nullptr) return table.Error("this needs its steps, as in do = [\"run 5ms\"]");
  if (!list->Is(Node::Type::kList) || list->children.empty()) {
    return list->Expected("a list of steps, such as [\"run 5ms\"]");
  }
  std::vector<Step> steps;
  for (const Node& item : list->children) {
    if (item.Is(Node::Type::kString)) {
      const absl::StatusOr<Step> step = ParseStep(item.text, item.line, draft);
      PS_RETURN_IF_ERROR(At(item.origin(), step.status()));
      steps.push_back(*step);
      continue;
    }
    if (!item.Is(Node::Type::kTable)) {
      return item.Expected("made of steps in quotes and loops like { repeat = 3, do = [...] }");
    }
    PS_RETURN_IF_ERROR(item.CheckKeys({"repeat", "do"}));
    int64_t passes = 1;
    PS_RETURN_IF_ERROR(item.GetWith("repeat", passes, ReadRepeat));
    PS_ASSIGN_OR_RETURN(const std::vector<Step> body, ReadSteps(item, draft));
    AppendLoop(steps, body, passes, item.line);
  }
  return steps;
}

bool TakesTime(const Step& step) {
  return step.action != Action::kLoop && step.action != Action::kEndLoop &&
         step.action != Action::kChange && !MarksRequest(step);
}

// Whether steps[end] follows a period step, or the start of the steps, with nothing in between that
// takes time.
bool FollowsPeriod(const std::vector<Step>& steps, size_t end) {
  const auto last =
      std::find_if(steps.rend() - static_cast<ptrdiff_t>(end), steps.rend(), TakesTime);
  return last == steps.rend() || last->action == Action::kPeriod;
}

// Whether every path into the loop comes straight from a period step. A loop is reached from the
// step before it, and from the end of each enclosing loop whose body it begins.
bool ContinuesPeriod(const std::vector<Step>& steps, size_t loop, const std::vector<size_t>& end_of,
                     bool repeats) {
  size_t first = loop;
  for (; first > 0 && !TakesTime(steps[first - 1]); --first) {
    const bool encloses = end_of[first - 1] > loop;
    if (encloses && !FollowsPeriod(steps, end_of[first - 1])) return false;
  }
  return FollowsPeriod(steps, loop) &&
         (first > 0 || !repeats || FollowsPeriod(steps, steps.size()));
}

// Starts the timer before each loop that has a period step, so that the time taken to reach the
// loop does not count as missed periods. A loop that directly follows another period step keeps the
// running timer instead.
std::vector<Step> WithTimerStarts(const std::vector<Step>& steps, bool repeats) {
  std::vector<size_t> end_of(steps.size());
  std::vector<int> timer_of(steps.size(), kNoObject);  // for each loop with its own period step
  std::vector<size_t> open;
  for (size_t i = 0; i < steps.size(); ++i) {
    if (steps[i].action == Action::kLoop) open.push_back(i);
    if (steps[i].action == Action::kPeriod && !open.empty())
      timer_of[open.back()] = steps[i].object;
    if (steps[i].action != Action::kEndLoop) continue;
    end_of[open.back()] = i;
    open.pop_back();
  }

  std::vector<Step> timed;
  for (size_t i = 0; i < steps.size(); ++i) {
    if (timer_of[i] != kNoObject && !ContinuesPeriod(steps, i, end_of, repeats)) {
      timed.push_back(
          {.action = Action::kStartTimer, .object = timer_of[i], .line = steps[i].line});
    }
    if (steps[i].action == Action::kLoop) open.push_back(timed.size());
    timed.push_back(steps[i]);
    if (steps[i].action != Action::kEndLoop) continue;
    timed.back().object = static_cast<int>(open.back());
    open.pop_back();
  }
  return timed;
}

absl::Status NameTask(const Node& table, WorkloadDraft& draft) {
  PS_RETURN_IF_ERROR(table.CheckKeys({"name", "group", "count", "forked", "nice", "policy", "cpus",
                                      "cgroup", "attributes", "kind", "start", "repeat", "do"}));
  const Node* node = table.Find("name");
  if (node == nullptr) return table.Error("this task needs a name, as in name = \"worker\"");
  PS_ASSIGN_OR_RETURN(const std::string name, node->String());
  if (Trimmed(name).empty() || name.find('\0') != std::string::npos) {
    return node->Expected("some text");
  }
  if (draft.tasks.Find(name) != kNoObject) {
    return node->Error("line ", draft.tasks[name].line, " has a task called ", Quoted(name),
                       " already; rename one, or use count");
  }
  draft.tasks[name].line = table.line;
  return absl::OkStatus();
}

absl::Status ReadTask(const Node& table, TaskSpec& task, WorkloadDraft& draft) {
  task.numbered = table.Find("count") != nullptr;
  PS_RETURN_IF_ERROR(table.Get("count", task.count, 0, kMaxLiveTasks));
  bool forked = false;
  PS_RETURN_IF_ERROR(table.Get("forked", forked));
  if (forked && task.numbered) return table.Error("a task has a count or is forked, not both");
  if (forked) task.count = 0;
  PS_RETURN_IF_ERROR(table.Get("group", task.group));
  PS_RETURN_IF_ERROR(table.GetParsed("kind", task.kind, ParseKind));
  PS_RETURN_IF_ERROR(table.GetParsed(
      "start", task.start, [&](const std::string& text) { return ParseLength(text, draft); }));
  if (const Node* start = table.Find("start"); start != nullptr && task.count == 0) {
    return start->Error("a forked task starts when it is forked; begin its steps with a sleep");
  }
  PS_RETURN_IF_ERROR(table.GetWith("repeat", task.repeat, ReadRepeat));
  PS_RETURN_IF_ERROR(ReadProperties(table, task.properties));
  PS_ASSIGN_OR_RETURN(const std::vector<Step> steps, ReadSteps(table, draft));
  task.steps = WithTimerStarts(steps, task.repeat != 1);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<Cpu>> ReadTomlCpus(const Node& node) {
  if (node.Is(Node::Type::kString)) return node.Parse(ParseCpuList);
  // A bare number could be a CPU or a count of them.
  if (!node.Is(Node::Type::kList) || node.children.empty()) {
    return node.Expected("a list of CPUs, such as [0, 1] or \"0-3\"");
  }
  std::vector<Cpu> cpus;
  for (const Node& cpu : node.children) {
    PS_ASSIGN_OR_RETURN(const int64_t number, cpu.Integer(0, kMaxCpus - 1));
    cpus.push_back(static_cast<Cpu>(number));
  }
  return cpus;
}

absl::Status ReadTomlTasks(const Node& tasks, WorkloadDraft& draft) {
  if (!tasks.Is(Node::Type::kList))
    return tasks.Expected("written as [[task]], in double brackets");
  // A step may name a task that comes later.
  for (const Node& table : tasks.children) PS_RETURN_IF_ERROR(NameTask(table, draft));
  for (size_t i = 0; i < tasks.children.size(); ++i) {
    PS_RETURN_IF_ERROR(ReadTask(tasks.children[i], draft.workload.tasks[i], draft));
  }
  return absl::OkStatus();
}

}  // namespace plugsched
