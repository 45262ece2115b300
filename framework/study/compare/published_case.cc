#include "framework/study/compare/published_case.h"

#include <algorithm>
#include <cmath>

#include "framework/model/status.h"
#include "framework/study/run_set.h"

namespace plugsched {
namespace {

// Published figures that are closer than this say nothing about order.
constexpr double kLeastDistinct = 0.03;

bool IsChosen(const FigureRow& row, const std::vector<Contender>& contenders) {
  return std::ranges::any_of(contenders, [&](const Contender& contender) {
    return contender.plugin.name() == row.formula.terms.front().scheduler;
  });
}

// Gives +1 if the source puts `row` clearly above `other`, -1 if clearly below, else 0.
int PublishedOrder(const FigureRow& row, const FigureRow& other) {
  if (!row.reproduced || !other.reproduced) return 0;
  const auto extent = [](const FigureRow& of) {
    const double margin = kLeastDistinct / 2 * std::abs(of.value.value_or(0));
    return of.value ? Bound{*of.value - margin, *of.value + margin}
                    : of.reproduced.value_or(Bound());
  };
  if (extent(row).low > extent(other).high) return 1;
  return extent(row).high < extent(other).low ? -1 : 0;
}

Verdict VerdictOn(const CaseRow& judged, const std::vector<CaseRow>& rows) {
  const FigureRow& row = judged.row;
  if (!row.reproduced) return Verdict::kPrediction;
  const bool matches = row.reproduced->Holds(judged.simulated);
  // A fit also tends to give the published order, so a fitted row gets no credit for its direction.
  if (!row.fitted.empty()) return matches ? Verdict::kFitted : Verdict::kNotReproduced;
  if (matches) return row.sized ? Verdict::kSized : Verdict::kReproduced;
  int agreements = 0;
  for (const CaseRow& other : rows) {
    const int order = PublishedOrder(row, other.row);
    if (order == 0) continue;
    if (!judged.simulated || !other.simulated ||
        !(order * (*judged.simulated - *other.simulated) > 0)) {
      return Verdict::kNotReproduced;
    }
    ++agreements;
  }
  return agreements > 0 ? Verdict::kDirectionOnly : Verdict::kNotReproduced;
}

std::optional<double> MeanOf(const RunSet& runs, const FigureRow& row, uint64_t first_seed,
                             int seeds) {
  double total = 0;
  for (int seed = 0; seed < seeds; ++seed) {
    const std::optional<double> value = runs.ValueOf(row.formula, "", first_seed + seed);
    if (!value) return std::nullopt;
    total += *value;
  }
  return total / seeds;
}

}  // namespace

absl::StatusOr<PublishedCase> SimulatePublishedCase(const Workload& workload,
                                                    const std::vector<Contender>& contenders,
                                                    int seeds, const JobRunner& runner) {
  const Claims& claims = workload.claims;
  std::vector<Figure> figures = claims.figures;
  // A row that names a plugin file is never shown, so it must not make us load that file.
  for (Figure& figure : figures) {
    std::erase_if(figure.rows, [](const FigureRow& row) {
      return IsPluginFile(row.formula.terms.front().scheduler);
    });
  }
  std::erase_if(figures, [&](const Figure& figure) {
    return std::ranges::none_of(figure.rows,
                                [&](const FigureRow& row) { return IsChosen(row, contenders); });
  });

  RunSet runs(workload, contenders);
  for (const Figure& figure : figures) {
    for (const FigureRow& row : figure.rows) {
      for (int seed = 0; seed < seeds; ++seed) {
        PS_RETURN_IF_ERROR(runs.Need(row.formula, "", workload.seed + seed));
      }
    }
  }
  PS_RETURN_IF_ERROR(runs.Run(runner));

  PublishedCase published{claims.title.empty() ? workload.file : claims.title, claims.source,
                          seeds};
  for (const Figure& figure : figures) {
    std::vector<CaseRow> rows;
    for (const FigureRow& row : figure.rows) {
      const std::optional<double> mean = MeanOf(runs, row, workload.seed, seeds);
      rows.push_back({row, mean ? std::optional(*mean * figure.scale) : std::nullopt});
    }
    for (CaseRow& row : rows) row.verdict = VerdictOn(row, rows);
    std::erase_if(rows, [&](const CaseRow& row) { return !IsChosen(row.row, contenders); });
    published.figures.push_back({figure.label, rows});
  }
  return published;
}

}  // namespace plugsched
