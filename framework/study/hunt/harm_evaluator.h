// Measures the harm that sketches do, each in a process of its own.
#pragma once

#include <functional>
#include <vector>

#include "framework/os/isolation.h"
#include "framework/study/generate/sketch.h"
#include "framework/study/hunt/harm.h"
#include "framework/study/runs.h"

namespace plugsched {

class HarmEvaluator {
 public:
  struct Options {
    HuntGoal goal = HuntGoal::kStarvation;
    Contender hunted;
    Contender yardstick;
    std::function<absl::StatusOr<Workload>(const Sketch&)> realise;
    IsolationOptions isolation;
    std::string preamble;  // what makes a sketch a whole file, for the report of a fault
  };

  // Variant 0 is the sketch as it stands. Each other has a seed of its own, and every length
  // changed by up to 1%: all down in variant 1, all up in 2, and each by chance after that.
  struct Sample {
    const Sketch* sketch;
    uint64_t variant = 0;
  };

  explicit HarmEvaluator(Options options) : options_(std::move(options)) {}

  // One that is no valid workload does no harm. A plugin at fault gives Aborted, with the workload.
  absl::StatusOr<std::vector<Harm>> Measure(const std::vector<Sample>& samples);

  // The least, over the sketch itself and these variants.
  absl::StatusOr<Harm> SurestHarm(const Sketch& sketch, const std::vector<uint64_t>& variants);

  int64_t runs() const { return runs_; }

 private:
  absl::StatusOr<Harm> HarmOf(const Sample& sample) const;

  Options options_;
  int64_t runs_ = 0;
};

}  // namespace plugsched
