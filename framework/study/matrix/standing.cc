#include "framework/study/matrix/standing.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <string>
#include <utility>

#include "framework/study/difference.h"
#include "framework/study/matrix/aim.h"

namespace plugsched {
namespace {

// The headline figure of a square that ran.
struct RowEntrant {
  size_t column = 0;
  Measurement mean;
  double loss = 0;             // the mean of `losses`
  std::vector<double> losses;  // by seed; empty unless the mean is sound
};

double PairsAmong(size_t schedulers) {
  const auto count = static_cast<double>(schedulers);
  return std::max(1.0, count * (count - 1) / 2);
}

void SetHeights(const std::vector<RowEntrant>& entrants, Unit unit,
                std::vector<SquareStanding>& standings) {
  // Values that read the same must look the same.
  std::map<std::string, double> by_text;
  std::map<size_t, double> values;
  for (const RowEntrant& entrant : entrants) {
    const std::optional<double>& value = entrant.mean.value;
    if (value && std::isfinite(*value))
      values[entrant.column] = by_text.try_emplace(FormatValue(value, unit), *value).first->second;
  }
  if (values.empty()) return;
  const auto [lowest, highest] = std::ranges::minmax(values | std::views::values);
  const bool differ = highest - lowest > MarginFor(unit, highest);
  for (const auto& [column, value] : values)
    standings[column].height = differ ? (value - lowest) / (highest - lowest) : 0;
}

// A flawed or missing value is worse than any sound one.
void SetMarks(const std::vector<RowEntrant>& entrants, Unit unit,
              std::vector<SquareStanding>& standings) {
  const double comparisons = PairsAmong(entrants.size());
  const auto beats = [&](const RowEntrant& one, const RowEntrant& other) {
    if (one.losses.empty() || other.losses.empty()) return !one.losses.empty();
    const double margin = MarginFor(unit, one.mean.value.value_or(0));
    if (std::ssize(one.losses) < FewestRuns(comparisons)) return other.loss - one.loss > margin;
    return PairedDifference(one.losses, other.losses, margin, comparisons).outcome ==
           Difference::Outcome::kHigher;
  };
  const auto rank = [](const RowEntrant& one) { return std::pair(one.losses.empty(), one.loss); };
  const auto [best, worst] = std::ranges::minmax(entrants, {}, rank);
  for (const RowEntrant& entrant : entrants) {
    const bool is_beaten = beats(best, entrant);
    if (is_beaten == beats(entrant, worst)) continue;
    standings[entrant.column].mark =
        is_beaten ? SquareStanding::Mark::kWorst : SquareStanding::Mark::kBest;
  }
}

}  // namespace

bool AreStandingsTested(size_t schedulers, int seeds) {
  return seeds >= FewestRuns(PairsAmong(schedulers));
}

std::vector<SquareStanding> StandingsInRow(const std::vector<Square>& row) {
  std::vector<SquareStanding> standings(row.size());
  std::vector<RowEntrant> entrants;
  const Reading* headline = nullptr;
  for (size_t column = 0; column < row.size(); ++column) {
    const Square square = row[column];
    if (std::ranges::any_of(square, [](const Cell& cell) { return cell.readings.empty(); }))
      continue;
    if (headline == nullptr) headline = &square.front().readings.front();
    const std::vector<Measurement> seeds = HeadlinesOf(square);
    RowEntrant entrant{column, MeanOverSeeds(seeds)};
    if (const std::optional<Bound> aim = headline->aim; aim && IsSound(entrant.mean)) {
      for (const Measurement& seed : seeds) {
        entrant.losses.push_back(LossOf(seed.value.value_or(0), *aim));
        entrant.loss += entrant.losses.back() / static_cast<double>(seeds.size());
      }
    }
    entrants.push_back(entrant);
  }
  if (headline == nullptr) return standings;
  SetHeights(entrants, headline->unit, standings);
  SetMarks(entrants, headline->unit, standings);
  return standings;
}

}  // namespace plugsched
