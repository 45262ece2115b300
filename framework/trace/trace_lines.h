// The lines of a trace in any text format. It numbers them, removes colour codes, and counts the
// lines that a reader finds damaged.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "framework/os/text_stream.h"
#include "framework/trace/trace_notes.h"

namespace plugsched {

class TraceLines {
 public:
  // `file` is the name that errors give.
  TraceLines(TextStream& text, const std::string& file, TraceNotes& notes)
      : text_(text), file_(file), notes_(notes) {}

  // Returns the next line. While the reader has found no event, it gives up at a limit, so that
  // endless input that is no trace does not hang the program.
  std::optional<std::string_view> Next(bool found_event);

  // False if the line is incomplete, so that its last number may have lost digits.
  bool was_ended() const { return text_.line_was_ended(); }

  int64_t number() const { return number_; }

  void CountDamage();
  void CountDamagedEvent();  // for a damaged line that names a scheduler event

  absl::Status ErrorHere(const std::string& message) const;
  absl::Status ErrorInFile(const std::string& message) const;

 private:
  TextStream& text_;
  const std::string& file_;
  TraceNotes& notes_;
  int64_t number_ = 0;
  size_t bytes_ = 0;
  std::string plain_;
};

// Removes the colour codes that grep, git and less leave in saved output. The result may point into
// `store`.
std::string_view WithoutColour(std::string_view text, std::string& store);

}  // namespace plugsched
