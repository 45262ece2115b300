// A driver of every ordinary thread of the system.
#pragma once

#include "absl/status/status.h"
#include "framework/live/live_driver.h"

namespace plugsched {

class SystemDriver : public LiveDriver {
 public:
  // The next events tell of every thread afresh, for a new supervisor.
  virtual void StartOver() = 0;

  // Not ok once the kernel has taken control back, or should.
  virtual absl::Status Health() const = 0;

  // How often a thread was run only to keep the kernel's watchdog quiet.
  virtual int64_t rescues() const = 0;
};

}  // namespace plugsched
