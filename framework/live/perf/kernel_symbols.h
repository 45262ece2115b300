// Names the functions on the kernel's call stacks.
#pragma once

#include <cstdint>
#include <istream>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "framework/model/kernel_event.h"

namespace plugsched {

// The addresses of the kernel's functions.
class KernelSymbols {
 public:
  // Reads the text of /proc/kallsyms. The table is empty if the kernel hides its addresses.
  explicit KernelSymbols(std::istream& kallsyms);

  bool empty() const { return symbols_.empty(); }
  std::optional<uint64_t> AddressOf(std::string_view function) const;

  // Finds the system call on a stack, which is in the form of PerfRecord::stack. Fills in only the
  // outcome's `call` and `name`.
  WaitOutcome CallOn(std::string_view stack) const;

 private:
  struct Symbol {
    uint64_t address = 0;
    std::string name;
  };

  std::string_view CallerAt(uint64_t return_address) const;

  std::vector<Symbol> symbols_;  // in order of address
};

}  // namespace plugsched
