// spa_ws: Peter Williams' single priority array scheduler for workstations, from PlugSched.
//
// A task that spends nearly all its time in interactive sleep gradually earns the largest bonus. A
// hog gradually loses its whole bonus, and any other task settles at the initial bonus.
//
// This is a reconstruction: the order of the tests is known from later patches, but the rates and
// thresholds are borrowed, and the sizes of the bonuses are fitted to published output.
//
// It does badly for a task that waits for a disk. That task gets the same priority as a task that
// uses most of the CPU, and so has to wait for that task's slices to end.
#include <algorithm>
#include <cstdint>

#include "schedulers/spa/scheduler.h"

namespace plugsched::spa_ws {
namespace {

using spa::kPartsPerLevel;
using spa::SlowLoad;
using spa::Task;

// Each change takes the bonus this many 256ths of the way to its goal.
constexpr int64_t kStepParts = 2;

// Whether `part_ns` is more than `per_mille` of the time that the task slept or ran.
bool Exceeds(const spa::Statistics& statistics, int64_t part_ns, int64_t per_mille) {
  return spa::Wide{spa::kPerMille} * part_ns >
         spa::Wide{per_mille} * (statistics.sleep_ns + statistics.cpu_ns);
}

constexpr int64_t StepTowards(int64_t goal_levels, int64_t bonus_parts) {
  return bonus_parts * (kPartsPerLevel - kStepParts) / kPartsPerLevel + kStepParts * goal_levels;
}

class Workstation final : public spa::Scheduler {
 public:
  static constexpr sdk::About kAbout{
      .name = "spa_ws",
      .summary = "Single priority array for desktops: a bonus for interactive sleep",
      .fidelity = "A reconstruction with fitted defaults; not checked against original code",
      .wakes_before_exit = true};
  using Scheduler::Scheduler;

  const char* Start() override {
    const bool fits = max_bonus_.value() + max_fairness_bonus_.value() <= spa::kBonusLevels;
    return fits ? nullptr : "max_ia_bonus and max_fairness_bonus must add up to 17 or less";
  }

 private:
  // ---- The interactive bonus ----

  int64_t InitialBonusParts() const override {
    return kPartsPerLevel * std::min(initial_bonus_.value(), max_bonus_.value());
  }

  int64_t BonusPartsAfterSleep(const Task& task) const override {
    const spa::Statistics& statistics = task.statistics;
    if (!Exceeds(statistics, statistics.interactive_sleep_ns, raise_threshold_.value())) {
      return BonusPartsAfterSlice(task);
    }
    const int64_t bonus = task.interactive_bonus_parts;
    const int64_t raised = StepTowards(max_bonus_.value(), bonus);
    if (statistics.sleep_ns < spa::kIdleSleepNs) return raised;
    return bonus < InitialBonusParts() ? std::min(raised, InitialBonusParts()) : bonus;
  }

  int64_t BonusPartsAfterSlice(const Task& task) const override {
    const spa::Statistics& statistics = task.statistics;
    const int64_t bonus = task.interactive_bonus_parts;
    const int64_t lowered = StepTowards(0, bonus);
    if (!Exceeds(statistics, statistics.sleep_ns, lower_threshold_.value())) return lowered;

    const int64_t midway = (raise_threshold_.value() + lower_threshold_.value()) / 2;
    if (Exceeds(statistics, statistics.interactive_sleep_ns, midway)) return bonus;
    return bonus > InitialBonusParts() ? std::max(lowered, InitialBonusParts()) : bonus;
  }

  // ---- The fairness bonus, which measures load in shares and so respects nice ----

  void Age(sdk::Cpu /*cpu*/, spa::Demand& demand, int64_t tick_count) override {
    // Only the fairness bonus reads the load, and that bonus is off by default.
    if (!max_fairness_bonus_.enabled()) return;
    demand.load = SlowLoad::After(tick_count, demand.load, demand.shares);
  }

  int ThroughputBonus(const Task& task, int64_t load) const override {
    return task.statistics.LinearDelayBonus(load, SlowLoad::kUnit * task.shares,
                                            max_fairness_bonus_.value());
  }

  sdk::Tunable max_bonus_{*this,
                          {.name = "max_ia_bonus",
                           .help = "the largest interactive bonus",
                           .unit = "levels",
                           .initial = 16,
                           .max = spa::kBonusLevels,
                           .original = "max_ia_bonus"}};
  sdk::Tunable initial_bonus_{*this,
                              {.name = "initial_ia_bonus",
                               .help = "a new task's bonus; ordinary tasks settle at it",
                               .unit = "levels",
                               .initial = 5,
                               .max = spa::kBonusLevels,
                               .original = "initial_ia_bonus"}};
  sdk::Tunable raise_threshold_{
      *this,
      {.name = "iab_incr_threshold",
       .help = "the share of interactive sleep above which the bonus rises",
       .unit = "per mille",
       .initial = 900,
       .max = spa::kPerMille,
       .original = "iab_incr_threshold"}};
  sdk::Tunable lower_threshold_{*this,
                                {.name = "iab_decr_threshold",
                                 .help = "the share of any sleep at or below which the bonus falls",
                                 .unit = "per mille",
                                 .initial = 100,
                                 .max = spa::kPerMille,
                                 .original = "iab_decr_threshold"}};
  sdk::Tunable max_fairness_bonus_{
      *this,
      {.name = "max_fairness_bonus",
       .help = "the largest bonus for waiting longer than nice and load explain",
       .unit = "levels",
       .max = spa::kBonusLevels,
       .original = "max_fairness_bonus"}};
};

}  // namespace
}  // namespace plugsched::spa_ws

const ps_plugin* plugsched_entry() {
  return plugsched::sdk::TableOf<plugsched::spa_ws::Workstation>();
}
