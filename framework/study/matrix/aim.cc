#include "framework/study/matrix/aim.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>

#include "framework/input/formula.h"
#include "framework/model/text.h"

namespace plugsched {
namespace {

std::optional<Bound> AimOfMetric(Metric metric) {
  const Better better = InfoOf(metric).better;
  if (better == Better::kNeither) return std::nullopt;
  return better == Better::kLower ? Bound{.high = 0} : Bound{.low = 0};
}

// A ratio has a direction only if its denominator is another scheduler's, and so a mere scale.
std::optional<Bound> AimOfFormula(const Formula& formula) {
  const std::vector<Quantity>& terms = formula.terms;
  if (terms.size() > 1 && (!terms.front().scheduler.empty() || terms.back().scheduler.empty()))
    return std::nullopt;
  return AimOfMetric(terms.front().metric);
}

// Every reading but the headline is one metric, and its name begins with that metric's.
std::optional<Bound> AimOfReading(const std::string& name, const Claims& claims) {
  if (claims.headline && claims.headline->text == name) return AimOfFormula(*claims.headline);
  const std::span<const MetricInfo> metrics = AllMetrics();
  const auto info = std::ranges::find(metrics, name.substr(0, name.find(' ')), &MetricInfo::name);
  return info != metrics.end() ? AimOfMetric(info->metric) : std::nullopt;
}

}  // namespace

std::string SpellingKey(const std::string& text) {
  std::string key = Lowercase(Printable(PlainBlanks(text)));
  std::erase(key, ' ');
  return key;
}

std::string QuantityKey(const std::string& check) {
  const auto parts = SplitCheck(check);
  return SpellingKey(parts.ok() ? parts->first : check);
}

void SetAims(const Claims& claims, Cell& cell) {
  // The checks of other schedulers give an aim only to a quantity that this cell does not check.
  std::map<std::string, Bound> own_bounds;
  std::map<std::string, Bound> bounds;
  for (const Expectation& expectation : claims.expectations) {
    const bool is_own = std::ranges::any_of(
        cell.checks, [&](const Check& check) { return check.reading.name == expectation.text; });
    Bound& bound = (is_own ? own_bounds : bounds)[QuantityKey(expectation.text)];
    bound.low = std::max(bound.low, expectation.bound.low);
    bound.high = std::min(bound.high, expectation.bound.high);
  }
  for (const auto& [key, bound] : own_bounds) bounds[key] = bound;
  const auto aim_at = [&](const std::string& key) {
    const auto found = bounds.find(key);
    return found != bounds.end() ? std::optional(found->second) : std::nullopt;
  };
  for (Check& check : cell.checks) check.reading.aim = aim_at(QuantityKey(check.reading.name));
  for (Reading& reading : cell.readings) {
    reading.aim = AimOfReading(reading.name, claims);
    if (!reading.aim) reading.aim = aim_at(SpellingKey(reading.name));
  }
}

double LossOf(double value, const Bound& aim) {
  if (!std::isfinite(aim.low)) return value;
  if (!std::isfinite(aim.high)) return -value;
  return std::max({aim.low - value, value - aim.high, 0.0});
}

bool IsSound(const Measurement& measurement) {
  return measurement.value && std::isfinite(*measurement.value) && measurement.flaw == Flaw::kNone;
}

std::vector<Measurement> HeadlinesOf(Square square) {
  std::vector<Measurement> headlines;
  for (const Cell& cell : square)
    headlines.push_back(cell.readings.empty() ? Measurement() : cell.readings.front().measured);
  return headlines;
}

Measurement MeanOverSeeds(std::span<const Measurement> seeds) {
  if (seeds.empty()) return {};
  Measurement mean = std::ranges::max(seeds, {}, &Measurement::flaw);
  mean.at_least = std::ranges::any_of(seeds, &Measurement::at_least);
  mean.value.reset();
  double total = 0;
  for (const Measurement& seed : seeds) {
    if (!seed.value) return mean;
    total += *seed.value;
  }
  mean.value = total / static_cast<double>(seeds.size());
  return mean;
}

}  // namespace plugsched
