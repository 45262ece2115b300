#include "framework/study/compare/published_case_report.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "framework/report/table.h"

namespace plugsched {
namespace {

std::string NameOf(Verdict verdict) {
  switch (verdict) {
    case Verdict::kPrediction: return "prediction";
    case Verdict::kSized: return "used for sizing";
    case Verdict::kReproduced: return "reproduced";
    case Verdict::kDirectionOnly: return "direction only";
    case Verdict::kNotReproduced: return "not reproduced";
    case Verdict::kFitted: return "fitted";
  }
  return "";
}

std::string Provenance(const PublishedCase& published) {
  return absl::StrCat(published.source, published.source.empty() ? "" : ". ",
                      published.seeds > 1 ? absl::StrCat("Simulated figures are means over ",
                                                         published.seeds, " seeds.")
                                          : "");
}

// A figure is often measured on a variant, so it need not agree with the table of the workload
// itself. The label says so, unless the rows' own labels do.
std::string LabelOf(const CaseFigure& figure) {
  const auto variant_of = [](const CaseRow& judged) {
    return judged.row.formula.terms.front().variant;
  };
  const std::string variant = variant_of(figure.rows.front());
  const bool is_unsaid = std::ranges::all_of(figure.rows, [&](const CaseRow& judged) {
    return variant_of(judged) == variant && judged.row.label.find(variant) == std::string::npos;
  });
  return is_unsaid ? absl::StrCat(figure.label, " (with the variant ", variant, ")") : figure.label;
}

// The rows of the table and its footnotes. Rows that share a reason share a footnote.
struct Layout {
  explicit Layout(const PublishedCase& published) {
    for (const CaseFigure& figure : published.figures) {
      for (const auto& [row, simulated, verdict] : figure.rows) {
        const std::string remark = NameOf(verdict) + AddNotes(row);
        const bool first = &row == &figure.rows.front().row;
        rows.push_back({first ? LabelOf(figure) : "", row.label,
                        row.published.empty() ? "-" : row.published,
                        FormatValue(simulated, row.formula.unit()), remark});
      }
    }
  }

  // Adds the footnotes that the row needs, and returns the reference to them, such as " (1, 3)".
  std::string AddNotes(const FigureRow& row) {
    std::set<ptrdiff_t> numbers;
    for (const std::string& note : {row.fitted, row.why}) {
      if (note.empty()) continue;
      if (std::ranges::count(notes, note) == 0) notes.push_back(note);
      numbers.insert(std::ranges::find(notes, note) - notes.begin() + 1);
    }
    return numbers.empty() ? "" : absl::StrCat(" (", absl::StrJoin(numbers, ", "), ")");
  }

  std::vector<Row> rows{{"figure", "run", "published", "simulated", "verdict"}};
  std::vector<std::string> notes;
};

}  // namespace

std::string PublishedCaseText(const PublishedCase& published, size_t width) {
  const Layout layout(published);
  // Each figure's label gets a line of its own, which keeps the table narrow.
  std::vector<Row> rows;
  for (const Row& row : layout.rows) {
    rows.emplace_back(row.begin() + 1, row.end());
    rows.back().front() = rows.size() == 1 ? "" : "  " + row[1];
  }
  const std::vector<std::string> lines = absl::StrSplit(Columns(rows, "<>><"), '\n');
  std::string text =
      Wrapped("", published.title, width) + Wrapped("", Provenance(published), width) + "\n";
  for (size_t i = 0; i < rows.size(); ++i) {
    if (i > 0 && !layout.rows[i].front().empty())
      text += Wrapped("", layout.rows[i].front(), width);
    text += lines[i] + "\n";
  }
  if (!layout.notes.empty()) text += "\n";
  for (size_t i = 0; i < layout.notes.size(); ++i) {
    text += Wrapped(absl::StrCat("(", i + 1, ") "), layout.notes[i], width);
  }
  return text;
}

std::string PublishedCaseMarkdown(const PublishedCase& published) {
  const Layout layout(published);
  std::string text =
      absl::StrCat("## ", MarkdownText(published.title), "\n\n",
                   Wrapped("", MarkdownText(Provenance(published)), kDefaultWidth), "\n",
                   MarkdownTable(layout.rows, "<<>><"), layout.notes.empty() ? "" : "\n");
  for (size_t i = 0; i < layout.notes.size(); ++i) {
    text += Wrapped(absl::StrCat(i + 1, ". "), MarkdownText(layout.notes[i]), kDefaultWidth);
  }
  return text;
}

std::string PublishedCaseCsv(const PublishedCase& published) {
  std::vector<Row> rows{
      {"figure", "run", "unit", "published", "simulated", "verdict", "why", "fitted"}};
  for (const CaseFigure& figure : published.figures) {
    for (const auto& [row, simulated, verdict] : figure.rows) {
      rows.push_back({figure.label, row.label, NameOf(row.formula.unit()),
                      row.value ? CsvNumber(row.value) : row.published, CsvNumber(simulated),
                      NameOf(verdict), row.why, row.fitted});
    }
  }
  return Csv(rows);
}

void WritePublishedCase(JsonWriter& json, const PublishedCase& published) {
  json.Key("case").Object([&] {
    json.Field("title", published.title);
    json.Field("source", published.source);
    json.Field("seeds", published.seeds);
    json.Objects("figures", published.figures, [&](const CaseFigure& figure) {
      json.Field("label", figure.label);
      json.Objects("rows", figure.rows, [&](const CaseRow& judged) {
        const FigureRow& row = judged.row;
        json.Field("label", row.label);
        json.Field("scheduler", row.formula.terms.front().scheduler);
        json.Field("variant", row.formula.terms.front().variant);
        json.Field("unit", NameOf(row.formula.unit()));
        json.Field("published", row.value);
        json.Field("published_text", row.published);
        json.Field("simulated", judged.simulated);
        json.Field("verdict", NameOf(judged.verdict));
        json.Field("why", row.why);
        json.Field("fitted", row.fitted);
      });
    });
  });
}

}  // namespace plugsched
