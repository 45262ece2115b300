#include "framework/study/matrix/matrix_data.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "framework/report/run_data.h"
#include "framework/report/run_text.h"
#include "framework/report/table.h"
#include "framework/study/doubts.h"
#include "framework/study/matrix/baseline_text.h"
#include "framework/study/matrix/matrix_text.h"

namespace plugsched {
namespace {

void WriteReading(JsonWriter& json, const Reading& reading) {
  json.Field("name", reading.name);
  json.Field("unit", NameOf(reading.unit));
  json.Field("value", reading.measured.value);
  if (reading.measured.at_least) json.Field("at_least", true);
  if (reading.measured.flaw == Flaw::kNone) return;
  json.Field("flaw", kFlawNames[static_cast<size_t>(reading.measured.flaw)]);
  json.Field("reason", reading.measured.reason);
}

void WriteConditions(JsonWriter& json, const Conditions& conditions) {
  json.Field("duration_ns", conditions.duration);
  json.Field("cpus", conditions.cpus);
  json.Field("hz", conditions.hz);
  json.Field("machine", conditions.machine);
}

void WriteFigureChange(JsonWriter& json, const FigureChange& figure) {
  json.Field("name", figure.name);
  json.Field("unit", NameOf(figure.unit));
  json.Field("before", figure.before.value);
  json.Field("after", figure.after.value);
  json.Field("verdict", NameOf(figure.verdict));
  json.Field("regression", figure.IsRegression());
}

void WriteChanges(JsonWriter& json, const Matrix& matrix, const MatrixChanges& changes) {
  json.Objects("changes", changes.cells, [&](const CellChange& change) {
    constexpr std::array<std::string_view, 3> kKinds{"changed", "new", "not_run"};
    json.Field("cell", change.cell);
    json.Field("kind", kKinds[static_cast<size_t>(change.kind)]);
    json.Field("differences", change.differences);
  });
  json.Objects("comparisons", changes.squares, [&](const SquareChange& change) {
    const Cell& cell = matrix.cells[change.first_cell];
    json.Field("workload", cell.workload);
    json.Field("machine", cell.machine);
    json.Field("scheduler", cell.scheduler);
    json.Field("label", cell.label);
    json.Field("seeds", change.seeds);
    json.Field("not_compared", change.obstacle);
    json.Objects("figures", change.figures,
                 [&](const FigureChange& figure) { WriteFigureChange(json, figure); });
  });
  if (!changes.limit) return;
  json.Key("gate").Object([&] {
    json.Field("limit", changes.limit);
    json.Field("figures", changes.figures_gated);
    json.Field("regressions", CountRegressions(matrix));
    json.Field("summary", GateSummary(matrix));
  });
}

std::string Xml(const std::string& text) {
  return absl::StrReplaceAll(Printable(text), {{"&", "&amp;"},
                                               {"<", "&lt;"},
                                               {">", "&gt;"},
                                               {"\"", "&quot;"},
                                               {"\xef\xbf\xbe", "\\ufffe"},
                                               {"\xef\xbf\xbf", "\\uffff"}});
}

// Test cases, and how many of them have each kind of result.
struct JunitCases {
  void Add(const JunitCases& more) {
    xml += more.xml;
    tests += more.tests;
    failures += more.failures;
    errors += more.errors;
    skipped += more.skipped;
  }

  std::string Within(const char* indent, const char* tag, const std::string& name) const {
    return absl::StrCat(indent, "<", tag, " name=\"", Xml(name), "\" tests=\"", tests,
                        "\" failures=\"", failures, "\" errors=\"", errors, "\" skipped=\"",
                        skipped, "\">\n", xml, indent, "</", tag, ">\n");
  }

  std::string xml;
  int tests = 0;
  int failures = 0;
  int errors = 0;
  int skipped = 0;
};

std::string XmlLines(const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines) text += Xml(line) + "\n";
  return text;
}

// Some readers show only the attribute `message`, and GitLab shows only the element's text.
JunitCases JunitCase(const Matrix& matrix, size_t index) {
  const Cell& cell = matrix.cells[index];
  const SquareChange* change = ChangeOfCell(matrix, index);
  JunitCases one{absl::StrCat("    <testcase classname=\"", Xml(cell.RowName()), "\" name=\"",
                              Xml(cell.label), ", seed ", cell.seed, "\">\n"),
                 1};
  const std::vector<std::string> regressions = DescribeRegressions(matrix, change);
  if (IsUnexpected(cell.outcome) || !regressions.empty()) {
    std::vector<std::string> reasons = DescribeUnexpected(cell);
    reasons.insert(reasons.end(), regressions.begin(), regressions.end());
    const bool is_error = cell.outcome == Outcome::kBroken;
    const char* tag = is_error ? "error" : "failure";
    ++(is_error ? one.errors : one.failures);
    absl::StrAppend(&one.xml, "      <", tag, " type=\"",
                    IsUnexpected(cell.outcome) ? NameOf(cell.outcome) : "regression",
                    "\" message=\"", Xml(absl::StrJoin(reasons, "; ")), "\">", XmlLines(reasons),
                    "To repeat it: ",
                    Xml(regressions.empty() ? cell.command : RegressionCommand(matrix, *change)),
                    "</", tag, ">\n");
  } else if (cell.outcome == Outcome::kSkipped || cell.outcome == Outcome::kKnownWeakness) {
    const auto weak = std::ranges::find(cell.checks, Outcome::kKnownWeakness, &Check::outcome);
    const std::string why =
        Xml(weak != cell.checks.end() ? "known weakness: " + weak->weakness : cell.note);
    ++one.skipped;
    absl::StrAppend(&one.xml, "      <skipped message=\"", why, "\">", why, "</skipped>\n");
  }
  std::vector<std::string> remarks = DescribeDoubts(matrix, change);
  for (const Finding& finding : cell.findings) remarks.push_back(FindingText(finding));
  for (const Caveat& doubt : cell.doubts) remarks.push_back("in doubt, because " + doubt.message);
  if (!remarks.empty())
    absl::StrAppend(&one.xml, "      <system-out>", XmlLines(remarks), "</system-out>\n");
  one.xml += "    </testcase>\n";
  return one;
}

}  // namespace

