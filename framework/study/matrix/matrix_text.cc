#include "framework/study/matrix/matrix_text.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "framework/report/run_text.h"
#include "framework/report/table.h"
#include "framework/study/matrix/aim.h"
#include "framework/study/matrix/baseline_text.h"
#include "framework/study/matrix/known_weaknesses.h"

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

constexpr const char* kRegressionSymbol = "R";

// An unexpected outcome takes precedence over a regression.
const char* SymbolOf(const Matrix& matrix, size_t first_cell) {
  const Outcome worst = std::ranges::max(matrix.SquareAt(first_cell), {}, &Cell::outcome).outcome;
  const bool regressed = !DescribeRegressions(matrix, ChangeOfCell(matrix, first_cell)).empty();
  return regressed && !IsUnexpected(worst) ? kRegressionSymbol : LabelOf(worst).symbol;
}

std::string HeadlineText(Square square) {
  const std::vector<Reading>& readings = square.front().readings;
  if (readings.empty()) return "-";
  return FormatMeasurement(MeanOverSeeds(HeadlinesOf(square)), readings.front().unit);
}

std::string FoundValue(const Reading& reading) {
  const Measurement& measured = reading.measured;
  const std::string value = measured.value ? FormatMeasurement(measured, reading.unit) : "no value";
  return measured.flaw == Flaw::kNone ? value : absl::StrCat(value, " (", measured.reason, ")");
}

// `show` gets the index of a square's first cell.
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
    for (size_t at = 0; at < row_size; at += matrix.seeds) row.push_back(show(first + at));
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
      GridOf(matrix, false, [&](size_t first) { return SymbolOf(matrix, first); });
  size_t label_width = 0;
  for (const Row& row : rows)
    label_width = std::max(label_width, WidthOf(Printable(row.front())) + 2);

  std::string text;
  std::string steps(label_width, ' ');
  for (const std::string& scheduler : matrix.schedulers) {
    absl::StrAppend(&text, steps, Printable(scheduler), "\n");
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

std::string GateResults(const Matrix& matrix, size_t width) {
  std::string text;
  if (!matrix.changes) return text;
  for (const SquareChange& change : matrix.changes->squares) {
    const std::vector<std::string> regressions = DescribeRegressions(matrix, &change);
    const std::vector<std::string> doubts = DescribeDoubts(matrix, &change);
    if (regressions.empty() && doubts.empty()) continue;
    absl::StrAppend(&text, "\n", regressions.empty() ? "?" : kRegressionSymbol, "  ",
                    Printable(change.name), "\n");
    for (const std::string& line : regressions) text += Wrapped("    ", line, width);
    for (const std::string& line : doubts) text += Wrapped("    ", line, width);
    if (!regressions.empty())
      absl::StrAppend(&text, "    To repeat it: ", RegressionCommand(matrix, change), "\n");
  }
  return text;
}

// A matrix of one cell is usually a repeat of that cell, so it shows what the cell found.
std::string LoneCellDetails(const Cell& cell, size_t width) {
  if (cell.readings.empty()) return "";
  const Reading& headline = cell.readings.front();
  std::string text = "\n" + Wrapped("", headline.name + ": " + FoundValue(headline), width);
  for (const Check& check : cell.checks) {
    if (IsUnexpected(check.outcome)) continue;
    const bool is_weak = check.outcome == Outcome::kKnownWeakness;
    text += Wrapped(is_weak ? "w   " : "ok  ",
                    absl::StrCat(check.reading.name, ": found ", FoundValue(check.reading),
                                 is_weak ? "; known weakness: " + check.weakness : ""),
                    width);
  }
  return text;
}

// A user cannot add a known weakness to a shipped workload, so this shows what --known would need.
std::string KnownWeaknessAdvice(const Matrix& matrix) {
  constexpr size_t kMaxShown = 10;
  std::set<std::string> shown;
  std::string tables;
  for (const Cell& cell : matrix.cells) {
    for (const Check& check : cell.checks) {
      if (!cell.shipped || check.outcome != Outcome::kFailed || check.reading.name == kRunEndsCheck)
        continue;
      const std::string table = KnownWeaknessToml(cell, check);
      if (shown.insert(table).second && shown.size() <= kMaxShown) tables += "\n" + table;
    }
  }
  if (tables.empty()) return "";
  return absl::StrCat(
      "\nTo accept a failure as a known weakness, put its table in a file for --known",
      shown.size() > kMaxShown ? absl::StrCat(" (the first ", kMaxShown, ")") : "", ":\n", tables);
}

std::string GateMarkdown(const Matrix& matrix) {
  if (!matrix.changes || !matrix.changes->limit) return "";
  std::vector<Row> rows{{"cell", "what happened", "to repeat it"}};
  for (const SquareChange& change : matrix.changes->squares) {
    for (const std::string& line : DescribeRegressions(matrix, &change))
      rows.push_back({change.name, line, RegressionCommand(matrix, change)});
    for (const std::string& line : DescribeDoubts(matrix, &change))
      rows.push_back({change.name, line, ""});
  }
  return absl::StrCat("\n## Regressions\n\n", MarkdownText(GateSummary(matrix)), "\n",
                      rows.size() > 1 ? "\n" + MarkdownTable(rows, "<") : "");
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
        rows.push_back({cell.RowName(), check.reading.name, cell.label, check.weakness});
      } else if (!(", " + (*same)[2]).ends_with(", " + cell.label)) {
        (*same)[2] += ", " + cell.label;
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
    const std::string found = FoundValue(check.reading);
    if (check.reading.name == kRunEndsCheck && !cell.findings.empty()) {
      lines.push_back("the run was cut short: " + FindingText(cell.findings.front()));
    } else if (check.outcome == Outcome::kFailed) {
      lines.push_back(absl::StrCat(where, "expected ", check.reading.name, ", but found ", found));
    } else if (check.outcome == Outcome::kUnexpectedPass) {
      lines.push_back(absl::StrCat(check.known_at.file.empty() ? where : check.known_at.Prefix(),
                                   check.reading.name, " now holds, at ", found,
                                   "; remove the known weakness: ", check.weakness));
    }
  }
  return lines;
}

