#include "framework/study/matrix/baseline.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>
#include <span>
#include <utility>

#include "absl/strings/str_cat.h"
#include "framework/model/status.h"
#include "framework/model/text.h"
#include "framework/study/matrix/aim.h"
#include "framework/study/matrix/baseline_match.h"
#include "framework/study/matrix/baseline_text.h"
#include "framework/study/matrix/figure_change.h"

namespace plugsched {
namespace {

// This many further seeds are run to tell a change from chance.
constexpr int kFurtherSeeds = 24;

// A plugin may draw random numbers even if the workload does not. This many further seeds show
// that.
constexpr int kSeedsToFindRandomness = 2;

// Without a gate, a figure gets further seeds if it has moved by more than this fraction.
constexpr double kNotableChange = 0.10;

// The figures of one cell, by what they measure, so that a check may be respelt or given a new
// bound.
class FigureIndex {
 public:
  explicit FigureIndex(const Cell& cell) {
    for (const Reading& reading : cell.readings) Add(SpellingKey(reading.name), reading);
    for (const Check& check : cell.checks) Add(QuantityKey(check.reading.name), check.reading);
  }

  const Reading* Find(const std::string& name) const {
    if (const auto same = by_name_.find(name); same != by_name_.end()) return same->second;
    const auto found = by_quantity_.find(QuantityKey(name));
    return found != by_quantity_.end() ? found->second : nullptr;
  }

 private:
  void Add(const std::string& quantity, const Reading& reading) {
    by_name_.try_emplace(reading.name, &reading);
    by_quantity_.try_emplace(quantity, &reading);
  }

  std::map<std::string, const Reading*> by_name_;
  std::map<std::string, const Reading*> by_quantity_;
};

// A baseline stores infinity as null, so infinity is compared as no value.
bool IsStoredAlike(const Measurement& one, const Measurement& other) {
  const auto stored = [](std::optional<double> value) {
    return value && std::isfinite(*value) ? value : std::nullopt;
  };
  return stored(one.value) == stored(other.value) && one.flaw == other.flaw;
}

std::set<std::string> KindsOfFinding(const Cell& cell) {
  std::set<std::string> kinds;
  for (const Finding& finding : cell.findings) kinds.insert(finding.kind);
  return kinds;
}

const Check* FindCheck(const Cell& cell, const std::string& name) {
  const auto key_of = [](const Check& check) { return SpellingKey(check.reading.name); };
  const auto name_of = [](const Check& check) { return check.reading.name; };
  auto found = std::ranges::find(cell.checks, name, name_of);
  if (found == cell.checks.end()) found = std::ranges::find(cell.checks, SpellingKey(name), key_of);
  return found != cell.checks.end() ? &*found : nullptr;
}

bool HasSameSchedule(const Cell& before, const Cell& after) {
  return std::ranges::all_of(
      std::array{"switches", "fairness", "utilisation"}, [&](const char* name) {
        const auto was = std::ranges::find(before.readings, name, &Reading::name);
        const auto is = std::ranges::find(after.readings, name, &Reading::name);
        return was != before.readings.end() && is != after.readings.end() &&
               was->measured.value == is->measured.value;
      });
}

// Release 1 stored no flaws, and left out waits that had not ended. Returns whether its run had the
// flaw or the wait too, so that only the way of measuring has changed.
bool OnlyMeasuredAnew(const Cell& before, const Measurement& was, const Cell& after,
                      const Measurement& is) {
  if (before.conditions) return false;
  switch (is.flaw) {
    case Flaw::kNone: return is.at_least && HasSameSchedule(before, after);
    case Flaw::kUnfinished: return !was.value || was.value >= is.value;
    case Flaw::kBacklog: return HasSameSchedule(before, after);
    case Flaw::kStarved:
      return HasSameSchedule(before, after) || KindsOfFinding(before).contains("starvation");
    case Flaw::kCutShort: return FindCheck(before, kRunEndsCheck) != nullptr;
  }
  return false;
}

// Reports the checks that `one` has and `other` lacks, unless `other` did not run.
void AddLoneChecks(const Cell& one, const Cell& other, const char* words,
                   std::vector<std::string>& events) {
  if (other.readings.empty()) return;
  for (const Check& check : one.checks) {
    if (check.reading.name != kRunEndsCheck && FindCheck(other, check.reading.name) == nullptr)
      events.push_back(words + check.reading.name);
  }
}

// If the figures are not `comparable`, only a check whose outcome has changed shows its values.
std::vector<std::string> EventsBetween(const Cell& before, const Cell& after, bool comparable) {
  std::vector<std::string> events;
  if (before.outcome != after.outcome)
    events.push_back(NameOf(before.outcome) + " -> " + NameOf(after.outcome));
  for (const Check& check : after.checks) {
    const Reading& is = check.reading;
    const Check* old = comparable ? nullptr : FindCheck(before, is.name);
    if (old != nullptr && old->outcome != check.outcome)
      events.push_back(DescribeChange({is.name, is.unit, old->reading.measured, is.measured}));
  }
  AddLoneChecks(after, before, "new check: ", events);
  AddLoneChecks(before, after, "check gone: ", events);
  if (!comparable) return events;
  const std::set<std::string> old_kinds = KindsOfFinding(before);
  const std::set<std::string> kinds = KindsOfFinding(after);
  for (const std::string& kind : kinds) {
    if (!old_kinds.contains(kind)) events.push_back("new finding: " + kind);
  }
  for (const std::string& kind : old_kinds) {
    if (!kinds.contains(kind)) events.push_back("finding gone: " + kind);
  }
  return events;
}

// Compares one square with its counterpart.
class SquareComparison {
 public:
  // `counterparts` has an entry for each cell of the square, and not all are null.
  SquareComparison(size_t first_cell, Square square, std::span<const Cell* const> counterparts)
      : first_cell_(first_cell), square_(square), random_(square.front().random) {
    for (size_t seed = 0; seed < square.size(); ++seed) {
      if (counterparts[seed] != nullptr) pairs_.push_back({counterparts[seed], &square[seed]});
    }
    // A baseline whose plugin failed on some seeds can still be compared on the others.
    const Pair& sample = *std::ranges::min_element(
        pairs_, {}, [](const Pair& pair) { return pair.before->outcome; });
    obstacle_ = ObstacleBetween(*sample.before, *sample.after);
    if (!obstacle_.empty()) return;
    for (Pair& pair : pairs_) AddPair(pair);
    for (size_t seed = 0; seed < square.size(); ++seed) {
      if (counterparts[seed] == nullptr) AddFurther(square[seed]);
    }
  }

