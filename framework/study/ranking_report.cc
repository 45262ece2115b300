#include "framework/study/ranking_report.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "framework/model/text.h"
#include "framework/model/workload.h"
#include "framework/report/run_text.h"
#include "framework/study/doubts.h"
#include "framework/study/verdict.h"

namespace plugsched {
namespace {

// These are in the order of Standing.
constexpr std::array<std::string_view, 5> kStandingNames{"best", "same", "undecided", "worse",
                                                         "unranked"};

std::string NameOf(Standing standing) {
  return std::string(kStandingNames[static_cast<size_t>(standing)]);
}

std::string Signed(double amount, Unit unit) {
  const std::string size = FormatValue(std::abs(amount), unit);
  return amount == 0 ? size : (amount < 0 ? "-" : "+") + size;
}

std::string IntervalOf(const Placing& placing, Unit unit) {
  const Difference difference = placing.difference.value_or(Difference());
  if (std::isinf(difference.low))
    return std::isinf(difference.high) ? "" : Signed(difference.high, unit) + " or less";
  if (std::isinf(difference.high)) return Signed(difference.low, unit) + " or more";
  return absl::StrCat(Signed(difference.low, unit), " to ", Signed(difference.high, unit));
}

std::string AgainstBest(const Ranking& ranking, const Placing& placing) {
  if (placing.is_excluded()) return placing.value ? "not the same work" : "no value";
  if (!placing.is_sound()) {
    const auto runs = std::ranges::count_if(placing.runs, [&](const Measurement& run) {
      return placing.flaw != Flaw::kNone ? run.flaw == placing.flaw : !run.value;
    });
    constexpr std::array kWords{"no value", "unfinished", "a growing backlog", "starved a task",
                                "cut short"};
    return absl::StrCat(kWords[static_cast<size_t>(placing.flaw)], " in ", runs, " of ",
                        Counted(std::ssize(placing.runs), "run"));
  }
  if (placing.standing == Standing::kBest) return "";
  if (placing.standing == Standing::kSame) return "the same";
  if (placing.standing == Standing::kUndecided) return "cannot tell";
  const char* word = ranking.goal.better == Better::kNeither ? "lower" : "worse";
  const double ratio = placing.mean().value_or(0) / ranking.placings.front().mean().value_or(0);
  if (!std::isfinite(ratio)) return word;
  return ratio < 2 ? absl::StrFormat("%s, %+.1f%%", word, 100 * (ratio - 1))
                   : absl::StrFormat("%s, x%.1f", word, ratio);
}

// These members of a placing have the same names in JSON and in CSV.
template <class Visitor>
void VisitDifference(const Placing& placing, Visitor visit) {
  const auto member = [&](double Difference::* field) -> std::optional<double> {
    if (!placing.difference || !std::isfinite(*placing.difference.*field)) return std::nullopt;
    return *placing.difference.*field;
  };
  visit("difference", member(&Difference::mean));
  visit("interval_low", member(&Difference::low));
  visit("interval_high", member(&Difference::high));
  visit("margin", member(&Difference::margin));
}

void WritePlacing(JsonWriter& json, const Ranking& ranking, const Placing& placing) {
  json.Field("rank", placing.rank);
  json.Field("name", placing.name);
  json.Field("mean", placing.mean());
  json.Field("deviation", placing.value ? std::optional(placing.value->deviation) : std::nullopt);
  json.Field("at_least", placing.at_least);
  json.Field("standing", NameOf(placing.standing));
  VisitDifference(placing,
                  [&](const char* key, std::optional<double> value) { json.Field(key, value); });
  json.Field("note", FlawOf(ranking, placing));
  json.Objects("runs", placing.runs, [&](const Measurement& run) {
    json.Field("seed", ranking.seeds[&run - placing.runs.data()]);
    json.Field("value", run.value);
    if (run.at_least) json.Field("at_least", true);
    if (run.flaw != Flaw::kNone) json.Field("flaw", kFlawNames[static_cast<size_t>(run.flaw)]);
  });
}

}  // namespace

std::vector<Row> RankingRows(const Ranking& ranking, const std::string& what) {
  const Unit unit = ranking.goal.unit();
  std::map<int, int> sharers;
  for (const Placing& placing : ranking.placings) ++sharers[placing.rank];
  std::vector<Row> rows{{"rank", what, "mean", "spread", "95% interval", "against the best"}};
  for (const Placing& placing : ranking.placings) {
    const bool is_unsure =
        !ranking.HasEnoughRuns() || (placing.standing == Standing::kUndecided && placing.rank > 1);
    const bool has_spread = placing.value && ranking.seeds.size() > 1;
    rows.push_back({placing.is_sound()
                        ? absl::StrCat(placing.rank, sharers[placing.rank] > 1 ? "=" : "",
                                       is_unsure ? "?" : "")
                        : "-",
                    placing.name, ShownMean(placing, unit),
                    has_spread ? "\u00b1 " + FormatValue(placing.value->deviation, unit) : "",
                    IntervalOf(placing, unit), AgainstBest(ranking, placing)});
  }
  return rows;
}

std::string RankingLegend(const Ranking& ranking) {
  const char* at_least =
      std::ranges::any_of(ranking.placings, &Placing::at_least) ? kAtLeastNote : "";
  const std::string runs = ranking.seeds.size() == 1
                               ? "One run each"
                               : absl::StrCat("Means of ", ranking.seeds.size(), " runs each");
  if (std::ranges::none_of(ranking.placings, &Placing::is_sound))
    return absl::StrCat(runs, ".\n", at_least);
  if (!ranking.HasEnoughRuns())
    return absl::StrCat(runs, ", so the order may be chance.\n", at_least);
  return absl::StrCat(runs, ". The interval is that of the difference from the best.\n",
                      "A rank is shared when the difference could be chance, or is under ",
                      100 * ranking.margin, "%.\n", at_least);
}

std::string RankingAdvice(const Ranking& ranking) {
  constexpr size_t kGrowth = 5;
  if (ranking.IsSettled()) return "";
  if (!ranking.HasEnoughRuns())
    return absl::StrCat("A verdict needs --seeds ", ranking.fewest_runs, " or more.\n");
  return absl::StrCat("To settle the rest, allow more runs, as with --max-seeds ",
                      std::min<size_t>(kGrowth * ranking.seeds.size(), kMaxSeeds),
                      ", or a wider --margin.\n");
}

std::vector<Row> RankingCsvRows(const Ranking& ranking) {
  std::vector<Row> rows{
      {"rank", "scheduler", "goal", "mean", "deviation", "unit", "runs", "at_least", "standing"}};
  VisitDifference(
      {}, [&](const char* key, std::optional<double> /*value*/) { rows[0].emplace_back(key); });
  rows[0].emplace_back("note");
  for (const Placing& placing : ranking.placings) {
    Row row{absl::StrCat(placing.rank),
            placing.name,
            ranking.goal.Text(),
            CsvNumber(placing.mean()),
            placing.value ? CsvNumber(placing.value->deviation) : "",
            NameOf(ranking.goal.unit()),
            absl::StrCat(ranking.seeds.size()),
            placing.at_least ? "1" : "0",
            NameOf(placing.standing)};
    VisitDifference(placing, [&](const char* /*key*/, std::optional<double> value) {
      row.push_back(CsvNumber(value));
    });
    row.push_back(FlawOf(ranking, placing));
    rows.push_back(row);
  }
  return rows;
}

void WriteRanking(JsonWriter& json, const Ranking& ranking, std::span<const Caveat> doubts) {
  json.Key("ranking").Object([&] {
    json.Field("goal", ranking.goal.Text());
    json.Field("unit", NameOf(ranking.goal.unit()));
    json.Field("real_difference", ranking.HasRealDifference());
    json.Field("settled", ranking.IsSettled());
    json.Field("verdict", WithDoubts(RankingVerdict(ranking), doubts));
    json.Field("runs_each", ranking.seeds.size());
    json.Field("confidence", 1 - kErrorRate);
    json.Objects("placings", ranking.placings,
                 [&](const Placing& placing) { WritePlacing(json, ranking, placing); });
  });
}

}  // namespace plugsched
