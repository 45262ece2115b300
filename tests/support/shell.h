// Runs the built program from a shell, in a scratch folder.
#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

#include "framework/os/text_file.h"
#include "tests/support/testing.h"

namespace plugsched {

struct CommandResult {
  int status;
  std::string out;
  std::string err;
};

class Shell {
 public:
  Shell() : folder_((std::filesystem::temp_directory_path() / "plugsched-test-XXXXXX").string()) {
    REQUIRE(mkdtemp(folder_.data()) != nullptr);
    std::filesystem::create_directory_symlink(SOURCE_DIR "/configs", folder_ + "/configs");
    std::filesystem::create_directory_symlink(SOURCE_DIR "/tools", folder_ + "/tools");
    std::filesystem::create_directory_symlink(BINARY_DIR, folder_ + "/build");
  }
  Shell(const Shell&) = delete;
  Shell& operator=(const Shell&) = delete;
  ~Shell() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  void Write(const std::string& name, const std::string& text) const {
    const std::filesystem::path path = folder_ + "/" + name;
    std::filesystem::create_directories(path.parent_path());
    std::ofstream(path) << text;
  }
  std::string Read(const std::string& name) const { return Ok(ReadTextFile(folder_ + "/" + name)); }

  CommandResult operator()(const std::string& command) const {
    const int status = std::system(
        ("cd '" + folder_ + "' && PATH=$PWD/build:$PATH && (" + command + ") >.out 2>.err")
            .c_str());
    return {WEXITSTATUS(status), Read(".out"), Read(".err")};
  }

  // What the command prints; it must succeed.
  std::string Output(const std::string& command) const {
    const CommandResult outcome = (*this)(command);
    CHECK_MESSAGE(outcome.status == 0, command, ": ", outcome.err, outcome.out);
    return outcome.out;
  }

  // What the command complains of; it must exit 2 and print no result.
  std::string Refusal(const std::string& command) const {
    const CommandResult outcome = (*this)(command);
    CHECK_MESSAGE(outcome.status == 2, command);
    CHECK(outcome.out.empty());
    return outcome.err;
  }

 private:
  std::string folder_;
};

}  // namespace plugsched
