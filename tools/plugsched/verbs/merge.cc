// plugsched merge
#include <filesystem>

#include "framework/model/status.h"
#include "framework/study/shard/shard_reader.h"
#include "tools/plugsched/options.h"
#include "tools/plugsched/sharding.h"
#include "tools/plugsched/views.h"

namespace plugsched {
namespace {

// The study's own command is given again, with all its pieces done.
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
  if (study.WordsWithout({"shard", "slurm", "output", "html"}) != joined.command)
    return BadInput("the shards' command is damaged");

  std::error_code ignored;
  for (const std::string option : {"output", "html", "format", "jobs"}) {
    const std::string value = command_line.Last(option).value_or("-");
    const bool is_path = option == "output" || option == "html";
    if (value != "-")
      study = study.With(option, is_path ? fs::absolute(value, ignored).string() : value);
  }
  if (std::ranges::any_of(study.files(),
                          [&](const std::string& file) { return !fs::exists(file, ignored); }))
    fs::current_path(joined.folder, ignored);
  return (is_sweep ? PerformSweep : PerformMatrix)(study, &joined);
}

}  // namespace

Verb MergeVerb() {
  return {
      .name = "merge",
      .summary = "join the shards of a sweep or a matrix",
      .arguments = "SHARD... [options]",
      .description =
          "Gives exactly what the whole sweep or matrix gives on one machine. It names any shard "
          "that is missing, repeated or from another study. The study's files must be at hand: "
          "here, or where the shards were made.",
      .examples = {"1.jsonl 2.jsonl -o sweep.csv"},
      .options = Joined({{JobsOption(), HtmlOption()}, Output::Options(AllFormats())}),
      .run = MergeShards};
}

}  // namespace plugsched
