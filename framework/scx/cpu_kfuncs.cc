// The kfuncs that ask about CPUs, find idle ones and kick them.
#include <cerrno>

#include "absl/container/fixed_array.h"
#include "framework/bpf/function.h"
#include "framework/scx/core.h"
#include "framework/scx/interface.h"

namespace plugsched::scx {
namespace {

int32_t CpuOrBusy(Cpu cpu) { return cpu != kNoCpu ? cpu : -EBUSY; }

CpuSpan MaskAt(Core& core, Address mask) {
  return ReadableCpumask(core.vm().memory(), mask, core.vm().cpus());
}

IdleCpus& TrackedIdleCpus(Core& core) {
  if (!core.tracks_idle_cpus()) {
    Eject(
        "it asked for idle CPUs, but ops.update_idle without SCX_OPS_KEEP_BUILTIN_IDLE turns the "
        "kernel's tracking off");
  }
  return core.idle();
}

// The kernel tracks idle CPUs either for the machine or for each node, and not both ways.
void CheckTrackedForMachine(const Core& core) {
  if (core.HasFlag(kOpsIdlePerNode))
    Eject("it asked for idle CPUs without a node, but sets SCX_OPS_BUILTIN_IDLE_PER_NODE");
}

void CheckTrackedForNode(Core& core, int32_t node) {
  if (!core.HasFlag(kOpsIdlePerNode))
    Eject("it asked for a node's idle CPUs, but does not set SCX_OPS_BUILTIN_IDLE_PER_NODE");
  if (node < 0 || node >= core.idle().node_count())
    Eject("it named node ", node, ", which does not exist");
}

Cpu SelectWithin(Core& core, CpuSpan allowed, int32_t previous, uint64_t wake_flags,
                 uint64_t flags) {
  constexpr unsigned kLaterContexts =
      kInSelectCpu | kInEnqueue | kInUnlockedCode | kInSleepableCode;
  core.Require(core.version() == KernelVersion::kLater ? kLaterContexts : unsigned{kInSelectCpu},
               "use the default selection of a CPU");
  TrackedIdleCpus(core);
  return core.SelectIdleCpu(allowed, core.CheckedCpu(previous).id, wake_flags, flags);
}

[[gnu::flatten]] int32_t SelectCpuDefault(Core& core, Task& task, int32_t previous,
                                          uint64_t wake_flags, Address is_idle) {
  const Cpu cpu = SelectWithin(core, task.allowed.span(), previous, wake_flags, 0);
  core.vm().memory().Store(is_idle, cpu != kNoCpu);
  return cpu != kNoCpu ? cpu : previous;
}

[[gnu::flatten]] int32_t SelectCpuAnd(Core& core, Task& task, int32_t previous, uint64_t wake_flags,
                                      Address mask, uint64_t flags) {
  const int cpus = core.vm().cpus();
  const uint64_t* given = MaskAt(core, mask).raw().words;
  // Machines of up to 1,024 CPUs need no allocation.
  absl::FixedArray<uint64_t, MaskWords(1024)> both(MaskWords(cpus));
  for (size_t i = 0; i < both.size(); ++i) both[i] = task.allowed.words[i] & given[i];
  return CpuOrBusy(SelectWithin(core, CpuSpan({cpus, both.data()}), previous, wake_flags, flags));
}

bool ClaimCpu(Core& core, int32_t cpu) {
  return TrackedIdleCpus(core).Claim(core.CheckedCpu(cpu).id);
}

int32_t PickIdle(Core& core, Address mask, uint64_t flags) {
  CheckTrackedForMachine(core);
  return CpuOrBusy(
      TrackedIdleCpus(core).Pick(core.CurrentCpu(), MaskAt(core, mask), kAnyNode, flags));
}

int32_t PickIdleInNode(Core& core, Address mask, int32_t node, uint64_t flags) {
  CheckTrackedForNode(core, node);
  return CpuOrBusy(TrackedIdleCpus(core).Pick(core.CurrentCpu(), MaskAt(core, mask), node, flags));
}

int32_t PickAny(Core& core, Address mask, uint64_t flags) {
  const int32_t idle = core.tracks_idle_cpus() ? PickIdle(core, mask, flags) : -EBUSY;
  return idle >= 0 ? idle
                   : CpuOrBusy(core.idle().Distribute(core.CurrentCpu(), MaskAt(core, mask)));
}

int32_t PickAnyInNode(Core& core, Address mask, int32_t node, uint64_t flags) {
  if (const int32_t idle = PickIdleInNode(core, mask, node, flags); idle >= 0) return idle;
  const CpuSpan scope = core.idle().CpusOfNode((flags & kPickIdleInNode) != 0 ? node : kAnyNode);
  return CpuOrBusy(core.idle().Distribute(core.CurrentCpu(), MaskAt(core, mask), scope));
}

template <Cpumask IdleCpus::Masks::* kMask>
Address IdleMask(Core& core) {
  CheckTrackedForMachine(core);
  return (TrackedIdleCpus(core).masks().*kMask).address;
}

template <Cpumask IdleCpus::Masks::* kMask>
Address IdleMaskOfNode(Core& core, int32_t node) {
  CheckTrackedForNode(core, node);
  return (TrackedIdleCpus(core).masks(node).*kMask).address;
}

Address AllCpus(Core& core) { return core.idle().all_cpus().address; }
int32_t CpuCount(Core& core) { return core.vm().cpus(); }
int32_t NodeCount(Core& core) { return core.idle().node_count(); }
int64_t Now(Core& core) { return core.NowNs(); }
int64_t Jiffies(Core& core) {
  return core.services().clock->ticks +
         core.services().clock->hz * (Core::kBootTimeNs / 1'000'000'000);
}

const ps_cpu& TopologyOf(Core& core, int32_t cpu) {
  return *core.services().cpus[core.CheckedCpu(cpu).id];
}
int32_t NodeOfCpu(Core& core, int32_t cpu) { return TopologyOf(core, cpu).node; }
int32_t NodeHere(Core& core) { return NodeOfCpu(core, core.CurrentCpu()); }
int32_t CapacityOfCpu(Core& core, int32_t cpu) { return TopologyOf(core, cpu).capacity; }

// Frequency is not modelled, so every CPU runs at its full performance, whatever the target.
uint32_t PerformanceOfCpu(Core& core, int32_t cpu) {
  core.CheckedCpu(cpu);
  return kFullPerformance;
}

void SetPerformance(Core& core, int32_t cpu, uint32_t target) {
  core.CheckedCpu(cpu);
  if (target > kFullPerformance)
    Eject("it set the performance target ", target, ", which is above ", kFullPerformance);
}

void KickCpu(Core& core, int32_t cpu, uint64_t flags) { core.Kick(core.CheckedCpu(cpu), flags); }
Address RunQueue(Core& core, int32_t cpu) { return core.RunQueueOf(core.CheckedCpu(cpu)); }

}  // namespace

std::vector<bpf::KernelFunction> CpuKfuncs(KernelVersion version) {
  using bpf::Bind;
  using Masks = IdleCpus::Masks;
  std::vector<bpf::KernelFunction> functions{
      Bind<SelectCpuDefault>("scx_bpf_select_cpu_dfl"),
      Bind<ClaimCpu>("scx_bpf_test_and_clear_cpu_idle"),
      Bind<PickIdle>("scx_bpf_pick_idle_cpu"),
      Bind<PickAny>("scx_bpf_pick_any_cpu"),
      Bind<IdleMask<&Masks::cpus>>("scx_bpf_get_idle_cpumask"),
      Bind<IdleMask<&Masks::cores>>("scx_bpf_get_idle_smtmask"),
      Bind<AllCpus>("scx_bpf_get_possible_cpumask"),
      Bind<AllCpus>("scx_bpf_get_online_cpumask"),
      bpf::WithoutEffect("scx_bpf_put_cpumask", 1),
      bpf::WithoutEffect("scx_bpf_put_idle_cpumask", 1),
      Bind<CpuCount>("scx_bpf_nr_cpu_ids"),
      Bind<Jiffies>("bpf_jiffies64"),
      Bind<NodeHere>("bpf_get_numa_node_id"),
      Bind<CapacityOfCpu>("scx_bpf_cpuperf_cap"),
      Bind<PerformanceOfCpu>("scx_bpf_cpuperf_cur"),
      Bind<SetPerformance>("scx_bpf_cpuperf_set"),
      Bind<KickCpu>("scx_bpf_kick_cpu"),
      Bind<RunQueue>("scx_bpf_cpu_rq")};
  if (version == KernelVersion::kLater) {
    functions.insert(functions.end(),
                     {Bind<SelectCpuAnd>("scx_bpf_select_cpu_and"),
                      Bind<PickIdleInNode>("scx_bpf_pick_idle_cpu_node"),
                      Bind<PickAnyInNode>("scx_bpf_pick_any_cpu_node"),
                      Bind<IdleMaskOfNode<&Masks::cpus>>("scx_bpf_get_idle_cpumask_node"),
                      Bind<IdleMaskOfNode<&Masks::cores>>("scx_bpf_get_idle_smtmask_node"),
                      Bind<NodeOfCpu>("scx_bpf_cpu_node"), Bind<NodeCount>("scx_bpf_nr_node_ids"),
                      Bind<Now>("scx_bpf_now")});
  }
  return functions;
}

}  // namespace plugsched::scx
