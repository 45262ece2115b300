// The layout of the kernel's scheduler tracepoints.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "framework/os/descriptor.h"

namespace plugsched {

// Where a value lies in an event's raw bytes. One that this kernel lacks reads as 0, or as empty.
struct TraceField {
  size_t offset = 0;
  size_t size = 0;
  bool indirect = false;  // it holds the place and length of a string

  int64_t NumberIn(std::string_view raw) const;
  std::string_view TextIn(std::string_view raw) const;
};

struct Tracepoint {
  int id = 0;
  std::map<std::string, TraceField> fields;

  TraceField operator[](const std::string& name) const;
};

class Tracefs {
 public:
  // If tracefs is not mounted, this mounts it where no other process can see it.
  static absl::StatusOr<Tracefs> Open();

  absl::StatusOr<Tracepoint> Find(const std::string& event,
                                  const std::string& family = "sched") const;

 private:
  Descriptor root_;
};

// `format` is the text of an event's file of that name.
Tracepoint ParseTracepoint(const std::string& format);

// The error for a refusal by the kernel, which says what is needed.
absl::Status TracingRefused(const std::string& what, int error);

}  // namespace plugsched
