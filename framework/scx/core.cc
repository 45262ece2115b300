// Start-up, the calls of hooks, and what the core offers the virtual machine.
#include "framework/scx/core.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "framework/model/text.h"
#include "framework/scx/interface.h"

namespace plugsched::scx {
namespace {

constexpr size_t kDefaultBatch = 32;
constexpr size_t kMaxBatch = 1 << 20;
constexpr uint64_t kMaxTimeoutMs = 30'000;
constexpr int kRealtimeStandInPid = 2;

// scx's headers put a program here in every scheduler, to learn how the kernel counts in
// migration_disabled. That field is always 0 here, so the answer does not matter.
constexpr std::string_view kKernelProbeSection = "fentry/bpf_scx_reg";

}  // namespace

Core::Core(const ps_services& services, const bpf::Object& object, const Ops& ops,
           KernelVersion version, const CoreOptions& options)
    : services_(services),
      ops_(ops),
      version_(version),
      options_(options),
      vm_(object, *this, services.cpu_count, options.limits),
      tasks_(vm_.memory(), services.cpu_count),
      idle_(vm_.memory(), services),
      global_queues_(idle_.node_count(), DispatchQueue(kDsqGlobal)),
      arguments_(NewKernelStruct(vm_.memory(), "a hook's arguments", sizeof(HookArguments))),
      preempt_count_(NewKernelStruct(vm_.memory(), "the preempt count", sizeof(uint64_t))) {
  for (Cpu cpu = 0; cpu < services.cpu_count; ++cpu) cpus_.emplace_back(cpu);
  tasks_.Start();
  SetKernelVariables(vm_, services);
  vm_.set_setting_up(true);
}

int64_t Core::RunSyscallProgram(const bpf::Program& program, Address argument, Cpu cpu) {
  here_ = cpu;
  waker_ = &tasks_.loader();
  caller_ = {program.name.c_str(), kInSleepableCode};
  const uint64_t result = vm_.Call(bpf::AddressOf(bpf::kCodeRegion) + program.entry, {argument});
  caller_ = {};
  return static_cast<int32_t>(result);
}

uint64_t Core::OpsMember(std::string_view name) const {
  const bpf::Btf& btf = vm_.object().btf;
  const auto member = btf.FindMember(btf.Resolve(ops_.variable->type), name);
  if (!member || !btf.Resolve(member->type).IsScalar()) return 0;
  return vm_.memory().LoadInteger(ops_.variable->address + member->offset,
                                  btf.Resolve(member->type).size);
}

void Core::CheckOps() {
  flags_ |= OpsMember("flags");
  uint64_t unknown = flags_;
  for (const auto& [name, flag] : OpsFlagsOf(version_)) unknown &= ~flag;
  if (unknown != 0)
    Warn(absl::StrFormat("%s sets the flags %#x in its ops, which are not modelled", ops_.name,
                         unknown));
  if (HasFlag(kOpsEnqLast) && ops_[Hook::kEnqueue] == nullptr)
    Eject("it sets SCX_OPS_ENQ_LAST, but has no ops.enqueue");
  if (HasFlag(kOpsSwitchPartial)) {
    Warn(ops_.name +
         " sets SCX_OPS_SWITCH_PARTIAL to schedule only SCHED_EXT tasks; here every "
         "task that is not real-time counts as one");
  }
  const uint64_t batch = OpsMember("dispatch_max_batch");
  max_batch_ = batch != 0 ? std::min<size_t>(batch, kMaxBatch) : kDefaultBatch;
  const uint64_t timeout_ms = OpsMember("timeout_ms");
  if (timeout_ms > kMaxTimeoutMs) Eject("its timeout_ms is above the limit of ", kMaxTimeoutMs);
  timeout_ns_ = static_cast<int64_t>(timeout_ms != 0 ? timeout_ms : kMaxTimeoutMs) * 1'000'000;
}

void Core::WarnOfWhatNeverRuns() const {
  std::vector<std::string> names;
  for (const std::string& hook : ops_.unknown_hooks) {
    if (!IsHarmless(hook)) names.push_back("the hook " + hook);
  }
  for (const bpf::Program& program : vm_.object().programs) {
    if (program.IsOfType("struct_ops") || program.IsOfType("syscall") || program.IsOptional() ||
        program.section == kKernelProbeSection || IsHarmless(program.name))
      continue;
    names.push_back(
        absl::StrCat("the program ", Printable(program.name), " for ", Printable(program.section)));
  }
  if (names.empty()) return;
  Warn(absl::StrCat(ops_.name,
                    " has code that is not modelled and never runs: ", absl::StrJoin(names, ", ")));
}

void Core::Init() {
  WarnOfWhatNeverRuns();
  if (services_.has_realtime_limit != 0) {
    Warn(
        "Linux 6.12 does not apply its real-time limit for the sake of a sched_ext scheduler's "
        "tasks, which can starve there; here `realtime_limit` is applied");
  }
  CheckOps();
  here_ = 0;
  waker_ = &tasks_.loader();
  CallChecked(Hook::kInit, nullptr, {});
}

void Core::FinishSetUp() {
  vm_.set_setting_up(false);
  // On a real machine every CPU soon runs something and goes idle again. Some schedulers, such as
  // lavd, count a CPU as busy until then.
  waker_ = nullptr;
  for (here_ = 0; here_ < std::ssize(cpus_); ++here_)
    Call(Hook::kUpdateIdle, nullptr, {static_cast<uint64_t>(here_), 1});
  here_ = 0;
  RunWatchdog();
}

// If such a hook fails while the scheduler is being attached, the kernel gives the scheduler up.
// Later, it refuses a task's `request` instead, and a workload has no way to go on from that.
void Core::CallChecked(Hook hook, Task* subject, std::initializer_list<uint64_t> arguments,
                       const char* request) {
  const auto error = static_cast<int32_t>(Call(hook, subject, arguments));
  if (error == 0) return;
  const std::string failure = absl::StrCat(InfoOf(hook).name, " failed with the error ", error,
                                           subject != nullptr ? " for " + subject->Name() : "");
  if (request == nullptr) Eject(failure);
  throw bpf::Fault(failure, ", so the kernel would refuse the ", request,
                   ", which is not modelled");
}

Address Core::Arguments(const HookArguments& arguments) {
  StructAt<HookArguments>(vm_.memory(), arguments_) = arguments;
  return arguments_;
}

void Core::Timer(uint64_t key) {
  if (key == kWatchdogKey) {
    RunWatchdog();
  } else if (key == kOverdueKey) {
    WarnIfOverdue();
  } else if (key < kFirstFollowUpKey + cpus_.size()) {
    FollowUp(cpus_[key - kFirstFollowUpKey]);
  } else {
    here_ = vm_.timers().CpuOf(key);
    interrupt_ = kInSoftInterrupt;
    caller_ = {"a timer's callback", kInUnlockedCode};
    vm_.timers().Fire(key);
    caller_ = {};
  }
}

[[gnu::noinline]] void Core::RefuseCpu(int32_t cpu) {
  Eject("it named CPU ", cpu, ", which does not exist");
}

Task& Core::TaskOn(CpuState& cpu) {
  if (cpu.current != nullptr) return *cpu.current;
  if (!cpu.runs_idle_task) return RealtimeStandIn(cpu);
  if (cpu.idle_task == nullptr) {
    cpu.idle_task = &tasks_.AddStandIn(absl::StrCat("swapper/", cpu.id), 0, cpu.id);
    cpu.idle_task->fields->flags = kProcessIdle | kProcessKernelThread;
  }
  return *cpu.idle_task;
}

// The ABI does not say which real-time task has a CPU.
Task& Core::RealtimeStandIn(CpuState& cpu) {
  if (cpu.realtime_task == nullptr) {
    cpu.realtime_task = &tasks_.AddStandIn("realtime", kRealtimeStandInPid, cpu.id);
    cpu.realtime_task->fields->policy = kLinuxFifoPolicy;
    cpu.realtime_task->fields->prio = 0;
  }
  return *cpu.realtime_task;
}

// A scheduler cannot keep this pointer from one hook to the next, so the struct is filled in here.
Address Core::RunQueueOf(CpuState& cpu) {
  if (cpu.rq == 0) cpu.rq = NewKernelStruct(vm_.memory(), "a run queue", sizeof(RqStruct));
  const int64_t busy_ns = cpu.busy_ns + (cpu.is_idle ? 0 : NowNs() - cpu.busy_since_ns);
  const int64_t capacity = services_.cpus[cpu.id]->capacity;
  StructAt<RqStruct>(vm_.memory(), cpu.rq) = {
      .curr = TaskOn(cpu).address,
      .cpu = cpu.id,
      .clock = NowNs(),
      .clock_pelt = kBootTimeNs + busy_ns * capacity / PS_FULL_CAPACITY};
  return cpu.rq;
}

Address Core::PerCpuAddress(std::string_view variable, int cpu) {
  bpf::Memory& memory = vm_.memory();
  CpuState& state = cpus_[cpu];
  if (variable == "runqueues") return RunQueueOf(state);
  if (variable == "__preempt_count") {
    StructAt<uint64_t>(memory, preempt_count_) = cpu == here_ ? interrupt_ : 0;
    return preempt_count_;
  }
  if (variable != "sd_llc_id") return 0;
  if (state.cache_id == 0) {
    // The kernel names a cache by its first CPU.
    state.cache_id = NewKernelStruct(memory, "sd_llc_id", sizeof(int64_t));
    StructAt<int64_t>(memory, state.cache_id) =
        idle_.CpusOfCache(services_.cpus[cpu]->cache).First();
  }
  return state.cache_id;
}

void Core::SetTimer(Address timer, int64_t due_ns) {
  services_.set_timer(services_.core, timer, due_ns - kBootTimeNs);
}

bool Core::IsHarmless(std::string_view name) const {
  return std::ranges::count(options_.harmless, name) > 0;
}

void Core::OnUnmodelled(const std::string& name) {
  if (IsHarmless(name)) return;
  Warn(Located(absl::StrCat(ops_.name, " reads ", name, ", which is not modelled and gives 0")));
}

}  // namespace plugsched::scx
