#include "framework/scx/cpumask.h"

#include "framework/scx/kernel_structs.h"

namespace plugsched::scx {

void RefuseUnalignedMask() {
  throw bpf::Fault("a stray pointer: it passed a CPU mask that is not aligned");
}

Cpumask NewKernelCpumask(bpf::Memory& memory, int cpus) {
  const Address address = NewKernelStruct(memory, "one of the kernel's CPU masks", MaskBytes(cpus));
  return {address, &StructAt<uint64_t>(memory, address), cpus};
}

Cpumask WritableCpumask(const bpf::Memory& memory, Address address, int cpus) {
  uint8_t* bytes = memory.Writable(address, MaskBytes(cpus)).data();
  if (address % sizeof(uint64_t) != 0) RefuseUnalignedMask();
  return {address, reinterpret_cast<uint64_t*>(bytes), cpus};
}

}  // namespace plugsched::scx
