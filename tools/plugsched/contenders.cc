#include "tools/plugsched/contenders.h"

#include <algorithm>
#include <set>

#include "framework/model/status.h"
#include "framework/sim/simulator.h"
#include "framework/study/run_set.h"
#include "tools/plugsched/output.h"
#include "tools/plugsched/signals.h"

namespace plugsched {
namespace {

// Loading runs the plugin's code too.
absl::StatusOr<Plugin> LoadPlugin(const std::string& selector) {
  SuspectOfCrashes(selector);
  absl::StatusOr<Plugin> plugin = FindPlugin(selector);
  if (plugin.ok()) SuspectOfCrashes(plugin->selector());
  return plugin;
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
    const absl::StatusOr<Plugin> plugin = LoadPlugin(named->value);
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

absl::StatusOr<std::vector<Contender>> ChooseContenders(const std::vector<std::string>& selectors,
                                                        const CommandLine& command_line) {
  std::vector<Plugin> plugins;
  if (selectors.empty()) {
    PS_ASSIGN_OR_RETURN(plugins, KnownPlugins());
    for (const Plugin& plugin : plugins) SuspectOfCrashes(plugin.selector());
  }
  for (const std::string& selector : selectors) {
    PS_ASSIGN_OR_RETURN(const Plugin plugin, LoadPlugin(selector));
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

std::vector<std::string> InputsOf(const Workload& workload,
                                  const std::vector<Contender>& contenders) {
  std::vector<std::string> inputs = workload.machine_files;
  inputs.push_back(workload.file);
  const auto add_plugin = [&](const std::string& selector) {
    if (IsPluginFile(selector)) inputs.push_back(selector);
  };
  for (const Contender& contender : contenders) add_plugin(contender.plugin.selector());
  if (workload.scheduler) add_plugin(workload.scheduler->value);
  for (const SchedulerSwitch& change : workload.switches) {
    if (change.scheduler) add_plugin(change.scheduler->value);
  }
  for (const Workload& variant : workload.variants) {
    for (const std::string& input : InputsOf(variant, {})) inputs.push_back(input);
  }
  return inputs;
}

}  // namespace plugsched
