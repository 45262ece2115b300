#include "tools/plugsched/checkpoint.h"

#include <cstdlib>
#include <filesystem>
#include <iostream>

#include "framework/study/shard/run_shard.h"
#include "framework/study/shard/shard_reader.h"
#include "framework/study/shard/shard_text.h"
#include "tools/plugsched/output.h"
#include "tools/plugsched/signals.h"

namespace plugsched {
namespace {

std::string CheckpointPath(const Shard& shard, const CommandLine& command_line) {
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

Checkpoint::Checkpoint(Shard& shard, const CommandLine& command_line)
    : path_(CheckpointPath(shard, command_line)) {
  if (shard.study.empty()) return;
  file_ =
      Descriptor(open(path_.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC | O_NOFOLLOW, 0666));
  // Child processes do not inherit a lockf lock, which matters because they may briefly outlive a
  // kill.
  if (!file_ || lockf(*file_, F_TLOCK, 0) != 0) {
    if (!file_)
      Warn("cannot keep finished runs in " + path_ + ", so a killed sweep would start afresh");
    file_ = Descriptor();
    return;
  }
  std::string text(std::max<off_t>(0, lseek(*file_, 0, SEEK_END)), '\0');
  text.resize(std::max<ssize_t>(0, pread(*file_, text.data(), text.size(), 0)));
  text.erase(text.rfind('\n') + 1);  // drops a line that was only half written
  absl::StatusOr<Shard> earlier = ParseShard(text, path_);
  const bool usable = earlier.ok() && earlier->program == shard.program &&
                      earlier->jobs_in_study == shard.jobs_in_study;
  if (ftruncate(*file_, usable ? static_cast<off_t>(text.size()) : 0) != 0) file_ = Descriptor();
  if (file_) SayIfInterrupted(Advice());
  if (!usable) {
    Append(ShardText(shard));
    return;
  }
  shard.records = std::move(earlier->records);
  holds_runs_ = !shard.records.empty();
  std::cerr << "Resuming, with " << Counted(std::ssize(shard.records), "run") << " done.\n";
}

void Checkpoint::Add(size_t index, const ShardRecord& record) {
  if (!HoldsResult(record)) return;
  holds_runs_ = true;
  Append(RecordLine(index, record));
}

void Checkpoint::Append(const std::string& text) {
  if (!file_) return;
  if (const int error = WriteAll(*file_, text); error != 0) {
    Warn("cannot keep finished runs in " + path_ + ": " + ErrorText(error));
    Discard();  // the results will need the room
  }
}

std::string Checkpoint::Advice() const {
  return "The finished runs are kept in " + Printable(path_) +
         "; run the same command again to resume.";
}

void Checkpoint::Discard() {
  SayIfInterrupted("");
  if (file_) unlink(path_.c_str());
  file_ = Descriptor();
}

absl::Status Checkpoint::KeepAfter(const absl::Status& failure) {
  if (!holds_runs_) Discard();
  return file_ ? absl::Status(failure.code(), absl::StrCat(failure.message(), "\n", Advice()))
               : failure;
}

}  // namespace plugsched
