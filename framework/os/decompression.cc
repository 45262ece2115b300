#include "framework/os/decompression.h"

#include <archive.h>
#include <zlib.h>

#include <array>
#include <new>
#include <string_view>
#include <utility>

#include "framework/model/text.h"

namespace plugsched {
namespace {

constexpr size_t kCompressedChunk = size_t{1} << 16;

// Reads the contents of each entry that libarchive finds in the source.
class ArchiveReader final : public ByteSource {
 public:
  explicit ArchiveReader(Source source) : source_(std::move(source)) {
    if (archive_ == nullptr) throw std::bad_alloc();
    // Some of libarchive's other formats, such as uuencode and mtree, would match plain text.
    for (const auto enable : {archive_read_support_filter_xz, archive_read_support_filter_zstd,
                              archive_read_support_filter_bzip2, archive_read_support_filter_lz4,
                              archive_read_support_format_zip_streamable,
                              archive_read_support_format_raw, archive_read_support_format_empty}) {
      enable(archive_.get());
    }
    if (archive_read_open(archive_.get(), this, nullptr, SupplyInput, nullptr) == ARCHIVE_OK) {
      NextEntry();
    } else {
      Fail();
    }
  }

  size_t Read(std::span<char> buffer) override {
    while (block_.empty() && !ended_) NextBlock();
    const size_t count = block_.copy(buffer.data(), buffer.size());
    block_.remove_prefix(count);
    return count;
  }
  std::string fault() const override {
    const std::string cause = source_->fault();
    return cause.empty() ? fault_ : cause;
  }

 private:
  static la_ssize_t SupplyInput(archive* /*archive*/, void* context, const void** bytes) {
    auto& self = *static_cast<ArchiveReader*>(context);
    *bytes = self.input_.data();
    return static_cast<la_ssize_t>(self.source_->Read(self.input_));
  }

  void NextEntry() {
    archive_entry* entry = nullptr;
    const int outcome = archive_read_next_header(archive_.get(), &entry);
    ended_ = outcome == ARCHIVE_EOF;
    // A warning is about the entry's name or attributes, which are not used.
    if (outcome < ARCHIVE_WARN) Fail();
  }

  void NextBlock() {
    const void* bytes = nullptr;
    size_t size = 0;
    la_int64_t offset = 0;
    switch (archive_read_data_block(archive_.get(), &bytes, &size, &offset)) {
      case ARCHIVE_OK: block_ = {static_cast<const char*>(bytes), size}; break;
      case ARCHIVE_EOF: NextEntry(); break;
      default: Fail();  // Here a warning is an error too: it reports a wrong checksum.
    }
  }

  void Fail() {
    ended_ = true;
    fault_ = "its compressed data is cut short, damaged or unsupported";
    if (const char* reason = archive_error_string(archive_.get()))
      absl::StrAppend(&fault_, " (", Printable(Trimmed(reason)), ")");
  }

  Source source_;
  std::array<char, kCompressedChunk> input_{};
  std::unique_ptr<archive, int (*)(archive*)> archive_{archive_read_new(), archive_read_free};
  std::string_view block_;  // output that libarchive holds and Read has not yet returned
  bool ended_ = false;
  std::string fault_;
};

// Decompresses gzip or zlib data through zlib.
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
        inflateReset(&stream_);  // Another gzip member may follow.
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
  std::array<char, kCompressedChunk> input_{};
  bool ended_ = false;
  bool whole_ = false;
};

}  // namespace

Source Unpacked(Source source) { return std::make_unique<ArchiveReader>(std::move(source)); }

Source Inflated(Source gzip_or_zlib) { return std::make_unique<Inflater>(std::move(gzip_or_zlib)); }

}  // namespace plugsched
