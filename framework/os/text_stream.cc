#include "framework/os/text_stream.h"

#include <algorithm>
#include <filesystem>
#include <vector>

#include "framework/model/status.h"
#include "framework/model/text.h"

namespace plugsched {
namespace {

using std::string_view_literals::operator""sv;

constexpr size_t kHead = 4096;
constexpr size_t kBlockBytes = size_t{1} << 18;
constexpr size_t kLongestLine = size_t{1} << 16;
constexpr size_t kMaxSkipped = size_t{64} << 20;  // with no line end; beyond it, this is no text

struct Unpacker {
  std::string_view magic;
  std::vector<std::string> command;  // the file's path follows
  bool trace_tool = false;
};

std::optional<Unpacker> ConverterFor(std::string_view head) {
  const std::vector<Unpacker> converters{
      {"\x17\x08\x44tracing", {"trace-cmd", "report", "-l", "-t", "-N", "-i"}, true},
      {"PERFILE2",
       {"perf", "script", "--ns", "--show-lost-events", "-F", "comm,pid,tid,cpu,time,event,trace",
        "-i"},
       true},
      {"\xfd\x37zXZ\0"sv, {"xz", "-dc"}},
      {"\x28\xb5\x2f\xfd", {"zstd", "-dcf"}},
      {"BZh", {"bzip2", "-dc"}},
      {"\x04\x22\x4d\x18", {"lz4", "-dc"}},
      {"PK\x03\x04", {"unzip", "-p"}}};
  for (const Unpacker& converter : converters) {
    if (head.starts_with(converter.magic)) return converter;
  }
  return std::nullopt;
}

// Android's atrace may compress all that follows a line of its own.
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

// Without a mark, UTF-16 shows in the zero byte of the first character, which is ASCII.
const char* Utf16Flavour(std::string_view head) {
  if (head.size() < 2) return nullptr;
  if (head.starts_with("\xff\xfe") || (head[0] != '\0' && head[1] == '\0')) return "UTF-16LE";
  if (head.starts_with("\xfe\xff") || (head[0] == '\0' && head[1] != '\0')) return "UTF-16BE";
  return nullptr;
}

}  // namespace

// What was peeked at, and then the rest of its source.
class TextStream::Rest final : public ByteSource {
 public:
  Rest(std::string peeked, Source source)
      : peeked_(std::move(peeked)), source_(std::move(source)) {}

  size_t Read(std::span<char> buffer) override {
    if (taken_ == peeked_.size()) return source_->Read(buffer);
    const size_t count = peeked_.copy(buffer.data(), buffer.size(), taken_);
    taken_ += count;
    return count;
  }
  std::string fault() const override { return source_->fault(); }

 private:
  std::string peeked_;
  size_t taken_ = 0;
  Source source_;
};

absl::StatusOr<TextStream> TextStream::Open(const std::string& path) {
  absl::StatusOr<Source> file = FileSource(path);
  PS_RETURN_IF_ERROR(At({path}, file.status()));
  TextStream stream(*std::move(file));
  PS_RETURN_IF_ERROR(At({path}, stream.OpenThroughProgram(path)));
  // A compressed atrace file may itself have been through gzip.
  for (int layer = 0; layer < 2; ++layer) {
    if (const std::optional<size_t> start = StartOfDeflated(stream.Peek(kHead))) {
      stream.next_ += *start;
      stream.source_ = Inflated(stream.TakeRest());
    }
  }
  if (const auto inner = ConverterFor(stream.Peek(kHead))) {
    return At({path},
              BadInput("decompress it first, so that ", inner->command.front(), " can read it"));
  }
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

absl::Status TextStream::OpenThroughProgram(const std::string& path) {
  std::optional<Unpacker> converter = ConverterFor(Peek(kHead));
  if (!converter) return absl::OkStatus();
  const std::string program = converter->command.front();
  std::error_code error;
  const std::filesystem::path real =
      std::filesystem::canonical(path == "-" ? "/dev/stdin" : path, error);
  if (!std::filesystem::is_regular_file(real, error)) {
    return BadInput(program, " is needed for this format, and cannot read a pipe; give a file");
  }
  converter->command.push_back(real);
  absl::StatusOr<Source> output = ProgramSource(converter->command);
  if (absl::IsNotFound(output.status())) {
    return BadInput("this format is read through the program ", program,
                    ", which is not installed");
  }
  PS_ASSIGN_OR_RETURN(source_, std::move(output));
  next_ = end_ = 0;
  from_trace_tool_ = converter->trace_tool;
  return absl::OkStatus();
}

Source TextStream::TakeRest() {
  const size_t first = std::exchange(next_, 0);
  return std::make_unique<Rest>(buffer_.substr(first, std::exchange(end_, 0) - first),
                                std::move(source_));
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
