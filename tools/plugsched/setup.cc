#include "tools/plugsched/setup.h"

#include <algorithm>
#include <set>

#include "framework/input/machine_reader.h"
#include "framework/input/workload_reader.h"
#include "framework/live/this_machine.h"
#include "framework/model/status.h"
#include "framework/sim/simulator.h"
#include "framework/study/calibration.h"
#include "framework/study/run_set.h"
#include "tools/plugsched/output.h"

namespace plugsched {
namespace {

constexpr int kMostThreads = 1024;

std::string SchedulerOf(const Setting& tunable) {
  return tunable.name.substr(0, tunable.name.find('.'));
}

absl::Status OverrideMachine(const CommandLine& command_line, Workload& workload) {
  Machine& machine = workload.machine;
  if (const auto path = command_line.Last("machine")) {
    // The workload's devices stay, behind any that the new machine has of the same name.
    const std::vector<Device> devices = machine.devices;
    PS_ASSIGN_OR_RETURN(machine, ReadMachineFile(*path));
    machine.devices.insert(machine.devices.end(), devices.begin(), devices.end());
  }
  PS_ASSIGN_OR_RETURN(const int64_t cpus, command_line.Integer("cpus", 1, kMostCpus, machine.cpus));
  if (machine.speeds.size() > 1 && cpus > std::ssize(machine.speeds)) {
    return BadInput("--cpus ", cpus, " is more than the ", machine.speeds.size(),
                    " CPUs whose speeds the machine gives");
  }
  machine.cpus = static_cast<int>(cpus);
  if (workload.fidelity && (command_line.Has("cpus") || command_line.Has("machine"))) {
    // A trace's affinities are guesses about another machine.
    for (TaskSpec& task : workload.tasks) task.properties.cpus.reset();
    workload.fidelity->caveats.push_back({"other_machine", 1,
                                          "on another machine this is a prediction: waits that did "
                                          "not block in the recording are not known"});
  }
  return absl::OkStatus();
}

std::vector<Setting> AllTunables(const Workload& workload, const CommandLine& command_line) {
  std::vector<Setting> tunables = workload.tunables;
  tunables.insert(tunables.end(), command_line.tunables().begin(), command_line.tunables().end());
  for (const SchedulerSwitch& change : workload.switches) {
    tunables.insert(tunables.end(), change.tunables.begin(), change.tunables.end());
  }
  return tunables;
}

// The plugins that have tunables here, each once.
absl::StatusOr<std::vector<Plugin>> OwnersOfTunables(const Workload& workload,
                                                     std::vector<Contender> in_use,
                                                     const CommandLine& command_line) {
  const auto add = [&](const std::optional<Setting>& named) {
    if (!named || std::ranges::any_of(in_use, [&](const Contender& one) {
          return one.plugin.name() == named->value;
        })) {
      return absl::OkStatus();
    }
    const absl::StatusOr<Plugin> plugin = FindPlugin(named->value);
    if (plugin.ok()) in_use.push_back({*plugin});
    return At(named->origin, plugin.status());
  };
  for (const SchedulerSwitch& change : workload.switches) PS_RETURN_IF_ERROR(add(change.scheduler));
  std::set<std::string> running;
  for (const Contender& contender : in_use) running.insert(contender.plugin.name());
  PS_RETURN_IF_ERROR(add(workload.scheduler));

  std::vector<Plugin> owners;
  for (const Setting& tunable : AllTunables(workload, command_line)) {
    const std::string name = SchedulerOf(tunable);
    const absl::StatusOr<Contender> owner = FindContender(name, in_use);
    if (!owner.ok())
      return At(tunable.origin, BadInput(Printable(tunable.name), ": ", owner.status().message()));
    if (tunable.origin.file.empty() && !running.contains(name)) {
      Warn(absl::StrCat(tunable.name, " has no effect, since ", name, " is not being run"));
    }
    if (std::ranges::count(owners, name, &Plugin::name) == 0) owners.push_back(owner->plugin);
  }
  return owners;
}

}  // namespace

std::vector<Option> TraceReadingOptions() {
  return {{"tree", "PID|NAME", "of a trace, take this process and its descendants"},
          {"background", "keep|drop", "the trace's other tasks, as load (drop)"}};
}

absl::StatusOr<TraceOptions> TraceOptionsFor(const CommandLine& command_line) {
  TraceOptions options{command_line.Last("tree").value_or("")};
  if (const std::optional<std::string> choice = command_line.Last("background")) {
    options.background = Lowercase(*choice) == "keep";
    if (!*options.background && Lowercase(*choice) != "drop") {
      return BadInput("--background: ", Unknown("choice", *choice, {"keep", "drop"}));
    }
  }
  return options;
}

std::vector<Option> SimulationOptions() {
  return Joined({{{"cpus", "N", "the number of CPUs"},
                  {"machine", "FILE", "a machine, in place of the workload's"},
                  {"duration", "TIME", "how long to simulate, such as 60s"},
                  {"hz", "N", "the tick rate of the Linux plugins (1000)"},
                  {"seed", "N", "the seed of all random numbers (1)"},
                  {"jobs,j", "N", "how many runs go on at once (one for each core)"}},
                 TraceReadingOptions()});
}

std::vector<Option> Joined(const std::vector<std::vector<Option>>& lists) {
  std::vector<Option> all;
  for (const std::vector<Option>& list : lists) all.insert(all.end(), list.begin(), list.end());
  return all;
}

absl::Status ApplyOverrides(const CommandLine& command_line, Workload& workload) {
  for (Workload& variant : workload.variants) {
    // A variant whose point is another machine keeps it.
    const Machine own = variant.machine;
    PS_RETURN_IF_ERROR(ApplyOverrides(command_line, variant));
    if (own != workload.machine) variant.machine = own;
  }
  PS_RETURN_IF_ERROR(OverrideMachine(command_line, workload));
  PS_ASSIGN_OR_RETURN(const std::optional<Duration> duration, command_line.Length("duration"));
  if (duration) workload.duration = duration;
  if (!workload.switches.empty()) {
    // For the schedulers that take over later.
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
  PS_ASSIGN_OR_RETURN(Workload workload, ReadWorkloadFile(path, options));
  MeasureFidelity(workload);
  return workload;
}

absl::StatusOr<Workload> LoadWorkload(const CommandLine& command_line) {
  PS_ASSIGN_OR_RETURN(const std::string path, command_line.OnlyFile());
  PS_ASSIGN_OR_RETURN(Workload workload, ReadInput(path, command_line));
  const absl::StatusOr<const Workload*> variant =
      workload.Variant(command_line.Last("variant").value_or(""));
  PS_RETURN_IF_ERROR(At({path}, variant.status()));
  if (*variant != &workload) workload = Workload(**variant);
  PS_RETURN_IF_ERROR(ApplyOverrides(command_line, workload));
  return workload;
}

absl::StatusOr<std::optional<Goal>> GoalFor(const CommandLine& command_line,
                                            const Workload& workload) {
  const std::optional<std::string> text = command_line.Last("goal");
  if (!text) return std::nullopt;
  PS_ASSIGN_OR_RETURN(const Goal goal, Goal::Parse(*text));
  if (!goal.task.empty()) PS_RETURN_IF_ERROR(At({workload.file}, workload.CheckHasTask(goal.task)));
  return goal;
}

absl::StatusOr<std::vector<Contender>> ChooseContenders(const std::vector<std::string>& selectors,
                                                        const CommandLine& command_line) {
  std::vector<Plugin> plugins;
  if (selectors.empty()) {
    PS_ASSIGN_OR_RETURN(plugins, KnownPlugins());
  }
  for (const std::string& selector : selectors) {
    PS_ASSIGN_OR_RETURN(const Plugin plugin, FindPlugin(selector));
    if (std::ranges::count(plugins, plugin.name(), &Plugin::name) > 0) {
      return BadInput("two of the schedulers are called ", plugin.name());
    }
    plugins.push_back(plugin);
  }
  std::vector<Contender> contenders;
  contenders.reserve(plugins.size());
  for (const Plugin& plugin : plugins) {
    contenders.push_back({plugin, TunablesOf(plugin.name(), command_line.tunables())});
  }
  return contenders;
}

absl::StatusOr<Contender> ChooseOne(const Workload& workload, const CommandLine& command_line) {
  Setting named = workload.scheduler.value_or(Setting{.value = DefaultPluginName()});
  if (const auto selector = command_line.Last("cpusched")) named = {.value = *selector};
  if (named.value.find(',') != std::string::npos && !FindPlugin(named.value).ok()) {
    return At(named.origin,
              BadInput("this takes one scheduler; for ", Printable(named.value), " use compare"));
  }
  const auto contenders = ChooseContenders({named.value}, command_line);
  PS_RETURN_IF_ERROR(At(named.origin, contenders.status()));
  PS_RETURN_IF_ERROR(CheckTunables(workload, *contenders, command_line));
  return contenders->front();
}

absl::Status CheckTunables(const Workload& workload, const std::vector<Contender>& contenders,
                           const CommandLine& command_line) {
  for (const Workload& variant : workload.variants) {
    PS_RETURN_IF_ERROR(CheckTunables(variant, contenders, command_line));
  }
  PS_ASSIGN_OR_RETURN(const std::vector<Plugin> owners,
                      OwnersOfTunables(workload, contenders, command_line));
  for (const Plugin& plugin : owners) {
    if (std::ranges::any_of(
            contenders, [&](const Contender& one) { return one.plugin.name() == plugin.name(); }))
      continue;
    const std::vector<Setting> tunables =
        TunablesOf(plugin.name(), AllTunables(workload, command_line));
    PS_RETURN_IF_ERROR(SettingsOf(plugin, tunables, workload.machine, workload.hz).status());
  }
  return absl::OkStatus();
}

std::string CommandFor(const std::string& verb, const std::string& file, const Contender& contender,
                       std::optional<uint64_t> seed, const CommandLine& command_line) {
  const Plugin& plugin = contender.plugin;
  std::string command =
      absl::StrCat("plugsched ", verb,
                   file.empty() ? "" : " " + ShellWord(file.starts_with('-') ? "./" + file : file),
                   " ", ShellWord("cpusched=" + plugin.selector()));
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

std::vector<std::string> InputsOf(const Workload& workload, const CommandLine& command_line) {
  std::vector<std::string> inputs{workload.file, workload.machine.file};
  if (workload.scheduler) inputs.push_back(workload.scheduler->value);
  for (const std::string& selector : command_line.List("cpusched")) inputs.push_back(selector);
  return inputs;
}

absl::StatusOr<StudyOptions> StudyOptionsFor(const CommandLine& command_line,
                                             ProgressLine& progress) {
  PS_ASSIGN_OR_RETURN(const int64_t jobs,
                      command_line.Integer("jobs", 1, kMostThreads,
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
