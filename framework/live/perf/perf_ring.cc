#include "framework/live/perf/perf_ring.h"

#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <atomic>
#include <ctime>

#include "framework/live/perf/tracefs.h"
#include "framework/model/status.h"

namespace plugsched {
namespace {

template <class Plain>
Plain TakePlain(std::string_view& bytes) {
  Plain value{};
  bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(&value), sizeof(value)));
  return value;
}

}  // namespace

std::optional<PerfRecord> PerfRecord::Take(std::string_view& bytes) {
  std::string_view body = bytes;
  const auto header = TakePlain<perf_event_header>(body);
  if (header.size < sizeof(header) || header.size > bytes.size()) return std::nullopt;
  bytes.remove_prefix(header.size);
  PerfRecord record;
  if (header.type == PERF_RECORD_LOST) {
    TakePlain<uint64_t>(body);  // the event's id
    record.lost = TakePlain<int64_t>(body);
  } else if (header.type == PERF_RECORD_FORK) {
    record.child_process = TakePlain<int32_t>(body);
    record.process = TakePlain<int32_t>(body);
    record.child = TakePlain<int32_t>(body);
    record.thread = TakePlain<int32_t>(body);
    record.time = Time(TakePlain<int64_t>(body));
  } else if (header.type == PERF_RECORD_SAMPLE) {
    record.process = TakePlain<int32_t>(body);
    record.thread = TakePlain<int32_t>(body);
    record.time = Time(TakePlain<int64_t>(body));
    const auto frames = TakePlain<uint64_t>(body);
    record.stack = body.substr(0, frames * sizeof(uint64_t));
    body.remove_prefix(record.stack.size());
    const auto size = TakePlain<uint32_t>(body);
    record.raw = body.substr(0, size);
  }
  return record;
}

absl::Status PerfRing::Add(int tracepoint, const std::string& filter, Wakeup wakeup,
                           uint16_t stack_frames) {
  perf_event_attr wanted{.type = PERF_TYPE_TRACEPOINT, .size = sizeof(wanted)};
  wanted.config = tracepoint;
  wanted.sample_period = 1;
  wanted.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW;
  // The samples in a ring must all have one layout, so an unwanted stack is there, but empty.
  wanted.exclude_callchain_user = 1;
  wanted.exclude_callchain_kernel = stack_frames == 0 ? 1 : 0;
  wanted.sample_max_stack = stack_frames;
  wanted.disabled = 1;
  wanted.task =
      wakeup == Wakeup::kBatchedWithForks || wakeup == Wakeup::kImmediateWithForks ? 1 : 0;
  if (wakeup == Wakeup::kBatched || wakeup == Wakeup::kBatchedWithForks) {
    wanted.watermark = 1;
    wanted.wakeup_watermark = static_cast<uint32_t>(wake_bytes_);
  } else {
    wanted.wakeup_events = 1;
  }
  wanted.use_clockid = 1;
  wanted.clockid = CLOCK_MONOTONIC;
  Descriptor opened(syscall(SYS_perf_event_open, &wanted, -1, cpu_, -1, PERF_FLAG_FD_CLOEXEC));
  if (!opened && errno == ENODEV) return absl::NotFoundError("the CPU is offline");
  if (!opened) return TracingRefused("open a scheduler tracepoint", errno);
  const int event = *events_.emplace_back(std::move(opened));
  if (memory_ == nullptr) PS_RETURN_IF_ERROR(Map());
  if ((event != descriptor() && ioctl(event, PERF_EVENT_IOC_SET_OUTPUT, descriptor()) != 0) ||
      (!filter.empty() && ioctl(event, PERF_EVENT_IOC_SET_FILTER, filter.c_str()) != 0) ||
      ioctl(event, PERF_EVENT_IOC_ENABLE, 0) != 0) {
    return TracingRefused("set up a scheduler tracepoint", errno);
  }
  return absl::OkStatus();
}

void PerfRing::SetEnabled(size_t event, bool enabled) {
  ioctl(*events_[event], enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

// Halves the buffer until it fits within the user's limit on locked memory.
absl::Status PerfRing::Map() {
  const size_t page = sysconf(_SC_PAGESIZE);
  for (; bytes_ >= page; bytes_ /= 2) {
    const size_t length = page + bytes_;
    void* memory = mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor(), 0);
    if (memory == MAP_FAILED) continue;
    memory_ = std::shared_ptr<void>(memory, [length](void* mapped) { munmap(mapped, length); });
    return absl::OkStatus();
  }
  return TracingRefused("map a buffer for events", errno);
}

void PerfRing::Drain(std::string& bytes) {
  auto& control = *static_cast<perf_event_mmap_page*>(memory_.get());
  const char* data = static_cast<const char*>(memory_.get()) + control.data_offset;
  const auto head = std::atomic_ref(control.data_head).load(std::memory_order_acquire);
  const size_t start = control.data_tail % bytes_;
  const size_t length = head - control.data_tail;
  const size_t before_wrap = std::min(length, bytes_ - start);
  bytes.append(data + start, before_wrap).append(data, length - before_wrap);
  std::atomic_ref(control.data_tail).store(head, std::memory_order_release);
}

}  // namespace plugsched
