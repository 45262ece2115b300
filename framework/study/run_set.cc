#include "framework/study/run_set.h"

#include <cmath>
#include <limits>
#include <set>

#include "framework/core/plugin_loader.h"
#include "framework/model/status.h"

namespace plugsched {
namespace {

const std::string& SchedulerOf(const Quantity& term, const std::string& judged) {
  return term.scheduler.empty() ? judged : term.scheduler;
}

std::vector<std::string> KeyOf(const Quantity& term, const std::string& judged, uint64_t seed) {
  std::vector<std::string> key{SchedulerOf(term, judged), term.variant, std::to_string(seed)};
  for (const Setting& tunable : term.tunables) key.push_back(tunable.name + "=" + tunable.value);
  return key;
}

}  // namespace

absl::StatusOr<Contender> FindContender(const std::string& name,
                                        const std::vector<Contender>& chosen,
                                        const Origin& named_at) {
  std::set<std::string> names;
  for (const Contender& contender : chosen) {
    if (*names.insert(contender.plugin.name()).first == name) return contender;
  }
  const absl::StatusOr<Plugin> known = FindPluginNamedAt(name, named_at);
  if (known.ok()) return Contender{*known};
  if (IsPluginFile(name) || absl::IsAborted(known.status())) return known.status();
  for (const Plugin& plugin : KnownPlugins().value_or(BuiltInPlugins()))
    names.insert(plugin.name());
  return At(named_at, BadInput(Unknown("scheduler", name, {names.begin(), names.end()})));
}

absl::Status RunSet::Need(const Formula& formula, const std::string& judged, uint64_t seed) {
  for (const Quantity& term : formula.terms) {
    if (!job_numbers_.try_emplace(KeyOf(term, judged, seed), jobs_.size()).second) continue;
    PS_ASSIGN_OR_RETURN(const Contender found, FindContender(SchedulerOf(term, judged), chosen_,
                                                             {workload_.file, formula.line}));
    Contender& contender = contenders_.emplace_back(found);
    for (Setting tunable : term.tunables) {
      // As on the command line, a tunable may have the scheduler's name in front.
      const std::string prefix = contender.plugin.name() + ".";
      if (tunable.name.starts_with(prefix)) tunable.name.erase(0, prefix.size());
      contender.tunables.push_back(tunable);
    }
    PS_ASSIGN_OR_RETURN(const Workload* variant, workload_.Variant(term.variant));
    jobs_.push_back({variant, &contender, seed});
  }
  return absl::OkStatus();
}

absl::Status RunSet::Run(const JobRunner& runner) {
  PS_ASSIGN_OR_RETURN(results_, runner.RunAll(jobs_));
  return absl::OkStatus();
}

const RunResult& RunSet::ResultOf(const Quantity& term, const std::string& judged,
                                  uint64_t seed) const {
  return results_[job_numbers_.at(KeyOf(term, judged, seed))];
}

std::optional<double> RunSet::ValueOf(const Formula& formula, const std::string& judged,
                                      uint64_t seed) const {
  std::vector<double> values;
  for (const Quantity& term : formula.terms) {
    const RunResult& result = ResultOf(term, judged, seed);
    const std::optional<double> value =
        Measure(result, term.metric, TasksNamed(result, term.tasks));
    if (!value && term.metric != Metric::kFinish && term.metric != Metric::kFirstFinish) {
      return std::nullopt;
    }
    values.push_back(value.value_or(std::numeric_limits<double>::infinity()));
  }
  const double value = values.size() == 1 ? values[0] : values[0] / values[1];
  return std::isnan(value) ? std::nullopt : std::optional(value);
}

}  // namespace plugsched
