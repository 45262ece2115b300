// plugsched status, plugsched set
#include <filesystem>

#include "framework/core/plugin.h"
#include "framework/live/daemon/control_socket.h"
#include "framework/model/status.h"
#include "tools/plugsched/options.h"
#include "tools/plugsched/output.h"

namespace plugsched {
namespace {

std::vector<Format> StatusFormats() { return {Format::kTable, Format::kJson}; }

absl::StatusOr<Exit> ShowStatus(const CommandLine& command_line) {
  if (command_line.WordsWithout({"format", "output"}).size() > 1)
    return BadInput("status takes only options; set makes changes");
  PS_ASSIGN_OR_RETURN(const Output output, Output::Open(command_line, StatusFormats(), {}));
  PS_ASSIGN_OR_RETURN(const std::string text,
                      AskDaemon({"status", output.format() == Format::kJson ? "json" : "table"}));
  PS_RETURN_IF_ERROR(output.Write(text));
  return Exit::kDone;
}

absl::StatusOr<Exit> SetScheduler(const CommandLine& command_line) {
  const std::string selector = command_line.Last("cpusched").value_or("");
  if (!command_line.files().empty() || (selector.empty() && command_line.tunables().empty()))
    return BadInput("set takes cpusched=NAME, NAME.tunable=VALUE, or both");
  // The daemon is in another folder.
  const CommandLine request =
      IsPluginFile(selector) ? command_line.With("cpusched", std::filesystem::absolute(selector))
                             : command_line;
  PS_RETURN_IF_ERROR(AskDaemon(request.WordsWithout({})).status());
  return Exit::kDone;
}

}  // namespace

Verb StatusVerb() {
  return {.name = "status",
          .summary = "which scheduler the daemon runs, and what each task has had",
          .arguments = "[options]",
          .description =
              "Asks the running daemon for its scheduler, its tunables and the busiest tasks.",
          .examples = {"", "--format json"},
          .options = Output::Options(StatusFormats()),
          .run = ShowStatus};
}

Verb SetVerb() {
  return {
      .name = "set",
      .summary = "change the daemon's scheduler or tunables",
      .arguments = "[cpusched=NAME] [NAME.tunable=VALUE...]",
      .description =
          "Has the running daemon change a tunable, or switch to another scheduler. It needs root.",
      .examples = {"ule.slice=4", "cpusched=staircase"},
      .options = {SchedulerOption()},
      .run = SetScheduler};
}

}  // namespace plugsched
