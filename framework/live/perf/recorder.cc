#include "framework/live/perf/recorder.h"

#include <poll.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <cstdlib>
#include <filesystem>
#include <queue>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "framework/live/command.h"
#include "framework/live/perf/event_decoder.h"
#include "framework/live/this_machine.h"
#include "framework/model/status.h"
#include "framework/model/text.h"
#include "framework/os/exit_status.h"

namespace plugsched {
namespace {

using Kind = KernelEvent::Kind;

constexpr size_t kRingBytes = size_t{4} << 20;
constexpr size_t kWakeBytes = size_t{256} << 10;

// One CPU's records. They are saved in a temporary file during the run, and read back afterwards.
class CpuLog {
 public:
  explicit CpuLog(Cpu cpu) : ring_(cpu, kRingBytes, kWakeBytes) {}

  absl::Status Start(const EventDecoder& events) {
    PS_RETURN_IF_ERROR(events.AddTracepoints(ring_));
    std::error_code ignored;
    std::string path = std::filesystem::temp_directory_path(ignored) / "plugsched-XXXXXX";
    file_ = Descriptor(mkostemp(path.data(), O_CLOEXEC));
    if (!file_)
      return BadInput("cannot write ", Printable(path), ": ", ErrorText(errno), "; set TMPDIR");
    unlink(path.c_str());
    return absl::OkStatus();
  }

  const PerfRing& ring() const { return ring_; }

  absl::Status Save() {
    ring_.Drain(bytes_);
    const int error = WriteAll(*file_, bytes_);
    bytes_.clear();
    if (error == 0) return absl::OkStatus();
    return BadInput("cannot save the events in the temporary folder: ", ErrorText(error),
                    "; set TMPDIR");
  }

  // Reads the next saved record. Its raw bytes stay valid until the next call.
  std::optional<PerfRecord> Next() {
    if (auto record = PerfRecord::Take(unread_)) return record;
    const size_t left = unread_.size();
    bytes_ = std::string(unread_);
    bytes_.resize(left + kWakeBytes);
    const ssize_t count =
        std::max<ssize_t>(0, pread(*file_, bytes_.data() + left, kWakeBytes, position_));
    position_ += count;
    unread_ = {bytes_.data(), left + count};
    return PerfRecord::Take(unread_);
  }

 private:
  PerfRing ring_;
  Descriptor file_;
  std::string bytes_;
  std::string_view unread_;
  off_t position_ = 0;
};

// Follows forks to learn which tasks belong to the command, and passes events to the listener. Of
// any other task it keeps only the timing, and hides the name, forks, execs and exit.
class TreeFilter {
 public:
  TreeFilter(const RecordingListener& listener, Recording& recording)
      : listener_(listener), recording_(recording) {}

  void Pass(const PerfRecord& record, KernelEvent event) {
    if (event.kind == Kind::kFork &&
        (record.thread == own_thread_ || members_.contains(event.task.tid))) {
      members_[event.second.tid] = kUnknownTid;
      if (recording_.tasks++ == 0) {
        root_ = event.second.tid;
        start_ = event.time;
      }
    }
    if (event.kind == Kind::kExec && members_.contains(event.second.tid))
      members_[event.task.tid] = event.task.tid;
    if (root_ == kUnknownTid) return;
    NoteProcess(record, event);
    if (event.kind >= Kind::kOther) return PassCall(event);

    const bool ours =
        members_.contains(event.kind == Kind::kFork ? event.second.tid : event.task.tid);
    if (!ours &&
        (event.kind == Kind::kFork || event.kind == Kind::kExec || event.kind == Kind::kExit))
      return;
    if (event.kind == Kind::kExec) {
      event.task.name.erase(0, event.task.name.rfind('/') + 1);
      recording_.started = true;
    }
    for (TracedTask* task : {&event.task, &event.second}) {
      if (task->tid != kIdleTid && !members_.contains(task->tid)) task->name = kOutsiderName;
    }
    if (ours) recording_.elapsed = event.time - start_;
    if (event.kind == Kind::kExit) ++exits_;
    if (event.kind == Kind::kSwitch && event.state == KernelEvent::State::kDead)
      members_.erase(event.task.tid);
    recording_.tasks_left = recording_.tasks - exits_;
    listener_.on_event(event);
  }

 private:
  void PassCall(KernelEvent event) {
    if (event.kind == Kind::kOther) return;
    const auto member = members_.find(event.kind == Kind::kKill ? event.task.tid : event.current);
    if (member == members_.end()) return;
    listener_.on_event(event);
    if (event.kind != Kind::kKill || event.second.tid == kUnknownTid) return;
    for (const auto& [thread, process] : members_) {
      event.task.tid = thread;
      if (process == member->first && thread != process) listener_.on_event(event);
    }
  }