  int64_t CountFigures(bool only_gated) const {
    return std::ranges::count_if(figures_, [&](const FigureHistory& figure) {
      return figure.aim && (figure.gated || !only_gated);
    });
  }

  bool HasChanged() const { return !std::ranges::all_of(figures_, IsUnchanged); }

  void Judge(std::optional<double> limit, int64_t gated_figures, int64_t all_figures) {
    changes_.clear();
    const bool exact = IsExact();
    for (const FigureHistory& figure : figures_) {
      const int64_t comparisons = std::max<int64_t>(1, figure.gated ? gated_figures : all_figures);
      changes_.push_back(JudgeChange(figure, {limit, static_cast<double>(comparisons), exact}));
    }
  }

  // Adds the runs that could settle, or overturn, the verdicts so far.
  void AskForRuns(double threshold, std::vector<FurtherRun>& runs) {
    std::vector<std::string> notable;
    int wanted = 0;
    for (size_t i = 0; i < figures_.size(); ++i) {
      const FigureChange& change = changes_[i];
      if (change.verdict == FigureChange::Verdict::kNeither) continue;
      if (square_.size() == 1 && IsExact()) wanted = kSeedsToFindRandomness;
      if (!figures_[i].gated || !(change.over_limit || MovedByMoreThan(change, threshold)))
        continue;
      notable.push_back(change.name);
      if (change.verdict == FigureChange::Verdict::kUndecided && 2 * pairs_.size() <= kFurtherSeeds)
        wanted = kFurtherSeeds;
    }
    for (; further_runs_ < wanted; ++further_runs_)
      runs.push_back({first_cell_, square_.back().seed + 1 + further_runs_, notable});
  }

  void AddFurther(const Cell& cell) {
    if (cell.outcome == Outcome::kBroken && failure_.empty())
      failure_ =
          absl::StrCat("with seed ", cell.seed, ": ", cell.note.substr(0, cell.note.find('\n')));
    const FigureIndex index(cell);
    for (FigureHistory& figure : figures_) {
      if (const Reading* reading = index.Find(figure.name))
        figure.further.push_back(reading->measured);
    }
  }

