#include "framework/live/running_kernel.h"

#include <algorithm>
#include <array>
#include <bit>

#include "framework/live/proc.h"
#include "framework/live/this_machine.h"
#include "framework/model/linux_version.h"

namespace plugsched {
namespace {

constexpr LinuxVersion kModelledByCfs{6, 1};
constexpr LinuxVersion kModelledByEevdf{6, 12};
constexpr int kCommonHz = 250;

// A length that Linux scales with the number of CPUs. The plugin's tunable and the file in debugfs
// have the same name.
struct ScaledLength {
  const char* scheduler;
  const char* name;
  int64_t one_cpu_ns;
};

// The slice is that of the kernels that do not report theirs, which are those before Linux 6.12.
constexpr std::array<ScaledLength, 4> kScaledLengths{{{"eevdf", "base_slice_ns", 750'000},
                                                      {"cfs", "latency_ns", 6'000'000},
                                                      {"cfs", "min_granularity_ns", 750'000},
                                                      {"cfs", "wakeup_granularity_ns", 1'000'000}}};

void AddLength(const ScaledLength& length, const RunningKernel& kernel, KernelModel& model) {
  constexpr int kMaxCountedCpus = 8;
  const auto counted = static_cast<unsigned>(std::clamp(kernel.online_cpus, 1, kMaxCountedCpus));
  std::string value = absl::StrCat(length.one_cpu_ns * std::bit_width(counted));
  const auto file = std::ranges::find(kernel.debugfs, length.name, &Setting::name);
  if (file != kernel.debugfs.end()) {
    value = file->value;
  } else if (kernel.slice && model.scheduler == "eevdf") {
    value = absl::StrCat(kernel.slice->count());
  } else {
    model.assumptions.push_back(absl::StrCat(length.name,
                                             " could not be read, so it is Linux's default for ",
                                             Counted(kernel.online_cpus, "CPU"), "."));
  }
  model.tunables.push_back({length.name, value});
}

std::optional<Bandwidth> ReadRealtimeLimit() {
  const auto read = [](const char* name) {
    const std::string text = Trimmed(ReadSmallFile(absl::StrCat("/proc/sys/kernel/", name)));
    return std::chrono::microseconds(ParseInteger(text).value_or(-1));
  };
  const Bandwidth limit{read("sched_rt_runtime_us"), read("sched_rt_period_us")};
  return limit.quota > Duration(0) && limit.quota <= limit.period ? std::optional(limit)
                                                                  : std::nullopt;
}

// From Linux 6.12 the fair server replaces throttling, and the sysctls do not set its budget.
void AddRealtimeLimit(const RunningKernel& kernel, LinuxVersion version, KernelModel& model) {
  constexpr Bandwidth kDefaultLimit{std::chrono::milliseconds(950), std::chrono::seconds(1)};
  model.realtime_limit = version >= kModelledByEevdf ? kDefaultLimit : kernel.realtime_limit;
  if (!model.realtime_limit) {
    model.realtime_assumption = "The model lets real-time tasks take a whole CPU.";
  } else if (model.scheduler == "cfs") {
    model.realtime_assumption = "The model throttles real-time tasks at " +
                                model.realtime_limit->Text() + ", as this kernel is set to.";
  } else {
    model.realtime_assumption = absl::StrCat(
        "The model limits real-time tasks to ", model.realtime_limit->Text(),
        " only while other tasks starve. This kernel may also throttle them on an idle CPU.");
  }
}

}  // namespace

RunningKernel DescribeRunningKernel() {
  const TracedMachine machine = ThisMachine();
  RunningKernel kernel{machine.kernel, machine.hz, machine.cpus, OwnSlice()};
  for (const ScaledLength& length : kScaledLengths) {
    // Before Linux 5.13 these were sysctls.
    for (const char* prefix : {"/sys/kernel/debug/sched/", "/proc/sys/kernel/sched_"}) {
      const std::string value = Trimmed(ReadSmallFile(absl::StrCat(prefix, length.name)));
      if (ParseInteger(value)) kernel.debugfs.push_back({length.name, value});
    }
  }
  if (ReadSmallFile("/sys/kernel/sched_ext/state").starts_with("enabled")) {
    kernel.sched_ext = Trimmed(ReadSmallFile("/sys/kernel/sched_ext/root/ops"));
    if (kernel.sched_ext.empty()) kernel.sched_ext = "unknown";
  }
  kernel.realtime_limit = ReadRealtimeLimit();
  return kernel;
}

KernelModel ModelOf(const RunningKernel& kernel) {
  const LinuxVersion version = LinuxVersionOf(kernel.release).value_or(LinuxVersion());
  const bool is_old = version < kFirstLinuxWithEevdf;
  KernelModel model{is_old ? "cfs" : "eevdf", kernel.hz.value_or(kCommonHz)};
  const LinuxVersion modelled = is_old ? kModelledByCfs : kModelledByEevdf;
  if (version != modelled) {
    model.assumptions.push_back(absl::StrCat(
        model.scheduler, " models Linux ", modelled.first, ".", modelled.second,
        ", and this kernel is ", version.first, ".", version.second, ", whose rules may differ."));
  }
  if (!kernel.sched_ext.empty()) {
    model.assumptions.push_back(absl::StrCat("The sched_ext scheduler ", Quoted(kernel.sched_ext),
                                             " is active, and ", model.scheduler,
                                             " does not model it."));
  }
  if (!kernel.hz)
    model.assumptions.emplace_back("The tick rate could not be read, so it is a guess.");
  for (const ScaledLength& length : kScaledLengths) {
    if (length.scheduler == model.scheduler) AddLength(length, kernel, model);
  }
  AddRealtimeLimit(kernel, version, model);
  return model;
}

}  // namespace plugsched
