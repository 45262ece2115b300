#include "framework/study/matrix/matrix_page.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <numeric>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "framework/os/text_file.h"
#include "framework/report/html_frame.h"
#include "framework/study/goal.h"
#include "framework/study/matrix/aim.h"
#include "framework/study/matrix/baseline_text.h"
#include "framework/study/matrix/matrix_data.h"
#include "framework/study/matrix/matrix_text.h"
#include "framework/study/matrix/standing.h"

namespace plugsched {
namespace {

// These keep a page under 10 MB.
constexpr size_t kBytesForCells = 7'000'000;
constexpr size_t kMaxChangesListed = 1000;
constexpr size_t kMaxFindingsListed = 50;
constexpr size_t kLongestLine = 500;

std::string Clipped(const std::string& line) {
  return line.size() > kLongestLine ? Printable(line.substr(0, kLongestLine)) + "..."
                                    : Printable(line);
}

// Gives the first paragraph of the comment with which a workload's file begins.
std::string OpeningComment(const std::string& file) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(file, ignored)) return "";
  const std::string text = ReadTextFile(file).value_or("");
  std::vector<std::string> lines;
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    if (line.empty() || line.front() != '#') break;
    const std::string words = Trimmed(std::string(line.substr(1)));
    if (words.empty()) break;
    lines.push_back(words);
  }
  return absl::StrJoin(lines, " ");
}

// Says what the workload is, in its author's words and in figures.
std::string AboutWorkload(const Workload& workload) {
  std::vector<std::string> tasks;
  tasks.reserve(workload.tasks.size());
  for (const TaskSpec& task : workload.tasks)
    tasks.push_back(task.count > 1 ? absl::StrCat(task.name, " (", task.count, ")") : task.name);
  const std::string comment = workload.fidelity ? "" : OpeningComment(workload.file);
  return absl::StrCat(Clipped(comment.empty() ? workload.claims.title : comment), "\n",
                      Counted(workload.machine.cpus, "CPU"),
                      workload.duration ? ", " + FormatDuration(*workload.duration) : "",
                      ". Tasks: ", Clipped(absl::StrJoin(tasks, ", ")), ".");
}

// One square of the page, and the cells that its dialog shows.
struct PageSquare {
  size_t first_cell = 0;
  SquareStanding standing;
  std::string about;          // only the first square of a row has this
  std::vector<size_t> cells;  // those with the worst outcomes first
  size_t cells_shown = 1;
  bool in_full = false;  // otherwise the cell has no figure but its headline
};

std::vector<PageSquare> PageSquaresOf(const Matrix& matrix, const std::vector<MatrixRow>& rows) {
  std::vector<PageSquare> squares;
  for (const MatrixRow& row : rows) {
    std::vector<Square> columns;
    columns.reserve(matrix.schedulers.size());
    for (size_t column = 0; column < matrix.schedulers.size(); ++column)
      columns.push_back(matrix.SquareAt((squares.size() + column) * matrix.seeds));
    // A check on a task's share says what is too little, but not that the most is the best.
    const Claims& claims = row.workload.claims;
    const bool has_best =
        !claims.headline || Goal::Of(*claims.headline, claims).better != Better::kNeither;
    for (SquareStanding standing : StandingsInRow(columns)) {
      if (!has_best && standing.mark == SquareStanding::Mark::kBest) standing.mark = {};
      PageSquare square{squares.size() * matrix.seeds, standing};
      if (squares.size() % columns.size() == 0) square.about = AboutWorkload(row.workload);
      square.cells.resize(matrix.seeds);
      std::iota(square.cells.begin(), square.cells.end(), square.first_cell);
      std::ranges::stable_sort(square.cells, std::greater(),
                               [&](size_t cell) { return matrix.cells[cell].outcome; });
      squares.push_back(square);
    }
  }
  return squares;
}