  void Report(MatrixChanges& report) const {
    const Cell& first = *pairs_.front().after;
    SquareChange change{first_cell_, first.Name(), static_cast<int>(pairs_.size()), obstacle_};
    if (pairs_.size() > 1)
      change.name = absl::StrCat(first.SquareName(), ", mean of ", pairs_.size(), " seeds");
    for (const Pair& pair : pairs_) {
      const std::vector<std::string> events =
          EventsBetween(*pair.before, *pair.after, obstacle_.empty());
      const std::string seed =
          pairs_.size() > 1 ? absl::StrCat("seed ", pair.after->seed, ": ") : "";
      for (const std::string& event : events) change.events.push_back(seed + event);
      std::vector<std::string> lines =
          ChangeLines({.obstacle = obstacle_, .events = events, .figures = ChangesIn(pair)}, false);
      if (!lines.empty())
        report.cells.push_back({pair.after->Name(), CellChange::Kind::kChanged, std::move(lines)});
    }
    if (!failure_.empty()) change.events.push_back(failure_);
    const bool has_changed = HasChanged();
    for (size_t i = 0; i < figures_.size(); ++i) {
      FigureChange figure = changes_[i];
      const bool is_unknown = has_changed && report.limit && figures_[i].gated &&
                              figure.IsFlawedInBoth() && !figure.IsRegression();
      if (is_unknown) {
        figure.verdict = FigureChange::Verdict::kUndecided;
        figure.over_limit = true;
      }
      if (is_unknown || !IsUnchanged(figures_[i])) change.figures.push_back(figure);
    }
    if (!change.obstacle.empty() || !change.events.empty() || !change.figures.empty())
      report.squares.push_back(std::move(change));
  }

 private:
  struct Pair {
    const Cell* before;
    const Cell* after;
    std::vector<std::pair<size_t, size_t>>
        places;  // a figure, and this seed's index in its history
  };

  static bool IsUnchanged(const FigureHistory& figure) {
    return std::ranges::equal(figure.before, figure.after, IsStoredAlike);
  }

  void AddPair(Pair& pair) {
    const FigureIndex old_figures(*pair.before);
    const auto add = [&](const Reading& reading, bool gated) {
      const Reading* old = old_figures.Find(reading.name);
      if (old == nullptr || reading.name == kRunEndsCheck) return;
      const auto [entry, is_new] = figure_numbers_.try_emplace(reading.name, figures_.size());
      if (is_new) figures_.push_back({reading.name, reading.unit, reading.aim, gated});
      // A workload may list a figure twice, and one seed must not count as two.
      if (std::ranges::count(pair.places, entry->second, &std::pair<size_t, size_t>::first) > 0)
        return;
      FigureHistory& figure = figures_[entry->second];
      pair.places.emplace_back(entry->second, figure.before.size());
      const bool anew =
          OnlyMeasuredAnew(*pair.before, old->measured, *pair.after, reading.measured);
      figure.before.push_back(anew ? reading.measured : old->measured);
      figure.after.push_back(reading.measured);
    };
    const std::vector<Reading>& readings = pair.after->readings;
    for (const Reading& reading : readings) add(reading, &reading == &readings.front());
    for (const Check& check : pair.after->checks) add(check.reading, true);
  }

  bool IsExact() const {
    return !random_ && std::ranges::all_of(figures_, [](const FigureHistory& figure) {
      const auto all_like = [](const std::vector<Measurement>& seeds, const Measurement& first) {
        return std::ranges::all_of(
            seeds, [&](const Measurement& one) { return IsStoredAlike(one, first); });
      };
      return all_like(figure.before, figure.before.front()) &&
             all_like(figure.after, figure.after.front()) &&
             all_like(figure.further, figure.after.front());
    });
  }

  // Gives one seed's changes. Each has the square's verdict if it goes the same way as the mean.
  std::vector<FigureChange> ChangesIn(const Pair& pair) const {
    std::vector<FigureChange> changes;
    for (const auto& [figure, seed] : pair.places) {
      const FigureChange& mean = changes_[figure];
      FigureChange own{mean.name, mean.unit, figures_[figure].before[seed],
                       figures_[figure].after[seed]};
      if (IsStoredAlike(own.before, own.after)) continue;
      if ((own.before.value < own.after.value) == (mean.before.value < mean.after.value))
        own.verdict = mean.verdict;
      changes.push_back(own);
    }
    return changes;
  }

