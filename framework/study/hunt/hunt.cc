// The search keeps the best workload of each broad kind, so that one early success cannot crowd
// out the rest, and breeds from them, the better ones more often.
#include "framework/study/hunt/hunt.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>

#include "framework/model/status.h"
#include "framework/study/hunt/mutator.h"

namespace plugsched {
namespace {

constexpr int kBrood = 24;
constexpr double kLeastFactor = 1.2;
constexpr int kFinalists = 6;
constexpr int kCutsTried = 150;

struct Champion {
  Sketch sketch;
  double factor = 0;
  bool among_sleepers = false;
};

std::string NicheOf(const Sketch& sketch) {
  const std::string text = sketch.Toml();
  std::string niche =
      absl::StrCat(std::min(sketch.cpus, 3), " ", std::min<size_t>(sketch.tasks.size(), 4));
  for (const char* feature : {"nice = ", "write ", "disk ", "run forever"})
    niche += text.find(feature) != std::string::npos ? '+' : '-';
  return niche;
}

// `still_shows` puts each that passes in the place of `sketch`.
void RoundOff(const Sketch& sketch, const std::function<bool(const Sketch&)>& still_shows) {
  for (int place = 0, lengths = 1; place < std::min(lengths, kCutsTried); ++place) {
    Sketch rounder = sketch;
    lengths = 0;
    ChangeLengths(
        rounder, [&](Duration length) { return lengths++ == place ? Rounded(length, 1) : length; });
    if (rounder.Toml() != sketch.Toml()) still_shows(rounder);
  }
  for (size_t task = 0; task < sketch.tasks.size(); ++task) {
    Sketch rounder = sketch;
    SketchKeys& keys = rounder.tasks[task].keys;
    if (!keys.contains("nice")) continue;
    keys["nice"] = absl::StrCat(std::min(
        19L, 5 * std::lround(static_cast<double>(ParseInteger(keys["nice"]).value_or(0)) / 5)));
    if (keys["nice"] != "0" && rounder.Toml() != sketch.Toml()) still_shows(rounder);
  }
}

class Hunter {
 public:
  Hunter(HarmEvaluator& evaluator, const HuntOptions& options)
      : evaluator_(evaluator),
        options_(options),
        mutator_(options.base, options.any_cpus, options.seed),
        random_(Random(options.seed).Branch("hunt")) {}

  absl::Status Search() {
    if (!options_.base.tasks.empty()) PS_RETURN_IF_ERROR(Try({options_.base}));
    while (evaluator_.runs() < options_.runs) {
      std::vector<Champion> order = Champions(std::nullopt);
      const std::vector<Champion> of_sleepers = Champions(true);
      // Sleepers find it harder to do harm, and get every third brood to themselves.
      if (++broods_ % 3 == 0 && !of_sleepers.empty()) order = of_sleepers;
      const bool exploring =
          !options_.guided || order.empty() || evaluator_.runs() < options_.runs / 8;
      const auto any = [&] { return random_.Between(0, std::ssize(order) - 1); };
      std::vector<Sketch> brood(
          std::min<int64_t>(kBrood, (options_.runs - evaluator_.runs() + 1) / 2));
      for (Sketch& sketch : brood) {
        if (exploring || random_.Between(0, 9) == 0) {
          sketch = mutator_.Fresh();
        } else {
          const int64_t parent = std::min({any(), any(), any(), any(), any(), any()});
          sketch = mutator_.Mutant(order[parent].sketch, order[any()].sketch);
        }
      }
      PS_RETURN_IF_ERROR(Try(brood));
      if (options_.progress)
        options_.progress(0.9 * static_cast<double>(evaluator_.runs()) /
                          static_cast<double>(options_.runs));
    }
    return absl::OkStatus();
  }

