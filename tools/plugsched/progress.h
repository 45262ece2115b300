// A progress bar on standard error. It appears only on a terminal and after a short delay, and it
// is erased at the end.
#pragma once

#include <chrono>

namespace plugsched {

class ProgressLine {
 public:
  ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { Wipe(); }

  void Show(double fraction);
  void Wipe();

 private:
  bool terminal_;
  bool shown_ = false;
  std::chrono::steady_clock::time_point start_;
  std::chrono::steady_clock::time_point next_;
};

}  // namespace plugsched
