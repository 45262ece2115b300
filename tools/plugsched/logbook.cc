#include "tools/plugsched/logbook.h"

#include <cstdlib>
#include <filesystem>
#include <iostream>

#include "framework/input/shard_reader.h"
#include "framework/report/shard_text.h"
#include "framework/study/pieces.h"
#include "tools/plugsched/output.h"
#include "tools/plugsched/signals.h"

namespace plugsched {
namespace {

std::string LogbookPath(const Shard& shard, const CommandLine& command_line) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  const std::string name =
      absl::StrCat("sweep-", shard.study, "-", shard.number, "-", shard.count, ".partial");
  const fs::path output = command_line.Last("output").value_or("-");
  if (output != "-" && !fs::is_other(output, ignored) && !output.string().starts_with("/dev/"))
    return output.parent_path() / name;
  const char* cache = std::getenv("XDG_CACHE_HOME");
  const char* home = std::getenv("HOME");
  if (cache == nullptr && home == nullptr) return "";
  const fs::path folder =
      (cache != nullptr ? fs::path(cache) : fs::path(home) / ".cache") / "plugsched";
  fs::create_directories(folder, ignored);
  return folder / name;
}

}  // namespace

Logbook::Logbook(Shard& shard, const CommandLine& command_line)
    : path_(LogbookPath(shard, command_line)) {
  if (shard.study.empty()) return;
  file_ =
      Descriptor(open(path_.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC | O_NOFOLLOW, 0666));
  // This kind of lock is not held by the workers, which may outlive a kill for a moment.
  if (!file_ || lockf(*file_, F_TLOCK, 0) != 0) {
    if (!file_)
      Warn("cannot keep finished runs in " + path_ + ", so a killed sweep would start afresh");
    file_ = Descriptor();
    return;
  }
  std::string text(std::max<off_t>(0, lseek(*file_, 0, SEEK_END)), '\0');
  text.resize(std::max<ssize_t>(0, pread(*file_, text.data(), text.size(), 0)));
  text.erase(text.rfind('\n') + 1);  // a line that was being written
  absl::StatusOr<Shard> earlier = ParseShard(text, path_);
  const bool usable = earlier.ok() && earlier->program == shard.program &&
                      earlier->pieces_in_study == shard.pieces_in_study;
  if (ftruncate(*file_, usable ? static_cast<off_t>(text.size()) : 0) != 0) file_ = Descriptor();
  if (file_) SayIfInterrupted(Advice());
  if (!usable) {
    Append(ShardText(shard));
    return;
  }
  shard.pieces = std::move(earlier->pieces);
  holds_runs_ = !shard.pieces.empty();
  std::cerr << "Resuming, with " << Counted(std::ssize(shard.pieces), "run") << " done.\n";
}

void Logbook::Add(size_t index, const Piece& piece) {
  if (!Unwrap(piece).ok()) return;
  holds_runs_ = true;
  Append(PieceLine(index, piece));
}

void Logbook::Append(const std::string& text) {
  if (!file_) return;
  if (const int error = WriteAll(*file_, text); error != 0) {
    Warn("cannot keep finished runs in " + path_ + ": " + ErrorText(error));
    Discard();  // the results will need the room
  }
}

std::string Logbook::Advice() const {
  return "The finished runs are kept in " + Printable(path_) +
         "; the same command goes on from there.";
}

void Logbook::Discard() {
  SayIfInterrupted("");
  if (file_) unlink(path_.c_str());
  file_ = Descriptor();
}

absl::Status Logbook::KeepAfter(const absl::Status& failure) {
  if (!holds_runs_) Discard();
  return file_ ? absl::Status(failure.code(), absl::StrCat(failure.message(), "\n", Advice()))
               : failure;
}

}  // namespace plugsched
