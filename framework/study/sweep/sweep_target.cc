#include "framework/study/sweep/sweep_target.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "absl/strings/str_join.h"
#include "framework/input/formula.h"
#include "framework/study/doubts.h"

namespace plugsched {
namespace {

constexpr size_t kMaxNamedPoints = 12;

std::string Listed(std::vector<std::string> names) {
  if (const size_t all = names.size(); all > kMaxNamedPoints) {
    names.resize(kMaxNamedPoints - 1);
    names.push_back(absl::StrCat(all - names.size(), " more"));
  }
  if (names.size() == 1) return names.front();
  const bool has_commas = absl::StrJoin(names, "").find(',') != std::string::npos;
  return absl::StrCat(absl::StrJoin(names.begin(), names.end() - 1, has_commas ? "; " : ", "),
                      has_commas ? "; or " : " or ", names.back());
}

// Names some conditions. If the sweep varies only one thing, its name is given only once.
std::string ConditionsText(const Sweep& sweep, const std::vector<size_t>& conditions) {
  if (conditions.size() == sweep.conditions.size()) return "in every condition";
  const std::vector<Setting>& axes = sweep.conditions.front().swept;
  const bool has_one_axis = axes.size() == 1 && !sweep.varies_cpus;
  std::vector<std::string> names;
  names.reserve(conditions.size());
  for (const size_t condition : conditions) {
    names.push_back(has_one_axis && !names.empty()
                        ? Printable(sweep.conditions[condition].swept.front().value)
                        : sweep.NameOf(condition));
  }
  return "with " + Listed(names);
}

const char* WordsFor(TargetOutcome outcome) {
  switch (outcome) {
    case TargetOutcome::kMet: return "is met";
    case TargetOutcome::kMetInSomeRuns: return "is met in only some runs";
    case TargetOutcome::kUnknown: return "cannot be judged, since the figure is flawed,";
    case TargetOutcome::kMissed: return "is missed";
  }
  return "";
}

// Writes a sentence for each outcome among `count` settings from `first` on. `name` names those
// that have the outcome, given their places among the `count`.
template <class Namer>
std::string SentencesAbout(const Sweep& sweep, size_t first, size_t count, std::string lead,
                           Namer name) {
  std::string text;
  for (const TargetOutcome outcome : {TargetOutcome::kMet, TargetOutcome::kMetInSomeRuns,
                                      TargetOutcome::kUnknown, TargetOutcome::kMissed}) {
    std::vector<size_t> places;
    for (size_t place = 0; place < count; ++place) {
      if (OutcomeOfSetting(sweep, first + place) == outcome) places.push_back(place);
    }
    if (places.empty()) continue;
    absl::StrAppend(&text, " ", lead, " ", WordsFor(outcome), " ", name(places), ".");
    lead = "It";
  }
  return text;
}

}  // namespace

absl::StatusOr<SweepTarget> ParseTarget(const std::string& text, const Goal& goal) {
  std::string bound = Trimmed(text);
  if (ParseValue(bound, goal.unit()).ok()) {
    if (goal.better == Better::kNeither) {
      return BadInput("say on which side of ", Printable(bound),
                      " the goal must be, as in '>= ", Printable(bound), "'");
    }
    bound.insert(0, goal.better == Better::kLower ? "<= " : ">= ");
  } else if (bound.find_first_of("<>=") == std::string::npos) {
    return ParseValue(bound, goal.unit()).status();
  }
  const absl::StatusOr<Bound> parsed = ParseBound(bound, goal.unit());
  if (!parsed.ok()) return parsed.status();
  return SweepTarget{bound, *parsed};
}

std::string NameOf(TargetOutcome outcome) {
  switch (outcome) {
    case TargetOutcome::kMet: return "met";
    case TargetOutcome::kMetInSomeRuns: return "met_in_some_runs";
    case TargetOutcome::kUnknown: return "unknown";
    case TargetOutcome::kMissed: return "missed";
  }
  return "";
}

TargetOutcome OutcomeOfRun(const Sweep& sweep, const SweepRun& run) {
  const Bound bound = sweep.target.value_or(SweepTarget()).bound;
  const Measurement& goal = run.figures.goal;
  if (!goal.value || run.cut_short) return TargetOutcome::kUnknown;
  // The true figure may be any amount above a lower bound.
  if (!bound.Holds(goal.value))
    return goal.at_least && *goal.value < bound.low ? TargetOutcome::kUnknown
                                                    : TargetOutcome::kMissed;
  const bool is_sound = goal.flaw == Flaw::kNone && !IsOverloaded({&run, 1}) &&
                        !(goal.at_least && std::isfinite(bound.high));
  return is_sound ? TargetOutcome::kMet : TargetOutcome::kUnknown;
}

TargetOutcome OutcomeOfSetting(const Sweep& sweep, size_t setting) {
  const auto any = [&](TargetOutcome outcome) {
    return std::ranges::any_of(sweep.RunsOf(setting), [&](const SweepRun& run) {
      return OutcomeOfRun(sweep, run) == outcome;
    });
  };
  if (any(TargetOutcome::kMissed))
    return any(TargetOutcome::kMet) ? TargetOutcome::kMetInSomeRuns : TargetOutcome::kMissed;
  return any(TargetOutcome::kUnknown) ? TargetOutcome::kUnknown : TargetOutcome::kMet;
}

std::string TargetSentences(const Sweep& sweep) {
  std::string text =
      absl::StrCat("The target for the ", Printable(sweep.goal.value_or(Goal()).Label()), " is ",
                   Printable(sweep.target.value_or(SweepTarget()).text), ".");
  text = WithDoubts(text, sweep.doubts, "whether it is met");
  const size_t conditions = sweep.conditions.size();
  if (conditions == 1) {
    text += SentencesAbout(sweep, 0, sweep.settings.size(), "It", [&](const auto& places) {
      std::vector<std::string> names;
      names.reserve(places.size());
      for (const size_t place : places) names.push_back(sweep.settings[place].Name());
      return "under " + Listed(names);
    });
  } else {
    const size_t end = std::min(sweep.settings.size(), kMaxNamedPoints * conditions);
    for (size_t first = 0; first < end; first += conditions) {
      text +=
          SentencesAbout(sweep, first, conditions, "Under " + sweep.settings[first].Name() + " it",
                         [&](const auto& places) { return ConditionsText(sweep, places); });
    }
    if (end < sweep.settings.size()) text += " --format csv has the other settings.";
  }
  return text + (sweep.seeds.size() == 1
                     ? " This rests on one seed; add --seeds 10 to see how far chance matters."
                     : absl::StrCat(" \"Met\" means on all ", sweep.seeds.size(), " seeds."));
}

}  // namespace plugsched