  // Sets the event's process to the kernel's id for it. A sample gives only the process's id in our
  // PID namespace.
  void NoteProcess(const PerfRecord& record, KernelEvent& event) {
    const auto member = members_.find(event.current);
    if (member == members_.end()) return;
    event.process = member->second;
    if (event.kind == Kind::kReturn) return;  // the sample is that of the task before it
    if (record.process > 0 && record.thread == record.process)
      leaders_[record.process] = event.current;
    if (const auto leader = leaders_.find(record.process);
        leader != leaders_.end() && record.thread > 0) {
      member->second = leader->second;
    }
    event.process = member->second;
  }

  const RecordingListener& listener_;
  Recording& recording_;
  const pid_t own_thread_ = gettid();
  Tid root_ = kUnknownTid;
  Time start_{};
  int64_t exits_ = 0;
  absl::flat_hash_map<Tid, Tid> members_;    // the command's threads, each with its process
  absl::flat_hash_map<pid_t, Tid> leaders_;  // each process's kernel id, by its id in our namespace
};

absl::StatusOr<std::vector<CpuLog>> StartLogs(const EventDecoder& events) {
  std::vector<CpuLog> logs;
  for (Cpu cpu = 0; cpu < sysconf(_SC_NPROCESSORS_CONF); ++cpu) {
    CpuLog log(cpu);
    const absl::Status started = log.Start(events);
    if (absl::IsNotFound(started)) continue;
    PS_RETURN_IF_ERROR(started);
    logs.push_back(std::move(log));
  }
  return logs;
}

// A failure to save events is no reason to disturb the command, so it is reported at the end.
absl::StatusOr<int> SaveUntilExit(pid_t child, const HeldSignals& signals,
                                  std::vector<CpuLog>& logs) {
  std::vector<pollfd> watched{{signals.descriptor(), POLLIN}};
  for (const CpuLog& log : logs) watched.push_back({log.ring().descriptor(), POLLIN});
  absl::Status outcome;
  int status = 0;
  for (bool ended = false; !ended;) {
    constexpr int kPollIntervalMs = 100;
    poll(watched.data(), watched.size(), kPollIntervalMs);
    signals.ForwardTo(child);
    ended = waitpid(child, &status, WNOHANG) != 0;
    // A process makes its last context switch after its parent has learnt of its exit.
    if (ended) poll(nullptr, 0, 2);
    for (CpuLog& log : logs) outcome.Update(log.Save());
  }
  PS_RETURN_IF_ERROR(outcome);
  return ExitStatusOf(status);
}

// Decodes the records of all CPUs, and gives them to the listener in order of time.
void MergeLogs(std::vector<CpuLog>& logs, EventDecoder& events, const RecordingListener& listener,
               Recording& recording) {
  TreeFilter filter(listener, recording);
  std::vector<PerfRecord> heads(logs.size());
  using Entry = std::pair<Time, size_t>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> order;
  const auto advance = [&](size_t log) {
    while (const std::optional<PerfRecord> record = logs[log].Next()) {
      recording.lost_events += record->lost;
      if (record->lost > 0) listener.on_loss(logs[log].ring().cpu(), record->lost);
      if (record->raw.empty()) continue;
      heads[log] = *record;
      order.emplace(record->time, log);
      return;
    }
  };
  for (size_t log = 0; log < logs.size(); ++log) advance(log);
  while (!order.empty()) {
    const size_t log = order.top().second;
    order.pop();
    for (KernelEvent& event : events.Decode(heads[log], logs[log].ring().cpu()))
      filter.Pass(heads[log], std::move(event));
    advance(log);
  }
}

}  // namespace

absl::StatusOr<Recording> Record(const std::vector<std::string>& command,
                                 const RecordingListener& listener) {
  rlimit descriptors{};
  getrlimit(RLIMIT_NOFILE, &descriptors);
  RaiseDescriptorLimit();
  PS_ASSIGN_OR_RETURN(EventDecoder events, EventDecoder::Load());
  PS_ASSIGN_OR_RETURN(std::vector<CpuLog> logs, StartLogs(events));

  Recording recording;
  {
    const HeldSignals signals;
    const pid_t child = fork();
    if (child < 0) return BadInput("cannot start the command: ", ErrorText(errno));
    if (child == 0) {
      setrlimit(RLIMIT_NOFILE, &descriptors);
      ExecCommand(command);
    }
    // The recorder raises its own priority, so that a busy command cannot make the buffers
    // overflow.
    setpriority(PRIO_PROCESS, 0, kStrongestNice);
    const absl::StatusOr<int> status = SaveUntilExit(child, signals, logs);
    setpriority(PRIO_PROCESS, 0, 0);
    PS_ASSIGN_OR_RETURN(recording.exit_status, status);
  }
  MergeLogs(logs, events, listener, recording);
  recording.started = recording.started || recording.lost_events > 0;
  return recording;
}

}  // namespace plugsched
