#include "framework/trace/contention.h"

namespace plugsched {

void ContentionMeter::SetCpus(int numbered, int online, Time now) {
  spare_ = SpareTime(now);
  changed_ = now;
  cpus_.resize(numbered);
  online_ = online;
}

Duration ContentionMeter::SpareTime(Time now) const {
  return kept_ < online_ ? spare_ + (now - changed_) : spare_;
}

Duration ContentionMeter::SpareTimeElsewhere(Cpu cpu, Time now) const {
  const CpuState& own = cpus_[cpu];
  return own.spare_elsewhere +
         (own.occupant == Occupant::kKept ? SpareTime(now) - own.spare_at_change : Duration(0));
}

void ContentionMeter::Update(Cpu cpu, Time now) {
  CpuState& own = cpus_[cpu];
  if (own.occupant == Occupant::kDropped && own.waiters > 0) lost_ += now - own.changed;
  own.spare_elsewhere = SpareTimeElsewhere(cpu, now);
  own.spare_at_change = spare_ = SpareTime(now);
  own.changed = changed_ = now;
}

void ContentionMeter::SetOccupant(Cpu cpu, Occupant occupant, Time now) {
  Update(cpu, now);
  kept_ += (occupant == Occupant::kKept ? 1 : 0) - (cpus_[cpu].occupant == Occupant::kKept ? 1 : 0);
  cpus_[cpu].occupant = occupant;
}

void ContentionMeter::AddWaiters(Cpu cpu, int change, Time now) {
  Update(cpu, now);
  cpus_[cpu].waiters += change;
}

}  // namespace plugsched