std::string MatrixSummary(const Matrix& matrix, bool with_symbols) {
  std::vector<std::string> parts;
  for (const auto& [outcome, count] : CountOutcomes(matrix)) {
    const auto& [symbol, words] = LabelOf(outcome);
    parts.push_back(
        absl::StrCat(count, " ", words, with_symbols ? absl::StrCat(" (", symbol, ")") : ""));
  }
  return WithReplayDoubts(
      absl::StrCat(Counted(std::ssize(matrix.cells), "cell"), ": ", absl::StrJoin(parts, ", ")),
      matrix);
}

std::string MatrixText(const Matrix& matrix, bool with_values, size_t width) {
  std::string text = OutcomeGrid(matrix);
  if (with_values) {
    const auto headline = [&](size_t first) { return HeadlineText(matrix.SquareAt(first)); };
    text += "\n" + ColumnsWithin(width, Headed(matrix, GridOf(matrix, true, headline)), "<>");
  }
  if (matrix.cells.size() == 1) text += LoneCellDetails(matrix.cells.front(), width);
  text += UnexpectedResults(matrix, width) + KnownWeaknessAdvice(matrix);
  if (matrix.changes) {
    text += "\nSince the baseline\n";
    for (const Row& lines : ChangeOutline(matrix)) {
      for (size_t i = 0; i < lines.size(); ++i)
        text += Wrapped(i == 0 ? "- " : "    ", lines[i], width);
    }
  }
  constexpr size_t kNarrowTerminal = 80;
  const size_t narrow = std::min(width, kNarrowTerminal);
  text += GateResults(matrix, width) + "\n" + Wrapped("", MatrixSummary(matrix, true), narrow);
  const std::string gate = GateSummary(matrix);
  return gate.empty() ? text : text + Wrapped("", gate, narrow);
}

std::string MatrixMarkdown(const Matrix& matrix) {
  const std::vector<Row> grid = GridOf(matrix, true, [&](size_t first) {
    const std::string symbol = SymbolOf(matrix, first);
    const bool is_plain =
        symbol == LabelOf(Outcome::kPassed).symbol || symbol == LabelOf(Outcome::kUnchecked).symbol;
    return HeadlineText(matrix.SquareAt(first)) + (is_plain ? "" : " (" + symbol + ")");
  });
  std::string text =
      absl::StrCat(MarkdownTable(Headed(matrix, grid), "<>"), "\n",
                   MarkdownText(MatrixSummary(matrix, true)), ".\n", GateMarkdown(matrix));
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
    for (const Row& lines : ChangeOutline(matrix)) {
      for (size_t i = 0; i < lines.size(); ++i)
        absl::StrAppend(&text, i == 0 ? "- " : "  - ", MarkdownText(lines[i]), "\n");
    }
  }
  return text;
}

}  // namespace plugsched
