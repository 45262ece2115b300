#include "framework/input/toml_claims.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "framework/input/formula.h"
#include "framework/input/values.h"
#include "framework/model/status.h"

namespace plugsched {
namespace {

constexpr double kDefaultTolerance = 0.15;

// Reads the claims, and checks the names in them against the workload.
class ClaimsReader {
 public:
  explicit ClaimsReader(const Workload& workload) : workload_(workload) {}

  absl::StatusOr<Claims> Read(const Node& root) const {
    Claims claims;
    if (const Node* headline = root.Find("headline")) {
      PS_ASSIGN_OR_RETURN(claims.headline, ReadFormula(*headline, headline->text));
      PS_RETURN_IF_ERROR(CheckNames(*claims.headline));
    }
    PS_ASSIGN_OR_RETURN(const std::span<const Node> expectations, root.Tables("expect"));
    for (const Node& table : expectations) {
      PS_ASSIGN_OR_RETURN(claims.expectations.emplace_back(), ReadExpectation(table));
    }
    if (const Node* table = root.Find("case")) {
      PS_RETURN_IF_ERROR(table->CheckKeys({"title", "source", "seeds"}));
      PS_RETURN_IF_ERROR(table->Get("title", claims.title));
      PS_RETURN_IF_ERROR(table->Get("source", claims.source));
      PS_RETURN_IF_ERROR(table->Get("seeds", claims.seeds, 1, kMaxSeeds));
    }
    PS_ASSIGN_OR_RETURN(const std::span<const Node> figures, root.Tables("figure"));
    for (const Node& table : figures) {
      PS_ASSIGN_OR_RETURN(claims.figures.emplace_back(), ReadFigure(table));
    }
    return claims;
  }

 private:
  static absl::StatusOr<Formula> ReadFormula(const Node& node, const std::string& text) {
    return node.Parse([&](const std::string&) { return ParseFormula(text, node.origin()); });
  }

