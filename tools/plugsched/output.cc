#include "tools/plugsched/output.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <filesystem>
#include <iostream>
#include <set>
#include <system_error>

#include "absl/strings/str_join.h"
#include "framework/model/status.h"
#include "framework/report/run_text.h"

namespace plugsched {
namespace {

namespace fs = std::filesystem;

// In the order of the enum.
constexpr std::array<const char*, 5> kFormatNames{"table", "json", "csv", "markdown", "junit"};
constexpr std::array<const char*, 5> kExtensions{".txt", ".json", ".csv", ".md", ".xml"};

std::vector<std::string> NamesOf(const std::vector<Format>& formats) {
  std::vector<std::string> names;
  names.reserve(formats.size());
  for (const Format format : formats) names.emplace_back(kFormatNames[static_cast<size_t>(format)]);
  return names;
}

absl::Status CannotWrite(const std::string& path, int error) {
  return BadInput("cannot write ", path.empty() ? "the output" : Printable(path), ": ",
                  std::generic_category().message(error));
}

// Returns an errno, or 0.
int WriteAll(int descriptor, std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = write(descriptor, text.data(), text.size());
    if (written < 0 && errno != EINTR) return errno;
    if (written > 0) text.remove_prefix(written);
  }
  return 0;
}

// A device, a pipe or an inherited descriptor cannot be replaced, only written to.
bool IsStream(const std::string& path) {
  std::error_code ignored;
  return fs::is_other(path, ignored) || path == "/dev/stdout" || path == "/dev/stderr" ||
         path.starts_with("/dev/fd/");
}

// Through a link, it is the target that is replaced.
fs::path TargetOf(const std::string& path) {
  std::error_code error;
  const fs::path target = fs::weakly_canonical(fs::absolute(path, error), error);
  return error ? fs::path(path) : target;
}

int Replace(const std::string& path, const std::string& text) {
  const fs::path target = TargetOf(path);
  const fs::path draft = target.parent_path() / (".plugsched-" + std::to_string(getpid()));
  const int descriptor = open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (descriptor < 0) return errno;
  if (struct stat old{}; stat(target.c_str(), &old) == 0) fchmod(descriptor, old.st_mode & 0777);
  int error = WriteAll(descriptor, text);
  if (error == 0 && fsync(descriptor) != 0) error = errno;
  if (close(descriptor) != 0 && error == 0) error = errno;
  if (error == 0 && rename(draft.c_str(), target.c_str()) != 0) error = errno;
  if (error != 0) unlink(draft.c_str());
  return error;
}

// Ctrl-C waits until the draft has been renamed or removed.
int ReplaceUninterrupted(const std::string& path, const std::string& text) {
  sigset_t held;
  sigset_t before;
  sigemptyset(&held);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) sigaddset(&held, signal);
  pthread_sigmask(SIG_BLOCK, &held, &before);
  const int error = Replace(path, text);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return error;
}

absl::Status CheckWritable(const std::string& path, const std::vector<std::string>& inputs) {
  std::error_code ignored;
  if (IsStream(path)) return absl::OkStatus();
  if (fs::is_directory(path, ignored) || path.ends_with('/')) return CannotWrite(path, EISDIR);
  for (const std::string& input : inputs) {
    if (fs::equivalent(path, input, ignored)) {
      return BadInput("the output would overwrite the input ", Printable(input));
    }
  }
  const bool exists = fs::exists(path, ignored);
  if (access((TargetOf(path).parent_path() / ".").c_str(), W_OK | X_OK) != 0 ||
      (exists && access(path.c_str(), W_OK) != 0)) {
    return CannotWrite(path, errno);
  }
  return absl::OkStatus();
}

}  // namespace

std::vector<Option> Output::Options(const std::vector<Format>& formats) {
  return {{"format", "NAME",
           absl::StrJoin(NamesOf(formats), ", ") +
               "; by default the first, or what the output's name ends in"},
          {"output,o", "FILE", "write there, not to standard output"}};
}

absl::StatusOr<Output> Output::Open(const CommandLine& command_line,
                                    const std::vector<Format>& formats,
                                    const std::vector<std::string>& inputs) {
  Output output;
  output.format_ = formats.front();
  if (const auto path = command_line.Last("output"); path && *path != "-") {
    if (path->empty()) return BadInput("--output needs the name of a file");
    PS_RETURN_IF_ERROR(CheckWritable(*path, inputs));
    output.path_ = *path;
  }
  for (const Format format : formats) {
    if (output.path_.ends_with(kExtensions[static_cast<size_t>(format)])) output.format_ = format;
  }
  if (const auto wanted = command_line.Last("format")) {
    const std::vector<std::string> names = NamesOf(formats);
    const auto found = std::ranges::find(names, Lowercase(*wanted));
    if (found == names.end()) return BadInput(Unknown("format", *wanted, names));
    output.format_ = formats[found - names.begin()];
  }
  return output;
}

size_t Output::width() const {
  constexpr size_t kNarrowest = 40;
  winsize size{};
  const bool terminal = path_.empty() && ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0;
  return terminal && size.ws_col >= kNarrowest ? size.ws_col : kUsualWidth;
}

absl::Status Output::Write(const std::string& text) const {
  int error = 0;
  if (path_.empty()) {
    error = WriteAll(STDOUT_FILENO, text);
  } else if (!IsStream(path_)) {
    error = ReplaceUninterrupted(path_, text);
  } else if (const int stream = open(path_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC); stream < 0) {
    error = errno;
  } else {
    error = WriteAll(stream, text);
    close(stream);
  }
  return error == 0 ? absl::OkStatus() : CannotWrite(path_, error);
}

absl::Status WriteFile(const std::string& path, const std::string& text) {
  const int error = ReplaceUninterrupted(path, text);
  return error == 0 ? absl::OkStatus() : CannotWrite(path, error);
}

void Warn(const std::string& warning) {
  static std::set<std::string> said;
  if (said.insert(warning).second) std::cerr << "warning: " << Printable(warning) << "\n";
}

void WarnOf(const std::vector<RunResult>& results, Format format) {
  for (const RunResult& result : results) {
    for (const std::string& warning : result.warnings) Warn(warning);
    if (format != Format::kCsv) continue;
    for (const Finding& finding : result.findings) {
      std::cerr << "finding: " << result.scheduler << ": " << Printable(FindingText(finding))
                << "\n";
    }
  }
}

}  // namespace plugsched
