// zaphod: Peter Williams' single priority array scheduler with two modes, from PlugSched.
//
// A task's base priority comes from its nice (mode pb) or from its CPU usage per share (mode eb).
// In both modes a task slowly earns a bonus for interactive sleep. A task that has waited longer
// than would be expected from the load gets a second bonus, until its next wake-up or the end of
// its slice.
//
// The mechanisms are those of SPA-Zaphod 5.0.1. The defaults are estimates for late 2005, and the
// sizes of the bonuses are fitted to published output.
//
// zaphod does badly in three ways. The interactive bonus takes hundreds of wake-ups to build up. A
// hog that often waits for the CPU never loses that bonus. In mode eb, CPU time is divided much
// more evenly than the nice values ask for.
#include <algorithm>
#include <cstdint>
#include <vector>

#include "schedulers/spa/scheduler.h"
#include "schedulers/zaphod/yardstick.h"

namespace plugsched::zaphod {
namespace {

using spa::FastLoad;
using spa::kPartsPerLevel;
using spa::Task;

constexpr int kMaxInteractiveLevels = 9;
constexpr int64_t kEntitlementMode = 1;  // its place among the choices of zaphod_mode

// A task whose sleeps add up to more than this loses its bonus.
constexpr int64_t kDormantSleepNs = spa::kCyclesRemembered * 2 * 60 * 60 * sdk::kSecond;

constexpr int64_t Faded(int64_t bonus_parts) {
  return bonus_parts * (kPartsPerLevel - 1) / kPartsPerLevel;
}

class Zaphod final : public spa::Scheduler {
 public:
  static constexpr sdk::About kAbout{
      .name = "zaphod",
      .summary = "Single priority array with two bonuses, ranking by nice or by entitlement",
      .fidelity = "Matches Zaphod 5.0.1's code (2004) on one CPU in mode pb; fitted defaults",
      .wakes_before_exit = true};
  using Scheduler::Scheduler;

  // The yardstick of mode eb depends on which task is running when it ages.
  const char* TunableChanged(const int64_t* /*changed*/) override {
    AgeEagerly(by_entitlement());
    return nullptr;
  }

 private:
  // ---- The interactive bonus ----

  // The original does not scale this to levels, so it is next to nothing.
  int64_t InitialBonusParts() const override {
    return std::min(initial_bonus_.value(), max_bonus_.value());
  }

  int64_t BonusPartsAfterSleep(const Task& task) const override {
    const spa::Statistics& statistics = task.statistics;
    const int64_t bonus = KeptBonusParts(task);
    if (statistics.sleep_ns > kDormantSleepNs) return Faded(bonus);
    const bool interactive = statistics.sleep_ns <= spa::kIdleSleepNs &&
                             statistics.sleepiness > spa::FromPerMille(sleep_threshold_.value());
    if (!interactive) return bonus;
    return Faded(bonus) + spa::Spread(statistics.sleepiness, max_bonus_.value());
  }

  int64_t BonusPartsAfterSlice(const Task& task) const override {
    const bool hog = task.statistics.usage > spa::FromPerMille(hog_threshold_.value());
    return hog ? Faded(KeptBonusParts(task)) : KeptBonusParts(task);
  }

  int64_t KeptBonusParts(const Task& task) const {
    return max_bonus_.enabled() ? task.interactive_bonus_parts : 0;
  }

  // ---- The throughput bonus ----

  // Two hogs read as a load of 17/16, so both seem to wait too long and both earn it.
  int ThroughputBonus(const Task& task, int64_t load) const override {
    const int64_t excess_ns = task.statistics.ExcessDelayNs(load, FastLoad::kUnit);
    if (excess_ns == 0) return 0;
    const spa::Proportion share = spa::Ratio(excess_ns, excess_ns + task.statistics.cpu_ns);
    return spa::Spread(spa::Root(share), max_throughput_bonus_.value());
  }

  void Age(sdk::Cpu cpu, spa::Demand& demand, int64_t tick_count) override {
    demand.load = FastLoad::After(tick_count, demand.load, demand.tasks);
    if (by_entitlement()) yardsticks_[cpu].Age(tick_count, SliceTicks(), CurrentOn(cpu));
  }

  // ---- The two modes ----

  bool by_entitlement() const { return mode_.value() == kEntitlementMode; }

  int BasePriority(const Task& task) override {
    return by_entitlement() ? yardsticks_[task.home].Measure(task) : Scheduler::BasePriority(task);
  }

  std::vector<Yardstick> yardsticks_ = std::vector<Yardstick>(cpu_count());

  sdk::Tunable mode_{*this,
                     {.name = "zaphod_mode",
                      .help = "rank tasks by nice (pb) or by usage per share (eb)",
                      .type = PS_TUNABLE_CHOICE,
                      .choices = "pb,eb",
                      .original = "zaphod_mode"}};
  sdk::Tunable max_bonus_{*this,
                          {.name = "max_ia_bonus",
                           .help = "the largest interactive bonus",
                           .unit = "levels",
                           .initial = kMaxInteractiveLevels,
                           .max = kMaxInteractiveLevels,
                           .original = "max_ia_bonus"}};
  sdk::Tunable max_throughput_bonus_{
      *this,
      {.name = "max_tpt_bonus",
       .help = "the largest bonus for waiting longer than the load explains",
       .unit = "levels",
       .initial = 7,
       .max = spa::kBonusLevels - kMaxInteractiveLevels,
       .original = "max_tpt_bonus"}};
  sdk::Tunable initial_bonus_{*this,
                              {.name = "initial_ia_bonus",
                               .help = "the interactive bonus of a new task",
                               .unit = "256ths of a level",
                               .initial = 1,
                               .max = kMaxInteractiveLevels,
                               .original = "initial_ia_bonus"}};
  sdk::Tunable sleep_threshold_{
      *this,
      {.name = "ia_threshold",
       .help = "the share of interactive sleep above which the bonus grows",
       .unit = "per mille",
       .initial = 900,
       .max = spa::kPerMille,
       .original = "ia_threshold"}};
  sdk::Tunable hog_threshold_{*this,
                              {.name = "cpu_hog_threshold",
                               .help = "the use of a CPU above which the interactive bonus fades",
                               .unit = "per mille",
                               .initial = 900,
                               .max = spa::kPerMille,
                               .original = "cpu_hog_threshold"}};
};

}  // namespace
}  // namespace plugsched::zaphod

const ps_plugin* plugsched_entry() { return plugsched::sdk::TableOf<plugsched::zaphod::Zaphod>(); }
