#include "framework/os/text_stream.h"

#include <algorithm>
#include <filesystem>
#include <vector>

#include "absl/strings/str_replace.h"
#include "framework/model/status.h"
#include "framework/model/text.h"
#include "framework/os/decompression.h"

namespace plugsched {
namespace {

constexpr size_t kHead = 4096;
constexpr size_t kBlockBytes = size_t{1} << 18;
constexpr size_t kLongestLine = size_t{1} << 16;
constexpr size_t kMaxSkipped = size_t{64} << 20;  // NextLine gives up on a line as long as this
constexpr size_t kMaxTemporaryCopy = size_t{1} << 30;

// The command that prints a binary trace as text, given the trace's path as one more argument.
// It is empty if `head` is not the start of a binary trace.
std::vector<std::string> TraceToolFor(std::string_view head) {
  if (head.starts_with("\x17\x08\x44tracing"))
    return {"trace-cmd", "report", "-l", "-t", "-N", "-i"};
  if (!head.starts_with("PERFILE2")) return {};
  return {"perf",
          "script",
          "--header",
          "--ns",
          "--show-lost-events",
          "-F",
          "comm,pid,tid,cpu,time,event,trace",
          "-i"};
}

// trace-cmd prints the name of the traced kernel only in a run of its own. `path` and `input` are
// those of the run that prints the events.
std::string UnameInTraceDat(const std::string& path, const Descriptor& input) {
  absl::StatusOr<Source> output =
      ProgramSource({"trace-cmd", "report", "--uname", "-i", path}, input);
  if (!output.ok()) return "";
  TextStream text(*std::move(output));
  constexpr int kMaxLines = 8;
  for (int count = 0; count < kMaxLines; ++count) {
    const std::string_view line = text.NextLine().value_or("");
    if (line.starts_with("Linux ")) return std::string(line) + "\n";
  }
  return "";
}

// The absolute path of a file that another program can open again, or "" for a pipe or a device.
std::string RegularFileAt(const std::string& path) {
  std::error_code error;
  const std::filesystem::path real =
      std::filesystem::canonical(path == "-" ? "/dev/stdin" : path, error);
  return std::filesystem::is_regular_file(real, error) ? real.string() : "";
}

// Where the data for zlib begins: at the start of a gzip file, or after the line "TRACE:" in the
// compressed output of Android's atrace.
std::optional<size_t> StartOfDeflated(std::string_view head) {
  if (head.starts_with("\x1f\x8b")) return 0;
  constexpr std::string_view kAtraceLine = "TRACE:\n";
  const size_t line = head.find(kAtraceLine);
  if (line == std::string_view::npos) return std::nullopt;
  const std::string_view rest = head.substr(line + kAtraceLine.size());
  const bool zlib = rest.starts_with("x\x9c") || rest.starts_with("x\xda") ||
                    rest.starts_with("x\x01") || rest.starts_with("x^");
  return zlib ? std::optional(head.size() - rest.size()) : std::nullopt;
}

// Returns iconv's name for the text's kind of UTF-16, or null. Without a byte-order mark, UTF-16 is
// recognised by the zero byte in its first character, which is ASCII in every format that is read.
const char* Utf16Flavour(std::string_view head) {
  if (head.size() < 2) return nullptr;
  if (head.starts_with("\xff\xfe") || (head[0] != '\0' && head[1] == '\0')) return "UTF-16LE";
  if (head.starts_with("\xfe\xff") || (head[0] == '\0' && head[1] != '\0')) return "UTF-16BE";
  return nullptr;
}

}  // namespace

absl::StatusOr<TextStream> TextStream::Open(const std::string& path) {
  absl::StatusOr<Source> file = FileSource(path);
  PS_RETURN_IF_ERROR(At({path}, file.status()));
  TextStream stream(*std::move(file));
  const bool is_binary_trace = !TraceToolFor(stream.Peek(kHead)).empty();
  if (!is_binary_trace) stream.Decompress();
  PS_RETURN_IF_ERROR(At({path}, stream.RunTraceTool(is_binary_trace ? RegularFileAt(path) : "")));
  if (const char* encoding = Utf16Flavour(stream.Peek(kHead))) {
    stream.source_ = AsUtf8(stream.TakeRest(), encoding);
  }
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  if (stream.Peek(kHead).starts_with(kByteOrderMark)) stream.next_ += kByteOrderMark.size();
  const std::string_view head = stream.Peek(kHead);
  if (std::ranges::count(head, '\n') == 0 && std::ranges::count(head, '\r') > 0)
    stream.line_end_ = '\r';
  return stream;
}

void TextStream::Decompress() {
  // There are two layers if atrace's compressed output has been through gzip as well.
  for (int layer = 0; layer < 2; ++layer) {
    source_ = Unpacked(TakeRest());
    const std::optional<size_t> start = StartOfDeflated(Peek(kHead));
    if (!start) return;
    next_ += *start;
    source_ = Inflated(TakeRest());
  }
}

absl::Status TextStream::RunTraceTool(const std::string& plain_file) {
  std::vector<std::string> command = TraceToolFor(Peek(kHead));
  if (command.empty()) return absl::OkStatus();
  // The tools seek in their input, so they cannot read a stream.
  Descriptor copy;
  if (plain_file.empty()) {
    PS_ASSIGN_OR_RETURN(copy, TemporaryCopy(*TakeRest(), kMaxTemporaryCopy));
  }
  command.push_back(copy ? "/dev/stdin" : plain_file);
  const std::string uname =
      command.front() == "trace-cmd" ? UnameInTraceDat(command.back(), copy) : "";
  absl::StatusOr<Source> output = ProgramSource(command, copy);
  if (absl::IsNotFound(output.status())) {
    return BadInput("this format is read through the program ", command.front(),
                    ", which is not installed");
  }
  PS_RETURN_IF_ERROR(output.status());
  source_ = BytesSource(uname, *std::move(output));
  next_ = end_ = 0;
  from_trace_tool_ = true;
  return absl::OkStatus();
}

Source TextStream::TakeRest() {
  const size_t first = std::exchange(next_, 0);
  return BytesSource(buffer_.substr(first, std::exchange(end_, 0) - first), std::move(source_));
}

bool TextStream::Fill() {
  if (next_ > 0) {
    std::copy_n(buffer_.data() + next_, end_ - next_, buffer_.data());
    end_ -= std::exchange(next_, 0);
  }
  if (buffer_.size() < end_ + kBlockBytes) buffer_.resize(end_ + kBlockBytes);
  const size_t count = source_->Read({buffer_.data() + end_, kBlockBytes});
  end_ += count;
  return count > 0;
}

std::string_view TextStream::Peek(size_t size) {
  while (end_ - next_ < size && Fill()) {
  }
  return {buffer_.data() + next_, std::min(size, end_ - next_)};
}

std::string_view TextStream::Take(size_t size) {
  const std::string_view bytes = Peek(size);
  next_ += bytes.size();
  return bytes;
}

std::string TextStream::TakeText(size_t size) {
  const std::string_view bytes = Take(size);
  if (bytes.find('\r') == std::string_view::npos) return std::string(bytes);
  return absl::StrReplaceAll({bytes.data(), bytes.size()}, {{"\r\n", "\n"}, {"\r", "\n"}});
}

std::optional<std::string_view> TextStream::NextLine() {
  for (size_t skipped = 0; skipped < kMaxSkipped;) {
    std::string_view line(buffer_.data() + next_, end_ - next_);
    const size_t length = line.find(line_end_);
    const bool ended = length != std::string_view::npos;
    if (!ended && line.size() < kLongestLine) {
      if (Fill()) continue;
      line = {buffer_.data() + next_, end_ - next_};
      if (line.empty()) return std::nullopt;
    }
    next_ += ended ? length + 1 : line.size();
    skipped += ended ? 0 : line.size();
    if (std::exchange(in_long_line_, !ended)) continue;
    line_was_ended_ = ended;
    return line.substr(0, std::min(length, kLongestLine));
  }
  return std::nullopt;
}

}  // namespace plugsched