// Gives the word that the grid shows for the headline's change.
std::string_view ChangeInGrid(const Matrix& matrix, const SquareChange* change, const Cell& cell) {
  if (change == nullptr) return "";
  if (!DescribeRegressions(matrix, change).empty()) return "regression";
  if (!change->obstacle.empty()) return "not compared";
  if (cell.readings.empty()) return "";
  const auto headline =
      std::ranges::find(change->figures, cell.readings.front().name, &FigureChange::name);
  const bool is_real =
      headline != change->figures.end() && headline->verdict >= FigureChange::Verdict::kBetter;
  return is_real ? NameOf(headline->verdict) : "";
}

void WriteSquareSummary(JsonWriter& json, const Matrix& matrix, const PageSquare& square) {
  constexpr std::array<std::string_view, 3> kMarks{"", "best", "worst"};
  const Measurement mean = MeanOverSeeds(HeadlinesOf(matrix.SquareAt(square.first_cell)));
  const SquareChange* change = ChangeOfCell(matrix, square.first_cell);
  json.Field("value", mean.value);
  json.Field("at_least", mean.at_least);
  json.Field("mark", kMarks[static_cast<size_t>(square.standing.mark)]);
  json.Field("height", square.standing.height);
  json.Field("about", square.about);
  json.Field("seeds", matrix.seeds);
  json.Field("in_full", square.in_full);
  json.Field("change", ChangeInGrid(matrix, change, matrix.cells[square.first_cell]));
  json.Field("changes", change != nullptr && square.in_full ? ChangeLines(*change, true)
                                                            : std::vector<std::string>());
}

// Writes the square's cell of this rank. The first cell also carries the square's summary.
void WritePageCell(JsonWriter& json, const Matrix& matrix, const PageSquare& square, size_t rank) {
  Cell cell = matrix.cells[square.cells[rank]];
  // The page shows none of these, and the path is of this installation.
  cell.file.clear();
  cell.conditions.reset();
  cell.warnings.clear();
  if (!square.in_full) {
    cell.readings.resize(std::min<size_t>(cell.readings.size(), 1));
    cell.checks.clear();
    cell.findings.clear();
  }
  WriteCell(json, cell);
  if (rank == 0) json.Key("square").Object([&] { WriteSquareSummary(json, matrix, square); });
}

size_t BytesOfPageCell(const Matrix& matrix, const PageSquare& square, size_t rank) {
  const std::string text =
      JsonWriter::Document([&](JsonWriter& json) { WritePageCell(json, matrix, square, rank); },
                           JsonWriter::Layout::kCompact);
  // The page writes each '<' as an escape of six bytes.
  return text.size() + 5 * std::ranges::count(text, '<');
}

// Spends the page's bytes first on the grid, then on one whole cell of each square, with the worst
// outcomes first, and then on further seeds. Gives a note on what is left out.
std::string FitToPage(const Matrix& matrix, std::vector<PageSquare>& squares) {
  const size_t columns = matrix.schedulers.size();
  size_t bytes = 0;
  for (size_t index = 0; index < squares.size(); ++index) {
    bytes += BytesOfPageCell(matrix, squares[index], 0);
    if (bytes <= kBytesForCells) continue;
    const size_t rows = squares.size() / columns;
    squares.resize(index / columns * columns);
    return absl::StrCat("To stay small, this page has only the first ", index / columns, " of ",
                        rows, " rows, and only their headline figures.");
  }
  std::vector<PageSquare*> by_outcome;
  by_outcome.reserve(squares.size());
  for (PageSquare& square : squares) by_outcome.push_back(&square);
  std::ranges::stable_sort(by_outcome, std::greater(), [&](const PageSquare* square) {
    return matrix.cells[square->cells.front()].outcome;
  });
  for (PageSquare* square : by_outcome) {
    bytes -= BytesOfPageCell(matrix, *square, 0);
    square->in_full = true;
    bytes += BytesOfPageCell(matrix, *square, 0);
    if (bytes <= kBytesForCells) continue;
    square->in_full = false;
    return "To stay small, this page has only the headline figure of some squares.";
  }
  for (int rank = 1; rank < matrix.seeds; ++rank) {
    for (const PageSquare& square : squares) bytes += BytesOfPageCell(matrix, square, rank);
    if (bytes > kBytesForCells) {
      return absl::StrCat("Each square shows the mean of its ", matrix.seeds,
                          " seeds, and the details of the worst ", rank, ".");
    }
    for (PageSquare& square : squares) ++square.cells_shown;
  }
  return "";
}

