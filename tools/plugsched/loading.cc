#include "tools/plugsched/loading.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <span>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "framework/input/cgroup_warnings.h"
#include "framework/input/machine_reader.h"
#include "framework/input/setting_overrides.h"
#include "framework/input/what_if.h"
#include "framework/input/workload_reader.h"
#include "framework/model/status.h"
#include "framework/study/goal.h"
#include "framework/study/measure_fidelity.h"
#include "tools/plugsched/output.h"
#include "tools/plugsched/runner.h"

namespace plugsched {
namespace {

// A machine file is read only once, because many workloads and variants use it and it may be a
// pipe.
absl::StatusOr<Machine> MachineAt(const std::string& path) {
  static std::map<std::string, absl::StatusOr<Machine>> known;
  if (!known.contains(path)) known[path] = ReadMachineFile(path);
  return known[path];
}

absl::Status OverrideMachine(const CommandLine& command_line, Workload& workload) {
  Machine& machine = workload.machine;
  if (const auto path = command_line.Last("machine")) {
    // The workload's devices are kept, but a device of the new machine hides one of the same name.
    const std::vector<Device> devices = machine.devices;
    PS_ASSIGN_OR_RETURN(machine, MachineAt(*path));
    workload.machine_files.push_back(machine.file);
    machine.devices.insert(machine.devices.end(), devices.begin(), devices.end());
  }
  PS_ASSIGN_OR_RETURN(const int64_t cpus, command_line.Integer("cpus", 1, kMaxCpus, machine.cpus));
  if (machine.speeds.size() > 1 && cpus > std::ssize(machine.speeds)) {
    return BadInput("--cpus ", cpus, " is more than the ", machine.speeds.size(),
                    " CPUs whose speeds the machine gives");
  }
  machine.cpus = static_cast<int>(cpus);
  if (workload.fidelity && (command_line.Has("cpus") || command_line.Has("machine"))) {
    // A trace's affinities belong to the recording's machine, and do not apply to another.
    for (TaskSpec& task : workload.tasks) task.properties.cpus.reset();
    for (Properties& change : workload.changes) {
      if (change.cpus) change.cpus->clear();
    }
    workload.fidelity->caveats.push_back({"other_machine", 1,
                                          "on another machine this is a prediction: waits that did "
                                          "not block in the recording are not known"});
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Setting>> ParamsFor(const CommandLine& command_line) {
  std::vector<Setting> params;
  for (const std::string& word : command_line.All("param")) {
    const size_t equals = word.find('=');
    if (equals == std::string::npos)
      return BadInput("--param takes NAME=VALUE, such as gap=300us, not ", Quoted(word));
    params.push_back({Trimmed(word.substr(0, equals)), Trimmed(word.substr(equals + 1))});
  }
  return params;
}

// Checks that each cgroup that a parameter sets has tasks. They may come from a variant, or from a
// what-if that is yet to be applied.
absl::Status CheckCgroupsGetTasks(const CommandLine& command_line, Workload& workload) {
  std::vector<std::string> used = UsedCgroups(workload);
  for (const Workload& variant : workload.variants)
    std::ranges::copy(UsedCgroups(variant), std::back_inserter(used));
  for (const std::string& text : command_line.All("what-if")) {
    const WhatIf what_if = ParseWhatIf(text).value_or(WhatIf());
    if (what_if.forced.cgroup)
      WithdrawWarningsOfEmptiness(used.emplace_back(*what_if.forced.cgroup), workload);
  }
  for (const Setting& param : workload.params) {
    const std::string path = CgroupOfParam(param.name);
    if (!path.empty() && param.origin.file.empty())
      PS_RETURN_IF_ERROR(At({workload.file}, CheckCgroupIsUsed(path, used)));
  }
  return absl::OkStatus();
}

// A goal that cannot be read is reported by the verb that takes it.
bool WantsTaskResponses(const CommandLine& command_line, const Workload& workload) {
  const absl::StatusOr<Goal> goal = Goal::Parse(command_line.Last("goal").value_or(""));
  return command_line.Has("responses") ||
         (command_line.Has("samples") && workload.requests.empty()) ||
         (goal.ok() && workload.NeedsTaskResponses(goal->formula.terms.front()));
}

// Gives a copy of `original` with the what-ifs, but with no override.
absl::StatusOr<Workload> WithWhatIfs(const Workload& original,
                                     const std::vector<std::string>& what_ifs,
                                     const CommandLine& command_line) {
  const auto replay = [&]() -> absl::StatusOr<RunResult> {
    PS_ASSIGN_OR_RETURN(
        const Plugin plugin,
        FindPlugin(original.fidelity ? original.fidelity->scheduler : DefaultPluginName()));
    const Contender contender{plugin};
    PS_ASSIGN_OR_RETURN(const JobRunner runner, RunnerFor(command_line));
    return runner.InChild<RunResult>(
        [&] { return RunJob({&original, &contender}, ProgressReporter(original)); });
  };
  Workload workload = original;
  if (const absl::Status applied = ApplyWhatIfs(what_ifs, replay, workload); !applied.ok()) {
    if (original.variant.empty() || !absl::IsInvalidArgument(applied)) return applied;
    return BadInput(applied.message(), " (in the variant ", Quoted(original.variant), ")");
  }
  // These warnings may explain an error that follows.
  std::ranges::for_each(std::span(workload.warnings).subspan(original.warnings.size()), Warn);
  return workload;
}

// A variant's own name may hold commas, so each item is the longest name that fits.
absl::StatusOr<std::vector<const Workload*>> VariantsListed(const std::string& list,
                                                            const Workload& workload) {
  std::vector<std::string> pieces = absl::StrSplit(list, ',');
  std::vector<const Workload*> variants;
  for (size_t first = 0; first < pieces.size();) {
    absl::StatusOr<const Workload*> found = workload.Variant(Trimmed(pieces[first]));
    if (!found.ok() && Trimmed(pieces[first]) == "base") found = &workload;
    size_t end = first + 1;
    std::string name;
    for (size_t last = first; last < pieces.size(); ++last) {
      absl::StrAppend(&name, last > first ? "," : "", pieces[last]);
      for (const Workload& variant : workload.variants) {
        if (variant.variant != name && variant.variant != Trimmed(name)) continue;
        found = &variant;
        end = last + 1;
      }
    }
    PS_RETURN_IF_ERROR(At({workload.file}, found.status()));
    variants.push_back(*found);
    first = end;
  }
  return variants;
}

}  // namespace

absl::StatusOr<TraceOptions> TraceOptionsFor(const CommandLine& command_line) {
  TraceOptions options{absl::StrJoin(command_line.All("tree"), ",")};
  options.with_dropped_threads = command_line.Has("recorded");
  if (const std::optional<std::string> choice = command_line.Last("background")) {
    options.background = Lowercase(*choice) == "keep";
    if (!*options.background && Lowercase(*choice) != "drop") {
      return BadInput("--background: ", Unknown("choice", *choice, {"keep", "drop"}));
    }
  }
  return options;
}

absl::Status ApplyOverrides(const CommandLine& command_line, Workload& workload) {
  for (Workload& variant : workload.variants) {
    // A variant that has its own machine keeps it, since the machine is what the variant varies.
    const Machine own = variant.machine;
    PS_RETURN_IF_ERROR(ApplyOverrides(command_line, variant));
    if (own != workload.machine) variant.machine = own;
  }
  PS_RETURN_IF_ERROR(OverrideMachine(command_line, workload));
  PS_ASSIGN_OR_RETURN(const std::optional<Duration> duration, command_line.Length("duration"));
  if (duration) workload.duration = duration;
  if (const std::optional<std::string> text = command_line.Last("warmup")) {
    const absl::StatusOr<Duration> warmup = ParseDuration(*text);
    if (!warmup.ok()) return BadInput("--warmup: ", warmup.status().message());
    workload.warmup = *warmup;
  } else if (duration && workload.warmup >= *duration) {
    // One --duration may apply to a whole folder of workloads, so this is not an error.
    workload.warmup = {};
    workload.warnings.push_back(Origin{workload.file}.Prefix() +
                                "its warm-up would fill the whole --duration, so the run has none");
  }
  workload.measure_task_responses |= WantsTaskResponses(command_line, workload);
  if (!workload.switches.empty()) {
    // The schedulers that take over later read their tunables from the workload.
    for (const Setting& tunable : command_line.tunables()) workload.tunables.push_back(tunable);
  }
  PS_ASSIGN_OR_RETURN(const int64_t hz,
                      command_line.Integer("hz", 1, kHighestTickRate, workload.hz));
  workload.hz = static_cast<int>(hz);
  PS_ASSIGN_OR_RETURN(workload.seed, command_line.Integer("seed", 0, kLargestSeed,
                                                          static_cast<int64_t>(workload.seed)));
  return absl::OkStatus();
}

absl::StatusOr<Workload> ReadInput(const std::string& path, const CommandLine& command_line) {
  PS_ASSIGN_OR_RETURN(const TraceOptions options, TraceOptionsFor(command_line));
  PS_ASSIGN_OR_RETURN(const std::vector<Setting> params, ParamsFor(command_line));
  PS_ASSIGN_OR_RETURN(Workload workload, ReadWorkloadFileWith(params, path, options));
  PS_RETURN_IF_ERROR(CheckCgroupsGetTasks(command_line, workload));
  // Warnings come first, because a misspelt key may explain an error that follows. A trace's
  // warnings are left to its fidelity line.
  if (!workload.fidelity) std::ranges::for_each(workload.warnings, Warn);
  PS_ASSIGN_OR_RETURN(const JobRunner runner, RunnerFor(command_line));
  PS_RETURN_IF_ERROR(MeasureFidelity(workload, runner));
  return workload;
}

absl::StatusOr<Workload> LoadWorkload(const CommandLine& command_line) {
  PS_ASSIGN_OR_RETURN(const std::string path, command_line.OnlyFile());
  PS_ASSIGN_OR_RETURN(Workload workload, ReadInput(path, command_line));
  const absl::StatusOr<const Workload*> variant =
      workload.Variant(command_line.Last("variant").value_or(""));
  PS_RETURN_IF_ERROR(At({path}, variant.status()));
  if (*variant != &workload) workload = Workload(**variant);
  if (command_line.Has("what-if")) {
    PS_ASSIGN_OR_RETURN(workload, WithWhatIfs(workload, command_line.All("what-if"), command_line));
  }
  PS_RETURN_IF_ERROR(ApplyOverrides(command_line, workload));
  return workload;
}

absl::StatusOr<Workload> LoadRecording(const CommandLine& command_line) {
  const auto refusal = [](const std::string& word) {
    return BadInput("--recorded shows what the traced kernel did, so ", Printable(word),
                    " cannot apply; leave out --recorded to replay the trace");
  };
  if (const auto name = command_line.Last("cpusched")) return refusal("cpusched=" + *name);
  if (!command_line.tunables().empty()) return refusal(command_line.tunables().front().name);
  for (const char* option :
       {"cpus", "machine", "duration", "hz", "seed", "param", "what-if", "warmup", "variant",
        "live", "dump-at", "responses", "samples", "shake"}) {
    if (command_line.Has(option)) return refusal(absl::StrCat("--", option));
  }
  PS_ASSIGN_OR_RETURN(const std::string path, command_line.OnlyFile());
  PS_ASSIGN_OR_RETURN(const TraceOptions options, TraceOptionsFor(command_line));
  PS_ASSIGN_OR_RETURN(Workload workload, ReadWorkloadFile(path, options));
  // The doubts are about the replay, and there will be none.
  if (workload.fidelity) workload.fidelity->doubts.clear();
  return workload;
}

absl::StatusOr<std::vector<Workload>> LoadAlternatives(const CommandLine& command_line) {
  PS_ASSIGN_OR_RETURN(const std::string path, command_line.OnlyFile());
  PS_ASSIGN_OR_RETURN(Workload read, ReadInput(path, command_line));
  PS_ASSIGN_OR_RETURN(const std::vector<const Workload*> variants,
                      VariantsListed(command_line.Last("variant").value_or(""), read));
  std::vector<Workload> workloads;
  // A trace can be large, so it is not copied unless it has to be.
  if (!command_line.Has("variant") && !command_line.Has("what-if")) {
    workloads.push_back(std::move(read));
  } else {
    for (const Workload* variant : variants) {
      workloads.push_back(*variant);
      for (const std::string& what_if : command_line.All("what-if")) {
        PS_ASSIGN_OR_RETURN(workloads.emplace_back(),
                            WithWhatIfs(*variant, {what_if}, command_line));
      }
    }
  }
  for (Workload& workload : workloads) PS_RETURN_IF_ERROR(ApplyOverrides(command_line, workload));
  return workloads;
}

}  // namespace plugsched
