// plugsched check
#include <filesystem>

#include "framework/input/workload_reader.h"
#include "framework/model/status.h"
#include "framework/os/text_file.h"
#include "framework/study/check/conformance.h"
#include "framework/study/check/conformance_report.h"
#include "tools/plugsched/contenders.h"
#include "tools/plugsched/loading.h"
#include "tools/plugsched/options.h"
#include "tools/plugsched/output.h"
#include "tools/plugsched/runner.h"

namespace plugsched {
namespace {

constexpr int64_t kMaxWorkloads = 1'000'000;
constexpr int64_t kLargestCheckSeed = 1'000'000'000;

absl::StatusOr<Conformance> Examine(const Contender& contender,
                                    const std::vector<Workload>& workloads,
                                    const CommandLine& command_line) {
  ProgressLine progress;
  ConformanceOptions options{
      [](const std::string& toml) { return ParseWorkload(toml, "scenario"); }};
  PS_ASSIGN_OR_RETURN(options.isolation,
                      IsolationFor(command_line, progress, std::chrono::seconds(2)));
  PS_ASSIGN_OR_RETURN(options.seed, command_line.Integer("seed", 0, kLargestCheckSeed, 1));
  PS_ASSIGN_OR_RETURN(const int64_t count, command_line.Integer("workloads", 0, kMaxWorkloads,
                                                                options.random_workloads));
  options.random_workloads = static_cast<int>(count);
  if (workloads.empty()) return CheckConformance(contender, options);
  return CheckOnWorkloads(contender, workloads, options.isolation);
}

// Under a name that is free, unless that file already holds the same.
absl::Status Save(Breach& breach, const std::string& scheduler) {
  const std::string text = absl::StrCat("# ", breach.rule, "\n", breach.workload);
  std::error_code ignored;
  for (int copy = 1; breach.saved_as.empty(); ++copy) {
    const std::string name =
        absl::StrCat(scheduler, "-", breach.kind, copy > 1 ? absl::StrCat("-", copy) : "", ".toml");
    if (!std::filesystem::exists(name, ignored) || ReadTextFile(name).value_or("") == text)
      breach.saved_as = name;
  }
  return WriteFile(breach.saved_as, text);
}

absl::StatusOr<Exit> CheckPlugin(const CommandLine& command_line) {
  const std::vector<std::string> selectors = command_line.List("cpusched");
  if (selectors.size() != 1) return BadInput("check takes one scheduler, as in cpusched=./mine.so");
  PS_ASSIGN_OR_RETURN(const std::vector<Contender> contenders,
                      ChooseContenders(selectors, command_line));
  const Contender& contender = contenders.front();
  PS_RETURN_IF_ERROR(CheckTunables({}, contenders, command_line));
  std::vector<Workload> workloads;
  std::vector<std::string> inputs = InputsOf({}, contenders);
  for (const std::string& file : command_line.files()) {
    PS_ASSIGN_OR_RETURN(workloads.emplace_back(), ReadWorkloadFile(file));
    PS_RETURN_IF_ERROR(ApplyOverrides(command_line, workloads.back()));
    for (const std::string& input : InputsOf(workloads.back(), {})) inputs.push_back(input);
  }
  PS_ASSIGN_OR_RETURN(const Output output, Output::Open(command_line, PlainFormats(), inputs));

  PS_ASSIGN_OR_RETURN(Conformance conformance, Examine(contender, workloads, command_line));
  if (conformance.breach) {
    Breach& breach = *conformance.breach;
    const bool own_file = !breach.saved_as.empty();
    if (const absl::Status saved =
            own_file ? absl::OkStatus() : Save(breach, conformance.scheduler);
        !saved.ok()) {
      Warn(std::string(saved.message()));
      breach.saved_as.clear();
    }
    breach.command = CommandFor("check", breach.saved_as, contender,
                                own_file || breach.saved_as.empty()
                                    ? ParseInteger(command_line.Last("seed").value_or(""))
                                    : std::nullopt,
                                command_line);
  }
  std::string text;
  switch (output.format()) {
    case Format::kJson: text = ConformanceJson(conformance); break;
    case Format::kCsv: text = ConformanceCsv(conformance); break;
    default: text = ConformanceText(conformance, output.width());
  }
  PS_RETURN_IF_ERROR(output.Write(text));
  return conformance.breach ? Exit::kCheckFailed : Exit::kDone;
}

}  // namespace

Verb CheckVerb() {
  return {.name = "check",
          .summary = "test one plugin against the rules",
          .arguments = "cpusched=NAME [NAME.tunable=VALUE...] [FILE...] [options]",
          .description =
              "Runs a plugin through directed scenarios and random workloads, or through the files "
              "given. "
              "If it breaks a rule, crashes or hangs, the workload is shrunk and saved in this "
              "folder, and "
              "the exit status is 1. Weaknesses, such as starvation, are shown but allowed.",
          .examples = {"cpusched=round_robin", "cpusched=ule ule.slice=2 --workloads 24 --seed 7"},
          .options =
              Joined({{SchedulerOption(),
                       {"workloads", "N", "how many random workloads to try (120)", Affects::kRun},
                       {"seed", "N", "which ones (1)"},
                       {"timeout", "TIME", "call it a hang after this long without progress (2s)",
                        Affects::kRun},
                       InProcessOption(),
                       NoWorkloadPluginsOption(),
                       JobsOption()},
                      Output::Options(PlainFormats())}),
          .run = CheckPlugin};
}

}  // namespace plugsched
