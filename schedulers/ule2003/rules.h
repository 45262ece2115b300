// The rules by which each snapshot computes a thread's priority and slice, and chooses its queue.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "schedulers/ule2003/thread.h"
#include "schedulers/ule2003/tunables.h"

namespace plugsched::ule2003 {

enum class Turn : uint8_t { kCurrent, kNext, kIdle };

class Rules {
 public:
  // Those of the snapshot that the tunables name. They must outlast the rules.
  static std::unique_ptr<Rules> For(const Tunables& tunables);

  Rules() = default;
  Rules(const Rules&) = delete;
  Rules& operator=(const Rules&) = delete;
  virtual ~Rules() = default;

  virtual int UserPriority(const Thread& thread) const = 0;
  // `strongest_nice` is that of the runnable threads on its CPU.
  virtual void GrantSlice(Thread& thread, int strongest_nice) const = 0;
  virtual Turn TurnFor(const Thread& thread) const = 0;

  virtual void ChargeTick(Thread& thread) const = 0;
  virtual void CreditSleep(Thread& thread, int64_t hz_ticks) const = 0;
  virtual void Fork(Thread& parent, Thread& child) const = 0;
  virtual void Exit(Thread& parent, const Thread& child) const = 0;

  // The span of %CPU.
  virtual int64_t WindowSeconds() const = 0;
  virtual std::string Verdict(const Thread& thread) const = 0;
};

}  // namespace plugsched::ule2003
