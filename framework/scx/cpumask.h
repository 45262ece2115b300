// CPU masks that lie in a scheduler's memory.
#pragma once

#include <bit>
#include <cstdint>

#include "framework/bpf/memory.h"
#include "plugsched/sdk/cpu_set.h"

namespace plugsched::scx {

using sdk::Cpu;
using sdk::CpuSpan;
using sdk::kNoCpu;

constexpr size_t MaskWords(int cpus) { return static_cast<uint32_t>(cpus + 63) / 64; }
constexpr size_t MaskBytes(int cpus) { return MaskWords(cpus) * sizeof(uint64_t); }

// A mask that may be changed. It does not own its words.
struct Cpumask {
  bpf::Address address = 0;
  uint64_t* words = nullptr;
  int cpus = 0;

  CpuSpan span() const { return CpuSpan({cpus, words}); }
  bool Contains(Cpu cpu) const { return span().Contains(cpu); }
  void Assign(Cpu cpu, bool member) const {
    const uint64_t bit = uint64_t{1} << (cpu & 63);
    uint64_t& word = words[cpu >> 6];
    word = member ? word | bit : word & ~bit;
  }
};

// Allocates an empty mask that schedulers may only read.
Cpumask NewKernelCpumask(bpf::Memory& memory, int cpus);

[[noreturn]] void RefuseUnalignedMask();

// These check a pointer that a scheduler has passed. Its bits past the last CPU may be set.
inline CpuSpan ReadableCpumask(const bpf::Memory& memory, bpf::Address address, int cpus) {
  const uint8_t* bytes = memory.Readable(address, MaskBytes(cpus)).data();
  if (address % sizeof(uint64_t) != 0) RefuseUnalignedMask();
  return CpuSpan({cpus, reinterpret_cast<const uint64_t*>(bytes)});
}
Cpumask WritableCpumask(const bpf::Memory& memory, bpf::Address address, int cpus);

// The CPUs from `begin` up to, but not including, `end`.
struct CpuRange {
  Cpu begin = 0;
  Cpu end = 0;
};

// The first CPU of the range that is in all the masks, or kNoCpu.
template <class... Spans>
Cpu FirstInRange(CpuRange range, Spans... masks) {
  if (range.begin >= range.end) return kNoCpu;
  size_t word = static_cast<uint32_t>(range.begin) / 64;
  const size_t last_word = static_cast<uint32_t>(range.end - 1) / 64;
  uint64_t shared = (masks.raw().words[word] & ...) & UINT64_MAX << (range.begin & 63);
  while (shared == 0) {
    if (++word > last_word) return kNoCpu;
    shared = (masks.raw().words[word] & ...);
  }
  const Cpu cpu = static_cast<Cpu>(word * 64) + std::countr_zero(shared);
  return cpu < range.end ? cpu : kNoCpu;
}

// The first CPU that is in all the masks, or kNoCpu.
template <class... Spans>
Cpu FirstInAll(CpuSpan first, Spans... others) {
  return FirstInRange({0, first.raw().cpu_count}, first, others...);
}

}  // namespace plugsched::scx
