// The text of a file, whatever it is wrapped in, read a little at a time.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "framework/os/byte_source.h"

namespace plugsched {

class TextStream {
 public:
  // Sees through compression, UTF-16, a byte-order mark, trace.dat and perf.data.
  static absl::StatusOr<TextStream> Open(const std::string& path);

  // The next `size` bytes, or all that are left, without taking them. It lasts until the next call.
  std::string_view Peek(size_t size);

  // The same, taking them.
  std::string_view Take(size_t size);

  // Without its line end. One of over 64 KiB is cut to that.
  std::optional<std::string_view> NextLine();
  bool line_was_ended() const { return line_was_ended_; }

  bool from_trace_tool() const { return from_trace_tool_; }
  std::string fault() const { return source_->fault(); }

 private:
  class Rest;

  explicit TextStream(Source source) : source_(std::move(source)) {}

  absl::Status OpenThroughProgram(const std::string& path);
  Source TakeRest();
  bool Fill();

  Source source_;
  std::string buffer_;
  size_t next_ = 0;
  size_t end_ = 0;
  char line_end_ = '\n';
  bool in_long_line_ = false;
  bool line_was_ended_ = true;
  bool from_trace_tool_ = false;
};

}  // namespace plugsched
