#include "framework/study/hunt/hunt_report.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "framework/report/table.h"
#include "framework/study/hunt/mutator.h"

namespace plugsched {
namespace {

std::string RoleOf(const SketchTask& task) {
  const std::string steps = absl::StrJoin(task.steps, " ");
  const auto has = [&](const char* word) { return steps.find(word) != std::string::npos; };
  if (has("run forever")) return "hog";
  if (has("read ") || has("write ")) return "talker";
  if (has("disk ")) return "reader";
  if (has("sleep ") || has("net ") || has("period ")) return "sleeper";
  return "hog";
}

// The bound lies between what was found and what was expected, clear of both.
std::string CheckFor(const FindStory& story) {
  const Harm& harm = story.find.harm;
  const double margin = std::sqrt(harm.factor);
  switch (story.goal) {
    case HuntGoal::kStarvation:
      return absl::StrFormat("least_share of %s >= %.3g%%", story.victim, harm.expected / margin);
    case HuntGoal::kLatency:
      return absl::StrCat(
          "latency_p99 of ", story.victim, " <= ",
          FormatDuration(
              Rounded(Duration(std::llround((harm.expected + kLatencyFloorNs) * margin)), 2)));
    case HuntGoal::kIdleCpus:
      return absl::StrFormat("utilisation >= %.3g%%", harm.expected / margin);
    case HuntGoal::kNiceInversion:
      return absl::StrCat("least_share of ", story.victim, " / most_share of ", story.favourite,
                          " >= 0.9");
  }
  return "";
}

std::string FormatFactor(double factor) {
  return factor < 100 ? absl::StrFormat("%.3g", factor)
                      : absl::StrFormat("%.0f", std::floor(factor));
}

std::string Comment(const std::string& paragraph) {
  std::string text = Wrapped("# ", Printable(paragraph), kDefaultWidth);
  return absl::StrReplaceAll(text, {{"\n  ", "\n# "}});
}

}  // namespace

void NameByRole(HuntResult& find, HuntGoal goal, const Workload& workload, const Sketch& start) {
  const std::vector<int> groups = workload.GroupNumbers();
  std::vector<SketchTask>& tasks = find.sketch.tasks;
  for (size_t spec = 0; spec < workload.tasks.size(); ++spec) {
    const std::string& name = workload.tasks[spec].name;
    if (std::ranges::count(start.tasks, name, &SketchTask::name) > 0) continue;
    SketchTask& task = *std::ranges::find(tasks, name, &SketchTask::name);
    const std::string role =
        goal != HuntGoal::kIdleCpus && groups[spec] == find.harm.victim ? "victim" : RoleOf(task);
    std::string unused = role;
    for (int number = 2; std::ranges::count(tasks, unused, &SketchTask::name) > 0; ++number)
      unused = absl::StrCat(role, number);
    task.name = unused;
  }
}

std::string FindSentence(const FindStory& story) {
  const Harm& harm = story.find.harm;
  const Sketch& sketch = story.find.sketch;
  const std::string lead = absl::StrCat("With ", Counted(sketch.TaskCount(), "task"), " on ",
                                        Counted(sketch.cpus, "CPU"), ", ", story.scheduler);
  const auto both = [&](Unit unit, const char* what) {
    return absl::StrCat(FormatValue(harm.found, unit), what, ", against ",
                        FormatValue(harm.expected, unit), " under ", story.yardstick, ".");
  };
  switch (story.goal) {
    case HuntGoal::kStarvation:
      return absl::StrCat(lead, " gives ", story.victim, " ", both(Unit::kPercent, " of a CPU"));
    case HuntGoal::kLatency:
      return absl::StrCat(lead, " gives ", story.victim, " a wake latency of ",
                          both(Unit::kTime, " at the 99th percentile"));
    case HuntGoal::kIdleCpus:
      return absl::StrCat(lead, " leaves CPUs idle while tasks wait: they are ",
                          both(Unit::kPercent, " busy"));
    case HuntGoal::kNiceInversion:
      return absl::StrCat(lead, " gives ", story.victim, " ",
                          FormatValue(100 * harm.found, Unit::kPercent), " of what ",
                          story.favourite, " gets at a weaker nice, though under ", story.yardstick,
                          " it gets more.");
  }
  return "";
}

std::string FindFileText(const FindStory& story) {
  std::string text = Comment(FindSentence(story)) + "#\n";
  for (const std::string& line : story.why) text += Comment(line);
  absl::StrAppend(
      &text, story.why.empty() ? "" : "#\n",
      Comment(absl::StrFormat(
          "At least %s times worse on other seeds too, and with lengths changed by 1%%. Found by",
          FormatFactor(story.find.harm.factor))),
      "#   ", Printable(story.command), "\n", story.preamble, story.find.sketch.Toml(),
      "\n[[expect]]\ncheck = ", TomlString(CheckFor(story)), "\nschedulers = [",
      TomlString(story.scheduler), "]\nknown.", story.scheduler,
      " = \"a worst case that hunt found\"\n");
  return text;
}

}  // namespace plugsched
