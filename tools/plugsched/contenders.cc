#include "tools/plugsched/contenders.h"

#include <unistd.h>

#include <algorithm>

#include "framework/core/plugin_loader.h"
#include "framework/model/status.h"
#include "framework/sim/handovers.h"
#include "framework/study/run_set.h"
#include "tools/plugsched/output.h"
#include "tools/plugsched/runner.h"

namespace plugsched {
namespace {

std::vector<Setting> AllTunables(const Workload& workload, const CommandLine& command_line) {
  std::vector<Setting> tunables = workload.tunables;
  tunables.insert(tunables.end(), command_line.tunables().begin(), command_line.tunables().end());
  for (const SchedulerSwitch& change : workload.switches) {
    tunables.insert(tunables.end(), change.tunables.begin(), change.tunables.end());
  }
  return tunables;
}

bool Includes(const std::vector<Contender>& contenders, const std::string& selector) {
  return std::ranges::any_of(contenders, [&](const Contender& contender) {
    return contender.plugin.name() == selector || contender.plugin.selector() == selector;
  });
}

// The schedulers that a workload names, in `cpusched` and in its switches.
std::vector<Setting> SchedulersNamedIn(const Workload& workload) {
  std::vector<Setting> named;
  if (workload.scheduler) named.push_back(*workload.scheduler);
  for (const SchedulerSwitch& change : workload.switches) {
    if (change.scheduler) named.push_back(*change.scheduler);
  }
  return named;
}

// Gives the contenders, and the schedulers that take over from them during the run.
absl::StatusOr<std::vector<Contender>> RunningIn(const Workload& workload,
                                                 std::vector<Contender> running) {
  for (const SchedulerSwitch& change : workload.switches) {
    if (!change.scheduler || NamesUnusedFile(change, workload)) continue;
    const Setting& named = *change.scheduler;
    if (Includes(running, named.value)) continue;
    PS_ASSIGN_OR_RETURN(const Plugin plugin, FindPluginNamedAt(named.value, named.origin));
    running.push_back({plugin});
  }
  return running;
}

// Checks the workload's names of schedulers, and returns whether it names a plugin file that is not
// among `running`, and so is not loaded.
absl::StatusOr<bool> NamesUnloadedFile(const Workload& workload,
                                       const std::vector<Contender>& running) {
  bool unloaded = false;
  for (const Setting& named : SchedulersNamedIn(workload)) {
    if (Includes(running, named.value)) continue;
    if (IsPluginFile(named.value)) {
      unloaded = true;
    } else {
      PS_RETURN_IF_ERROR(FindPluginNamedAt(named.value, named.origin).status());
    }
  }
  return unloaded;
}

// Gives the plugins whose tunables are set in the workload or on the command line, each once.
absl::StatusOr<std::vector<Plugin>> OwnersOfTunables(const Workload& workload,
                                                     const std::vector<Contender>& running,
                                                     const CommandLine& command_line) {
  PS_ASSIGN_OR_RETURN(const bool names_unloaded_file, NamesUnloadedFile(workload, running));
  std::vector<Plugin> owners;
  for (const Setting& tunable : AllTunables(workload, command_line)) {
    const std::string name = SchedulerOf(tunable);
    if (IsPluginFile(name)) {
      Warn(absl::StrCat(
          tunable.origin.Prefix(), tunable.name,
          " has no effect; a tunable begins with the plugin's name, not with its path"));
      continue;
    }
    const absl::StatusOr<Contender> owner = FindContender(name, running, {});
    // The tunable may belong to the file that is not loaded, whose scheduler's name is not known.
    if (!owner.ok() && !names_unloaded_file) {
      return At(tunable.origin, {owner.status().code(), absl::StrCat(Printable(tunable.name), ": ",
                                                                     owner.status().message())});
    }
    if (tunable.origin.file.empty() && !Includes(running, name))
      Warn(absl::StrCat(tunable.name, " has no effect, since ", name, " is not being run"));
    if (owner.ok() && std::ranges::count(owners, name, &Plugin::name) == 0)
      owners.push_back(owner->plugin);
  }
  return owners;
}

absl::Status CheckTunablesIn(const Workload& workload, const std::vector<Contender>& contenders,
                             const std::vector<Contender>& running,
                             const CommandLine& command_line) {
  PS_ASSIGN_OR_RETURN(const JobRunner runner, RunnerFor(command_line));
  PS_ASSIGN_OR_RETURN(const std::vector<Plugin> owners,
                      OwnersOfTunables(workload, running, command_line));
  for (const Plugin& plugin : owners) {
    if (Includes(contenders, plugin.name())) continue;
    const std::vector<Setting> tunables =
        TunablesOf(plugin.name(), AllTunables(workload, command_line));
    PS_RETURN_IF_ERROR(runner.SettingsOf(plugin, tunables, workload).status());
  }
  return absl::OkStatus();
}

}  // namespace

std::vector<Setting> NamedByUser(const std::vector<std::string>& selectors) {
  std::vector<Setting> named;
  named.reserve(selectors.size());
  for (const std::string& selector : selectors) named.push_back({.value = selector});
  return named;
}

absl::StatusOr<std::vector<Contender>> LoadContenders(const std::vector<Setting>& selectors,
                                                      const CommandLine& command_line) {
  std::vector<Plugin> plugins;
  if (selectors.empty()) {
    PS_ASSIGN_OR_RETURN(plugins, KnownPlugins());
  }
  for (const Setting& selector : selectors) {
    PS_ASSIGN_OR_RETURN(const Plugin plugin, FindPluginNamedAt(selector.value, selector.origin));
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
  if (named.value.find(',') != std::string::npos && access(named.value.c_str(), F_OK) != 0) {
    return At(named.origin,
              BadInput("this takes one scheduler; for ", Printable(named.value), " use compare"));
  }
  PS_ASSIGN_OR_RETURN(const std::vector<Contender> contenders,
                      LoadContenders({named}, command_line));
  PS_RETURN_IF_ERROR(CheckTunables(workload, contenders, command_line));
  return contenders.front();
}

absl::Status CheckTunables(const Workload& workload, const std::vector<Contender>& contenders,
                           const CommandLine& command_line) {
  PS_ASSIGN_OR_RETURN(const std::vector<Contender> running, RunningIn(workload, contenders));
  for (const Workload& variant : workload.variants)
    PS_RETURN_IF_ERROR(CheckTunablesIn(variant, contenders, running, command_line));
  return CheckTunablesIn(workload, contenders, running, command_line);
}

std::vector<std::string> InputsOf(const Workload& workload,
                                  const std::vector<Contender>& contenders) {
  std::vector<std::string> inputs = workload.machine_files;
  inputs.push_back(workload.file);
  const auto add_plugin = [&](const std::string& selector) {
    if (IsPluginFile(selector)) inputs.push_back(selector);
  };
  for (const Contender& contender : contenders) add_plugin(contender.plugin.selector());
  for (const Setting& named : SchedulersNamedIn(workload)) add_plugin(named.value);
  for (const Workload& variant : workload.variants) {
    for (const std::string& input : InputsOf(variant, {})) inputs.push_back(input);
  }
  return inputs;
}

}  // namespace plugsched
