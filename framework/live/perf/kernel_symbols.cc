#include "framework/live/perf/kernel_symbols.h"

#include <linux/perf_event.h>

#include <algorithm>
#include <charconv>
#include <cstring>

namespace plugsched {
namespace {

// The system call that a function implements, or nothing. The compiler may have inlined any of
// __x64_sys_read, __se_sys_read and ksys_read, so the name of each counts.
std::string_view SystemCallOf(std::string_view function) {
  if (function.ends_with("do_sched_yield")) return "sched_yield";
  const size_t prefix = function.find("sys_");
  if (prefix == std::string_view::npos || function.ends_with("sys_call")) return {};
  if (!function.starts_with("__") && !function.starts_with("ksys_") && prefix > 0) return {};
  return function.substr(prefix + std::strlen("sys_"));
}

}  // namespace

// A line is "ffffffff81454ed0 t hrtimer_wakeup", and then perhaps a tab and a module's name.
KernelSymbols::KernelSymbols(std::istream& kallsyms) {
  constexpr int kHexadecimal = 16;
  for (std::string line; std::getline(kallsyms, line);) {
    uint64_t address = 0;
    const char* end =
        std::from_chars(line.data(), line.data() + line.size(), address, kHexadecimal).ptr;
    std::string_view rest = end;
    if (address == 0 || (!rest.starts_with(" t ") && !rest.starts_with(" T "))) continue;
    rest.remove_prefix(std::strlen(" t "));
    // The compiler adds suffixes such as ".isra.0" to the functions that it has specialised.
    symbols_.push_back({address, std::string(rest.substr(0, rest.find_first_of(".\t")))});
  }
  if (!std::ranges::is_sorted(symbols_, {}, &Symbol::address))
    std::ranges::stable_sort(symbols_, {}, &Symbol::address);
}

std::optional<uint64_t> KernelSymbols::AddressOf(std::string_view function) const {
  const auto found = std::ranges::find(symbols_, function, &Symbol::name);
  return found == symbols_.end() ? std::nullopt : std::optional(found->address);
}

std::string_view KernelSymbols::CallerAt(uint64_t return_address) const {
  const auto after = std::ranges::lower_bound(symbols_, return_address, {}, &Symbol::address);
  return after == symbols_.begin() ? std::string_view() : std::prev(after)->name;
}

WaitOutcome KernelSymbols::CallOn(std::string_view stack) const {
  WaitOutcome outcome;
  bool only_sleeps = false;
  for (uint64_t address = 0; stack.size() >= sizeof(address);
       stack.remove_prefix(sizeof(address))) {
    std::memcpy(&address, stack.data(), sizeof(address));
    if (address >= PERF_CONTEXT_MAX) continue;  // this is a marker, and not a frame
    const std::string_view function = CallerAt(address);
    only_sleeps = only_sleeps || function.find("nanosleep") != std::string_view::npos;
    if (const std::string_view call = SystemCallOf(function); !call.empty()) outcome.name = call;
  }
  if (!outcome.name.empty()) outcome.call = WaitOutcome::Call::kWait;
  if (only_sleeps) outcome.call = WaitOutcome::Call::kSleep;
  return outcome;
}

}  // namespace plugsched
