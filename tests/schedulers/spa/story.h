#pragma once

#include "schedulers/spa/task.h"
#include "tests/schedulers/linux26/stories.h"

namespace plugsched::spa {

struct Story : Driver {
  using Driver::Driver;

  Task& operator[](TaskId task) { return StateOf<Task>(task); }

  // The running task runs for 1.1 ms and sleeps for 47.3 ms, and has then just woken.
  void Nap(TaskId task, ps_sleep_kind kind = PS_SLEEP_TIMER) {
    RunFor(1100us);
    Sleep(task, 47300us, kind);
    RunThrough(*this, now() + 47300us);
  }

  // Naps until the task shows that PR, and returns how many that took.
  int NapsToReach(TaskId task, int pr) {
    int naps = 0;
    for (; naps < 1000 && Pr(*this, task) != pr; ++naps) Nap(task);
    return naps;
  }
};

}  // namespace plugsched::spa
