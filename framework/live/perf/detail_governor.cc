#include "framework/live/perf/detail_governor.h"

#include "framework/model/status.h"

namespace plugsched {
namespace {

// Each frame takes time to unwind. A yield is near the top of its stack, but a wait on a socket is
// a dozen calls deep.
constexpr uint16_t kYieldFrames = 4;
constexpr uint16_t kSleepFrames = 16;

// A CPU becomes busy when it switches this often, since in full detail a switch costs up to 5 us.
// It stays busy until it switches much less often.
constexpr Duration kBusySwitchInterval = std::chrono::microseconds(150);
constexpr Duration kCalmSwitchInterval = std::chrono::milliseconds(1);
constexpr Duration kShortestPeriod = std::chrono::milliseconds(10);
// A busy CPU gets one period of full detail this often.
constexpr Duration kSampleInterval = std::chrono::seconds(1);

}  // namespace

absl::Status DetailGovernor::AddTracepoints(const EventDecoder& decoder, PerfRing& ring) {
  using enum PerfRing::Wakeup;
  const int switches = decoder.sched_events().IdOf(KernelEvent::Kind::kSwitch);
  brief_event_ = ring.size();
  PS_RETURN_IF_ERROR(ring.Add(switches));
  ring.SetEnabled(brief_event_, false);
  PS_RETURN_IF_ERROR(ring.Add(decoder.sched_events().IdOf(KernelEvent::Kind::kWakeup)));
  PS_RETURN_IF_ERROR(decoder.AddTimerStarts(true, ring));
  if (decoder.symbols().empty()) return ring.Add(switches);
  // Each switch passes exactly one filter. State 0 may be a yield, and state 1 is a sleep.
  PS_RETURN_IF_ERROR(ring.Add(switches, "prev_pid == 0 || prev_state > 1"));
  PS_RETURN_IF_ERROR(
      ring.Add(switches, "prev_state == 0 && prev_pid != 0", kBatched, kYieldFrames));
  return ring.Add(switches, "prev_state == 1 && prev_pid != 0", kBatched, kSleepFrames);
}

// The new events start before the old ones stop, so a switch may be recorded twice, but not missed.
void DetailGovernor::SetDetail(bool full, PerfRing& ring) {
  if (full == full_) return;
  full_ = full;
  if (!full) ring.SetEnabled(brief_event_, true);
  for (size_t event = brief_event_ + 1; event < ring.size(); ++event) ring.SetEnabled(event, full);
  if (full) ring.SetEnabled(brief_event_, false);
}

void DetailGovernor::Adjust(const EventDecoder& decoder, std::string_view records, Time now,
                            PerfRing& ring) {
  const SchedEvents& events = decoder.sched_events();
  const int switches = events.IdOf(KernelEvent::Kind::kSwitch);
  while (const std::optional<PerfRecord> record = PerfRecord::Take(records)) {
    if (events.TracepointOf(*record) != switches) continue;
    if (period_start_ == Time()) period_start_ = record->time;
    ++switches_;
    if (!full_) ++brief_switches_;
    // Only a stack shows a yield, so a CPU on which tasks yield keeps its detail.
    if (full_until_ < now + kSampleInterval && decoder.ShowsYield(*record))
      full_until_ = now + kSampleInterval;
  }
  if (now - period_start_ < kShortestPeriod) return;
  const bool busy =
      switches_ * (full_ ? kBusySwitchInterval : kCalmSwitchInterval) > now - period_start_;
  if (full_) next_sample_ = now + kSampleInterval;
  SetDetail(!busy || now < full_until_ || now >= next_sample_, ring);
  period_start_ = now;
  switches_ = 0;
}

}  // namespace plugsched
