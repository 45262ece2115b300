#include "framework/study/run_set.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

#include "framework/core/plugin_loader.h"
#include "framework/model/status.h"

namespace plugsched {
namespace {

std::string SchedulerOf(const Quantity& term, const std::string& judged) {
  return term.scheduler.empty() ? judged : term.scheduler;
}

std::vector<std::string> KeyOf(const Quantity& term, const std::string& judged, uint64_t seed) {
  std::vector<std::string> key{SchedulerOf(term, judged), term.variant, std::to_string(seed)};
  for (const Setting& tunable : term.tunables) key.push_back(tunable.name + "=" + tunable.value);
  return key;
}

// Several builds of one plugin may be chosen, and then its name does not say which is meant.
absl::StatusOr<Contender> FindOnlyContender(const std::string& name,
                                            const std::vector<Contender>& chosen,
                                            const Origin& named_at) {
  std::set<std::string> builds;
  for (const Contender& contender : chosen) {
    if (contender.Name() == name) return contender;
    if (contender.plugin.name() == name) builds.insert(contender.plugin.selector());
  }
  if (builds.size() <= 1) return FindContender(name, chosen, named_at);
  if (builds.contains(name)) return FindContender(name, {}, named_at);
  return At(named_at, BadInput("several of the chosen plugins are called ", Quoted(name),
                               "; name one of them by its label"));
}

bool IsFinishTime(Metric metric) {
  return metric == Metric::kFinish || metric == Metric::kFirstFinish;
}

}  // namespace

absl::StatusOr<Contender> FindContender(const std::string& name,
                                        const std::vector<Contender>& chosen,
                                        const Origin& named_at) {
  std::set<std::string> names;
  for (const Contender& contender : chosen) {
    if (*names.insert(contender.Name()).first == name) return contender;
  }
  for (const Contender& contender : chosen) {
    if (*names.insert(contender.plugin.name()).first == name) return Contender{contender.plugin};
  }
  const absl::StatusOr<Plugin> known = FindPluginNamedAt(name, named_at);
  if (known.ok()) return Contender{*known};
  if (IsPluginFile(name) || absl::IsAborted(known.status())) return known.status();
  for (const Plugin& plugin : KnownPlugins().value_or(BuiltInPlugins()))
    names.insert(plugin.name());
  return At(named_at, BadInput(Unknown("scheduler", name, {names.begin(), names.end()})));
}

std::vector<Quantity> RunSet::TermsOf(const Formula& formula, const std::string& judged) const {
  const auto contender = std::ranges::find(chosen_, judged, &Contender::Name);
  // In "finish under short / finish under ule", the two names are meant to differ.
  const bool stands_for_plugin =
      contender != chosen_.end() &&
      std::ranges::count(chosen_, contender->plugin.name(), &Contender::Name) == 0 &&
      std::ranges::count(formula.terms, judged, &Quantity::scheduler) == 0;
  std::vector<Quantity> terms = formula.terms;
  for (Quantity& term : terms) {
    if (term.scheduler.empty() || (stands_for_plugin && term.scheduler == contender->plugin.name()))
      term.scheduler = judged;
  }
  return terms;
}

absl::Status RunSet::Need(const Formula& formula, const std::string& judged, uint64_t seed) {
  for (const Quantity& term : TermsOf(formula, judged)) {
    if (!job_numbers_.try_emplace(KeyOf(term, judged, seed), jobs_.size()).second) continue;
    PS_ASSIGN_OR_RETURN(const Contender found,
                        FindOnlyContender(term.scheduler, chosen_, {workload_.file, formula.line}));
    Contender& contender = contenders_.emplace_back(found);
    for (Setting tunable : term.tunables) {
      // As on the command line, a tunable may have the label or the plugin's name in front.
      for (const std::string& owner : {contender.Name(), contender.plugin.name()}) {
        if (!tunable.name.starts_with(owner + ".")) continue;
        tunable.name.erase(0, owner.size() + 1);
        break;
      }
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

Measurement RunSet::MeasurementOfTerm(const Quantity& term, uint64_t seed) const {
  const RunResult& result = ResultOf(term, term.scheduler, seed);
  Measurement measurement = plugsched::MeasurementOf(result, term, TasksNamed(result, term.tasks));
  if (measurement.flaw != Flaw::kNone) {
    measurement.reason = term.scheduler + " " + measurement.reason;
  } else if (!measurement.value && IsFinishTime(term.metric)) {
    measurement.value = std::numeric_limits<double>::infinity();
  }
  return measurement;
}

Measurement RunSet::MeasurementOf(const Formula& formula, const std::string& judged,
                                  uint64_t seed) const {
  const std::vector<Quantity> terms = TermsOf(formula, judged);
  const Measurement first = MeasurementOfTerm(terms.front(), seed);
  return terms.size() == 1 ? first : RatioOf(first, MeasurementOfTerm(terms.back(), seed));
}

bool RunSet::Holds(const Expectation& expectation, const std::string& judged, uint64_t seed) const {
  const Bound& bound = expectation.bound;
  const std::vector<Quantity> terms = TermsOf(expectation.formula, judged);
  const auto is_flawed = [&](const Quantity& term) {
    return MeasurementOfTerm(term, seed).flaw != Flaw::kNone;
  };
  if (std::isfinite(bound.high) && is_flawed(terms.front())) return false;
  if (std::isfinite(bound.low) && terms.size() > 1 && is_flawed(terms.back())) return false;
  return bound.Holds(MeasurementOf(expectation.formula, judged, seed).value);
}

std::optional<double> RunSet::ValueOf(const Formula& formula, const std::string& judged,
                                      uint64_t seed) const {
  std::vector<double> values;
  for (const Quantity& term : TermsOf(formula, judged)) {
    const RunResult& result = ResultOf(term, judged, seed);
    const Selection selection = TasksNamed(result, term.tasks);
    const std::optional<double> value =
        term.percentile ? plugsched::MeasurementOf(result, term, selection).value
                        : Measure(result, term.metric, selection);
    if (!value && !IsFinishTime(term.metric)) return std::nullopt;
    values.push_back(value.value_or(std::numeric_limits<double>::infinity()));
  }
  const double value = values.size() == 1 ? values[0] : values[0] / values[1];
  return std::isnan(value) ? std::nullopt : std::optional(value);
}

}  // namespace plugsched
