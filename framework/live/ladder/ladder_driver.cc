#include "framework/live/ladder/ladder_driver.h"

#include <algorithm>

#include "framework/live/ladder/guardian.h"
#include "framework/model/status.h"

namespace plugsched {
namespace {

// No tracepoint tells of a change of nice, so the running threads are asked this often.
constexpr Duration kReviewInterval = std::chrono::milliseconds(10);

}  // namespace

absl::StatusOr<std::unique_ptr<LadderDriver>> LadderDriver::Create(const LadderOptions& options) {
  PS_ASSIGN_OR_RETURN(EventFeed feed, EventFeed::Open(options.kernel_cpus, options.ring_bytes));
  const std::vector<Cpu> first{options.kernel_cpus.front()};
  if (!SetAffinity(0, first) || !SetFifoPriority(0, kSupervisorRung) ||
      !SetAffinity(options.root, first) ||
      !SetFifoPriority(options.root, options.root_launches ? kLauncherRung : kWaitingRung)) {
    return RealTimeRefused(errno);
  }
  return std::unique_ptr<LadderDriver>(new LadderDriver(options, std::move(feed)));
}

LadderDriver::LadderDriver(const LadderOptions& options, EventFeed feed)
    : options_(options),
      feed_(std::move(feed)),
      ladder_(options.kernel_cpus),
      ledger_(options.kernel_cpus.size(), now_),
      wanted_(options.kernel_cpus.size(), kUnknownTid),
      causes_(wanted_.size()) {
  feed_.Await(now_, {}, items_);
  if (!options.root_launches) Adopt(options.root, kUnknownTid, 0);
}

Time LadderDriver::Await(Time until, std::span<pollfd> others, std::vector<ThreadEvent>& events) {
  const bool busy = std::ranges::count(wanted_, kUnknownTid) < std::ssize(wanted_);
  if (busy) until = std::min(until, next_review_);
  const Time now =
      feed_.Await(events_.empty() ? std::min(until, next_survey_) : now_, others, items_);
  for (const auto& [record, event, repinned] : items_) {
    now_ = std::max(now_, record.time);
    Handle(record, event);
    if (Ladder::Thread* thread = ladder_.Find(repinned);
        thread != nullptr && record.process != own_process_) {
      thread->repinned = true;
      Review(repinned);
    }
  }
  now_ = now;
  if (now >= next_review_) {
    for (Cpu cpu = 0; cpu < std::ssize(wanted_); ++cpu) Review(ladder_.ChosenOn(cpu));
    next_review_ = now + kReviewInterval;
  }
  if (out_of_step_ || now >= next_survey_) Survey();
  events.clear();
  events.swap(events_);
  return now;
}

void LadderDriver::Commit() {
  const Time now = MonotonicNow();
  for (Cpu cpu = 0; cpu < std::ssize(wanted_); ++cpu) {
    if (wanted_[cpu] != ladder_.ChosenOn(cpu)) ledger_.Choose(cpu, wanted_[cpu], causes_[cpu], now);
  }
  if (!ladder_.Choose(wanted_)) next_review_ = now;
}

Control LadderDriver::Measures() const {
  Control control = ledger_.Measures();
  control.kernel_cpus = options_.kernel_cpus;
  control.lost_events = lost_events_;
  control.resynchronisations = resynchronisations_;
  return control;
}

void LadderDriver::Handle(const PerfRecord& record, const KernelEvent& event) {
  const Tid waker = event.context == KernelEvent::Context::kTask ? record.thread : kUnknownTid;
  switch (event.kind) {
    case KernelEvent::Kind::kSwitch: OnSwitch(record, event); break;
    case KernelEvent::Kind::kWaking:
      if (ids_.contains(event.task.tid)) wakers_[event.task.tid] = waker;
      break;
    case KernelEvent::Kind::kWakeup: OnWakeup(event, waker); break;
    case KernelEvent::Kind::kNew: OnNew(record, event); break;
    case KernelEvent::Kind::kExec:
      // A thread that is not the first of its process takes the first one's id.
      if (event.second.tid != event.task.tid) Exit(IdOf(event.second.tid));
      if (ladder_.Find(record.thread) != nullptr) Emit(Kind::kExec, record.thread);
      Review(record.thread);
      break;
    case KernelEvent::Kind::kExit:
      if (Ladder::Thread* thread = ladder_.Find(record.thread)) thread->exiting = true;
      break;
    default: break;
  }
  if (record.child > 0) children_[record.thread] = record.child;
  if (record.lost > 0) {
    lost_events_ += record.lost;
    out_of_step_ = true;
    if (const Cpu cpu = ladder_.CpuOf(event.cpu); cpu != kNoCpu) ledger_.Skip(cpu);
  }
}

void LadderDriver::OnSwitch(const PerfRecord& record, const KernelEvent& event) {
  using State = KernelEvent::State;
  const Cpu cpu = ladder_.CpuOf(event.cpu);
  // A thread that is ending has lost its id in our namespace.
  const Tid id = record.thread > 0 ? record.thread : IdOf(event.task.tid);
  if (event.state != State::kDead && IsGoverned(record.thread, record.process)) {
    Adopt(id, kUnknownTid, cpu);
    Identify(event.task.tid, id);
  }
  ledger_.EndStint(cpu, event.time, PartyOf(record, event, id), id);

  if (Ladder::Thread* thread = ladder_.Find(id)) {
    if (thread->properties.name != event.task.name) {
      thread->properties.name = event.task.name;
      Emit(Kind::kChanged, id).properties = thread->properties;
    }
    const int priority = event.task.priority.value_or(0);
    if (event.state == State::kDead) {
      Exit(id);
    } else if (event.state == State::kAsleep || event.state == State::kUninterruptible) {
      Block(id, event.state == State::kUninterruptible);
    }
    if (priority != TracedPriorityOf(kWaitingRung) && priority != TracedPriorityOf(kChosenRung))
      Review(id);
  }
  if (event.state == State::kDead) {
    ids_.erase(event.task.tid);
    dismissed_.erase(id);
  }
  // Whatever was heard before, the thread that comes on is awake.
  Wake(IdOf(event.second.tid));
}

Ledger::Party LadderDriver::PartyOf(const PerfRecord& record, const KernelEvent& event, Tid id) {
  using Party = Ledger::Party;
  if (ladder_.Find(id) != nullptr) return Party::kThread;
  if (record.process == own_process_ && id != own_process_) return Party::kSpinner;
  if (event.task.tid == kIdleTid || dismissed_.contains(id)) return Party::kNobody;
  return id > 0 ? Party::kSupervisor : Party::kOutsider;
}

void LadderDriver::OnWakeup(const KernelEvent& event, Tid waker) {
  if (const auto earlier = wakers_.extract(event.task.tid)) waker = earlier.mapped();
  const Tid id = IdOf(event.task.tid);
  if (id != kUnknownTid) DismissIfLeaving(waker);
  Wake(id, waker);
  if (id != kUnknownTid || lost_events_ == 0) return;
  // It may be one whose sleep was among the events that were lost.
  out_of_step_ = out_of_step_ || std::ranges::any_of(ladder_.threads(), [](const auto& entry) {
                   return !entry.second.traced && !entry.second.runnable;
                 });
}

// Only now can the child run.
void LadderDriver::OnNew(const PerfRecord& record, const KernelEvent& event) {
  const auto child = children_.extract(record.thread);
  if (child.empty()) return;
  Adopt(child.mapped(), record.thread, ladder_.CpuOf(event.cpu));
  Identify(event.task.tid, child.mapped());
}

void LadderDriver::Identify(Tid traced, Tid id) {
  ids_[traced] = id;
  if (Ladder::Thread* thread = ladder_.Find(id)) thread->traced = true;
}

Tid LadderDriver::IdOf(Tid traced) const {
  const auto found = ids_.find(traced);
  return found != ids_.end() ? found->second : kUnknownTid;
}

}  // namespace plugsched
