// The watchdog, and the report of why the kernel would eject the scheduler.
#include "framework/scx/ejection.h"

#include <algorithm>

#include "framework/model/text.h"
#include "framework/scx/core.h"

namespace plugsched::scx {
namespace {

// These are the kernel's own words, which schedulers print and users search for.
const char* ReasonOf(ExitKind kind) {
  switch (kind) {
    case ExitKind::kAskedToExit: return "unregistered from BPF";
    case ExitKind::kError: return "runtime error";
    case ExitKind::kReportedError: return "scx_bpf_error";
    case ExitKind::kStall: return "runnable task stall";
  }
  return "";
}

Address NewString(bpf::Memory& memory, const std::string& text) {
  const Address address = NewKernelStruct(memory, "a string", text.size() + 1);
  std::ranges::copy(text, memory.Contents(address).begin());
  return address;
}

}  // namespace

// Returns null if no task is waiting.
const Task* Core::LongestWaiter() const {
  const Task* longest = nullptr;
  for (const auto& [pid, task] : tasks_.by_pid()) {
    if (task->waiting_since_ns &&
        (longest == nullptr || task->waiting_since_ns < longest->waiting_since_ns))
      longest = task;
  }
  return longest;
}

// Like the kernel's, this looks only twice in each timeout.
void Core::RunWatchdog() {
  const int64_t now_ns = services_.clock->now_ns;
  services_.set_timer(services_.core, kWatchdogKey, now_ns + timeout_ns_ / 2);
  const Task* task = LongestWaiter();
  if (task == nullptr) return;
  const int64_t waited_ns = WaitOf(*task);
  if (waited_ns <= timeout_ns_) {
    if (timeout_ns_ - waited_ns + 1 < timeout_ns_ / 2)
      services_.set_timer(services_.core, kOverdueKey, now_ns + timeout_ns_ - waited_ns + 1);
    return;
  }
  const std::string place =
      task->queue != nullptr ? task->queue->Name() : "the scheduler's custody";
  throw Ejection(ExitKind::kStall,
                 absl::StrCat(task->Name(), " failed to run for ",
                              FormatRoughly(Duration(waited_ns)), ", and is in ", place,
                              "; the timeout is ", FormatDuration(Duration(timeout_ns_))),
                 task->view);
}

// The task may run, or the run may end, before the watchdog next looks. That would be luck.
void Core::WarnIfOverdue() const {
  const Task* task = LongestWaiter();
  if (task == nullptr || WaitOf(*task) <= timeout_ns_) return;
  Warn(absl::StrCat(
      "a task waited for longer than ", ops_.name, "'s timeout of ",
      FormatDuration(Duration(timeout_ns_)),
      "; the kernel ejects the scheduler if its watchdog happens to look during such a wait"));
}

// Adds the hook and the source line that an exception came from.
std::string Core::Located(const std::string& message) const {
  const char* hook = failed_insertion_ ? failed_insertion_->by : caller_.name;
  const std::optional<uint32_t> site = failed_insertion_ ? failed_insertion_->site : vm_.site();
  return absl::StrCat(message, hook != nullptr ? absl::StrCat(", in ", hook) : "",
                      site ? " at " + vm_.object().SourceOf(*site) : "");
}

void Core::Report(const std::exception& error) {
  if (const auto* ejection = dynamic_cast<const Ejection*>(&error)) {
    ReportEjection(*ejection);
  } else {
    services_.fail(services_.core, Located(error.what()).c_str());
  }
}

void Core::ReportEjection(const Ejection& ejection) {
  std::string report = Located(absl::StrCat(ReasonOf(ejection.kind), ": ", ejection.what()));
  if (!options_.ejection_doubt.empty()) absl::StrAppend(&report, "; but ", options_.ejection_doubt);
  failed_insertion_.reset();
  // The run is over, so these hooks matter only for what they print.
  if (WantsLog()) {
    try {
      RunExitHooks(ejection);
    } catch (const std::exception& second) {
      Log(Located(absl::StrCat("while it was being ejected: ", second.what())));
    }
  }
  services_.eject(services_.core, ejection.task, report.c_str());
}

void Core::RunExitHooks(const Ejection& ejection) {
  bpf::Memory& memory = vm_.memory();
  const Address info = Arguments({.exit_kind = static_cast<uint64_t>(ejection.kind),
                                  .exit_code = ejection.code,
                                  .reason = NewString(memory, ReasonOf(ejection.kind)),
                                  .message = NewString(memory, ejection.what()),
                                  .dump = NewString(memory, ""),
                                  .at_ns = NowNs()});
  if (ejection.kind != ExitKind::kAskedToExit) {
    Call(Hook::kDump, nullptr, {info});
    for (const CpuState& cpu : cpus_)
      Call(Hook::kDumpCpu, nullptr, {info, static_cast<uint64_t>(cpu.id), cpu.is_idle ? 1U : 0U});
    for (const auto& [pid, task] : tasks_.by_pid()) {
      if (!task->is_queued() || ops_[Hook::kDumpTask] == nullptr) continue;
      Log(absl::StrCat("ops.dump_task for ", task->Name(), ":"));
      Call(Hook::kDumpTask, task, {info, task->address});
    }
  }
  Call(Hook::kExit, nullptr, {info});
}

}  // namespace plugsched::scx
