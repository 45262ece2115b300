#include "framework/os/byte_source.h"

#include <fcntl.h>
#include <iconv.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zlib.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <utility>

#include "framework/model/text.h"
#include "framework/os/descriptor.h"

namespace plugsched {
namespace {

constexpr size_t kChunk = size_t{1} << 16;

class File : public ByteSource {
 public:
  explicit File(Descriptor descriptor) : descriptor_(std::move(descriptor)) {}

  size_t Read(std::span<char> buffer) override {
    const ssize_t count = TEMP_FAILURE_RETRY(read(*descriptor_, buffer.data(), buffer.size()));
    if (count < 0) fault_ = "cannot read it: " + ErrorText(errno);
    return count < 0 ? 0 : count;
  }
  std::string fault() const override { return fault_; }

 private:
  Descriptor descriptor_;
  std::string fault_;
};

class Program final : public ByteSource {
 public:
  Program(std::string name, pid_t pid, Descriptor output, Descriptor errors)
      : name_(std::move(name)), pid_(pid), output_(std::move(output)), errors_(std::move(errors)) {}
  ~Program() override {
    if (pid_ == 0) return;
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }

  size_t Read(std::span<char> buffer) override {
    const size_t count = output_.Read(buffer);
    if (count > 0 || pid_ == 0) return count;
    int status = 0;
    waitpid(std::exchange(pid_, 0), &status, 0);
    if (status == 0) return 0;
    std::string said(200, '\0');
    said.resize(std::max<ssize_t>(0, pread(*errors_, said.data(), said.size(), 0)));
    said = Trimmed(said);
    fault_ = name_ + " stopped with " + Quoted(said.substr(0, said.find('\n')));
    return 0;
  }
  std::string fault() const override { return fault_; }

 private:
  std::string name_;
  pid_t pid_;
  File output_;
  Descriptor errors_;
  std::string fault_;
};

class Inflater final : public ByteSource {
 public:
  explicit Inflater(Source source) : source_(std::move(source)) {
    constexpr int kEitherHeader = 32;
    if (inflateInit2(&stream_, MAX_WBITS + kEitherHeader) != Z_OK) throw std::bad_alloc();
  }
  ~Inflater() override { inflateEnd(&stream_); }

  size_t Read(std::span<char> buffer) override {
    stream_.next_out = reinterpret_cast<Bytef*>(buffer.data());
    stream_.avail_out = static_cast<uInt>(buffer.size());
    while (stream_.avail_out == buffer.size() && !ended_) {
      if (stream_.avail_in == 0) {
        stream_.next_in = reinterpret_cast<Bytef*>(input_.data());
        stream_.avail_in = static_cast<uInt>(source_->Read(input_));
      }
      const int outcome = inflate(&stream_, Z_NO_FLUSH);
      if (outcome == Z_STREAM_END) {
        whole_ = true;
        inflateReset(&stream_);  // gzip files may be joined
      } else if (outcome != Z_OK) {
        ended_ = true;
        whole_ = whole_ && stream_.total_out == 0;
      }
    }
    return buffer.size() - stream_.avail_out;
  }
  std::string fault() const override {
    return ended_ && !whole_ ? "its compressed data is cut short or damaged" : source_->fault();
  }

 private:
  Source source_;
  z_stream stream_{};
  std::array<char, kChunk> input_{};
  bool ended_ = false;
  bool whole_ = false;
};

class Converter final : public ByteSource {
 public:
  Converter(Source source, const char* encoding)
      : source_(std::move(source)), converter_(iconv_open("UTF-8", encoding)) {}
  ~Converter() override {
    if (Usable()) iconv_close(converter_);
  }

  size_t Read(std::span<char> buffer) override {
    char* out = buffer.data();
    size_t room = buffer.size();
    while (room == buffer.size() && !malformed_) {
      std::array<char, kChunk> chunk{};
      const size_t count = input_.size() < kChunk ? source_->Read(chunk) : 0;
      input_.append(chunk.data(), count);
      if (input_.empty()) break;
      char* in = input_.data();
      size_t left = input_.size();
      if (Usable()) iconv(converter_, &in, &left, &out, &room);
      malformed_ = left == input_.size() && count == 0;
      input_.erase(0, input_.size() - left);
    }
    return buffer.size() - room;
  }
  std::string fault() const override {
    return malformed_ ? "this is not a text file" : source_->fault();
  }

 private:
  bool Usable() const { return reinterpret_cast<intptr_t>(converter_) != -1; }

  Source source_;
  iconv_t converter_;
  std::string input_;
  bool malformed_ = false;
};

}  // namespace

absl::StatusOr<Source> FileSource(const std::string& path) {
  Descriptor file(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                              : open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return BadInput("cannot read it: ", ErrorText(errno));
  return std::make_unique<File>(std::move(file));
}

absl::StatusOr<Source> ProgramSource(const std::vector<std::string>& command) {
  Channel output = Channel::Open();
  Descriptor errors(memfd_create("errors", MFD_CLOEXEC));
  if (!output.reader || !errors) return BadInput("cannot read it: ", ErrorText(errno));
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, *output.writer, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, *errors, STDERR_FILENO);
  pid_t pid = 0;
  const int error = posix_spawnp(&pid, command.front().c_str(), &actions, nullptr,
                                 ArgumentsOf(command).data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return absl::NotFoundError(ErrorText(error));
  return std::make_unique<Program>(command.front(), pid, std::move(output.reader),
                                   std::move(errors));
}

Source Inflated(Source gzip_or_zlib) { return std::make_unique<Inflater>(std::move(gzip_or_zlib)); }

Source AsUtf8(Source text, const char* encoding) {
  return std::make_unique<Converter>(std::move(text), encoding);
}

}  // namespace plugsched
