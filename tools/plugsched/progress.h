// A line on standard error that shows how far long work has come. It appears only on a terminal,
// and only after a moment, and it is wiped at the end.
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
