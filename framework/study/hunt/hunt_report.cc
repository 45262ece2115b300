#include "framework/study/hunt/hunt_report.h"

#include <cmath>

#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "framework/input/workload_reader.h"
#include "framework/report/table.h"
#include "framework/report/workload_toml.h"
#include "framework/study/generate/edit.h"
#include "framework/study/hunt/mutator.h"

namespace plugsched {
namespace {

// The check's bound lies between the figures of the two schedulers, well clear of both.
std::string CheckFor(const HuntResult& result, HuntGoal goal) {
  const Harm& harm = result.harm;
  const double margin = std::sqrt(harm.score);
  switch (goal) {
    case HuntGoal::kStarvation:
      return absl::StrFormat("least_share of %s >= %.3g%%", result.victim, harm.reference / margin);
    case HuntGoal::kLatency:
      return absl::StrCat(
          "latency_p99 of ", result.victim, " <= ",
          FormatDuration(
              Rounded(Duration(std::llround((harm.reference + kLatencyFloorNs) * margin)), 2)));
    case HuntGoal::kIdleCpus:
      return absl::StrFormat("utilisation >= %.3g%%", harm.reference / margin);
    case HuntGoal::kNiceInversion:
      return absl::StrCat("least_share of ", result.victim, " / most_share of ", result.favoured,
                          " >= 0.9");
  }
  return "";
}

std::string FormatScore(double score) {
  return score < 100 ? absl::StrFormat("%.3g", score) : absl::StrFormat("%.0f", std::floor(score));
}

std::string Comment(const std::string& paragraph) {
  std::string text = Wrapped("# ", Printable(paragraph), kDefaultWidth);
  return absl::StrReplaceAll(text, {{"\n  ", "\n# "}});
}

std::string OpeningComment(const HuntResult& result, const HuntDescription& hunt) {
  std::string text = Comment(ResultSentence(result, hunt)) + "#\n";
  for (const std::string& sentence : result.explanation) text += Comment(sentence);
  return absl::StrCat(
      text, result.explanation.empty() ? "" : "#\n",
      Comment(absl::StrFormat(
          "At least %s times worse on other seeds too, and with lengths changed by 1%%. Found by",
          FormatScore(result.harm.score))),
      "#   ", Printable(hunt.command), "\n");
}

}  // namespace

std::string ResultSentence(const HuntResult& result, const HuntDescription& hunt) {
  const Harm& harm = result.harm;
  const std::string lead =
      absl::StrCat("With ", Counted(TaskCount(result.workload), "task"), " on ",
                   Counted(result.workload.machine.cpus, "CPU"), ", ", hunt.tested.plugin.name());
  const auto both = [&](Unit unit, const char* what) {
    return absl::StrCat(FormatValue(harm.tested, unit), what, ", against ",
                        FormatValue(harm.reference, unit), " under ", hunt.reference, ".");
  };
  switch (hunt.goal) {
    case HuntGoal::kStarvation:
      return absl::StrCat(lead, " gives ", result.victim, " ", both(Unit::kPercent, " of a CPU"));
    case HuntGoal::kLatency:
      return absl::StrCat(lead, " gives ", result.victim, " a wake latency of ",
                          both(Unit::kTime, " at the 99th percentile"));
    case HuntGoal::kIdleCpus:
      return absl::StrCat(lead, " leaves CPUs idle while tasks wait: they are ",
                          both(Unit::kPercent, " busy"));
    case HuntGoal::kNiceInversion:
      return absl::StrCat(lead, " gives ", result.victim, " ",
                          FormatValue(100 * harm.tested, Unit::kPercent), " of what ",
                          result.favoured, " gets at a weaker nice, though under ", hunt.reference,
                          " it gets more.");
  }
  return "";
}

std::string ResultToml(const HuntResult& result, const HuntDescription& hunt,
                       const std::string& file) {
  const std::string scheduler = hunt.tested.plugin.name();
  Workload workload = result.workload;
  workload.scheduler = Setting{.value = hunt.tested.plugin.selector()};
  for (const Setting& tunable : hunt.tested.tunables)
    workload.tunables.push_back({scheduler + "." + tunable.name, tunable.value});
  const std::string text = OpeningComment(result, hunt) + WorkloadToml(workload, {.file = file});
  const std::string with_expectation = absl::StrCat(
      text, "\n[[expect]]\ncheck = ", TomlString(CheckFor(result, hunt.goal)), "\nschedulers = [",
      TomlString(scheduler), "]\nknown.", scheduler, " = \"a worst case that hunt found\"\n");
  // A check cannot name a task such as "end of queue", which contains one of its keywords.
  if (ParseWorkload(with_expectation, file).ok()) return with_expectation;
  return text + "\n# There is no [[expect]], because a check cannot contain these tasks' names.\n";
}

}  // namespace plugsched
