// Tests the reading of compressed files. The samples were made by gzip, xz, zstd, bzip2, lz4 and
// zip.
#include "framework/os/text_file.h"

#include <array>
#include <fstream>
#include <iterator>

#include "tests/support/scratch_file.h"

namespace plugsched {
namespace {

constexpr std::array kSuffixes{".gz", ".xz", ".zst", ".bz2", ".lz4", ".zip"};
constexpr const char* kText = "The first line.\nThe second line, which is the last.\n";

std::string Sample(const std::string& name) {
  std::ifstream file(SOURCE_DIR "/tests/os/samples/" + name, std::ios::binary);
  REQUIRE(file.is_open());
  return {std::istreambuf_iterator<char>(file), {}};
}

absl::StatusOr<std::string> TextOf(const std::string& bytes) {
  return ReadTextFile(ScratchFile(bytes).path());
}

// The bytes must fit in the pipe's buffer.
absl::StatusOr<std::string> TextThroughPipe(const std::string& bytes) {
  Channel pipe = Channel::Open();
  REQUIRE(WriteAll(*pipe.writer, bytes) == 0);
  pipe.writer = Descriptor();
  return ReadTextFile("/dev/fd/" + std::to_string(*pipe.reader));
}

TEST_CASE("each kind of compression is read from a file and from a pipe") {
  for (const std::string suffix : kSuffixes) {
    INFO(suffix);
    CHECK(Ok(TextOf(Sample("text" + suffix))) == kText);
    CHECK(Ok(TextThroughPipe(Sample("text" + suffix))) == kText);
    CHECK(Ok(TextOf(Sample("empty" + suffix))).empty());
  }
  CHECK(Ok(TextOf("")).empty());
}

TEST_CASE("concatenated members, and the files of a zip archive, are joined") {
  for (const std::string suffix : {".gz", ".xz", ".zst", ".bz2", ".lz4"}) {
    INFO(suffix);
    const std::string member = Sample("text" + suffix);
    CHECK(Ok(TextOf(member + member)) == std::string(kText) + kText);
    CHECK(ErrorOf(TextOf(member + member.substr(0, 20))) == Has{"cut short"});
  }
  // lz4 is left out, because libarchive stops at an empty lz4 frame.
  for (const std::string suffix : {".gz", ".xz", ".zst", ".bz2"}) {
    const std::string member = Sample("text" + suffix);
    const std::string empty = Sample("empty" + suffix);
    CHECK_MESSAGE(
        Ok(TextOf(empty + member + empty + empty + member + empty)) == std::string(kText) + kText,
        suffix);
  }
  // It holds a folder, and a file for each line. One file's name is not ASCII.
  CHECK(Ok(TextOf(Sample("several.zip"))) == kText);
}

TEST_CASE("text that begins like an archive stays text") {
  for (const std::string start :
       {"begin 644 a\n#86)C\n`\nend\n", "begin-base64 644 a\nYWJj\n====\n", "BZh", "BZh9 = 1", "PK",
        "PK = 1", "#mtree\n", "!<arch>\n", "070707", "LZIP", "]", "x^"}) {
    CHECK(Ok(TextOf(start)) == start);
    CHECK(Ok(TextOf(start + kText)) == start + kText);
  }
}

TEST_CASE("a plain file is read whole, however many blocks it takes") {
  std::string text;
  for (int line = 0; line < 100'000; ++line) text += std::to_string(line) + "\n";
  CHECK((Ok(TextOf(text)) == text));
}

TEST_CASE("compressed data that is cut short or damaged is never read as other text") {
  for (const std::string suffix : kSuffixes) {
    INFO(suffix);
    const std::string whole = Sample("text" + suffix);
    CHECK(ErrorOf(TextOf(whole.substr(0, 48))) == Has{"cut short"});
    for (size_t at = 0; at < whole.size(); ++at) {
      std::string damaged = whole;
      damaged[at] ^= 4;
      CHECK_MESSAGE(TextOf(damaged).value_or(kText) == kText, "at byte ", at);
    }
  }
  CHECK(ErrorOf(TextOf(Sample("encrypted.zip"))) == Has{"unsupported"});
}

TEST_CASE("the limits on size apply after decompression") {
  const ScratchFile bomb(Sample("zeros.bz2"));  // 100 MiB of zero bytes
  CHECK(ErrorOf(ReadTextFile(bomb.path())) == Has{"over the limit of 64 MiB"});
  CHECK(ErrorOf(TemporaryCopy(*Ok(FileSource("/dev/zero")), size_t{1} << 20)) ==
        Has{"over the limit of 1 MiB"});
}

TEST_CASE("a CR ends a line of a stream only if the file has no LF") {
  const auto first_line = [](const std::string& bytes) {
    return std::string(Ok(TextStream::Open(ScratchFile(bytes).path())).NextLine().value_or(""));
  };
  CHECK(first_line("a\rb\r") == "a");
  CHECK(first_line("a\rb\nc\n") == "a\rb");
}

TEST_CASE("Take leaves line ends alone, since a shard's digest covers a plugin's bytes") {
  CHECK(std::string(Ok(TextStream::Open(ScratchFile("\177ELF\r\n\r").path())).Take(99)) ==
        "\177ELF\r\n\r");
}

}  // namespace
}  // namespace plugsched
