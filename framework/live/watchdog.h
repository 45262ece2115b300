// The supervisor's link to whatever gives the CPUs back to Linux if the supervisor hangs or dies.
#pragma once

#include <chrono>

#include "framework/model/kernel_event.h"

namespace plugsched {

inline constexpr Duration kHeartbeatInterval = std::chrono::milliseconds(100);

class Watchdog {
 public:
  virtual ~Watchdog() = default;

  virtual Tid command() const = 0;  // which waits for StartCommand
  virtual void StartCommand() = 0;
  virtual int descriptor() const = 0;  // readable once the command has ended
  virtual void Heartbeat() = 0;        // due every kHeartbeatInterval

  // Returns once every thread is ordinary. No more beats are due.
  virtual void Release() = 0;
};

}  // namespace plugsched