void WriteCell(JsonWriter& json, const Cell& cell) {
  json.Field("workload", cell.workload);
  json.Field("file", cell.file);
  json.Field("machine", cell.machine);
  json.Field("scheduler", cell.scheduler);
  json.Field("label", cell.label);
  json.Field("seed", cell.seed);
  json.Field("outcome", NameOf(cell.outcome));
  json.Field("note", cell.note);
  json.Field("command", cell.command);
  if (const std::optional<Conditions>& conditions = cell.conditions)
    json.Key("conditions").Object([&] { WriteConditions(json, *conditions); });
  json.Objects("readings", cell.readings,
               [&](const Reading& reading) { WriteReading(json, reading); });
  json.Objects("checks", cell.checks, [&](const Check& check) {
    WriteReading(json, check.reading);
    json.Field("outcome", NameOf(check.outcome));
    json.Field("line", check.line);
    json.Field("weakness", check.weakness);
  });
  WriteFindings(json, cell.findings);
  json.Field("warnings", cell.warnings);
  WriteVerdictDoubts(json, cell.doubts);
}

std::string MatrixJson(const Matrix& matrix) {
  return JsonWriter::Document([&](JsonWriter& json) {
    json.Field("schedulers", matrix.schedulers);
    json.Field("unexpected", std::ranges::count_if(matrix.cells, IsUnexpected, &Cell::outcome));
    json.Objects("cells", matrix.cells, [&](const Cell& cell) { WriteCell(json, cell); });
    if (matrix.changes) WriteChanges(json, matrix, *matrix.changes);
  });
}

std::string MatrixCsv(const Matrix& matrix) {
  std::vector<Row> rows{{"workload", "machine", "scheduler", "seed", "kind", "name", "unit",
                         "value", "outcome", "note", "label", "at_least"}};
  for (const Cell& cell : matrix.cells) {
    const auto add = [&](const char* kind, const Reading& reading, const std::string& outcome,
                         const std::string& note) {
      const Measurement& measured = reading.measured;
      rows.push_back({cell.workload, cell.machine, cell.scheduler, std::to_string(cell.seed), kind,
                      reading.name, measured.value ? NameOf(reading.unit) : "",
                      CsvNumber(measured.value), outcome, note.empty() ? measured.reason : note,
                      cell.label, measured.at_least ? "1" : "0"});
    };
    add("cell", {}, NameOf(cell.outcome), IsUnexpected(cell.outcome) ? cell.command : cell.note);
    for (const Reading& reading : cell.readings) add("reading", reading, "", "");
    for (const Check& check : cell.checks)
      add("check", check.reading, NameOf(check.outcome), check.weakness);
    for (const Finding& finding : cell.findings)
      add("finding", {finding.kind}, "", FindingText(finding));
    for (const Caveat& doubt : cell.doubts) add("doubt", {doubt.kind}, "", doubt.message);
    const SquareChange* change = ChangeOfCell(matrix, &cell - matrix.cells.data());
    for (const std::string& line : DescribeRegressions(matrix, change))
      add("regression", {}, NameOf(Outcome::kFailed), line);
  }
  return Csv(rows);
}

std::string MatrixJunit(const Matrix& matrix) {
  JunitCases all;
  const size_t row_size = matrix.schedulers.size() * matrix.seeds;
  for (size_t first = 0; first < matrix.cells.size(); first += row_size) {
    JunitCases row;
    for (size_t index = first; index < first + row_size; ++index) row.Add(JunitCase(matrix, index));
    row.xml = row.Within("  ", "testsuite", matrix.cells[first].RowName());
    all.Add(row);
  }
  return "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n" + all.Within("", "testsuites", "plugsched");
}

}  // namespace plugsched
