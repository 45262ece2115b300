#include "tools/plugsched/options.h"

namespace plugsched {

Option SchedulerOption() { return {"cpusched", "NAME", "the same as cpusched=NAME"}; }

Option SchedulersOption() { return {"cpusched", "NAMES", "the same as cpusched=NAMES"}; }

Option HzOption() { return {"hz", "N", "the tick rate of the Linux plugins (1000)"}; }

Option JobsOption() { return {"jobs,j", "N", "how many runs go on at once (one for each core)"}; }

Option GoalOption() {
  return {"goal", "METRIC[:TASK]", "rank on this, such as finish or latency_p99:editor"};
}

Option SeedsOption() { return {"seeds", "N", "run N seeds, counting up from --seed (1)"}; }

Option VariantOption() { return {"variant", "NAME", "run this variant of the workload"}; }

Option TimeoutOption() {
  return {"timeout", "TIME", "give a run up after this long without progress (10s)"};
}

Option HtmlOption() {
  return {"html", "FILE", "also write a report, as one page that works offline"};
}
Option TraceOption() { return {"trace", "FILE", "also write the schedule, for Perfetto"}; }

std::vector<Option> RunViewOptions() {
  return {{"all-tasks", "", "list every task, even of a large group"},
          {"top", "TIME", "show snapshots this far apart, as top would"},
          HtmlOption(),
          TraceOption()};
}

std::vector<Option> TraceReadingOptions() {
  return {{"tree", "PID|NAME", "of a trace, take this process and its descendants"},
          {"background", "keep|drop", "the trace's other tasks, as load (drop)"}};
}

std::vector<Option> SimulationOptions() {
  return Joined({{{"cpus", "N", "the number of CPUs"},
                  {"machine", "FILE", "a machine, in place of the workload's"},
                  {"duration", "TIME", "how long to simulate, such as 60s"},
                  HzOption(),
                  {"seed", "N", "the seed of all random numbers (1)"},
                  JobsOption()},
                 TraceReadingOptions()});
}

std::vector<Option> Joined(const std::vector<std::vector<Option>>& lists) {
  std::vector<Option> all;
  for (const std::vector<Option>& list : lists) all.insert(all.end(), list.begin(), list.end());
  return all;
}

}  // namespace plugsched
