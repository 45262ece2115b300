// A file that lasts as long as the object.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>

#include "framework/os/descriptor.h"
#include "tests/support/testing.h"

namespace plugsched {

class ScratchFile {
 public:
  explicit ScratchFile(const std::string& bytes)
      : path_(std::filesystem::temp_directory_path() / "plugsched-test-XXXXXX") {
    const Descriptor file(mkstemp(path_.data()));
    REQUIRE(WriteAll(*file, bytes) == 0);
  }
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile() { unlink(path_.c_str()); }

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace plugsched
