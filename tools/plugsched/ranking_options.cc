#include "tools/plugsched/ranking_options.h"

#include "framework/input/formula.h"
#include "framework/model/status.h"
#include "framework/study/difference.h"
#include "tools/plugsched/output.h"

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

}  // namespace plugsched
