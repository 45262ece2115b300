// The tests of this folder use the real kernel, on one CPU and under a timeout.
#pragma once

#include "framework/os/affinity.h"
#include "tests/support/shell.h"

namespace plugsched {

struct LiveShell : Shell {
  // Whether `probe` may run here; if not, the test reports itself as skipped.
  bool Allows(const std::string& probe) const {
    const CommandResult outcome = (*this)(program + probe);
    if (outcome.status != 0) {
      CHECK(outcome.status == 125);
      MESSAGE("SKIPPED: ", outcome.err);
    }
    return outcome.status == 0;
  }

  const std::string cpu = std::to_string(AllowedCpus().back());
  const std::string program = "timeout -k 2 30 taskset -c " + cpu + " plugsched ";
};

}  // namespace plugsched
