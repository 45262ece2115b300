#include "framework/core/fair_server.h"

#include <utility>

namespace plugsched {
namespace {

// A waiting server's timer is not set again for a delay as short as this.
constexpr Duration kTimerSlack = std::chrono::milliseconds(1);

}  // namespace

FairServer::FairServer(Context context, Bandwidth limit)
    : RealtimeLimit(context, limit,
                    "the fair server gives its CPU to starved ordinary tasks for " +
                        FormatDuration(limit.period - limit.quota) + " (realtime_limit)"),
      servers_(
          cpus().size(),
          {.budget = {.reservation = {limit.period - limit.quota, limit.period, limit.period}}}),
      charged_at_ticks_(cpus().size()),
      emptied_(cpus().size()) {}

Time FairServer::DeadlineOn(Cpu cpu) const {
  return servers_[cpu].state == State::kServing ? servers_[cpu].budget.deadline : kNever;
}

void FairServer::Enter(Cpu cpu, State state) {
  Server& server = servers_[cpu];
  const DeadlineBudget& budget = server.budget;
  if (state == State::kServing && !server.occupied) state = State::kStopped;
  server.state = state;
  server.timer = 0;
  if (state == State::kWaiting) server.timer = SetTimer(budget.deadline - budget.left, cpu);
  if (state == State::kSpent) server.timer = SetTimer(budget.deadline, cpu);
  charged_at_ticks_.Assign(cpu, state != State::kStopped && !server.idled);
  SetBarred(cpu, state == State::kServing);
}

void FairServer::Start(Cpu cpu) {
  Server& server = servers_[cpu];
  DeadlineBudget& budget = server.budget;
  const bool afresh =
      budget.OnWakeUp(now(), server.starved) == DeadlineBudget::WakeUp::kStartsAfresh;
  if (afresh || budget.exhausted()) {
    budget.StartAfresh(now());
    server.starved = false;
  }
  Enter(cpu, server.starved ? State::kServing : State::kWaiting);
}

void FairServer::SetOccupied(Cpu cpu, bool occupied) {
  Charge(cpu);
  Server& server = servers_[cpu];
  server.occupied = occupied;
  if (!occupied) {
    emptied_.Add(cpu);
    return;
  }
  server.idled = false;
  charged_at_ticks_.Add(cpu);
  if (server.state == State::kStopped) Start(cpu);
}

// A plugin may empty its queue and fill it again within one hook, so a server stops only here.
bool FairServer::Review() {
  for (const Cpu cpu : emptied_) {
    emptied_.Remove(cpu);
    const Server& server = servers_[cpu];
    if (server.state == State::kServing && !server.occupied) Enter(cpu, State::kStopped);
  }
  return RealtimeLimit::Review();
}

void FairServer::Charge(Cpu cpu) {
  Server& server = servers_[cpu];
  const Duration passed = now() - std::exchange(server.charged_until, now());
  const Task* task = cpus()[cpu].current;
  if (passed == Duration(0) || !charged_at_ticks_.Contains(cpu) ||
      (task != nullptr && task->ahead_of_plugin())) {
    return;
  }
  server.budget.left -= passed;
  if (!server.budget.exhausted()) return;
  if (server.state == State::kServing) {
    Enter(cpu, State::kSpent);
    return;
  }
  server.budget.StartAfresh(now());
  server.starved = false;
  server.idled = !server.occupied;
  Enter(cpu, State::kWaiting);
}

bool FairServer::Tick() {
  for (const Cpu cpu : charged_at_ticks_) Charge(cpu);
  return !charged_at_ticks_.empty();
}

void FairServer::OnTimer(const Timer& timer) {
  const auto cpu = static_cast<Cpu>(timer.key);
  Server& server = servers_[cpu];
  if (timer.serial != server.timer) return;
  // At a low tick rate, the time since the last tick may be enough to show that nothing starves.
  Charge(cpu);
  if (timer.serial != server.timer) return;
  DeadlineBudget& budget = server.budget;
  if (server.state == State::kSpent) {
    budget.Replenish(now());
    Enter(cpu, State::kServing);
  } else if (server.idled) {
    Enter(cpu, State::kStopped);
  } else if (budget.deadline - budget.left > now() + kTimerSlack) {
    Enter(cpu, State::kWaiting);
  } else {
    server.starved = true;
    budget.StartAfresh(now());
    Enter(cpu, State::kServing);
  }
}

}  // namespace plugsched