  // The finalists are held to variants that the search never saw, and so is what is cut from them.
  absl::StatusOr<std::optional<HuntResult>> Conclude(std::optional<bool> among_sleepers) {
    const std::vector<Champion> order = Champions(among_sleepers);
    std::vector<HuntResult> finalists;
    for (const Champion& champion : order) {
      if (std::ssize(finalists) == kFinalists || champion.factor < kLeastFactor) break;
      PS_ASSIGN_OR_RETURN(const Harm harm, Confirm(champion.sketch));
      if (harm.factor >= kLeastFactor) finalists.push_back({champion.sketch, harm});
    }
    if (finalists.empty()) return std::nullopt;
    HuntResult find = *std::ranges::max_element(
        finalists, {}, [](const HuntResult& one) { return one.harm.factor; });
    // Simplicity is worth a quarter of the effect.
    const double enough = std::max(kLeastFactor, 1 + 0.75 * (find.harm.factor - 1));
    absl::Status status;
    const auto still_shows = [&](const Sketch& cut) {
      const absl::StatusOr<Harm> harm = HarmIfAtLeast(cut, enough);
      status.Update(harm.status());
      if (!harm.ok() || harm->factor < enough ||
          harm->among_sleepers != among_sleepers.value_or(harm->among_sleepers))
        return false;
      find = {cut, *harm};
      return true;
    };
    Shrink(find.sketch, still_shows, kCutsTried);
    RoundOff(find.sketch, still_shows);
    PS_RETURN_IF_ERROR(status);
    return find;
  }

 private:
  std::vector<Champion> Champions(std::optional<bool> among_sleepers) const {
    std::vector<Champion> order;
    for (const auto& entry : champions_) {
      const Champion& champion = entry.second;
      if (champion.factor > 0 &&
          among_sleepers.value_or(champion.among_sleepers) == champion.among_sleepers)
        order.push_back(champion);
    }
    std::ranges::stable_sort(order, std::greater(), &Champion::factor);
    return order;
  }

  uint64_t FreshVariant() { return random_.Between(3, INT32_MAX); }

  // A challenger must win twice more, slightly changed, or the search would chase accidents of
  // timing.
  absl::Status Try(const std::vector<Sketch>& brood) {
    std::vector<HarmEvaluator::Sample> samples;
    for (const Sketch& sketch : brood) {
      if (tried_.insert(sketch.Toml()).second || samples.empty()) samples.push_back({&sketch});
    }
    std::map<const Sketch*, double> factors;
    for (int round = 0; round < 3; ++round) {
      PS_ASSIGN_OR_RETURN(const std::vector<Harm> harms, evaluator_.Measure(samples));
      std::vector<HarmEvaluator::Sample> challengers;
      for (size_t i = 0; i < samples.size(); ++i) {
        const Sketch* sketch = samples[i].sketch;
        double& factor = factors.try_emplace(sketch, harms[i].factor).first->second;
        factor = std::min(factor, harms[i].factor);
        Champion& champion = champions_[NicheOf(*sketch) + (harms[i].among_sleepers ? "z" : "")];
        if (factor <= champion.factor) continue;
        if (round == 2 || factor < kLeastFactor) {
          champion = {*sketch, factor, harms[i].among_sleepers};
        } else {
          challengers.push_back({sketch, FreshVariant()});
        }
      }
      samples = challengers;
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Harm> Confirm(const Sketch& sketch) {
    constexpr int kChanceVariants = 9;
    std::vector<uint64_t> variants{1, 2};
    for (int count = 0; count < kChanceVariants; ++count) variants.push_back(FreshVariant());
    return evaluator_.SurestHarm(sketch, variants);
  }

  // Most cuts fail at the first try.
  absl::StatusOr<Harm> HarmIfAtLeast(const Sketch& cut, double enough) {
    const Sketch& base = options_.base;
    if (cut.tasks.empty() ||
        (!options_.any_cpus && (cut.cpus != base.cpus || cut.machine != base.machine)))
      return Harm();
    PS_ASSIGN_OR_RETURN(const Harm first, evaluator_.SurestHarm(cut, {1}));
    return first.factor >= enough ? Confirm(cut) : first;
  }

  HarmEvaluator& evaluator_;
  const HuntOptions& options_;
  Mutator mutator_;
  Random random_;
  std::map<std::string, Champion> champions_;  // by niche
  std::set<std::string> tried_;
  int64_t broods_ = 0;
};

}  // namespace

absl::StatusOr<std::vector<HuntResult>> Hunt(HarmEvaluator& evaluator, const HuntOptions& options) {
  Hunter hunter(evaluator, options);
  PS_RETURN_IF_ERROR(hunter.Search());
  PS_ASSIGN_OR_RETURN(const std::optional<HuntResult> first, hunter.Conclude(std::nullopt));
  if (!first) return std::vector<HuntResult>();
  std::vector<HuntResult> finds{*first};
  if (!options.wants_second) return finds;
  PS_ASSIGN_OR_RETURN(const std::optional<HuntResult> second,
                      hunter.Conclude(!first->harm.among_sleepers));
  if (second) finds.push_back(*second);
  return finds;
}

}  // namespace plugsched
