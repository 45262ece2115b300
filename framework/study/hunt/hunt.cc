// The search is evolutionary. It keeps the best workload of each broad category, so that one early
// success cannot crowd out the other categories. It mutates those workloads to make the next
// generation, and picks the better ones more often.
#include "framework/study/hunt/hunt.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <optional>
#include <set>

#include "framework/model/status.h"
#include "framework/report/workload_toml.h"
#include "framework/study/generate/edit.h"
#include "framework/study/generate/shrink.h"
#include "framework/study/hunt/mutator.h"
#include "framework/study/hunt/role_names.h"

namespace plugsched {
namespace {

constexpr int kGenerationSize = 24;
constexpr int kFinalists = 6;
constexpr int kShrinkBudget = 150;

// The numbers of fresh runs after which a result is tested, until a test decides.
constexpr std::array<int, 3> kConfirmingRuns{12, 24, 48};

// A hunt may test every finalist after each of those numbers, and the tests share the error rate.
constexpr int kConfirmingTests = kFinalists * std::ssize(kConfirmingRuns);

// The best workload that the search has found in one category.
struct Elite {
  Workload workload;
  double score = 0;
  bool among_sleepers = false;
};

// Workloads share a category if they are of about the same size and use the same features.
std::string CategoryOf(const Workload& workload, bool among_sleepers) {
  bool has_nice = false;
  bool has_pipe = false;
  bool has_disk = false;
  bool has_hog = false;
  bool has_limits = false;
  for (const TaskSpec& task : workload.tasks) {
    has_nice |= task.properties.nice.has_value();
    has_limits |= task.properties.cgroup || task.properties.policy.value_or(Policy()).deadline();
    for (const Step& step : task.steps) {
      has_pipe |= step.action == Action::kWrite;
      has_disk |= step.action == Action::kDisk;
      has_hog |= RunsForever(step);
    }
  }
  std::string category = absl::StrCat(std::min(workload.machine.cpus, 3), " ",
                                      std::min<size_t>(workload.tasks.size(), 4));
  for (const bool feature : {has_nice, has_pipe, has_disk, has_hog, has_limits})
    category += feature ? '+' : '-';
  return category + (among_sleepers ? "z" : "");
}

// Rounds each length to one digit and each nice value to a multiple of 5, and keeps each change
// for which `still_shows` is true.
Workload RoundNumbers(Workload workload, const std::function<bool(const Workload&)>& still_shows) {
  const auto consider = [&](const Workload& rounded) {
    if (WorkloadToml(rounded) != WorkloadToml(workload) && still_shows(rounded)) workload = rounded;
  };
  for (int index = 0, lengths = 1; index < std::min(lengths, kShrinkBudget); ++index) {
    Workload rounded = workload;
    lengths = 0;
    ChangeLengths(
        rounded, [&](Duration length) { return lengths++ == index ? Rounded(length, 1) : length; });
    consider(rounded);
  }
  for (size_t task = 0; task < workload.tasks.size(); ++task) {
    Workload rounded = workload;
    std::optional<int>& nice = rounded.tasks[task].properties.nice;
    nice = std::min(kWeakestNice - 1, 5 * static_cast<int>(std::lround(nice.value_or(0) / 5.0)));
    if (nice != 0) consider(rounded);
  }
  return workload;
}

// Gives nothing if the reference's figure is missing or flawed in some run, because the reference
// may then be just as bad.
std::optional<Confirmation> Compared(const std::vector<Harm>& runs, Unit unit) {
  Confirmation confirmation{.runs = static_cast<int>(runs.size())};
  std::vector<double> tested;
  std::vector<double> reference;
  double size = 0;
  for (const Harm& run : runs) {
    if (!run.reference.value || run.reference.flaw != Flaw::kNone) return std::nullopt;
    if (!run.tested.value) {
      ++confirmation.without_value;
      continue;
    }
    tested.push_back(*run.tested.value);
    reference.push_back(*run.reference.value);
    confirmation.least_tested = std::min(confirmation.least_tested, tested.back());
    confirmation.most_reference = std::max(confirmation.most_reference, reference.back());
    size += reference.back() / confirmation.runs;
    confirmation.at_least |= run.tested.at_least || run.tested.flaw == Flaw::kStarved;
  }
  confirmation.difference =
      PairedDifference(reference, tested, MarginFor(unit, size), kConfirmingTests);
  return confirmation;
}

// Gives the tasks whose waits explain the response times of `subject`. For a kind of request, those
// are the tasks that end it.
std::string TasksBehind(const std::string& subject, const Workload& workload) {
  for (const TaskSpec& task : workload.tasks) {
    for (const Step& step : task.steps) {
      if (step.action == Action::kEndRequest &&
          Matches(subject, workload.requests[step.object].name))
        return task.GroupName();
    }
  }
  return subject;
}

// The state of one hunt: the best workloads so far, and the random streams.
class Hunter {
 public:
  Hunter(HarmEvaluator& evaluator, const HuntOptions& options)
      : evaluator_(evaluator),
        options_(options),
        mutator_(options.start, options.vary_cpus, options.seed),
        random_(Random(options.seed).Branch("hunt")) {}

