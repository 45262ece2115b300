// spa_no_frills: Peter Williams' single priority array scheduler with no bonuses, from PlugSched.
//
// Tasks run in order of nice, and tasks of equal nice take turns. Only promotion lets a task with a
// higher nice move ahead.
//
// The mechanisms are those of SPA-Zaphod 5.0.1; the defaults are estimates for late 2005.
//
// It does badly for any task that sleeps: on waking, the task waits while every hog of the same
// nice runs a slice.
#include "schedulers/spa/scheduler.h"

namespace plugsched::spa_no_frills {
namespace {

class NoFrills final : public spa::Scheduler {
 public:
  static constexpr sdk::About kAbout{
      .name = "spa_no_frills",
      .summary = "Single priority array: round robin by nice, with promotion and no bonuses",
      .fidelity = "Matches SPA 5.0.1's code (2004) on one CPU; the defaults are estimates",
      .wakes_before_exit = true};

  explicit NoFrills(const ps_services& services) : Scheduler(services, /*bonus_levels=*/0) {}
};

}  // namespace
}  // namespace plugsched::spa_no_frills

const ps_plugin* plugsched_entry() {
  return plugsched::sdk::TableOf<plugsched::spa_no_frills::NoFrills>();
}
