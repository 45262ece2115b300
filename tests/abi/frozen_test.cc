// Today's header against the frozen copy of version 1: structs may only grow at their end.
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>

#include "framework/core/plugin.h"
#include "plugsched/abi.h"
#include "tests/support/testing.h"

namespace v1 {
#include "tests/abi/v1/plugsched/abi.h"
}  // namespace v1

namespace {

// Anything put in earlier would move the member that was last in version 1.
#define SAME_PLACE(type, member) (offsetof(::type, member) == offsetof(v1::type, member))

TEST_CASE("no member of version 1 has moved") {
  CHECK(SAME_PLACE(ps_plugin, dump));
  CHECK(SAME_PLACE(ps_services, fail));
  CHECK(SAME_PLACE(ps_task, next_lender));
  CHECK(SAME_PLACE(ps_cpu, pending_pick));
  CHECK(SAME_PLACE(ps_clock, ticked_until_ns));
  CHECK(SAME_PLACE(ps_tunable, max));
  CHECK(SAME_PLACE(ps_pick_event, current));
  CHECK(SAME_PLACE(ps_enqueue_event, waker_will_sleep));
  CHECK(SAME_PLACE(ps_dequeue_event, was_running));
  CHECK(SAME_PLACE(ps_tick_event, current));
  CHECK(SAME_PLACE(ps_task_event, parent));
  CHECK(SAME_PLACE(ps_change_event, old_value));
  CHECK(sizeof(::ps_cpu_set) == sizeof(v1::ps_cpu_set));
}

// A plugin file may have a built-in plugin's name only if it has the same summary too. So a changed
// summary would refuse every file that was built from the released source.
TEST_CASE("the built-in plugins keep the summaries with which they were released") {
  const std::map<std::string, std::string> released{
      {"4bsd", "FreeBSD's traditional scheduler: one queue, decaying CPU usage"},
      {"cfs", "Linux's Completely Fair Scheduler: the least virtual runtime runs"},
      {"eevdf", "Linux's EEVDF: of the tasks owed time, the earliest deadline runs"},
      {"ingosched", "Linux 2.6 O(1): sleep earns priority, and interactive tasks never expire"},
      {"nicksched", "Nick Piggin's: priority follows the share of sleep, and every task expires"},
      {"round_robin", "One queue, equal turns: the teaching example"},
      {"spa_no_frills",
       "Single priority array: round robin by nice, with promotion and no bonuses"},
      {"spa_svr", "Single priority array for servers: a bonus for waiting more than is due"},
      {"spa_ws", "Single priority array for desktops: a bonus for interactive sleep"},
      {"staircase", "Con Kolivas': tasks step down in priority as they run; sleep lifts them"},
      {"ule", "FreeBSD's default: per-CPU queues, interactive threads first"},
      {"ule2003", "The first ULE: current and next queues per CPU, slices from nice"},
      {"zaphod", "Single priority array with two bonuses, ranking by nice or by entitlement"},
  };
  for (const auto& [name, summary] : released)
    CHECK(plugsched::Ok(plugsched::FindPlugin(name)).summary() == summary);
}

}  // namespace
