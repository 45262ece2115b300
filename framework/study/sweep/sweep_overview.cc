#include "framework/study/sweep/sweep_overview.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "framework/report/run_text.h"
#include "framework/study/doubts.h"
#include "framework/study/verdict.h"

namespace plugsched {
namespace {

constexpr size_t kMaxSettingsSideBySide = 12;
constexpr size_t kMaxConditionsNamed = 4;
constexpr size_t kMaxOutcomesNamed = 5;

bool HasSoleWinner(const SweepVerdict& verdict) {
  return verdict.confirmed &&
         std::ranges::count(verdict.confirmation.placings, 1, &Placing::rank) == 1;
}

std::string OutcomeOf(const SweepVerdict& verdict) {
  if (verdict.confirmation.placings.empty()) return "no setting can be ranked";
  return HasSoleWinner(verdict) ? verdict.winner.Name() + " is best"
                                : "no one setting is confirmed as best";
}

std::string ConditionsText(const std::vector<std::string>& names, size_t all) {
  if (names.size() == all) return absl::StrCat("In each of the ", all, " conditions");
  if (names.size() > kMaxConditionsNamed)
    return absl::StrCat("In ", names.size(), " of the ", all, " conditions");
  return "With " + absl::StrJoin(names, " or ");
}

}  // namespace

bool HasNothingToRank(const Sweep& sweep) {
  return sweep.conditions.size() > 1 && sweep.settings.size() == sweep.conditions.size() &&
         sweep.tunables.empty();
}

std::string OverviewSentences(const Sweep& sweep) {
  using SharedOutcome =
      std::pair<std::string, std::vector<std::string>>;  // and the conditions with it
  std::vector<SharedOutcome> outcomes;
  const std::string lead =
      WithDoubts("The goal is the " + Printable(sweep.verdicts.front().ranking.goal.Label()) + ".",
                 sweep.doubts, "every verdict");
  for (const SweepVerdict& verdict : sweep.verdicts) {
    // There is no point in calling the only setting the best.
    if (HasNothingToRank(sweep) && !verdict.confirmation.placings.empty()) continue;
    const std::string outcome = OutcomeOf(verdict);
    auto same = std::ranges::find(outcomes, outcome, &SharedOutcome::first);
    if (same == outcomes.end()) same = outcomes.insert(same, {outcome, {}});
    same->second.push_back(sweep.NameOf(verdict.condition));
    if (outcomes.size() > kMaxOutcomesNamed)
      return lead + " The best setting differs from one condition to another.";
  }
  std::string text = lead;
  for (const auto& [outcome, names] : outcomes)
    absl::StrAppend(&text, " ", ConditionsText(names, sweep.verdicts.size()), ", ", outcome, ".");
  return text;
}

std::optional<PageTable> OverviewTable(const Sweep& sweep) {
  const size_t conditions = sweep.conditions.size();
  if (!sweep.goal || conditions == 1 || sweep.settings.size() > kMaxSettingsSideBySide * conditions)
    return std::nullopt;
  PageTable table{"The " + Printable(sweep.goal->Label()), {{"condition"}}};
  for (size_t index = 0; index < sweep.settings.size(); index += conditions)
    table.rows[0].push_back(sweep.settings[index].Name());
  bool has_winner = false;
  bool has_bound = false;
  for (const SweepVerdict& verdict : sweep.verdicts) {
    Row& row = table.rows.emplace_back(Row{sweep.NameOf(verdict.condition)});
    for (size_t index = verdict.condition; index < sweep.settings.size(); index += conditions) {
      const Placing& placing = verdict.ranking.PlacingOf(sweep.settings[index].Name());
      const bool wins = sweep.settings.size() > conditions && HasSoleWinner(verdict) &&
                        placing.name == verdict.winner.Name();
      const std::string flaw = FlawWords(placing.flaw, sweep.RunsOf(index));
      row.push_back(absl::StrCat(ShownMean(placing, sweep.goal->unit()),
                                 flaw.empty() ? "" : " (" + flaw + ")", wins ? "*" : " "));
      has_winner |= wins;
      has_bound |= placing.at_least;
    }
  }
  table.note = absl::StrCat(
      sweep.seeds.size() == 1 ? "One run each."
                              : absl::StrCat("Means of ", sweep.seeds.size(), " runs each."),
      has_winner ? " A * marks the best of its row, confirmed on fresh seeds.\n" : "\n",
      has_bound ? kAtLeastNote : "");
  return table;
}

}  // namespace plugsched
