#include "framework/live/perf/cpu_logs.h"

#include <cstdlib>
#include <filesystem>
#include <queue>
#include <utility>

#include "framework/live/live_driver.h"
#include "framework/model/status.h"
#include "framework/model/text.h"

namespace plugsched {
namespace {

constexpr size_t kRingBytes = size_t{4} << 20;
constexpr size_t kBatchBytes = size_t{256} << 10;

absl::StatusOr<Descriptor> TemporaryFile() {
  std::error_code ignored;
  std::string path = std::filesystem::temp_directory_path(ignored) / "plugsched-XXXXXX";
  Descriptor file(mkostemp(path.data(), O_CLOEXEC));
  if (!file)
    return BadInput("cannot write ", Printable(path), ": ", ErrorText(errno), "; set TMPDIR");
  unlink(path.c_str());
  return file;
}

// Reads one CPU's records from its file.
class LogReader {
 public:
  explicit LogReader(int file) : file_(file) {}

  // The record's bytes stay valid until the next call.
  std::optional<PerfRecord> Next() {
    if (auto record = PerfRecord::Take(unread_)) return record;
    const size_t left = unread_.size();
    bytes_ = std::string(unread_);
    bytes_.resize(left + kBatchBytes);
    const ssize_t count =
        std::max<ssize_t>(0, pread(file_, bytes_.data() + left, kBatchBytes, position_));
    position_ += count;
    unread_ = {bytes_.data(), left + count};
    return PerfRecord::Take(unread_);
  }

 private:
  int file_;
  std::string bytes_;
  std::string_view unread_;
  off_t position_ = 0;
};

}  // namespace

absl::StatusOr<CpuLogs> CpuLogs::Start(const EventDecoder& decoder) {
  CpuLogs logs;
  for (Cpu cpu = 0; cpu < sysconf(_SC_NPROCESSORS_CONF); ++cpu) {
    PerfRing ring(cpu, kRingBytes, kBatchBytes);
    const absl::Status added = decoder.AddTracepoints(ring);
    if (absl::IsNotFound(added)) continue;
    PS_RETURN_IF_ERROR(added);
    DetailGovernor governor;
    PS_RETURN_IF_ERROR(governor.AddTracepoints(decoder, ring));
    PS_ASSIGN_OR_RETURN(Descriptor file, TemporaryFile());
    logs.rings_.push_back(std::move(ring));
    logs.logs_.push_back({cpu, std::move(file), governor});
  }
  return logs;
}

std::vector<int> CpuLogs::Descriptors() const {
  std::vector<int> descriptors(rings_.size());
  std::ranges::transform(rings_, descriptors.begin(), &PerfRing::descriptor);
  return descriptors;
}

int64_t CpuLogs::BriefSwitches() const {
  int64_t count = 0;
  for (const Log& log : logs_) count += log.governor.brief_switches();
  return count;
}

absl::Status CpuLogs::Save(const EventDecoder& decoder,
                           const std::function<void(std::string_view)>& inspect) {
  for (size_t i = 0; i < rings_.size(); ++i) {
    bytes_.clear();
    rings_[i].Drain(bytes_);
    logs_[i].governor.Adjust(decoder, bytes_, MonotonicNow(), rings_[i]);
    inspect(bytes_);
    if (const int error = WriteAll(*logs_[i].file, bytes_); error != 0) {
      return BadInput("cannot save the events in the temporary folder: ", ErrorText(error),
                      "; set TMPDIR");
    }
  }
  return absl::OkStatus();
}

void CpuLogs::ForEach(Time start, Time end,
                      const std::function<void(const PerfRecord&, Cpu)>& visit) const {
  std::vector<LogReader> readers;
  readers.reserve(logs_.size());
  for (const Log& log : logs_) readers.emplace_back(*log.file);
  std::vector<PerfRecord> heads(logs_.size());
  using Entry = std::pair<Time, size_t>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> order;
  const auto advance = [&](size_t log) {
    while (const std::optional<PerfRecord> record = readers[log].Next()) {
      // A count of lost records has no time. It follows the CPU's last record before the gap.
      if (record->lost > 0) visit(*record, logs_[log].cpu);
      if (record->time < start || (record->raw.empty() && record->child <= 0)) continue;
      heads[log] = *record;
      if (record->time <= end) order.emplace(record->time, log);
      return;
    }
  };
  for (size_t log = 0; log < logs_.size(); ++log) advance(log);
  while (!order.empty()) {
    const size_t log = order.top().second;
    order.pop();
    visit(heads[log], logs_[log].cpu);
    advance(log);
  }
}

}  // namespace plugsched
