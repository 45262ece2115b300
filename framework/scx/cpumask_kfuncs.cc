// The bpf_cpumask_ kfuncs. A search that finds nothing returns the number of CPUs.
#include <cerrno>
#include <functional>

#include "framework/bpf/function.h"
#include "framework/scx/core.h"
#include "framework/scx/interface.h"

namespace plugsched::scx {
namespace {

using bpf::Vm;

CpuSpan SourceMask(Vm& vm, Address mask) { return ReadableCpumask(vm.memory(), mask, vm.cpus()); }
Cpumask Target(Vm& vm, Address mask) { return WritableCpumask(vm.memory(), mask, vm.cpus()); }
int32_t CpuOrCount(const Vm& vm, Cpu cpu) { return cpu != kNoCpu ? cpu : vm.cpus(); }

Address MaskCreate(Vm& vm) {
  return vm.memory().AllocateForProgram(
      {.what = "a bpf_cpumask", .size = MaskBytes(vm.cpus()), .is_kernel_struct = true});
}

Address MaskAcquire(Vm& vm, Address mask) {
  vm.memory().Acquire(mask);
  return mask;
}

void MaskRelease(Vm& vm, Address mask) { vm.memory().Release(mask); }

bool TestCpu(Vm& vm, int32_t cpu, Address mask) { return SourceMask(vm, mask).Contains(cpu); }

// Returns whether the CPU was in the mask. A CPU that does not exist is ignored.
template <bool kMember>
bool AssignCpu(Vm& vm, int32_t cpu, Address mask) {
  const Cpumask target = Target(vm, mask);
  const bool was_member = target.Contains(cpu);
  if (cpu >= 0 && cpu < vm.cpus()) target.Assign(cpu, kMember);
  return was_member;
}

// Returns whether the result has any CPU.
template <class Operation>
bool Combine(Vm& vm, Address result, Address first, Address second) {
  const Cpumask target = Target(vm, result);
  const uint64_t* left = SourceMask(vm, first).raw().words;
  const uint64_t* right = SourceMask(vm, second).raw().words;
  for (size_t i = 0; i < MaskWords(vm.cpus()); ++i)
    target.words[i] = Operation()(left[i], right[i]);
  return FirstInAll(target.span()) != kNoCpu;
}

void MaskCopy(Vm& vm, Address to, Address from) { Combine<std::bit_or<>>(vm, to, from, from); }
void MaskClear(Vm& vm, Address mask) { Combine<std::bit_xor<>>(vm, mask, mask, mask); }
void MaskFill(Core& core, Address mask) {
  MaskCopy(core.vm(), mask, core.idle().all_cpus().address);
}

int32_t MaskPopulate(Core& core, Address mask, Address words, uint64_t size) {
  Vm& vm = core.vm();
  if (size < MaskBytes(vm.cpus())) return -EACCES;
  Combine<std::bit_and<>>(vm, mask, words, core.idle().all_cpus().address);
  return 0;
}

int32_t FirstInBoth(Vm& vm, Address first, Address second) {
  return CpuOrCount(vm, FirstInAll(SourceMask(vm, first), SourceMask(vm, second)));
}
int32_t FirstCpu(Vm& vm, Address mask) { return FirstInBoth(vm, mask, mask); }

int32_t FirstAbsent(Vm& vm, Address mask) {
  const CpuSpan source = SourceMask(vm, mask);
  Cpu cpu = 0;
  while (source.Contains(cpu)) ++cpu;
  return cpu;
}

int32_t AnyInBoth(Core& core, Address first, Address second) {
  Vm& vm = core.vm();
  return CpuOrCount(
      vm, core.idle().Distribute(core.CurrentCpu(), SourceMask(vm, first), SourceMask(vm, second)));
}
int32_t AnyCpu(Core& core, Address mask) { return AnyInBoth(core, mask, mask); }

bool IsSubset(Vm& vm, Address part, Address whole) {
  const uint64_t* inner = SourceMask(vm, part).raw().words;
  const uint64_t* outer = SourceMask(vm, whole).raw().words;
  return std::equal(inner, inner + MaskWords(vm.cpus()), outer,
                    [](uint64_t some, uint64_t all) { return (some & ~all) == 0; });
}

bool AreEqual(Vm& vm, Address one, Address other) {
  return IsSubset(vm, one, other) && IsSubset(vm, other, one);
}
bool Intersect(Vm& vm, Address first, Address second) {
  return FirstInBoth(vm, first, second) < vm.cpus();
}
bool IsEmpty(Vm& vm, Address mask) { return !Intersect(vm, mask, mask); }
bool IsFull(Vm& vm, Address mask) { return FirstAbsent(vm, mask) == vm.cpus(); }
int32_t MaskWeight(Vm& vm, Address mask) { return SourceMask(vm, mask).Count(); }

}  // namespace

std::vector<bpf::KernelFunction> CpumaskKfuncs(KernelVersion version) {
  using bpf::Bind;
  std::vector<bpf::KernelFunction> functions{
      Bind<MaskCreate>("bpf_cpumask_create"),
      Bind<MaskAcquire>("bpf_cpumask_acquire"),
      Bind<MaskRelease>("bpf_cpumask_release"),
      Bind<TestCpu>("bpf_cpumask_test_cpu"),
      Bind<AssignCpu<true>>("bpf_cpumask_set_cpu"),
      Bind<AssignCpu<true>>("bpf_cpumask_test_and_set_cpu"),
      Bind<AssignCpu<false>>("bpf_cpumask_clear_cpu"),
      Bind<AssignCpu<false>>("bpf_cpumask_test_and_clear_cpu"),
      Bind<Combine<std::bit_and<>>>("bpf_cpumask_and"),
      Bind<Combine<std::bit_or<>>>("bpf_cpumask_or"),
      Bind<Combine<std::bit_xor<>>>("bpf_cpumask_xor"),
      Bind<MaskCopy>("bpf_cpumask_copy"),
      Bind<MaskClear>("bpf_cpumask_clear"),
      Bind<MaskFill>("bpf_cpumask_setall"),
      Bind<FirstCpu>("bpf_cpumask_first"),
      Bind<FirstInBoth>("bpf_cpumask_first_and"),
      Bind<FirstAbsent>("bpf_cpumask_first_zero"),
      Bind<AnyCpu>("bpf_cpumask_any_distribute"),
      Bind<AnyInBoth>("bpf_cpumask_any_and_distribute"),
      Bind<IsSubset>("bpf_cpumask_subset"),
      Bind<AreEqual>("bpf_cpumask_equal"),
      Bind<Intersect>("bpf_cpumask_intersects"),
      Bind<IsEmpty>("bpf_cpumask_empty"),
      Bind<IsFull>("bpf_cpumask_full"),
      Bind<MaskWeight>("bpf_cpumask_weight")};
  if (version == KernelVersion::kLater)
    functions.push_back(Bind<MaskPopulate>("bpf_cpumask_populate"));
  return functions;
}

}  // namespace plugsched::scx
