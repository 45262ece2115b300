// Today's header against the frozen copy of version 1: structs may only grow at their end.
#include <cstddef>
#include <cstdint>

#include "plugsched/abi.h"
#include "tests/support/testing.h"

namespace v1 {
#include "tests/abi/v1/plugsched/abi.h"
}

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

}  // namespace
