#include "framework/report/imported_workload.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "framework/report/fidelity_report.h"
#include "framework/report/table.h"

namespace plugsched {
namespace {

// Names from a trace are printable.
std::string PolicyText(Policy policy) {
  const std::string name(PolicyName(policy.kind));
  return policy.realtime() ? absl::StrCat(name, " ", policy.realtime_priority) : name;
}

std::string StepText(const Step& step, const Workload& workload) {
  const std::string length = FormatDuration(step.span.low);
  switch (step.action) {
    case Action::kSleep: return "sleep " + length;
    case Action::kDisk: return "disk " + length;
    case Action::kNet: return "net " + length;
    case Action::kPeriod: return "period " + length + " catch-up";
    case Action::kStartTimer: return "period from now catch-up";
    case Action::kExec: return "exec";
    case Action::kPost: return "post " + workload.semaphores[step.object].name;
    case Action::kTake:
      return "take " + workload.semaphores[step.object].name +
             (step.number == 1 ? " uninterruptibly" : "");
    case Action::kFork:
      return "fork " + workload.tasks[step.object].name +
             (step.number > 0 ? absl::StrCat(" max ", step.number) : "");
    case Action::kJoin:
      return step.number > 0 ? absl::StrCat("join all but ", step.number) : "join";
    case Action::kChange: {
      const Properties& change = workload.changes[step.object];
      return change.nice ? absl::StrCat("nice ", *change.nice)
                         : "policy " + PolicyText(change.policy.value_or(Policy()));
    }
    default: return "run " + length;
  }
}

bool MayBlock(const Step& step) {
  constexpr std::array kWaits{Action::kSleep,  Action::kDisk, Action::kNet,
                              Action::kPeriod, Action::kTake, Action::kJoin};
  return std::ranges::count(kWaits, step.action) > 0;
}

// A line for each burst.
void AppendSteps(const TaskSpec& task, const Workload& workload, std::string& text) {
  text += "do = [\n";
  size_t line_start = text.size();
  for (const Step& step : task.steps) {
    absl::StrAppend(&text, text.size() == line_start ? "  " : " ",
                    TomlString(StepText(step, workload)), ",");
    if (!MayBlock(step) && &step != &task.steps.back() &&
        text.size() - line_start < kDefaultWidth - 20)
      continue;
    text += "\n";
    line_start = text.size();
  }
  text += "]\n";
}

void AppendTask(const TaskSpec& task, const Workload& workload, std::string& text) {
  const Properties& properties = task.properties;
  absl::StrAppend(&text, "\n[[task]]\nname = ", TomlString(task.name), "\n");
  if (!task.group.empty()) absl::StrAppend(&text, "group = ", TomlString(task.group), "\n");
  if (task.count == 0) text += "forked = true\n";
  if (task.start.low > Duration(0))
    absl::StrAppend(&text, "start = \"", FormatDuration(task.start.low), "\"\n");
  if (task.kind != PS_KIND_PROCESS)
    text += task.kind == PS_KIND_THREAD ? "kind = \"thread\"\n" : "kind = \"kernel\"\n";
  if (properties.nice) absl::StrAppend(&text, "nice = ", *properties.nice, "\n");
  if (properties.policy)
    absl::StrAppend(&text, "policy = \"", PolicyText(*properties.policy), "\"\n");
  if (properties.cpus) {
    absl::StrAppend(&text, "cpus = \"",
                    properties.cpus->empty() ? "all" : absl::StrJoin(*properties.cpus, ","),
                    "\"\n");
  }
  AppendSteps(task, workload, text);
}

}  // namespace

std::string ImportedWorkloadToml(const Workload& workload) {
  const std::string preface = absl::StrCat("Imported from ", Printable(workload.file),
                                           ". A semaphore \"a>b\" holds a's wake-ups of b.\n",
                                           FidelityText(workload.fidelity, kDefaultWidth - 2));
  std::string text;
  for (const absl::string_view line : absl::StrSplit(preface, '\n', absl::SkipEmpty())) {
    absl::StrAppend(&text, "# ", line, "\n");
  }
  absl::StrAppend(&text, "\nhz = ", workload.hz, "\n");
  std::vector<std::string> awaited;
  for (const TaskSpec& task : workload.tasks) {
    if (task.ends_run) awaited.push_back(TomlString(task.name));
  }
  if (!awaited.empty()) absl::StrAppend(&text, "until = [", absl::StrJoin(awaited, ", "), "]\n");
  absl::StrAppend(&text, "\n[machine]\ncpus = ", workload.machine.cpus, "\n");
  if (workload.machine.idle_exit > Duration(0)) {
    absl::StrAppend(&text, "idle_exit = \"", FormatDuration(workload.machine.idle_exit), "\"\n");
  }
  for (const TaskSpec& task : workload.tasks) AppendTask(task, workload, text);
  return text;
}

}  // namespace plugsched
