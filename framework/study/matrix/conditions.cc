#include "framework/study/matrix/conditions.h"

#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace plugsched {
namespace {

// Baselines store this text. It leaves out the defaults, so that a new property does not change it.
std::string PropertiesOf(const Machine& machine) {
  const Machine plain;
  std::vector<std::string> properties;
  const auto add_number = [&](const char* name, auto member) {
    if (machine.*member != plain.*member) properties.push_back(absl::StrCat(name, machine.*member));
  };
  const auto add_time = [&](const char* name, Duration Machine::* member) {
    if (machine.*member != plain.*member)
      properties.push_back(absl::StrCat(name, (machine.*member).count(), "ns"));
  };
  add_number("cpus_per_core=", &Machine::cpus_per_core);
  add_number("cpus_per_cache=", &Machine::cpus_per_cache);
  add_number("cpus_per_node=", &Machine::cpus_per_node);
  if (machine.speeds != plain.speeds)
    properties.push_back("speeds=" + absl::StrJoin(machine.speeds, ","));
  add_number("smt_speed=", &Machine::smt_speed);
  add_time("switch_cost=", &Machine::switch_cost);
  add_time("idle_exit=", &Machine::idle_exit);
  add_time("core_refill=", &Machine::core_refill);
  add_time("cache_refill=", &Machine::cache_refill);
  add_time("node_refill=", &Machine::node_refill);
  add_time("cache_lifetime=", &Machine::cache_lifetime);
  for (const Device& device : machine.devices)
    properties.push_back(
        absl::StrCat("device=", device.name, ",", device.depth, ",", device.speed));
  return absl::StrJoin(properties, " ");
}

std::string DurationOrNone(const std::optional<Duration>& duration) {
  return duration ? FormatDuration(*duration) : "none";
}

}  // namespace

Conditions ConditionsOf(const Workload& workload) {
  return {workload.duration, workload.machine.cpus, workload.hz, PropertiesOf(workload.machine)};
}

std::string HowConditionsDiffer(const Conditions& baseline, const Conditions& now) {
  std::vector<std::string> phrases;
  const auto compare = [&](const char* what, const auto& before, const auto& after) {
    if (before == after) return;
    phrases.push_back(
        absl::StrCat(what, " differ (", before, " in the baseline, ", after, " now)"));
  };
  compare("the durations", DurationOrNone(baseline.duration), DurationOrNone(now.duration));
  compare("the values of --hz", baseline.hz, now.hz);
  if (baseline.machine != now.machine) {
    phrases.emplace_back("the machines differ");
  } else {
    compare("the numbers of CPUs", baseline.cpus, now.cpus);
  }
  return absl::StrJoin(phrases, ", and ");
}

}  // namespace plugsched
