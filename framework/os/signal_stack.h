// Room for a signal handler, so that one can run when a plugin has overflowed the thread's stack.
#pragma once

#include <csignal>
#include <vector>

namespace plugsched {

// It leaves alone any that the thread has already, as under a sanitizer.
class SignalStack {
 public:
  SignalStack() {
    sigaltstack(nullptr, &before_);
    const stack_t own{.ss_sp = room_.data(), .ss_size = room_.size()};
    if (before_.ss_flags == SS_DISABLE) sigaltstack(&own, nullptr);
  }
  SignalStack(const SignalStack&) = delete;
  SignalStack& operator=(const SignalStack&) = delete;
  ~SignalStack() { sigaltstack(&before_, nullptr); }

 private:
  std::vector<char> room_ = std::vector<char>(size_t{1} << 16);
  stack_t before_{};
};

}  // namespace plugsched
