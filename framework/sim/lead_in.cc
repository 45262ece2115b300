#include "framework/sim/lead_in.h"

#include <array>
#include <chrono>

#include "framework/model/random.h"

namespace plugsched {
namespace {

using std::chrono::milliseconds;

constexpr std::array<LeadIn, 4> kHistories{{
    {milliseconds(5000), {}, "a parent that had long slept"},
    {{}, milliseconds(1000), "a busy parent"},
    {{}, {}, ""},  // only the bursts and the phase differ
    {milliseconds(600), milliseconds(150), "a parent that had mostly slept"},
}};

// The slowest tick of a usual kernel.
constexpr Duration kLongestPhase = milliseconds(10);

}  // namespace

LeadIn LeadIn::For(int variation, const Workload& workload) {
  // Arrivals count from time 0, so they would pile up during a lead-in.
  if (variation <= 0 || !workload.arrivals.empty()) return {};
  LeadIn lead_in = kHistories[(variation - 1) % kHistories.size()];
  lead_in.busy += Duration(Random(variation).Branch("phase").Between(1, kLongestPhase.count()));
  return lead_in;
}

Workload LeadIn::AddedTo(Workload workload) const {
  // The parent sleeps until its last child has started, and the population then ends it.
  workload.tasks.push_back(
      {.name = "(parent)",
       .steps = {{.action = Action::kSleep, .span = Span::Exactly(asleep)},
                 {.action = Action::kSpin, .span = Span::Exactly(busy)},
                 {.action = Action::kSleep, .span = Span::Exactly(kLongestRun)}}});
  if (workload.duration) *workload.duration += length();
  workload.warmup += length();
  for (SchedulerSwitch& change : workload.switches) {
    if (change.time != kNever) change.time += length();
  }
  return workload;
}

void LeadIn::RemoveFrom(RunResult& result) const {
  result.elapsed -= length();
  result.warmup -= length();
  result.idle -= length() * result.cpus;
  const int parents_group = static_cast<int>(result.groups.size()) - 1;
  if (!result.tasks.empty() && result.tasks.back().group == parents_group) {
    result.idle += result.tasks.back().run;
    result.tasks.pop_back();
    if (!result.task_responses.empty()) result.task_responses.pop_back();
  }
  result.groups.pop_back();
  for (TaskResult& task : result.tasks) {
    task.start -= length();
    if (task.end) *task.end -= length();
  }
  for (Handover& handover : result.handovers) handover.time -= length();
  for (Finding& finding : result.findings) finding.time -= length();
}

}  // namespace plugsched
