#include "framework/study/matrix/matrix_text.h"

#include <algorithm>
#include <array>
#include <map>
#include <span>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "framework/report/run_text.h"
#include "framework/report/table.h"

namespace plugsched {
namespace {

struct OutcomeLabel {
  const char* symbol;
  const char* words;
};

// These are in the order of Outcome.
constexpr std::array<OutcomeLabel, 7> kOutcomeLabels{{{"n/a", "skipped"},
                                                      {"-", "with nothing to check"},
                                                      {"ok", "passed"},
                                                      {"w", "with a known weakness"},
                                                      {"XP", "passed although known to fail"},
                                                      {"F", "failed"},
                                                      {"ERR", "broken by the plugin"}}};

const OutcomeLabel& LabelOf(Outcome outcome) {
  return kOutcomeLabels[static_cast<size_t>(outcome)];
}

// The cells of one scheduler in one row, over the seeds.
using Square = std::span<const Cell>;

Outcome WorstOf(Square square) { return std::ranges::max(square, {}, &Cell::outcome).outcome; }

std::string HeadlineOf(Square square) {
  double total = 0;
  for (const Cell& cell : square) {
    const std::optional<double> value =
        cell.readings.empty() ? std::nullopt : cell.readings.front().value;
    if (!value) return "-";
    total += *value;
  }
  return FormatValue(total / static_cast<double>(square.size()),
                     square.front().readings.front().unit);
}

template <class Show>
std::vector<Row> GridOf(const Matrix& matrix, bool name_headline, Show show) {
  std::vector<Row> rows;
  const size_t row_size = matrix.schedulers.size() * matrix.seeds;
  for (size_t first = 0; first < matrix.cells.size(); first += row_size) {
    const Square cells = Square(matrix.cells).subspan(first, row_size);
    Row& row = rows.emplace_back(Row{cells.front().RowName()});
    const auto read =
        std::ranges::find_if(cells, [](const Cell& cell) { return !cell.readings.empty(); });
    if (name_headline && read != cells.end()) row.front() += ": " + read->readings.front().name;
    for (size_t at = 0; at < row_size; at += matrix.seeds)
      row.push_back(show(cells.subspan(at, matrix.seeds)));
  }
  return rows;
}

std::vector<Row> Headed(const Matrix& matrix, std::vector<Row> rows) {
  Row heading = matrix.schedulers;
  heading.insert(heading.begin(), "");
  rows.insert(rows.begin(), heading);
  return rows;
}

// The schedulers' names go down in steps, so that their columns can be narrow.
std::string OutcomeGrid(const Matrix& matrix) {
  constexpr size_t kColumnWidth = 4;
  const auto padded = [](const std::string& text, size_t width) {
    return text + std::string(width - WidthOf(text), ' ');
  };
  const std::vector<Row> rows =
      GridOf(matrix, false, [](Square square) { return LabelOf(WorstOf(square)).symbol; });
  size_t label_width = 0;
  for (const Row& row : rows)
    label_width = std::max(label_width, WidthOf(Printable(row.front())) + 2);

  std::string text;
  std::string steps(label_width, ' ');
  for (const std::string& scheduler : matrix.schedulers) {
    absl::StrAppend(&text, steps, scheduler, "\n");
    steps += padded("|", kColumnWidth);
  }
  for (const Row& row : rows) {
    text += padded(Printable(row.front()), label_width);
    for (size_t i = 1; i + 1 < row.size(); ++i) text += padded(row[i], kColumnWidth);
    text += row.back() + "\n";
  }
  return text;
}

std::map<Outcome, int> CountOutcomes(const Matrix& matrix) {
  std::map<Outcome, int> counts;
  for (const Cell& cell : matrix.cells) ++counts[cell.outcome];
  return counts;
}

std::string UnexpectedResults(const Matrix& matrix, size_t width) {
  std::string text;
  for (const Cell& cell : matrix.cells) {
    if (!IsUnexpected(cell.outcome)) continue;
    absl::StrAppend(&text, "\n", LabelOf(cell.outcome).symbol, "  ", Printable(cell.Name()), "\n");
    for (const std::string& line : DescribeUnexpected(cell)) text += Wrapped("    ", line, width);
    absl::StrAppend(&text, "    To repeat it: ", cell.command, "\n");
  }
  return text;
}

// Each Row holds a line, followed by the lines that are indented under it.
std::vector<Row> ChangeLines(const std::vector<CellChange>& changes, size_t cells) {
  std::vector<Row> lines;
  for (const CellChange& change : changes) {
    if (change.kind != CellChange::Kind::kChanged) continue;
    Row& row = lines.emplace_back(Row{change.cell});
    row.insert(row.end(), change.differences.begin(), change.differences.end());
    if (change.slight <= 1) continue;
    row.resize(row.size() - change.slight);
    row.push_back(absl::StrCat(change.slight, " figures moved by under 1%"));
  }
  if (std::cmp_equal(std::ranges::count(changes, CellChange::Kind::kNew, &CellChange::kind),
                     cells)) {
    lines.push_back({"No cell is in both, so nothing was compared."});
  }
  if (lines.empty()) lines.push_back({"No cell that is in both has changed."});
  for (const auto& [kind, words] :
       {std::pair{CellChange::Kind::kNew, "Not in the baseline: "},
        std::pair{CellChange::Kind::kNotRun, "Only in the baseline: "}}) {
    const auto first = std::ranges::find(changes, kind, &CellChange::kind);
    if (first == changes.end()) continue;
    const auto more = std::ranges::count(changes, kind, &CellChange::kind) - 1;
    lines.push_back(
        {absl::StrCat(words, first->cell, more > 0 ? ", and " + Counted(more, "other cell") : "")});
  }
  return lines;
}

// Schedulers that fail a check for the same reason share a row.
std::vector<Row> WeaknessRows(const Matrix& matrix) {
  std::vector<Row> rows{{"workload", "check", "schedulers", "why"}};
  size_t first_of_workload = 1;
  for (const Cell& cell : matrix.cells) {
    if (rows.back().front() != cell.RowName()) first_of_workload = rows.size();
    for (const Check& check : cell.checks) {
      if (check.outcome != Outcome::kKnownWeakness) continue;
      const auto same = std::find_if(
          rows.begin() + static_cast<ptrdiff_t>(first_of_workload), rows.end(),
          [&](const Row& row) { return row[1] == check.reading.name && row[3] == check.weakness; });
      if (same == rows.end()) {
        rows.push_back({cell.RowName(), check.reading.name, cell.scheduler, check.weakness});
      } else if (!(", " + (*same)[2]).ends_with(", " + cell.scheduler)) {
        (*same)[2] += ", " + cell.scheduler;
      }
    }
  }
  return rows;
}

}  // namespace

std::vector<std::string> DescribeUnexpected(const Cell& cell) {
  if (cell.outcome == Outcome::kBroken) return {cell.note.substr(0, cell.note.find('\n'))};
  std::vector<std::string> lines;
  for (const Check& check : cell.checks) {
    const std::string where = Origin{cell.file, check.line}.Prefix();
    const std::string found =
        check.reading.value ? FormatValue(check.reading.value, check.reading.unit) : "no value";
    if (check.line == 0 && !cell.findings.empty()) {
      lines.push_back("the run was cut short: " + FindingText(cell.findings.front()));
    } else if (check.outcome == Outcome::kFailed) {
      lines.push_back(absl::StrCat(where, "expected ", check.reading.name, ", but found ", found));
    } else if (check.outcome == Outcome::kUnexpectedPass) {
      lines.push_back(absl::StrCat(where, check.reading.name, " now holds, at ", found,
                                   "; remove the known weakness: ", check.weakness));
    }
  }
  return lines;
}

std::string MatrixSummary(const Matrix& matrix) {
  std::vector<std::string> parts;
  for (const auto& [outcome, count] : CountOutcomes(matrix)) {
    parts.push_back(
        absl::StrCat(count, " ", LabelOf(outcome).words, " (", LabelOf(outcome).symbol, ")"));
  }
  return absl::StrCat(Counted(std::ssize(matrix.cells), "cell"), ": ", absl::StrJoin(parts, ", "));
}

std::string MatrixText(const Matrix& matrix, bool with_values, size_t width) {
  std::string text = OutcomeGrid(matrix);
  if (with_values)
    text += "\n" + ColumnsWithin(width, Headed(matrix, GridOf(matrix, true, HeadlineOf)), "<>");
  text += UnexpectedResults(matrix, width);
  if (matrix.changes) {
    text += "\nSince the baseline\n";
    for (const Row& lines : ChangeLines(*matrix.changes, matrix.cells.size())) {
      for (size_t i = 0; i < lines.size(); ++i)
        text += Wrapped(i == 0 ? "- " : "    ", lines[i], width);
    }
  }
  constexpr size_t kNarrowTerminal = 80;
  return text + "\n" + Wrapped("", MatrixSummary(matrix), std::min(width, kNarrowTerminal));
}

std::string MatrixMarkdown(const Matrix& matrix) {
  const std::vector<Row> grid = GridOf(matrix, true, [](Square square) {
    const Outcome worst = WorstOf(square);
    return worst == Outcome::kPassed || worst == Outcome::kUnchecked
               ? HeadlineOf(square)
               : absl::StrCat(HeadlineOf(square), " (", LabelOf(worst).symbol, ")");
  });
  std::string text =
      absl::StrCat(MarkdownTable(Headed(matrix, grid), "<>"), "\n", MatrixSummary(matrix), ".\n");
  std::vector<Row> unexpected{{"cell", "what happened", "to repeat it"}};
  for (const Cell& cell : matrix.cells) {
    for (const std::string& line : DescribeUnexpected(cell))
      unexpected.push_back({cell.Name(), line, cell.command});
  }
  if (unexpected.size() > 1) text += "\n## Unexpected results\n\n" + MarkdownTable(unexpected, "<");
  if (const std::vector<Row> rows = WeaknessRows(matrix); rows.size() > 1) {
    text += "\n## Known weaknesses\n\n" + MarkdownTable(rows, "<");
  }
  if (matrix.changes) {
    text += "\n## Since the baseline\n\n";
    for (const Row& lines : ChangeLines(*matrix.changes, matrix.cells.size())) {
      for (size_t i = 0; i < lines.size(); ++i)
        absl::StrAppend(&text, i == 0 ? "- " : "  - ", MarkdownText(lines[i]), "\n");
    }
  }
  return text;
}

}  // namespace plugsched
