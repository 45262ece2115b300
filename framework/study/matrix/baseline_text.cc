#include "framework/study/matrix/baseline_text.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "framework/model/text.h"
#include "framework/study/doubts.h"
#include "framework/study/matrix/aim.h"

namespace plugsched {
namespace {

std::string BeforeAndAfter(const FigureChange& change) {
  std::string text = absl::StrCat(change.name, ": ", FormatMeasurement(change.before, change.unit),
                                  " -> ", FormatMeasurement(change.after, change.unit));
  if (change.after.flaw != Flaw::kNone) return absl::StrCat(text, " (", change.after.reason, ")");
  const double was = change.before.value.value_or(0);
  if (!IsSound(change.before) || !IsSound(change.after) || was <= 0) return text;
  const double percent = 100 * (change.after.value.value_or(0) / was - 1);
  return text + (std::abs(percent) < 100 ? absl::StrFormat(" (%+.3g%%)", percent)
                                         : absl::StrFormat(" (%+.0f%%)", percent));
}

bool IsSlight(const FigureChange& change) {
  const std::optional<double>& was = change.before.value;
  const std::optional<double>& is = change.after.value;
  return change.verdict == FigureChange::Verdict::kNeither && was && is &&
         std::abs(*is - *was) < std::abs(*was) / 100;
}

std::string LimitOf(const Matrix& matrix) {
  return absl::StrFormat("%g%%", 100 * (matrix.changes ? matrix.changes->limit.value_or(0) : 0));
}

std::string ReasonForDoubt(const FigureChange& figure, int seeds) {
  if (figure.IsFlawedInBoth()) return "its true value is not known in either matrix";
  if (figure.verdict != FigureChange::Verdict::kUndecided)
    return "it has no better direction until a check gives it a bound";
  return absl::StrCat("there are not enough runs to tell whether it is worse, with ",
                      Counted(seeds, "seed"), " in both matrices");
}

// The further seeds show how much the current build varies, but not how much the baseline did.
bool RestsOnFewSeeds(const Matrix& matrix, const SquareChange& square) {
  constexpr int kFewSeeds = 5;
  return matrix.cells[square.first_cell].random && square.seeds < kFewSeeds &&
         square.obstacle.empty();
}

template <class Test>
int64_t CountChangedFigures(const Matrix& matrix, Test test) {
  int64_t count = 0;
  if (!matrix.changes) return count;
  for (const SquareChange& square : matrix.changes->squares)
    count += std::ranges::count_if(square.figures, test);
  return count;
}

}  // namespace

std::string DescribeChange(const FigureChange& change) {
  constexpr std::array<const char*, 4> kMarks{"", ", could be chance", ", better", ", worse"};
  if (change.IsFlawedInBoth() && change.verdict == FigureChange::Verdict::kUndecided)
    return BeforeAndAfter(change);
  return BeforeAndAfter(change) + kMarks[static_cast<size_t>(change.verdict)];
}

std::vector<std::string> ChangeLines(const SquareChange& change, bool briefly) {
  std::vector<std::string> lines = change.events;
  if (!change.obstacle.empty())
    lines.insert(lines.begin(), "the figures are not compared, because " + change.obstacle);
  std::vector<std::string> slight;
  for (const FigureChange& figure : change.figures)
    (IsSlight(figure) ? slight : lines).push_back(DescribeChange(figure));
  if (briefly && slight.size() > 1)
    slight = {absl::StrCat(slight.size(), " figures moved by under 1%")};
  lines.insert(lines.end(), slight.begin(), slight.end());
  return lines;
}

std::vector<Row> ChangeOutline(const Matrix& matrix) {
  std::vector<Row> outline;
  if (!matrix.changes) return outline;
  for (const SquareChange& square : matrix.changes->squares) {
    Row& row = outline.emplace_back(ChangeLines(square, true));
    row.insert(row.begin(), square.name);
  }
  const std::vector<CellChange>& cells = matrix.changes->cells;
  if (std::cmp_equal(std::ranges::count(cells, CellChange::Kind::kNew, &CellChange::kind),
                     matrix.cells.size())) {
    outline.push_back({"No cell is in both, so nothing was compared."});
  }
  if (outline.empty()) outline.push_back({"No cell that is in both has changed."});
  for (const auto& [kind, words] :
       {std::pair{CellChange::Kind::kNew, "Not in the baseline: "},
        std::pair{CellChange::Kind::kNotRun, "Only in the baseline: "}}) {
    const auto first = std::ranges::find(cells, kind, &CellChange::kind);
    if (first == cells.end()) continue;
    const auto more = std::ranges::count(cells, kind, &CellChange::kind) - 1;
    outline.push_back(
        {absl::StrCat(words, first->cell, more > 0 ? ", and " + Counted(more, "other cell") : "")});
  }
  return outline;
}

const SquareChange* ChangeOfCell(const Matrix& matrix, size_t cell) {
  if (!matrix.changes) return nullptr;
  const std::vector<SquareChange>& squares = matrix.changes->squares;
  const size_t first_cell = cell - cell % matrix.seeds;
  const auto found = std::ranges::lower_bound(squares, first_cell, {}, &SquareChange::first_cell);
  return found != squares.end() && found->first_cell == first_cell ? &*found : nullptr;
}

std::vector<std::string> DescribeRegressions(const Matrix& matrix, const SquareChange* change) {
  std::vector<std::string> lines;
  if (change == nullptr) return lines;
  for (const FigureChange& figure : change->figures) {
    if (!figure.IsRegression()) continue;
    lines.push_back(absl::StrCat("regression: ", BeforeAndAfter(figure), ", worse",
                                 IsSound(figure.after) ? " by more than " + LimitOf(matrix) : ""));
  }
  return lines;
}

std::vector<std::string> DescribeDoubts(const Matrix& matrix, const SquareChange* change) {
  std::vector<std::string> lines;
  if (change == nullptr || !matrix.changes || !matrix.changes->limit) return lines;
  if (!change->obstacle.empty()) lines.push_back("not compared, because " + change->obstacle);
  for (const FigureChange& figure : change->figures) {
    if (!figure.over_limit || figure.IsRegression()) continue;
    lines.push_back(
        absl::StrCat(BeforeAndAfter(figure), "; ", ReasonForDoubt(figure, change->seeds)));
  }
  return lines;
}

std::string RegressionCommand(const Matrix& matrix, const SquareChange& change) {
  return matrix.cells[change.first_cell].command +
         (matrix.changes ? matrix.changes->gate_options : "");
}

int64_t CountRegressions(const Matrix& matrix) {
  return CountChangedFigures(matrix, &FigureChange::IsRegression);
}

std::string WithReplayDoubts(const std::string& summary, const Matrix& matrix) {
  const Cell* first = nullptr;
  std::set<std::string> traces;
  for (const Cell& cell : matrix.cells) {
    if (cell.doubts.empty()) continue;
    if (first == nullptr) first = &cell;
    traces.insert(cell.workload);
  }
  if (first == nullptr) return summary;
  const std::string others =
      traces.size() > 1
          ? absl::StrCat(", like that for ", Counted(std::ssize(traces) - 1, "other trace"), ",")
          : "";
  return WithDoubts(summary, first->doubts,
                    "the result for " + Printable(first->workload) + others);
}

std::string GateSummary(const Matrix& matrix) {
  if (!matrix.changes || !matrix.changes->limit) return "";
  const MatrixChanges& changes = *matrix.changes;
  const int64_t regressions = CountRegressions(matrix);
  const std::string compared =
      absl::StrCat(" of more than ", LimitOf(matrix), " in ",
                   Counted(changes.figures_gated, "headline or checked figure"));
  std::string text = "No regression" + compared + " was found.";
  if (regressions > 0) {
    text = absl::StrCat("The gate fails: ", Counted(regressions, "regression"), compared, ".");
  } else if (changes.figures_gated == 0) {
    text =
        "The gate compared nothing: no headline or checked figure that has a better direction "
        "is in both matrices.";
  }
  const int64_t undecided = CountChangedFigures(matrix, [](const FigureChange& figure) {
    return figure.over_limit && figure.verdict == FigureChange::Verdict::kUndecided;
  });
  if (undecided > 0)
    absl::StrAppend(&text, " For ", Counted(undecided, "figure"), " the gate cannot tell.");
  if (std::ranges::any_of(changes.squares, [&](const SquareChange& square) {
        return RestsOnFewSeeds(matrix, square);
      })) {
    text +=
        " So few seeds can misjudge a figure that has rare bad runs; to be sure, give both "
        "matrices --seeds 20.";
  }
  int64_t left_out = std::ranges::count(changes.cells, CellChange::Kind::kNew, &CellChange::kind);
  for (const SquareChange& square : changes.squares)
    left_out += square.obstacle.empty() ? 0 : square.seeds;
  if (left_out > 0)
    absl::StrAppend(&text, " ", Counted(left_out, "cell"),
                    " could not be compared with the baseline.");
  return WithReplayDoubts(text, matrix);
}

}  // namespace plugsched
