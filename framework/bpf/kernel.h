// What a BPF object needs from the kernel that it runs in. KernelInterface is what the loader links
// an object against, and Kernel is what a running program reaches.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "framework/bpf/memory.h"

namespace plugsched::bpf {

class Vm;

// A helper, which programs call by number, or a kfunc, which they call by name. See function.h.
struct KernelFunction {
  std::string_view name;
  int parameters = 0;
  uint64_t (*call)(Vm& vm, const uint64_t* arguments) = nullptr;
};

// The interpreter skips a call of this function, which stands for all that have no effect.
inline uint64_t ReturnZero(Vm& /*vm*/, const uint64_t* /*arguments*/) { return 0; }

// A member of a kernel struct. The model gives each scalar 8 bytes, so a load of any width works.
struct KernelField {
  std::string_view owner;  // the struct's name
  std::string_view name;
  size_t offset = 0;
};

struct KernelEnumerator {
  std::string_view name;
  uint64_t value = 0;
};

// Whatever is not listed here does not exist, as far as a program can tell.
struct KernelInterface {
  std::vector<KernelFunction> functions;  // helpers go by their names too, such as bpf_loop
  std::vector<KernelField> fields;
  std::vector<KernelEnumerator> enumerators;
  std::vector<std::string_view> types;      // those that exist, besides the owners of `fields`
  std::vector<std::string_view> variables;  // kernel symbols and CONFIG_ options
};

class Kernel {
 public:
  virtual int64_t NowNs() const = 0;
  virtual int CurrentCpu() const = 0;
  virtual uint64_t Random() = 0;

  // Receives one line from bpf_printk. The line is made only if WantsLog is true.
  virtual bool WantsLog() const = 0;
  virtual void Log(const std::string& line) = 0;

  // A program has used something that is not modelled, such as "task_struct.mm", and has got 0.
  // This is called once for each place in the code.
  virtual void OnUnmodelled(const std::string& name) = 0;

  // The kernel must call Timers::Fire at that time. A later call for the timer replaces this one.
  virtual void SetTimer(Address timer, int64_t due_ns) = 0;
  virtual void CancelTimer(Address timer) = 0;

  // The address of one CPU's copy of a variable of KernelInterface, or 0 if it has only one copy.
  virtual Address PerCpuAddress(std::string_view variable, int cpu) = 0;

 protected:
  ~Kernel() = default;
};

}  // namespace plugsched::bpf