  size_t first_cell_;
  Square square_;
  bool random_;
  std::vector<Pair> pairs_;
  std::string obstacle_;
  std::vector<FigureHistory> figures_;
  std::map<std::string, size_t> figure_numbers_;
  std::vector<FigureChange> changes_;  // one for each of `figures_`
  int further_runs_ = 0;
  std::string failure_;  // how the plugin failed on a seed that the baseline lacks
};

using SquareComparisons = std::map<size_t, SquareComparison>;  // by first cell

// Judges every figure, and runs further seeds until no square asks for more.
absl::Status Settle(SquareComparisons& squares, std::optional<double> limit,
                    const FurtherRunner& run) {
  // A square that ran exactly as before cannot raise a false alarm, so it is no comparison.
  int64_t gated_figures = 0;
  int64_t all_figures = 0;
  for (const auto& [first_cell, square] : squares) {
    if (!square.HasChanged()) continue;
    gated_figures += square.CountFigures(true);
    all_figures += square.CountFigures(false);
  }
  while (true) {
    std::vector<FurtherRun> runs;
    for (auto& [first_cell, square] : squares) {
      square.Judge(limit, gated_figures, all_figures);
      square.AskForRuns(limit.value_or(kNotableChange), runs);
    }
    if (runs.empty()) return absl::OkStatus();
    PS_ASSIGN_OR_RETURN(const std::vector<Cell> cells, run(runs));
    for (size_t i = 0; i < cells.size(); ++i) squares.at(runs[i].first_cell).AddFurther(cells[i]);
  }
}

}  // namespace

absl::StatusOr<MatrixChanges> ChangesSince(const std::vector<Cell>& baseline, const Matrix& matrix,
                                           std::optional<double> limit, const FurtherRunner& run) {
  const std::vector<const Cell*> counterparts = CounterpartsIn(baseline, matrix);
  SquareComparisons squares;
  for (size_t first = 0; first < matrix.cells.size(); first += matrix.seeds) {
    const auto own = std::span(counterparts).subspan(first, matrix.seeds);
    if (std::ranges::count(own, nullptr) < matrix.seeds)
      squares.try_emplace(first, first, matrix.SquareAt(first), own);
  }
  PS_RETURN_IF_ERROR(Settle(squares, limit, run));

  MatrixChanges changes{.limit = limit};
  for (size_t index = 0; index < matrix.cells.size(); ++index) {
    if (const auto square = squares.find(index); square != squares.end()) {
      square->second.Report(changes);
      changes.figures_gated += square->second.CountFigures(true);
    }
    if (counterparts[index] == nullptr)
      changes.cells.push_back({matrix.cells[index].Name(), CellChange::Kind::kNew});
  }
  const std::set<const Cell*> matched(counterparts.begin(), counterparts.end());
  for (const Cell& cell : baseline) {
    if (!matched.contains(&cell)) changes.cells.push_back({cell.Name(), CellChange::Kind::kNotRun});
  }
  return changes;
}

absl::Status CheckComparable(const std::vector<Cell>& baseline, const Matrix& matrix) {
  const std::vector<const Cell*> counterparts = CounterpartsIn(baseline, matrix);
  std::string why;
  for (size_t index = 0; index < matrix.cells.size(); ++index) {
    if (counterparts[index] == nullptr) continue;
    const std::string obstacle = ObstacleBetween(*counterparts[index], matrix.cells[index]);
    if (obstacle.empty()) return absl::OkStatus();
    if (why.empty()) why = absl::StrCat("for ", matrix.cells[index].SquareName(), ", ", obstacle);
  }
  if (why.empty() && !baseline.empty() && !matrix.cells.empty()) {
    why = absl::StrCat("no cell is in both. The baseline begins with ", baseline.front().Name(),
                       ", and this matrix with ", matrix.cells.front().Name());
  }
  return BadInput("--fail-on-regression has nothing to compare: ",
                  why.empty() ? "the baseline has no cells" : Printable(why));
}

}  // namespace plugsched
