// spa_svr: Peter Williams' single priority array scheduler for servers, from PlugSched.
//
// It has no notion of interactivity. A task that has waited longer than would be expected from its
// CPU's load gets a bonus until its next wake-up or the end of its slice. This reduces the total
// time that tasks spend on run queues.
//
// This is a reconstruction: the source is lost, so the plugin uses a formula that the author later
// derived from this scheduler.
//
// It does badly on latency, because a task that sleeps gets a bonus only after it has been delayed.
#include <cstdint>

#include "schedulers/spa/scheduler.h"

namespace plugsched::spa_svr {
namespace {

using spa::SlowLoad;

class Server final : public spa::Scheduler {
 public:
  static constexpr sdk::About kAbout{
      .name = "spa_svr",
      .summary = "Single priority array for servers: a bonus for waiting more than is due",
      .fidelity = "A reconstruction with a fitted default; not checked against original code",
      .wakes_before_exit = true};
  using Scheduler::Scheduler;

 private:
  void Age(sdk::Cpu /*cpu*/, spa::Demand& demand, int64_t tick_count) override {
    demand.load = SlowLoad::After(tick_count, demand.load, demand.tasks);
  }

  int ThroughputBonus(const spa::Task& task, int64_t load) const override {
    return task.statistics.LinearDelayBonus(load, SlowLoad::kUnit, max_bonus_.value());
  }

  sdk::Tunable max_bonus_{*this,
                          {.name = "max_tpt_bonus",
                           .help = "the largest bonus for waiting longer than the load explains",
                           .unit = "levels",
                           .initial = spa::kBonusLevels,
                           .max = spa::kBonusLevels,
                           .original = "max_tpt_bonus"}};
};

}  // namespace
}  // namespace plugsched::spa_svr

const ps_plugin* plugsched_entry() { return plugsched::sdk::TableOf<plugsched::spa_svr::Server>(); }
