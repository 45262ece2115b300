#include "tools/plugsched/ranking_options.h"

#include "framework/input/formula.h"
#include "framework/model/status.h"
#include "framework/study/difference.h"
#include "framework/study/fragility_report.h"
#include "tools/plugsched/output.h"
#include "tools/plugsched/runner.h"

namespace plugsched {

absl::StatusOr<std::optional<Goal>> GoalFor(const CommandLine& command_line,
                                            const Workload& workload) {
  const std::optional<std::string> text = command_line.Last("goal");
  if (!text) return std::nullopt;
  if (command_line.All("goal").size() > 1)
    Warn(absl::StrCat("a ranking has one goal, so only the last --goal, ", Quoted(*text),
                      ", is used"));
  PS_ASSIGN_OR_RETURN(const Goal goal, Goal::Parse(*text));
  if (!goal.Task().empty())
    PS_RETURN_IF_ERROR(At({workload.file}, workload.CheckHasSubject(goal.metric(), goal.Task())));
  return goal;
}

absl::StatusOr<std::optional<int>> SeedCount(const CommandLine& command_line, const char* option) {
  if (!command_line.Has(option)) return std::nullopt;
  PS_ASSIGN_OR_RETURN(const int64_t count, command_line.Integer(option, 1, kMaxSeeds, 1));
  return static_cast<int>(count);
}

absl::StatusOr<double> MarginOf(const CommandLine& command_line) {
  const std::optional<std::string> text = command_line.Last("margin");
  if (!text) return kDefaultMargin;
  const absl::StatusOr<double> percent = ParseValue(*text, Unit::kPercent);
  if (!percent.ok()) return BadInput("--margin: ", percent.status().message());
  if (*percent < 0 || *percent >= 100)
    return BadInput("--margin must be at least 0% and below 100%");
  return *percent / 100;
}

Option ShakeOption() {
  return {
      "shake", "PERCENT",
      "test whether the result is fragile, with bursts changed by up to this much (5%) and other "
      "starting histories; 0% skips the test"};
}

absl::StatusOr<std::optional<double>> ShakeOf(const CommandLine& command_line) {
  constexpr double kMaxPercent = 50;
  const std::optional<std::string> text = command_line.Last("shake");
  if (!text) return std::nullopt;
  const absl::StatusOr<double> percent = *text == "0" ? 0 : ParseValue(*text, Unit::kPercent);
  if (!percent.ok() || *percent < 0 || *percent > kMaxPercent)
    return BadInput("--shake takes a percentage from 0% to ", kMaxPercent, "%, not ",
                    Quoted(*text));
  return *percent / 100;
}

absl::Status CheckFragility(const Job& job, const CommandLine& command_line, RunResult& result) {
  PS_ASSIGN_OR_RETURN(const std::optional<double> shake, ShakeOf(command_line));
  ProgressLine progress;
  PS_ASSIGN_OR_RETURN(const JobRunner runner, RunnerFor(command_line, &progress));
  const FragilitySubject subject{job, {&result, 1}};
  PS_ASSIGN_OR_RETURN(const std::vector<Fragility> outcomes,
                      TestFragility({&subject, 1}, {shake}, runner));
  NoteFragility(outcomes.front(), result);
  return absl::OkStatus();
}

}  // namespace plugsched