  absl::Status Search() {
    if (!options_.start.tasks.empty()) {
      PS_RETURN_IF_ERROR(evaluator_.CheckRunnable(options_.start));
      PS_RETURN_IF_ERROR(Evaluate({options_.start}));
    }
    while (evaluator_.runs() < options_.runs) {
      PS_RETURN_IF_ERROR(Evaluate(NextGeneration()));
      if (options_.progress)
        options_.progress(0.9 * static_cast<double>(evaluator_.runs()) /
                          static_cast<double>(options_.runs));
    }
    return absl::OkStatus();
  }

  // Returns the worst result, or the worst of one kind if `among_sleepers` is given.
  absl::StatusOr<std::optional<HuntResult>> BestResult(std::optional<bool> among_sleepers) {
    std::vector<HuntResult> finalists;
    for (const Elite* elite : RankedElites(among_sleepers)) {
      if (std::ssize(finalists) == kFinalists || elite->score < kMinScore) break;
      PS_ASSIGN_OR_RETURN(const Harm harm, RobustHarm(elite->workload));
      if (harm.score >= kMinScore) finalists.push_back({elite->workload, harm});
    }
    std::ranges::stable_sort(finalists, std::greater(),
                             [](const HuntResult& finalist) { return finalist.harm.score; });
    for (HuntResult& result : finalists) {
      PS_RETURN_IF_ERROR(Simplify(result, among_sleepers));
      PS_ASSIGN_OR_RETURN(const bool is_real, Confirm(result));
      if (!is_real) continue;
      PS_RETURN_IF_ERROR(Describe(result));
      return result;
    }
    return std::nullopt;
  }

 private:
  // The highest score comes first.
  std::vector<const Elite*> RankedElites(std::optional<bool> among_sleepers) const {
    std::vector<const Elite*> ranked;
    for (const auto& entry : elites_) {
      const Elite& elite = entry.second;
      if (elite.score > 0 && among_sleepers.value_or(elite.among_sleepers) == elite.among_sleepers)
        ranked.push_back(&elite);
    }
    std::ranges::stable_sort(ranked, std::greater(), &Elite::score);
    return ranked;
  }

  std::vector<Workload> NextGeneration() {
    std::vector<const Elite*> parents = RankedElites(std::nullopt);
    const std::vector<const Elite*> sleepers = RankedElites(true);
    // Workloads of sleepers tend to score less, so every third generation descends from them alone.
    if (++generations_ % 3 == 0 && !sleepers.empty()) parents = sleepers;
    const bool exploring =
        !options_.guided || parents.empty() || evaluator_.runs() < options_.runs / 8;
    const auto any = [&] { return random_.Between(0, std::ssize(parents) - 1); };
    std::vector<Workload> generation(
        std::min<int64_t>(kGenerationSize, (options_.runs - evaluator_.runs() + 1) / 2));
    for (Workload& workload : generation) {
      if (exploring || random_.Between(0, 9) == 0) {
        workload = mutator_.Generate();
      } else {
        const int64_t parent = std::min({any(), any(), any(), any(), any(), any()});
        workload = mutator_.Mutate(parents[parent]->workload, parents[any()]->workload);
      }
    }
    return generation;
  }

  uint64_t RandomPerturbation() { return random_.Between(3, INT32_MAX); }

  // To replace its category's elite, a workload must also beat the elite under two perturbations.
  // Otherwise the search would chase accidents of timing.
  absl::Status Evaluate(const std::vector<Workload>& generation) {
    std::vector<HarmEvaluator::Sample> samples;
    for (const Workload& workload : generation) {
      const bool is_new = tried_.insert(std::hash<std::string>()(WorkloadToml(workload))).second;
      if (is_new || samples.empty()) samples.push_back({&workload});
    }
    std::map<const Workload*, double> lowest_scores;
    for (int round = 0; round < 3; ++round) {
      PS_ASSIGN_OR_RETURN(const std::vector<Harm> harms, evaluator_.Measure(samples));
      std::vector<HarmEvaluator::Sample> challengers;
      for (size_t i = 0; i < samples.size(); ++i) {
        const Workload* workload = samples[i].workload;
        double& score = lowest_scores.try_emplace(workload, harms[i].score).first->second;
        score = std::min(score, harms[i].score);
        Elite& elite = elites_[CategoryOf(*workload, harms[i].among_sleepers)];
        if (score <= elite.score) continue;
        if (round == 2 || score < kMinScore) {
          elite = {*workload, score, harms[i].among_sleepers};
        } else {
          challengers.push_back({workload, RandomPerturbation()});
        }
      }
      samples = challengers;
    }
    return absl::OkStatus();
  }

  // Scores a workload under perturbations that the search never saw.
  absl::StatusOr<Harm> RobustHarm(const Workload& workload) {
    constexpr int kRandomPerturbations = 9;
    std::vector<uint64_t> perturbations{1, 2};
    for (int count = 0; count < kRandomPerturbations; ++count)
      perturbations.push_back(RandomPerturbation());
    return evaluator_.LeastHarm(workload, perturbations);
  }