  absl::Status CheckNames(const Formula& formula) const {
    const Origin origin{workload_.file, formula.line};
    for (const Quantity& term : formula.terms) {
      const absl::StatusOr<const Workload*> variant = workload_.Variant(term.variant);
      PS_RETURN_IF_ERROR(At(origin, variant.status()));
      for (const std::string& name : term.tasks) {
        PS_RETURN_IF_ERROR(At(origin, (*variant)->CheckHasSubject(term.metric, name)));
      }
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Expectation> ReadExpectation(const Node& table) const {
    PS_RETURN_IF_ERROR(table.CheckKeys({"check", "schedulers", "known"}));
    const Node* check = table.Find("check");
    if (check == nullptr) return table.Error("this needs a check, such as \"share of hog >= 45%\"");
    Expectation expectation{.text = absl::StrJoin(Words(check->text), " ")};
    PS_ASSIGN_OR_RETURN(const auto parts, check->Parse(SplitCheck));
    PS_ASSIGN_OR_RETURN(expectation.formula, ReadFormula(*check, parts.first));
    PS_RETURN_IF_ERROR(CheckNames(expectation.formula));
    PS_ASSIGN_OR_RETURN(expectation.bound, check->Parse([&](const std::string&) {
      return ParseBound(parts.second, expectation.formula.unit());
    }));

    PS_ASSIGN_OR_RETURN(expectation.schedulers, table.Strings("schedulers"));
    const std::vector<Quantity>& terms = expectation.formula.terms;
    if (!terms.front().scheduler.empty() && !terms.back().scheduler.empty()) {
      if (!expectation.schedulers.empty())
        return table.Error(
            "this check already names its schedulers with \"under\"; remove the key "
            "\"schedulers\"");
      expectation.schedulers = {terms.front().scheduler};
    }
    if (const Node* known = table.Find("known"))
      PS_RETURN_IF_ERROR(ReadWeaknesses(*known, expectation));
    return expectation;
  }

  // A key may name several schedulers that share a reason.
  static absl::Status ReadWeaknesses(const Node& known, Expectation& expectation) {
    if (!known.Is(Node::Type::kTable))
      return known.Expected("written as known.SCHEDULER = \"why\"");
    for (const Node& entry : known.children) {
      if (!entry.Is(Node::Type::kString) || Trimmed(entry.text).empty()) {
        return entry.Expected("the reason why it fails");
      }
      for (const std::string& name : Words(absl::StrReplaceAll(entry.key, {{",", " "}}))) {
        const std::vector<std::string>& judged = expectation.schedulers;
        if (!judged.empty() && std::ranges::count(judged, name) == 0) {
          return entry.Error("this check does not apply to the scheduler ", Quoted(name),
                             "; if it should, add that name to \"schedulers\"");
        }
        expectation.weaknesses[name] = entry.text;
      }
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Figure> ReadFigure(const Node& table) const {
    constexpr double kLargestScale = 1e9;
    PS_RETURN_IF_ERROR(table.CheckKeys({"label", "measure", "scale", "within", "rows"}));
    const Node* measure = table.Find("measure");
    PS_ASSIGN_OR_RETURN(const std::span<const Node> rows, table.Tables("rows"));
    if (measure == nullptr || rows.empty()) return table.Error("a figure needs a measure and rows");
    PS_ASSIGN_OR_RETURN(const Formula formula, ReadFormula(*measure, measure->text));

    Figure figure{.label = formula.text};
    std::optional<double> within;
    PS_RETURN_IF_ERROR(table.Get("label", figure.label));
    PS_RETURN_IF_ERROR(table.GetWith("scale", figure.scale, [](const Node& node) {
      return node.Number(1 / kLargestScale, kLargestScale);
    }));
    PS_RETURN_IF_ERROR(table.GetParsed("within", within, [&](const std::string& text) {
      return ParseValue(text, formula.unit());
    }));
    for (const Node& row : rows) {
      PS_ASSIGN_OR_RETURN(figure.rows.emplace_back(), ReadRow(row, formula));
      PS_RETURN_IF_ERROR(ReadPublished(row, within, figure.rows.back()));
      PS_RETURN_IF_ERROR(ReadFitted(row, figure.rows.back()));
    }
    return figure;
  }

  // A row supplies the scheduler, variant and task that the figure's formula leaves out.
  absl::StatusOr<FigureRow> ReadRow(const Node& table, const Formula& formula) const {
    PS_RETURN_IF_ERROR(table.CheckKeys(
        {"under", "with", "of", "label", "published", "said", "fitted", "sized", "why"}));
    std::string under;
    std::string variant;
    std::string task;
    PS_RETURN_IF_ERROR(table.Get("under", under));
    PS_RETURN_IF_ERROR(table.Get("with", variant));
    PS_RETURN_IF_ERROR(table.Get("of", task));

    FigureRow row{.label = absl::StrCat(under, variant.empty() ? "" : ", ", variant,
                                        task.empty() ? "" : ": ", task),
                  .formula = formula};
    row.formula.line = table.line;
    for (Quantity& term : row.formula.terms) {
      if (term.scheduler.empty()) {
        PS_RETURN_IF_ERROR(At(table.origin(), ParseScheduler(under, table.origin(), term)));
      }
      if (term.scheduler.empty())
        return table.Error("a row needs a scheduler, as in under = \"NAME\"");
      if (term.variant.empty()) term.variant = variant;
      if (term.tasks.empty() && !task.empty()) term.tasks = {task};
    }
    PS_RETURN_IF_ERROR(CheckNames(row.formula));
    PS_RETURN_IF_ERROR(table.Get("label", row.label));
    PS_RETURN_IF_ERROR(table.Get("sized", row.sized));
    PS_RETURN_IF_ERROR(table.Get("why", row.why));
    return row;
  }

  // The published value is a number, or a bound if the source gave the result only in words.
  static absl::Status ReadPublished(const Node& table, std::optional<double> within,
                                    FigureRow& row) {
    const Node* published = table.Find("published");
    if (published == nullptr) return absl::OkStatus();
    const Unit unit = row.formula.unit();
    row.published = Trimmed(published->text);
    if (row.published.find_first_of("<>=") == 0) {
      PS_ASSIGN_OR_RETURN(row.reproduced, published->Parse([&](const std::string& text) {
        return ParseBound(text, unit);
      }));
    } else {
      PS_ASSIGN_OR_RETURN(const double value, published->Parse([&](const std::string& text) {
        return ParseValue(text, unit);
      }));
      const double margin = within.value_or(kDefaultTolerance * std::abs(value));
      row.value = value;
      row.reproduced = Bound{value - margin, value + margin};
    }
    return table.Get("said", row.published);
  }

  static absl::Status ReadFitted(const Node& table, FigureRow& row) {
    const Node* fitted = table.Find("fitted");
    if (fitted == nullptr) return absl::OkStatus();
    if (!fitted->Is(Node::Type::kString) || Trimmed(fitted->text).empty())
      return fitted->Expected("a sentence that says what was fitted to the published value");
    if (!row.reproduced)
      return fitted->Error("this row has no published value that anything could be fitted to");
    if (row.sized) return fitted->Error("give a row \"fitted\" or \"sized\", not both");
    row.fitted = fitted->text;
    return absl::OkStatus();
  }

  const Workload& workload_;
};

}  // namespace

absl::StatusOr<Claims> ReadTomlClaims(const Node& root, const Workload& workload) {
  return ClaimsReader(workload).Read(root);
}

}  // namespace plugsched
