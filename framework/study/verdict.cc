#include "framework/study/verdict.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "framework/model/text.h"

namespace plugsched {
namespace {

constexpr size_t kMaxNamed = 13;
constexpr size_t kMaxFlawSentences = 4;

using Placings = std::vector<const Placing*>;

template <class Predicate>
Placings Those(const Ranking& ranking, Predicate is_wanted) {
  Placings found;
  for (const Placing& placing : ranking.placings) {
    if (is_wanted(placing)) found.push_back(&placing);
  }
  return found;
}

Placings WithStanding(const Ranking& ranking, Standing standing) {
  return Those(ranking, [&](const Placing& placing) { return placing.standing == standing; });
}

std::string NamesOf(const Placings& placings) {
  std::vector<std::string> names;
  for (const Placing* placing : placings) names.push_back(placing->name);
  return ListedWithAnd(names);
}

std::string RangeOf(const Placings& placings, Unit unit) {
  const auto [least, most] = std::ranges::minmax(placings, {}, &Placing::mean);
  const std::string low = ShownMean(*least, unit);
  const std::string high = ShownMean(*most, unit);
  return low == high ? low : absl::StrCat(low, " to ", high);
}

std::string EachWithMean(const Placings& placings, Unit unit) {
  std::vector<std::string> items;
  for (const Placing* placing : placings)
    items.push_back(absl::StrCat(placing->name, " (", ShownMean(*placing, unit), ")"));
  return ListedWithAnd(items);
}

std::string NotEnoughRuns(const Ranking& ranking) {
  return Counted(std::ssize(ranking.seeds), "run") +
         (ranking.seeds.size() == 1 ? " each is not enough" : " each are not enough");
}

// A difference between percentages is in points, so that it cannot be read as a relative one.
std::string ShownAmount(double amount, Unit unit) {
  std::string text = FormatValue(amount, unit);
  if (unit == Unit::kPercent && text.ends_with('%')) text.pop_back();
  return text;
}

std::string ByHowMuch(const Ranking& ranking, const Difference& difference) {
  const Unit unit = ranking.goal.unit();
  const char* points = unit == Unit::kPercent ? " points" : "";
  const char* word = ranking.goal.better == Better::kNeither ? "lower" : "worse";
  const auto [low, high] = std::minmax({std::abs(difference.low), std::abs(difference.high)});
  if (std::isinf(high))
    return absl::StrCat(word, " by at least ", ShownAmount(low, unit), points,
                        " (with 95% confidence)");
  const double gap = std::abs(difference.mean);
  std::string text = absl::StrCat(word, " by ", ShownAmount(gap, unit), points);
  const double best = ranking.placings.front().mean().value_or(0);
  if (unit != Unit::kPercent && gap < best)
    absl::StrAppendFormat(&text, ", or %.1f%%", 100 * gap / best);
  if (low == high) return text + " in every run";
  return absl::StrCat(text, " (95% interval: ", ShownAmount(low, unit), " to ",
                      ShownAmount(high, unit), ")");
}

std::string WithRealDifference(const Ranking& ranking, const std::string& goal) {
  std::string text =
      absl::StrCat(ranking.goal.better != Better::kNeither ? "Best for " : "Highest ", goal, ": ",
                   BestOf(ranking));
  if (const Placings undecided = WithStanding(ranking, Standing::kUndecided); !undecided.empty()) {
    absl::StrAppend(&text, ", but ", NotEnoughRuns(ranking), " to tell that from ",
                    EachWithMean(undecided, ranking.goal.unit()));
  }
  return text + "." + GapSentences(ranking);
}

std::string WithoutRealDifference(const Ranking& ranking, const std::string& goal) {
  const Unit unit = ranking.goal.unit();
  const Placings sound = Those(ranking, [](const Placing& placing) { return placing.is_sound(); });
  const bool all_sound = sound.size() == ranking.placings.size();
  if (sound.empty()) return absl::StrCat("There is no ranking on ", goal, ".");
  if (sound.size() == 1) {
    return absl::StrCat(all_sound ? "" : "Only ", sound.front()->name,
                        all_sound ? " gives " : " can be ranked on ", goal,
                        all_sound ? " " : ", with ", RangeOf(sound, unit), ".");
  }
  if (ranking.IsSettled()) {
    const auto [least, most] = std::ranges::minmax(sound, {}, &Placing::mean);
    const double size = std::abs(most->mean().value_or(0));
    const double margin = MarginFor(unit, size, ranking.margin);
    const std::string within = margin > ranking.margin * size
                                   ? FormatValue(margin, unit)
                                   : absl::StrCat(100 * ranking.margin, "%");
    return absl::StrCat("There is no real difference in ", goal, ": ",
                        all_sound ? "all" : NamesOf(sound), " give ", RangeOf(sound, unit),
                        least->mean() == most->mean() ? "" : ", the same to within " + within, ".");
  }
  const Placings ends{sound.front(), sound.back()};
  return absl::StrCat("There is no verdict on ", goal, ", because ", NotEnoughRuns(ranking),
                      " to tell. ", sound.size() > 2 ? "The extremes are " : "So far they give ",
                      EachWithMean(ends, unit), ".");
}

}  // namespace

std::string ListedWithAnd(std::vector<std::string> items) {
  if (items.size() > kMaxNamed) {
    const auto others = std::ssize(items) - static_cast<int64_t>(kMaxNamed - 1);
    items.resize(kMaxNamed - 1);
    items.push_back(Counted(others, "other"));
  }
  const std::string last = items.back();
  items.pop_back();
  return items.empty() ? last : absl::StrCat(absl::StrJoin(items, ", "), " and ", last);
}

size_t FirstSentenceLength(std::string_view verdict) {
  const size_t stop = verdict.find(". ");
  return stop == std::string_view::npos ? verdict.size() : stop + 1;
}

std::string ShownMean(const Placing& placing, Unit unit) {
  return FormatMeasurement({placing.mean(), placing.at_least}, unit);
}

std::string BestOf(const Ranking& ranking) {
  if (!ranking.HasRealDifference()) return "";
  const Placings best =
      Those(ranking, [](const Placing& placing) { return placing.standing <= Standing::kSame; });
  return absl::StrCat(NamesOf(best), best.size() > 1 ? " (tied)" : "", ", with ",
                      RangeOf(best, ranking.goal.unit()));
}

std::string WorstOf(const Ranking& ranking) {
  const Placings worst = Those(ranking, [](const Placing& placing) { return placing.is_worst; });
  if (worst.empty()) return "";
  if (worst.front()->is_sound())
    return absl::StrCat(NamesOf(worst), ", with ", RangeOf(worst, ranking.goal.unit()));
  return absl::StrCat(NamesOf(worst), worst.size() > 1 ? "; the first " : ", which ",
                      FlawOf(ranking, *worst.front()));
}

std::string GapSentences(const Ranking& ranking) {
  if (!ranking.HasRealDifference()) return "";
  const Placing& next = *WithStanding(ranking, Standing::kWorse).front();
  const Placings worst = Those(ranking, [](const Placing& placing) { return placing.is_worst; });
  const char* last_word = ranking.goal.better != Better::kNeither ? " Worst: " : " Lowest: ";
  const std::string gap = next.difference ? ByHowMuch(ranking, *next.difference) : "";
  if (next.is_worst && next.is_sound() && worst.size() > 1)
    return absl::StrCat(last_word, WorstOf(ranking), "; ", next.name, " is ", gap, ".");
  const bool next_is_last = worst == Placings{&next};
  std::string text;
  if (next.difference) {
    text = absl::StrCat(next_is_last ? last_word : " Next: ", next.name, ", with ",
                        ShownMean(next, ranking.goal.unit()), ", which is ", gap, ".");
  }
  // If the worst have flaws, the sentences about the flaws name them.
  if (!next_is_last && worst.front()->is_sound())
    absl::StrAppend(&text, last_word, WorstOf(ranking), ".");
  return text;
}

std::string FlawOf(const Ranking& ranking, const Placing& placing) {
  if (placing.is_excluded()) return placing.exclusion;
  std::vector<std::string> reasons;
  std::vector<std::string> seeds;
  for (size_t i = 0; i < placing.runs.size(); ++i) {
    const Measurement& run = placing.runs[i];
    if (placing.flaw != Flaw::kNone ? run.flaw != placing.flaw : run.value.has_value()) continue;
    reasons.push_back(run.flaw != Flaw::kNone ? run.reason : "had nothing to measure");
    seeds.push_back(absl::StrCat(ranking.seeds[i]));
  }
  if (seeds.empty()) return "";
  std::string text = reasons.front() + ", on ";
  const char* all =
      seeds.size() > 1 && seeds.size() == placing.runs.size() ? "every seed" : nullptr;
  if (std::ranges::count(reasons, reasons.front()) < std::ssize(reasons)) {
    absl::StrAppend(&text, "seed ", seeds.front(), ", and likewise on ");
    seeds.erase(seeds.begin());
    if (all != nullptr) all = "every other seed";
  }
  return all != nullptr
             ? text + all
             : absl::StrCat(text, seeds.size() == 1 ? "seed " : "seeds ", ListedWithAnd(seeds));
}

std::string FlawSentences(const Ranking& ranking) {
  std::vector<std::pair<std::string, Placings>> flaws;
  int64_t unlisted = 0;
  for (const Placing& placing : ranking.placings) {
    if (placing.is_sound()) continue;
    const std::string flaw = FlawOf(ranking, placing);
    const auto same = std::ranges::find(flaws, flaw, &std::pair<std::string, Placings>::first);
    if (same != flaws.end()) {
      same->second.push_back(&placing);
    } else if (flaws.size() < kMaxFlawSentences) {
      flaws.push_back({flaw, {&placing}});
    } else {
      ++unlisted;
    }
  }
  std::string text;
  for (const auto& [flaw, placings] : flaws)
    absl::StrAppend(&text, placings.size() > 1 ? " Each of " : " ", NamesOf(placings), " ", flaw,
                    ".");
  if (unlisted > 0)
    absl::StrAppend(&text, " --format json gives ", unlisted, " more with such runs.");
  return text;
}

std::string RankingVerdict(const Ranking& ranking) {
  const std::string goal = Printable(ranking.goal.Label());
  return (ranking.HasRealDifference() ? WithRealDifference : WithoutRealDifference)(ranking, goal) +
         FlawSentences(ranking);
}

}  // namespace plugsched
