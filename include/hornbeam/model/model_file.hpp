// Saves and loads a model. docs/model-file.md specifies the bytes.
#pragma once

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>

#include "hornbeam/detail/file/frame.hpp"
#include "hornbeam/detail/file/replace_file.hpp"
#include "hornbeam/detail/file/sections.hpp"
#include "hornbeam/detail/threads/job.hpp"
#include "hornbeam/model/forest.hpp"

namespace hornbeam {

/// The model file of a forest and its description.
inline std::string to_bytes(const Forest& forest, const Execution& execution = {}) {
  detail::Job job(execution);
  return detail::frame(detail::write_sections(forest, job), detail::version_for(forest));
}

/// Reads a model file from memory. Throws std::invalid_argument, saying whether the bytes are
/// foreign, cut short, damaged, newer or invalid.
inline Forest from_bytes(std::string_view bytes, const Execution& execution = {}) {
  const std::string_view sections = detail::unframe(bytes);
  detail::Job job(execution);
  try {
    return detail::SectionReader(sections).finish(job);
  } catch (const std::invalid_argument& error) {
    detail::refuse("the model file is invalid: ", error.what());
  }
}

/// Writes a model file. If that fails, with std::filesystem::filesystem_error, or the process is
/// killed, a file that was there stays whole.
inline void save(const Forest& forest, const std::filesystem::path& path,
                 const Execution& execution = {}) {
  detail::Job job(execution);
  const std::string sections = detail::write_sections(forest, job);
  const detail::Frame ends(sections, detail::version_for(forest));
  detail::Replacement file(path);
  for (const std::string_view part :
       {ends.header.view(), std::string_view(sections), ends.checksum.view()})
    file.write(part, job);
  file.commit();
}

/// Reads what `save` wrote, in C++ or in Python. Throws as `from_bytes` does, or
/// std::filesystem::filesystem_error if the file cannot be read.
inline Forest load(const std::filesystem::path& path, const Execution& execution = {}) {
  const auto check = [&path](bool is_fine, int error) {
    if (is_fine) return;
    throw std::filesystem::filesystem_error("cannot load the model", path,
                                            {error, std::generic_category()});
  };
  check(!std::filesystem::is_directory(path), EISDIR);
  check(!std::filesystem::is_other(path), EINVAL);  // Opening a pipe would wait for its writer.
  // The size is that of the open file, since a `save` may replace the path's at any moment.
  std::ifstream in(path, std::ios::binary | std::ios::ate);
  check(in.is_open(), errno);
  const auto size = static_cast<std::size_t>(in.tellg());
  std::string bytes;
  const auto read_first = [&](std::size_t n_bytes) {
    bytes.resize(n_bytes);
    check(in.seekg(0).read(bytes.data(), static_cast<std::streamsize>(n_bytes)).good(), EIO);
  };
  read_first(std::min(size, detail::kHeaderSize));
  detail::check_header(bytes, size);
  read_first(size);
  return from_bytes(bytes, execution);
}

}  // namespace hornbeam
