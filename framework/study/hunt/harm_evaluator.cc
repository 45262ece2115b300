#include "framework/study/hunt/harm_evaluator.h"

#include <cstring>

#include "framework/model/random.h"
#include "framework/model/status.h"
#include "framework/study/hunt/ideal.h"

namespace plugsched {
namespace {

Sketch Varied(const HarmEvaluator::Sample& sample) {
  constexpr int64_t kParts = 10'000;
  constexpr int64_t kReach = 100;
  Sketch sketch = *sample.sketch;
  if (sample.variant == 0) return sketch;
  Random random(sample.variant);
  ChangeLengths(sketch, [&](Duration length) {
    const int64_t even = sample.variant == 1 ? -kReach : kReach;
    const int64_t change = sample.variant <= 2 ? even : random.Between(-kReach, kReach);
    return length + Duration(static_cast<int64_t>(absl::int128(length.count()) * change / kParts));
  });
  return sketch;
}

}  // namespace

absl::StatusOr<Harm> HarmEvaluator::HarmOf(const Sample& sample) const {
  PS_ASSIGN_OR_RETURN(const Workload workload, options_.realise(Varied(sample)));
  const auto run = [&](const Contender& contender) {
    return RunJob({&workload, &contender, workload.seed + sample.variant},
                  [&](Time /*time*/) { ReportProgress(0); });
  };
  PS_ASSIGN_OR_RETURN(const RunResult found, run(options_.hunted));
  PS_ASSIGN_OR_RETURN(const RunResult expected, run(options_.yardstick));
  const bool is_ideal = options_.yardstick.plugin.table().create == IdealPlugin().table().create;
  return HarmIn(options_.goal, found, expected, is_ideal);
}

absl::StatusOr<std::vector<Harm>> HarmEvaluator::Measure(const std::vector<Sample>& samples) {
  runs_ += 2 * std::ssize(samples);
  const auto work = [&](size_t index) -> Reply {
    const absl::StatusOr<Harm> outcome = HarmOf(samples[index]);
    if (absl::IsAborted(outcome.status())) return outcome.status();
    const Harm harm = outcome.value_or(Harm());
    return std::string(reinterpret_cast<const char*>(&harm), sizeof(harm));
  };
  PS_ASSIGN_OR_RETURN(const auto answers, RunIsolated(samples.size(), work, options_.isolation));
  std::vector<Harm> harms(samples.size());
  for (size_t index = 0; index < samples.size(); ++index) {
    const absl::StatusOr<std::string>& answer = answers[index];
    if (!answer.ok()) {
      return absl::AbortedError(absl::StrCat(
          answer.status().message(), "\nplugsched check may say more. The workload was:\n",
          options_.preamble, "seed = ", Workload().seed + samples[index].variant, "\n",
          Varied(samples[index]).Toml()));
    }
    std::memcpy(&harms[index], answer->data(), sizeof(Harm));
  }
  return harms;
}

// It must be the same task that suffers, or no expectation could name it.
absl::StatusOr<Harm> HarmEvaluator::SurestHarm(const Sketch& sketch,
                                               const std::vector<uint64_t>& variants) {
  std::vector<Sample> samples{{&sketch}};
  for (const uint64_t variant : variants) samples.push_back({&sketch, variant});
  PS_ASSIGN_OR_RETURN(const std::vector<Harm> harms, Measure(samples));
  Harm surest = harms.front();
  for (const Harm& harm : harms) {
    const bool same = harm.victim == surest.victim && harm.favourite == surest.favourite;
    surest.factor = std::min(surest.factor, same ? harm.factor : 0);
  }
  return surest;
}

}  // namespace plugsched
