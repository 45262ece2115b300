// Allocates plain values in memory that a process shares with the children that it forks later. The
// values start as zero bytes.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <memory>
#include <new>

namespace plugsched {

template <class Plain>
std::shared_ptr<Plain> MapShared(size_t count = 1) {
  const size_t bytes = count * sizeof(Plain);
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  return {static_cast<Plain*>(memory), [bytes](Plain* mapped) { munmap(mapped, bytes); }};
}

}  // namespace plugsched
