#include "framework/study/matrix/matrix_data.h"

#include <algorithm>
#include <array>
#include <span>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "framework/report/run_data.h"
#include "framework/report/run_text.h"
#include "framework/report/table.h"
#include "framework/study/matrix/matrix_text.h"

namespace plugsched {
namespace {

void WriteReading(JsonWriter& json, const Reading& reading) {
  json.Field("name", reading.name);
  json.Field("unit", NameOf(reading.unit));
  json.Field("value", reading.value);
}

std::string Xml(const std::string& text) {
  return absl::StrReplaceAll(Printable(text), {{"&", "&amp;"},
                                               {"<", "&lt;"},
                                               {">", "&gt;"},
                                               {"\"", "&quot;"},
                                               {"\xef\xbf\xbe", "\\ufffe"},
                                               {"\xef\xbf\xbf", "\\uffff"}});
}

std::string JunitCounts(std::span<const Cell> cells) {
  const auto count = [&](Outcome outcome) {
    return std::ranges::count(cells, outcome, &Cell::outcome);
  };
  return absl::StrCat(" tests=\"", cells.size(), "\" failures=\"",
                      count(Outcome::kFailed) + count(Outcome::kUnexpectedPass), "\" errors=\"",
                      count(Outcome::kBroken), "\" skipped=\"",
                      count(Outcome::kSkipped) + count(Outcome::kKnownWeakness), "\"");
}

std::string JunitCase(const Cell& cell) {
  std::string text = absl::StrCat("    <testcase classname=\"", Xml(cell.RowName()), "\" name=\"",
                                  cell.scheduler, ", seed ", cell.seed, "\">\n");
  if (IsUnexpected(cell.outcome)) {
    const char* tag = cell.outcome == Outcome::kBroken ? "error" : "failure";
    absl::StrAppend(&text, "      <", tag, " type=\"", NameOf(cell.outcome), "\" message=\"",
                    Xml(absl::StrJoin(DescribeUnexpected(cell), "; ")),
                    "\">To repeat it: ", Xml(cell.command), "</", tag, ">\n");
  } else if (cell.outcome == Outcome::kSkipped || cell.outcome == Outcome::kKnownWeakness) {
    const auto weak = std::ranges::find(cell.checks, Outcome::kKnownWeakness, &Check::outcome);
    const std::string why =
        weak != cell.checks.end() ? "known weakness: " + weak->weakness : cell.note;
    absl::StrAppend(&text, "      <skipped message=\"", Xml(why), "\"/>\n");
  }
  if (!cell.findings.empty()) {
    text += "      <system-out>";
    for (const Finding& finding : cell.findings) text += Xml(FindingText(finding)) + "\n";
    text += "</system-out>\n";
  }
  return text + "    </testcase>\n";
}

}  // namespace

void WriteCell(JsonWriter& json, const Cell& cell) {
  json.Field("workload", cell.workload);
  json.Field("file", cell.file);
  json.Field("machine", cell.machine);
  json.Field("scheduler", cell.scheduler);
  json.Field("seed", cell.seed);
  json.Field("outcome", NameOf(cell.outcome));
  json.Field("note", cell.note);
  json.Field("command", cell.command);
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
}

std::string MatrixJson(const Matrix& matrix) {
  return JsonWriter::Document([&](JsonWriter& json) {
    json.Field("schedulers", matrix.schedulers);
    json.Field("unexpected", std::ranges::count_if(matrix.cells, IsUnexpected, &Cell::outcome));
    json.Objects("cells", matrix.cells, [&](const Cell& cell) { WriteCell(json, cell); });
    if (!matrix.changes) return;
    json.Objects("changes", *matrix.changes, [&](const CellChange& change) {
      constexpr std::array<std::string_view, 3> kKinds{"changed", "new", "not_run"};
      json.Field("cell", change.cell);
      json.Field("kind", kKinds[static_cast<size_t>(change.kind)]);
      json.Field("differences", change.differences);
    });
  });
}

std::string MatrixCsv(const Matrix& matrix) {
  std::vector<Row> rows{{"workload", "machine", "scheduler", "seed", "kind", "name", "unit",
                         "value", "outcome", "note"}};
  for (const Cell& cell : matrix.cells) {
    const auto add = [&](const char* kind, const Reading& reading, const std::string& outcome,
                         const std::string& note) {
      rows.push_back({cell.workload, cell.machine, cell.scheduler, std::to_string(cell.seed), kind,
                      reading.name, reading.value ? NameOf(reading.unit) : "",
                      CsvNumber(reading.value), outcome, note});
    };
    add("cell", {}, NameOf(cell.outcome), IsUnexpected(cell.outcome) ? cell.command : cell.note);
    for (const Reading& reading : cell.readings) add("reading", reading, "", "");
    for (const Check& check : cell.checks)
      add("check", check.reading, NameOf(check.outcome), check.weakness);
    for (const Finding& finding : cell.findings)
      add("finding", {finding.kind}, "", FindingText(finding));
  }
  return Csv(rows);
}

std::string MatrixJunit(const Matrix& matrix) {
  std::string text =
      absl::StrCat("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"plugsched\"",
                   JunitCounts(matrix.cells), ">\n");
  const size_t row_size = matrix.schedulers.size() * matrix.seeds;
  for (size_t first = 0; first < matrix.cells.size(); first += row_size) {
    const std::span<const Cell> row = std::span(matrix.cells).subspan(first, row_size);
    absl::StrAppend(&text, "  <testsuite name=\"", Xml(row.front().RowName()), "\"",
                    JunitCounts(row), ">\n");
    for (const Cell& cell : row) text += JunitCase(cell);
    text += "  </testsuite>\n";
  }
  return text + "</testsuites>\n";
}

}  // namespace plugsched
