#include "framework/live/event_feed.h"

#include <algorithm>
#include <iterator>

#include "absl/strings/str_format.h"
#include "framework/live/live_driver.h"
#include "framework/live/rungs.h"
#include "framework/live/this_machine.h"
#include "framework/model/status.h"

namespace plugsched {

absl::StatusOr<EventFeed> EventFeed::Open(const std::vector<Cpu>& governed, size_t ring_bytes) {
  RaiseDescriptorLimit();
  EventFeed feed;
  PS_ASSIGN_OR_RETURN(feed.events_, SchedEvents::Load());
  for (Cpu cpu = 0; cpu < sysconf(_SC_NPROCESSORS_CONF); ++cpu) {
    PerfRing ring(cpu, ring_bytes, ring_bytes / 2);
    const absl::Status watching = feed.Watch(ring, std::ranges::count(governed, cpu) > 0);
    if (absl::IsNotFound(watching)) continue;
    PS_RETURN_IF_ERROR(watching);
    feed.rings_.push_back(std::move(ring));
  }
  return feed;
}

// Only a governed thread's sleep is an urgent switch. If all were, the supervisor's own sleep would
// wake it, for ever. A wake-up may be recorded on any CPU.
absl::Status EventFeed::Watch(PerfRing& ring, bool governed) const {
  using Kind = KernelEvent::Kind;
  using Notice = PerfRing::Notice;
  const auto on_ladder = [](const char* field) {
    return absl::StrFormat("(%s == %d || %s == %d)", field, TracedPriorityOf(kWaitingRung), field,
                           TracedPriorityOf(kChosenRung));
  };
  PS_RETURN_IF_ERROR(ring.Add(events_.IdOf(Kind::kWaking), on_ladder("prio")));
  PS_RETURN_IF_ERROR(ring.Add(events_.IdOf(Kind::kWakeup), on_ladder("prio"), Notice::kUrgent));
  if (!governed) return absl::OkStatus();
  const std::string sleep = "(prev_state & 255 && " + on_ladder("prev_prio") + ")";
  PS_RETURN_IF_ERROR(ring.Add(events_.IdOf(Kind::kSwitch), sleep, Notice::kUrgent));
  PS_RETURN_IF_ERROR(ring.Add(events_.IdOf(Kind::kSwitch), "!" + sleep));
  PS_RETURN_IF_ERROR(ring.Add(events_.IdOf(Kind::kExec), "", Notice::kUrgent));
  return ring.Add(events_.IdOf(Kind::kNew), "", Notice::kForks);
}

// What comes while the buffers are being read is kept for the next call, since its cause may be in
// one that was read already.
Time EventFeed::Await(Time until, std::span<pollfd> others, std::vector<Item>& items) {
  watched_.assign(others.begin(), others.end());
  for (const PerfRing& ring : rings_) watched_.push_back({ring.descriptor(), POLLIN});
  const Duration pause =
      early_.empty() ? std::max(Duration(0), until - MonotonicNow()) : Duration(0);
  const timespec timeout{pause.count() / std::nano::den, pause.count() % std::nano::den};
  ppoll(watched_.data(), watched_.size(), &timeout, nullptr);
  std::copy_n(watched_.begin(), others.size(), others.begin());

  const Time now = MonotonicNow();
  items.clear();
  items.swap(early_);
  for (PerfRing& ring : rings_) {
    bytes_.clear();
    ring.Drain(bytes_);
    std::string_view unread = bytes_;
    while (std::optional<PerfRecord> record = PerfRecord::Take(unread)) {
      if (record->raw.empty() && record->child <= 0 && record->lost == 0) continue;
      KernelEvent event =
          events_.Decode(*record, ring.cpu()).value_or(KernelEvent{.cpu = ring.cpu()});
      record->raw = {};
      (record->time <= now ? items : early_).push_back({*record, std::move(event)});
    }
  }
  const auto time = [](const Item& item) { return item.record.time; };
  if (!std::ranges::is_sorted(items, {}, time)) std::ranges::stable_sort(items, {}, time);
  return now;
}

}  // namespace plugsched
