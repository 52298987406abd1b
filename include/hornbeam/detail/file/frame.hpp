// The header and the checksum around a model file's sections.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "hornbeam/data/require.hpp"
#include "hornbeam/detail/coding/bytes.hpp"
#include "hornbeam/detail/file/crc32.hpp"

namespace hornbeam::detail {

inline constexpr std::string_view kMagic = "\x89HBM\r\n\x1a\n";
inline constexpr std::uint32_t kVersion = 2;
inline constexpr std::size_t kHeaderSize = 24;
inline constexpr std::size_t kChecksumSize = 4;

/// What stands before and after a file's sections.
struct Frame {
  Frame(std::string_view sections, std::uint32_t version) {
    header.raw(kMagic);
    header.fixed(version, 4);
    header.fixed(kHeaderSize + sections.size() + kChecksumSize, 8);
    header.fixed(crc32(header.view()), kChecksumSize);
    checksum.fixed(crc32(sections), kChecksumSize);
  }

  ByteWriter header;
  ByteWriter checksum;
};

/// Makes a whole file of its sections.
inline std::string frame(std::string_view sections, std::uint32_t version = kVersion) {
  const Frame ends(sections, version);
  std::string file;
  file.reserve(kHeaderSize + sections.size() + kChecksumSize);
  file.append(ends.header.view()).append(sections).append(ends.checksum.view());
  return file;
}

/// Checks a file by its start and its size, so that a wrong one need not be read.
inline void check_header(std::string_view start, std::uint64_t file_size) {
  require(!start.empty(), "the model file is empty");
  require(kMagic.starts_with(start.substr(0, kMagic.size())), "this is not a Hornbeam model file");
  require(start.size() >= kHeaderSize, "the model file is cut short: it ends within its header");
  ByteReader header(start.substr(kMagic.size()));
  const std::uint64_t version = header.fixed<4>();
  const std::uint64_t size = header.fixed<8>();
  require(header.fixed<kChecksumSize>() == crc32(start.substr(0, kHeaderSize - kChecksumSize)) &&
              version > 0 && size >= kHeaderSize + kChecksumSize,
          "the model file is damaged: its header is wrong");
  require(version <= kVersion, "the model file is newer than this Hornbeam: it has version ",
          version, " of the format, and this release reads up to ", kVersion);
  require(file_size >= size, "the model file is cut short: it has ", file_size, " of its ", size,
          " bytes");
  require(file_size == size, "the model file is damaged: it goes on after its end");
}

/// The sections of a file that is whole.
inline std::string_view unframe(std::string_view bytes) {
  check_header(bytes, bytes.size());
  ByteReader in(bytes.substr(kHeaderSize));
  const std::string_view sections = in.raw(in.n_left() - kChecksumSize);
  require(in.fixed<kChecksumSize>() == crc32(sections),
          "the model file is damaged: its checksum does not match");
  return sections;
}

}  // namespace hornbeam::detail
