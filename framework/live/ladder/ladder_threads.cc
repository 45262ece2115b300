// The state of each thread. Every change is safe to hear twice, since a look at /proc may be ahead
// of the tracepoints.
#include <algorithm>
#include <utility>

#include "framework/live/ladder/ladder_driver.h"
#include "framework/os/affinity.h"

namespace plugsched {

ThreadEvent& LadderDriver::Emit(Kind kind, Tid id, Tid other) {
  return events_.emplace_back(ThreadEvent{kind, now_, id, other});
}

bool LadderDriver::IsGoverned(Tid id, Tid process) const {
  return id > 1 && !dismissed_.contains(id) && process != own_process_ &&
         (!options_.root_launches || id != options_.root);
}

void LadderDriver::Adopt(Tid id, Tid parent, Cpu cpu) {
  if (ladder_.Find(id) != nullptr) return;
  const std::optional<ThreadStatus> status = StatusOf(id);
  if (!status || !IsGoverned(id, status->process)) return;
  if (parent == kUnknownTid) parent = status->process == id ? status->parent : status->process;
  const Ladder::Thread* elder = ladder_.Find(parent);
  ThreadProperties properties = elder != nullptr ? elder->properties : ThreadProperties();
  properties.name = status->name;
  ThreadEvent& event = Emit(Kind::kCreated, id, parent);
  event.is_process = status->process == id;
  event.properties = ladder_.Add(id, properties, cpu).properties;
}

void LadderDriver::Block(Tid id, bool uninterruptible) {
  Ladder::Thread* thread = ladder_.Find(id);
  if (thread == nullptr || !thread->runnable) return;
  ladder_.SetRunnable(*thread, false);
  Emit(Kind::kBlocked, id).uninterruptible = uninterruptible;
}

void LadderDriver::Wake(Tid id, Tid waker) {
  Ladder::Thread* thread = ladder_.Find(id);
  if (thread == nullptr || thread->runnable) return;
  ladder_.SetRunnable(*thread, true);
  Emit(Kind::kWoken, id, waker);
}

void LadderDriver::Exit(Tid id) {
  const Ladder::Thread* thread = ladder_.Find(id);
  if (thread == nullptr) return;
  if (ladder_.ChosenOn(thread->cpu) == id) ledger_.Choose(thread->cpu, kUnknownTid, now_, now_);
  Emit(Kind::kExited, id).cpu_time = CpuTimeOf(id);
  ledger_.Forget(id);
  ladder_.Remove(id);
}

// A plugin must hear of a child's exit before its parent runs on, which may be at once. So a thread
// that wakes another as it ends has ended, and does the rest above the ladder.
void LadderDriver::DismissIfLeaving(Tid id) {
  const Ladder::Thread* thread = ladder_.Find(id);
  if (thread == nullptr || !(thread->exiting || options_.is_about_to_exit(id))) return;
  SetFifoPriority(id, kLauncherRung);
  dismissed_.insert(id);
  Exit(id);
}

void LadderDriver::Review(Tid id) {
  Ladder::Thread* thread = ladder_.Find(id);
  if (thread == nullptr) return;
  const ThreadProperties before = thread->properties;
  if (!ladder_.Review(id, *thread)) {
    Exit(id);
  } else if (thread->properties != before) {
    Emit(Kind::kChanged, id).properties = thread->properties;
  }
}

// Looks at every thread: at once after a loss, and otherwise seldom enough to cost little. A thread
// shows as asleep a moment before it is, so that is believed only after a loss.
void LadderDriver::Survey() {
  constexpr Duration kLeastInterval = std::chrono::milliseconds(200);
  constexpr int kIntervalToCost = 200;
  const bool after_loss = std::exchange(out_of_step_, false);
  if (after_loss) ++resynchronisations_;
  std::vector<Tid> ids = AllThreads();
  if (after_loss) dismissed_.clear();
  for (const Tid id : ids) {
    const bool being_made = !after_loss && std::ranges::any_of(children_, [&](const auto& entry) {
      return entry.second == id;
    });
    if (being_made || ladder_.Find(id) != nullptr) continue;
    const std::vector<Cpu> pin = AllowedCpus(id);
    Adopt(id, kUnknownTid, pin.empty() ? 0 : std::max(0, ladder_.CpuOf(pin.front())));
  }
  ids.clear();
  for (const auto& entry : ladder_.threads()) ids.push_back(entry.first);
  std::ranges::sort(ids);
  for (const Tid id : ids) {
    Review(id);
    const Ladder::Thread* thread = ladder_.Find(id);
    if (thread == nullptr || (thread->runnable && thread->traced && !after_loss)) continue;
    const std::optional<ThreadStatus> status = StatusOf(id);
    if (!status) {
      Exit(id);
    } else if (status->state == 'R') {
      Wake(id);
    } else if (after_loss || !thread->traced) {
      Block(id, status->state == 'D');
    }
  }
  next_survey_ = now_ + std::max(kLeastInterval, kIntervalToCost * (MonotonicNow() - now_));
}

}  // namespace plugsched