std::vector<std::string> PageFindings(const Matrix& matrix,
                                      const std::vector<PageSquare>& squares) {
  std::vector<std::string> findings;
  std::vector<std::string> doubts;
  for (const PageSquare& square : squares) {
    const Cell& worst = matrix.cells[square.cells.front()];
    if (IsUnexpected(worst.outcome))
      findings.push_back(worst.Name() + ": " + absl::StrJoin(DescribeUnexpected(worst), "; "));
    const SquareChange* change = ChangeOfCell(matrix, square.first_cell);
    for (const std::string& line : DescribeRegressions(matrix, change))
      findings.push_back(change->name + ": " + line);
    for (const std::string& line : DescribeDoubts(matrix, change))
      doubts.push_back(change->name + ": " + line);
  }
  findings.insert(findings.end(), doubts.begin(), doubts.end());
  if (const size_t count = findings.size(); count > kMaxFindingsListed) {
    findings.resize(kMaxFindingsListed);
    findings.push_back(absl::StrCat("and ", count - kMaxFindingsListed, " more"));
  }
  std::ranges::transform(findings, findings.begin(), Clipped);
  return findings;
}

PageTable TableOfChanges(const Matrix& matrix) {
  PageTable table{"Since the baseline", {{"cell", "change"}}};
  for (const Row& lines : ChangeOutline(matrix)) {
    if (lines.size() == 1) absl::StrAppend(&table.note, Clipped(lines.front()), "\n");
    for (size_t i = 1; i < lines.size(); ++i)
      table.rows.push_back({i == 1 ? Clipped(lines.front()) : "", Clipped(lines[i])});
  }
  if (const size_t count = table.rows.size() - 1; count > kMaxChangesListed) {
    table.rows.resize(kMaxChangesListed + 1);
    absl::StrAppend(&table.note, "These are the first ", kMaxChangesListed, " of ", count,
                    " changes.");
  }
  return table;
}

}  // namespace

std::string MatrixHtml(const Matrix& matrix, const std::vector<MatrixRow>& rows,
                       const std::string& command) {
  std::vector<PageSquare> squares = PageSquaresOf(matrix, rows);
  PageFrame frame{.title = "The matrix",
                  .command = command,
                  .verdict = Trimmed(MatrixSummary(matrix, false) + ". " + GateSummary(matrix)),
                  .findings = PageFindings(matrix, squares)};
  frame.details = FitToPage(matrix, squares);
  if (matrix.schedulers.size() > 1 && !AreStandingsTested(matrix.schedulers.size(), matrix.seeds)) {
    absl::StrAppend(&frame.details, frame.details.empty() ? "" : "\n", "With ",
                    Counted(matrix.seeds, "seed"),
                    ", \"best\" and \"worst\" could be chance; more --seeds would test them.");
  }
  if (matrix.changes) frame.tables.push_back(TableOfChanges(matrix));
  return HtmlPage(frame, [&](JsonWriter& json) {
    json.Field("schedulers", matrix.schedulers);
    json.Key("cells").Array([&] {
      for (const PageSquare& square : squares) {
        for (size_t rank = 0; rank < square.cells_shown; ++rank)
          json.Object([&] { WritePageCell(json, matrix, square, rank); });
      }
    });
  });
}

}  // namespace plugsched
