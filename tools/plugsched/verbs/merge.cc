// plugsched merge
#include <filesystem>

#include "framework/core/plugin_loader.h"
#include "framework/model/status.h"
#include "framework/study/shard/shard_reader.h"
#include "tools/plugsched/contenders.h"
#include "tools/plugsched/options.h"
#include "tools/plugsched/sharding.h"
#include "tools/plugsched/views.h"

namespace plugsched {
namespace {

// Runs the study's own command again, with all its jobs already done.
absl::StatusOr<Exit> MergeShards(const CommandLine& command_line) {
  namespace fs = std::filesystem;
  PS_RETURN_IF_ERROR(command_line.CheckNoScheduler());
  if (command_line.files().empty()) return BadInput("which shards? See plugsched merge --help");
  PS_RETURN_IF_ERROR(Output::Open(command_line, AllFormats(), command_line.files()).status());
  PS_ASSIGN_OR_RETURN(const Shard joined, JoinShardFiles(command_line.files()));
  const bool is_sweep = joined.command.front() == "sweep";
  const Verb verb = is_sweep ? SweepVerb() : MatrixVerb();
  PS_ASSIGN_OR_RETURN(CommandLine study,
                      CommandLine::Parse(verb, {joined.command.begin() + 1, joined.command.end()}));
  if (study.StudyWords() != joined.command) return BadInput("the shards' command is damaged");

  for (const Option& option : MatrixJudgingOptions()) {
    if (is_sweep && command_line.Has(option.LongName()))
      return BadInput(option.LongForm(), " is for a matrix, and these are the shards of a sweep");
  }

  std::error_code ignored;
  // The working folder may change below, so paths are made absolute.
  for (const Option& option : MergeVerb().options) {
    const std::string value = command_line.Last(option.LongName()).value_or("-");
    // Each cell of a matrix must show the command with which it was run.
    if (value == "-" || (!is_sweep && option.affects == Affects::kRun)) continue;
    study = study.With(option.LongName(),
                       option.value == "FILE" ? fs::absolute(value, ignored).string() : value);
  }
  const bool elsewhere = std::ranges::any_of(
      study.files(), [&](const std::string& file) { return !fs::exists(file, ignored); });
  if (elsewhere) fs::current_path(joined.folder, ignored);
  // It is the shard, and not the user, that names these plugin files.
  for (const std::string& entry : study.List("cpusched")) {
    const std::string selector = SplitLabel(entry).plugin;
    if (IsPluginFile(selector))
      PS_RETURN_IF_ERROR(FindPluginNamedAt(selector, {command_line.files().front()}).status());
  }
  absl::StatusOr<Exit> outcome = (is_sweep ? PerformSweep : PerformMatrix)(study, &joined);
  if (!elsewhere || !absl::IsAborted(outcome.status())) return outcome;
  return absl::AbortedError(absl::StrCat(
      outcome.status().message(), "\nRun that command in the folder ", ShellWord(joined.folder)));
}

}  // namespace

Verb MergeVerb() {
  return {
      .name = "merge",
      .summary = "join the shards of a sweep or a matrix",
      .arguments = "SHARD... [options]",
      .description =
          "Gives exactly the output that the whole sweep or matrix would give on one machine. It "
          "names any shard that is missing, repeated or from another study. The study's input "
          "files must still exist, in this folder or in the folder where the shards were made.",
      .examples = {"1.jsonl 2.jsonl -o sweep.csv"},
      .options = Joined({{JobsOption(), NoWorkloadPluginsOption()},
                         IsolationFlags(),
                         MatrixJudgingOptions(),
                         {HtmlOption()},
                         Output::Options(AllFormats())}),
      .run = MergeShards};
}

}  // namespace plugsched
