#include "tools/plugsched/progress.h"

#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <string>
#include <utility>

#include "absl/strings/str_format.h"

namespace plugsched {
namespace {

constexpr auto kFirstDelay = std::chrono::milliseconds(400);
constexpr auto kRefresh = std::chrono::milliseconds(100);
constexpr int kBarWidth = 20;

}  // namespace

ProgressLine::ProgressLine()
    : terminal_(isatty(STDERR_FILENO) == 1),
      start_(std::chrono::steady_clock::now()),
      next_(start_ + kFirstDelay) {}

void ProgressLine::Show(double fraction) {
  if (!terminal_) return;
  const auto now = std::chrono::steady_clock::now();
  if (now < next_) return;
  next_ = now + kRefresh;
  shown_ = true;
  const std::string bar(std::clamp(static_cast<int>(fraction * kBarWidth), 0, kBarWidth), '#');
  std::cerr << absl::StrFormat("\r[%-*s] %3.0f%%  %.1fs", kBarWidth, bar, 100 * fraction,
                               std::chrono::duration<double>(now - start_).count());
}

void ProgressLine::Wipe() {
  if (std::exchange(shown_, false)) std::cerr << "\r\033[K";
}

}  // namespace plugsched
