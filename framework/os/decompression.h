// Filters that decompress a stream of bytes as it is read.
#pragma once

#include "framework/os/byte_source.h"

namespace plugsched {

// Unpacks xz, zstd, bzip2, lz4 and zip through libarchive, and passes any other data on unchanged.
// The files in a zip archive are joined in order.
Source Unpacked(Source source);

// Decompresses gzip or zlib data. libarchive is not used for gzip, because it ignores gzip's
// checksum, so that a damaged file would be read as different text without an error.
Source Inflated(Source gzip_or_zlib);

}  // namespace plugsched