  // Most simplifications lose the effect at once, so a cheap test comes first.
  absl::StatusOr<Harm> RobustHarmIfAtLeast(double score, const Workload& workload) {
    PS_ASSIGN_OR_RETURN(const Harm harm, evaluator_.LeastHarm(workload, {1}));
    return harm.score >= score ? RobustHarm(workload) : harm;
  }

  // Shrinks the workload and rounds its numbers, for as long as three quarters of the effect stay.
  absl::Status Simplify(HuntResult& result, std::optional<bool> among_sleepers) {
    const double needed = std::max(kMinScore, 1 + 0.75 * (result.harm.score - 1));
    PS_ASSIGN_OR_RETURN(const Workload original, ReadBack(result.workload));
    absl::Status status;
    const auto still_shows = [&](const Workload& simpler) {
      const bool keeps_settings =
          simpler.hz == original.hz && (options_.vary_cpus || simpler.machine == original.machine);
      if (!status.ok() || !keeps_settings) return false;
      const absl::StatusOr<Harm> harm = RobustHarmIfAtLeast(needed, simpler);
      status = harm.status();
      if (!harm.ok() || harm->score < needed || harm->metric != result.harm.metric ||
          harm->among_sleepers != among_sleepers.value_or(harm->among_sleepers))
        return false;
      result.harm = *harm;
      return true;
    };
    result.workload = RoundNumbers(Shrink(original, still_shows, kShrinkBudget), still_shows);
    return status;
  }

  // Returns whether the tested scheduler is really worse. The earlier runs cannot show that, since
  // the workload was chosen for doing badly in them.
  absl::StatusOr<bool> Confirm(HuntResult& result) {
    using Outcome = Difference::Outcome;
    const Harm& harm = result.harm;
    const Unit unit = InfoOf(harm.metric).unit;
    const Outcome worse =
        harm.IsCutShort() || unit == Unit::kTime ? Outcome::kHigher : Outcome::kLower;
    std::vector<Harm> runs;
    for (const int count : kConfirmingRuns) {
      std::vector<uint64_t> perturbations(count - runs.size());
      std::ranges::generate(perturbations, [&] { return RandomPerturbation(); });
      PS_ASSIGN_OR_RETURN(const std::vector<Harm> more,
                          evaluator_.MeasureAgain(result.workload, harm, perturbations));
      runs.insert(runs.end(), more.begin(), more.end());
      const std::optional<Confirmation> confirmation = Compared(runs, unit);
      if (!confirmation) return false;
      result.confirmation = *confirmation;
      if (confirmation->difference.outcome != Outcome::kUndecided) break;
    }
    return result.confirmation.difference.outcome == worse;
  }

  // Names the result's tasks, and explains why its victim waits.
  absl::Status Describe(HuntResult& result) const {
    const std::string& subject = result.harm.subject;
    const bool has_victim =
        evaluator_.goal() != HuntGoal::kIdleCpus && !result.harm.IsCutShort() && subject.empty();
    // New names could change which tasks a pattern matches.
    if (!IsPattern(subject)) {
      NameTasksByRole(result.workload, options_.start,
                      has_victim ? std::optional(result.harm.victim) : std::nullopt);
    }
    PS_ASSIGN_OR_RETURN(result.workload, ReadBack(result.workload));
    const std::vector<int> groups = result.workload.GroupNumbers();
    for (size_t task = 0; has_victim && task < groups.size(); ++task) {
      const std::string& name = result.workload.tasks[task].GroupName();
      if (groups[task] == result.harm.victim) result.victim = name;
      if (groups[task] == result.harm.favoured) result.favoured = name;
    }
    const std::string explained =
        subject.empty() ? result.victim : TasksBehind(subject, result.workload);
    if (!subject.empty()) result.victim = subject;
    PS_ASSIGN_OR_RETURN(result.explanation, evaluator_.Explain(result.workload, explained));
    return absl::OkStatus();
  }

  HarmEvaluator& evaluator_;
  const HuntOptions& options_;
  Mutator mutator_;
  Random random_;
  std::map<std::string, Elite> elites_;  // by category
  std::set<size_t> tried_;               // a hash of each workload that has been evaluated
  int64_t generations_ = 0;
};

}  // namespace

absl::StatusOr<std::vector<HuntResult>> Hunt(HarmEvaluator& evaluator, const HuntOptions& options) {
  Hunter hunter(evaluator, options);
  PS_RETURN_IF_ERROR(hunter.Search());
  PS_ASSIGN_OR_RETURN(const std::optional<HuntResult> first, hunter.BestResult(std::nullopt));
  if (!first) return std::vector<HuntResult>();
  std::vector<HuntResult> results{*first};
  if (!options.wants_second) return results;
  PS_ASSIGN_OR_RETURN(const std::optional<HuntResult> second,
                      hunter.BestResult(!first->harm.among_sleepers));
  if (second) results.push_back(*second);
  return results;
}

}  // namespace plugsched
