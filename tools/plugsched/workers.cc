#include "tools/plugsched/workers.h"

#include <algorithm>

#include "framework/model/status.h"
#include "framework/os/affinity.h"

namespace plugsched {
namespace {

constexpr int kMaxThreads = 1024;

}  // namespace

std::string CommandFor(const std::string& verb, const std::string& file, const Contender& contender,
                       std::optional<uint64_t> seed, const CommandLine& command_line) {
  const Plugin& plugin = contender.plugin;
  std::string command =
      absl::StrCat("plugsched ", verb, file.empty() ? "" : " " + ShellWord(FileWord(file)), " ",
                   ShellWord("cpusched=" + plugin.selector()));
  for (const Setting& tunable : contender.tunables) {
    command += " " + ShellWord(plugin.name() + "." + tunable.name + "=" + tunable.value);
  }
  for (const char* option : {"variant", "machine", "cpus", "duration", "hz", "tree", "background",
                             "timeout", "workloads"}) {
    if (const std::string value = command_line.Last(option).value_or(""); !value.empty()) {
      absl::StrAppend(&command, " --", option, " ", ShellWord(value));
    }
  }
  return seed ? absl::StrCat(command, " --seed ", *seed) : command;
}

absl::StatusOr<StudyOptions> StudyOptionsFor(const CommandLine& command_line,
                                             ProgressLine& progress) {
  PS_ASSIGN_OR_RETURN(const int64_t jobs,
                      command_line.Integer("jobs", 1, kMaxThreads,
                                           std::max<int64_t>(1, std::ssize(AllowedCpus()))));
  return StudyOptions{.threads = static_cast<int>(jobs),
                      .progress = [&progress](double fraction) { progress.Show(fraction); },
                      .command_for =
                          [&command_line](const Job& job) {
                            return CommandFor("run", job.workload->file, *job.contender, job.seed,
                                              command_line.With("variant", job.workload->variant));
                          }};
}

absl::StatusOr<RunResult> RunAlone(const Job& job, const CommandLine& command_line) {
  ProgressLine progress;
  PS_ASSIGN_OR_RETURN(const StudyOptions options, StudyOptionsFor(command_line, progress));
  PS_ASSIGN_OR_RETURN(std::vector<RunResult> results, RunJobs({job}, options));
  return std::move(results.front());
}

absl::StatusOr<IsolationOptions> IsolationFor(const CommandLine& command_line,
                                              ProgressLine& progress, Duration usual_timeout) {
  PS_ASSIGN_OR_RETURN(const StudyOptions study, StudyOptionsFor(command_line, progress));
  PS_ASSIGN_OR_RETURN(const std::optional<Duration> timeout, command_line.Length("timeout"));
  return IsolationOptions{
      study.threads, std::chrono::ceil<std::chrono::milliseconds>(timeout.value_or(usual_timeout)),
      study.progress};
}

}  // namespace plugsched
