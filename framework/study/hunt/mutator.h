// Makes small workloads at random, and small changes to them. It knows nothing of any scheduler.
#pragma once

#include <algorithm>
#include <utility>

#include "framework/model/random.h"
#include "framework/study/generate/sketch.h"

namespace plugsched {

class Mutator {
 public:
  // `base` gives the machine and any tasks to start from. With `any_cpus`, their number varies.
  Mutator(Sketch base, bool any_cpus, uint64_t seed)
      : base_(std::move(base)), any_cpus_(any_cpus), random_(seed) {}

  Sketch Fresh();
  Sketch Mutant(Sketch sketch, const Sketch& partner);

 private:
  bool OneIn(int cases) { return random_.Between(1, cases) == 1; }
  template <class Items>
  auto& AnyOf(Items& items) {
    return items[random_.Between(0, std::ssize(items) - 1)];
  }

  std::string Length();
  std::string Pause();
  std::vector<std::string> Program();
  void AddTask(Sketch& sketch, SketchTask task) const;
  void ChangeOnce(Sketch& sketch, const Sketch& partner);
  void ChangeSteps(SketchTask& task);
  void ChangeLength(Sketch& sketch);
  void SetNice(SketchTask& task);
  void Confine(SketchTask& task, int cpus);
  void Link(Sketch& sketch);

  Sketch base_;
  bool any_cpus_;
  Random random_;
  int most_tasks_ = std::max(6, base_.TaskCount() + 2);
};

// To so many significant digits.
Duration Rounded(Duration length, int digits);

}  // namespace plugsched
