// A lead-in gives the tasks of a run another starting history, without any knowledge of the plugin.
// Before the run, a hidden parent sleeps and runs for a while, as a shell or a build would. The
// workload's tasks then start as its children, and inherit whatever the plugin passes on at a fork.
// They also start at another phase of the tick.
#pragma once

#include <string_view>

#include "framework/model/result.h"
#include "framework/model/workload.h"

namespace plugsched {

// What the hidden parent does, in this order.
struct LeadIn {
  // Gives the lead-in of a variation; see SimOptions. It has no length if there is to be none.
  static LeadIn For(int variation, const Workload& workload);

  Duration length() const { return asleep + busy; }

  // Returns a copy of the workload that has the parent as its last task, and whose duration,
  // warm-up and switches leave room for the lead-in.
  Workload AddedTo(Workload workload) const;

  // Takes the parent and its time out of the result of that copy.
  void RemoveFrom(RunResult& result) const;

  Duration asleep{};
  Duration busy{};
  std::string_view parent;  // describes it to the user, if it has a history
};

}  // namespace plugsched
