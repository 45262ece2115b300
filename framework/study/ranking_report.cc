#include "framework/study/ranking_report.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "framework/model/text.h"

namespace plugsched {
namespace {

std::string Shown(const Ranking& ranking, const Placing& placing) {
  return FormatValue(placing.mean(), InfoOf(ranking.goal.metric).unit);
}

std::string AgainstBest(const Ranking& ranking, const Placing& placing) {
  const double best = ranking.placings.front().mean().value_or(0);
  if (placing.rank == 1 || best == 0 || !placing.value) return "";
  const double ratio = placing.value->mean / best;
  return ratio < 2 ? absl::StrFormat("%+.1f%%", 100 * (ratio - 1))
                   : absl::StrFormat("x%.1f", ratio);
}

}  // namespace

std::string RankingVerdict(const Ranking& ranking) {
  constexpr size_t kMaxNamed = 13;
  const std::string goal = Printable(ranking.goal.Label());
  const Placing& first = ranking.placings.front();
  const Placing& last = ranking.placings.back();
  if (ranking.placings.size() == 1)
    return absl::StrCat(first.name, " gives ", goal, " ", Shown(ranking, first), ".");
  if (!ranking.HasRealDifference()) {
    const bool rising = ranking.goal.better == Better::kLower;
    const std::string least = Shown(ranking, rising ? first : last);
    const std::string most = Shown(ranking, rising ? last : first);
    return absl::StrCat("There is no real difference in ", goal, ": all give ",
                        least == most ? "" : least + " to ", most, ".");
  }
  std::vector<std::string> winners;
  for (const Placing& placing : ranking.placings) {
    if (placing.rank == 1) winners.push_back(placing.name);
  }
  const auto equals = std::ssize(winners);
  if (winners.size() > kMaxNamed) winners = {first.name, Counted(equals - 1, "other")};
  const int64_t without_value = std::ranges::count_if(
      ranking.placings, [](const Placing& placing) { return !placing.value; });
  const std::string best =
      absl::StrCat("Best for ", goal, ": ", absl::StrJoin(winners, ", "),
                   equals > 1 ? " (tied)" : "", ", with ", Shown(ranking, first), ". ");
  if (without_value == 0)
    return absl::StrCat(best, "Worst: ", last.name, ", with ", Shown(ranking, last), ".");
  return absl::StrCat(
      best, without_value,
      " of the others had a run with no value, for example because its tasks did not end in time.");
}

std::vector<Row> RankingRows(const Ranking& ranking, const std::string& what) {
  std::vector<Row> rows{{"rank", what, ranking.goal.Label(), "spread", "against the best"}};
  for (const Placing& placing : ranking.placings) {
    const bool shared = std::ranges::count(ranking.placings, placing.rank, &Placing::rank) > 1;
    rows.push_back(
        {absl::StrCat(placing.rank, shared ? "=" : ""), placing.name, Shown(ranking, placing),
         placing.value && ranking.runs_each > 1
             ? "\u00b1 " + FormatValue(placing.value->deviation, InfoOf(ranking.goal.metric).unit)
             : "",
         AgainstBest(ranking, placing)});
  }
  return rows;
}

std::string RankingLegend(const Ranking& ranking) {
  if (ranking.runs_each == 1)
    return "One run each, so the order may be an accident of timing. --seeds gives more runs.\n";
  return absl::StrCat("Means of ", Counted(ranking.runs_each, "run"),
                      " each. A rank is shared when the difference could be chance, or is under ",
                      std::lround(100 * kLeastRealDifference), "%.\n");
}

std::string RankingCsv(const Ranking& ranking) {
  std::vector<Row> rows{{"rank", "scheduler", "goal", "mean", "deviation", "unit"}};
  for (const Placing& placing : ranking.placings) {
    rows.push_back({absl::StrCat(placing.rank), placing.name, ranking.goal.Text(),
                    CsvNumber(placing.mean()),
                    placing.value ? CsvNumber(placing.value->deviation) : "",
                    NameOf(InfoOf(ranking.goal.metric).unit)});
  }
  return Csv(rows);
}

void WriteRanking(JsonWriter& json, const Ranking& ranking) {
  json.Key("ranking").Object([&] {
    json.Field("goal", ranking.goal.Text());
    json.Field("real_difference", ranking.HasRealDifference());
    json.Field("verdict", RankingVerdict(ranking));
    json.Field("runs_each", ranking.runs_each);
    json.Objects("placings", ranking.placings, [&](const Placing& placing) {
      json.Field("rank", placing.rank);
      json.Field("name", placing.name);
      json.Field("mean", placing.mean());
      json.Field("deviation",
                 placing.value ? std::optional(placing.value->deviation) : std::nullopt);
    });
  });
}

}  // namespace plugsched
