// Writes a file so that readers, and a crash, see all of the old one or all of the new one.
#pragma once

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <filesystem>
#include <random>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#ifdef _WIN32
#include <io.h>
#else
#include <unistd.h>
#endif

#include "hornbeam/detail/threads/job.hpp"

namespace hornbeam::detail {

namespace fs = std::filesystem;

/// The calls that the standard library lacks. They report as POSIX does, through errno.
namespace os {
#ifdef _WIN32
inline int create(const fs::path& path, bool /*is_private*/) {
  return _wopen(path.c_str(), _O_WRONLY | _O_CREAT | _O_EXCL | _O_BINARY | _O_NOINHERIT,
                _S_IREAD | _S_IWRITE);
}
inline bool may_write(const fs::path& path) { return _waccess(path.c_str(), 2) == 0; }
inline int write(int file, const char* bytes, unsigned size) { return _write(file, bytes, size); }
inline int sync(int file) { return _commit(file); }
inline int close(int file) { return _close(file); }
inline void copy_access(const fs::path& /*from*/, int /*file*/) {}
inline void sync_folder(const fs::path& /*folder*/) {}
#else
inline int create(const fs::path& path, bool is_private) {
  return ::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, is_private ? 0600 : 0666);
}
inline bool may_write(const fs::path& path) { return ::access(path.c_str(), W_OK) == 0; }
using ::close;
using ::write;
inline int sync(int file) { return ::fsync(file); }

/// As far as this user may, and the file system can: only root gives a file away.
inline void copy_access(const fs::path& from, int file) {
  struct stat old{};
  if (::stat(from.c_str(), &old) != 0) return;
  [[maybe_unused]] const bool has_group = ::fchown(file, old.st_uid, old.st_gid) == 0 ||
                                          ::fchown(file, static_cast<uid_t>(-1), old.st_gid) == 0;
  ::fchmod(file, old.st_mode & 0777);
}

/// Makes a rename last, on the file systems that allow it.
inline void sync_folder(const fs::path& folder) {
  const int file = ::open(folder.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return;
  ::fsync(file);
  ::close(file);
}
#endif
}  // namespace os

/// A new file beside the one that it is to replace. It is removed unless it takes that place.
class Replacement {
 public:
  explicit Replacement(const fs::path& path) : path_(path), target_(fs::absolute(path)) {
    const fs::file_status old = fs::status(path);  // Throws on a loop of links.
    const bool exists = fs::exists(old);
    if (fs::is_directory(old) || !path.has_filename()) fail(EISDIR);
    if (exists && !fs::is_regular_file(old)) fail(EINVAL);
    if (exists && !os::may_write(path)) fail(errno);
    while (fs::is_symlink(target_)) target_ = target_.parent_path() / fs::read_symlink(target_);

    std::random_device random;
    temporary_ = target_.parent_path() /
                 (".hornbeam-" + std::to_string(random()) + std::to_string(random()) + ".tmp");
    file_ = os::create(temporary_, exists);
    if (file_ < 0) fail(errno);
    if (exists) os::copy_access(target_, file_);
  }

  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;

  ~Replacement() {
    if (file_ >= 0) os::close(file_);
    std::error_code ignored;
    fs::remove(temporary_, ignored);
  }

  /// Each piece goes to the disk before the next, as nothing can interrupt that wait.
  void write(std::string_view bytes, Job& job) {
    constexpr std::size_t kPiece = std::size_t{32} << 20;
    while (!bytes.empty()) {
      const auto size = static_cast<unsigned>(std::min(bytes.size(), kPiece));
      const auto n_written = os::write(file_, bytes.data(), size);
      if (n_written < 0 && errno != EINTR) fail(errno);
      if (n_written > 0) bytes.remove_prefix(static_cast<std::size_t>(n_written));
      if (size == kPiece && os::sync(file_) != 0) fail(errno);
      job.checkpoint();
    }
  }

  void commit() {
    if (os::sync(file_) != 0 || os::close(std::exchange(file_, -1)) != 0) fail(errno);
    fs::rename(temporary_, target_);
    os::sync_folder(target_.parent_path());
  }

 private:
  [[noreturn]] void fail(int error) const {
    throw fs::filesystem_error("cannot save the model", path_, {error, std::generic_category()});
  }

  fs::path path_;
  fs::path target_;  ///< Where the path's links lead.
  fs::path temporary_;
  int file_ = -1;
};

}  // namespace hornbeam::detail
