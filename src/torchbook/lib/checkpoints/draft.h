// A file that replaces another in one step. torchbook/files.py says how drafts are kept and swept.
#pragma once

#include <sys/file.h>

#include <cstdio>
#include <ctime>

#include "io.h"

namespace torchbook::checkpoint {

/// A private folder in `parent`, locked while it is in use, and then removed.
class DraftFolder {
 public:
  explicit DraftFolder(const std::filesystem::path& parent) {
    std::error_code error;
    for (std::filesystem::directory_iterator entry(parent, error), end; entry != end;
         entry.increment(error)) {
      std::error_code ignored;
      if (is_stale_draft(entry->path())) std::filesystem::remove_all(entry->path(), ignored);
    }
    std::string name = parent / ".torchbook-draft-XXXXXX";
    if (!::mkdtemp(name.data())) fail(errno);
    path = name;
    // It gets its name only once it is held. On a file system without locks, it never does.
    lock_ = ::open((path / "unlocked").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (::flock(lock_, LOCK_EX | LOCK_NB) == 0)
      std::filesystem::rename(path / "unlocked", path / "lock", error);
  }
  DraftFolder(const DraftFolder&) = delete;
  DraftFolder& operator=(const DraftFolder&) = delete;
  ~DraftFolder() {
    std::error_code ignored;
    ::close(lock_);
    std::filesystem::remove_all(path, ignored);
  }

  [[noreturn]] static void fail(int error) {
    if (error == ENOENT) throw Unusable("its folder does not exist. Create it.");
    throw Unusable(std::generic_category().message(error) + ". Nothing was changed.");
  }

  std::filesystem::path path;

 private:
  static bool is_stale_draft(const std::filesystem::path& entry) {
    const std::string name = entry.filename();
    if (!name.starts_with(".torchbook-")) return false;
    const std::string rest = name.substr(11);
    const size_t digits = rest.find_first_not_of("0123456789abcdef");
    const bool is_folder = rest.starts_with("draft-") && rest.size() >= 12 && rest.size() <= 14;
    if (!is_folder && !(digits >= 12 && digits <= 20 && rest.substr(digits) == ".tmp"))
      return false;
    if (const int lock = ::open((entry / "lock").c_str(), O_RDWR | O_CLOEXEC); lock >= 0) {
      const bool is_free = ::flock(lock, LOCK_EX | LOCK_NB) == 0;
      ::close(lock);
      return is_free;
    }
    struct stat status{};  // a draft that has no lock is stale when it is an hour old
    return (errno == ENOENT || errno == ENOTDIR) && ::lstat(entry.c_str(), &status) == 0 &&
           std::time(nullptr) - status.st_mtime >= 3600;
  }

  int lock_ = -1;
};

/// A file beside `target` that takes its place on `commit`, and is otherwise removed.
class Draft {
 public:
  explicit Draft(const std::filesystem::path& target) : target_(target) {
    std::error_code error;
    for (int hops = 0; std::filesystem::is_symlink(target_, error); ++hops) {
      if (hops == 40) fail(ELOOP);
      target_ = target_.parent_path() / std::filesystem::read_symlink(target_);
    }
    struct stat status{};
    const bool replacing = ::stat(target_.c_str(), &status) == 0;
    if (replacing && ::access(target_.c_str(), W_OK) != 0) {
      throw Unusable("the file is read-only. Nothing was changed.");
    }
    folder_.emplace(target_.has_parent_path() ? target_.parent_path() : ".");
    path_ = folder_->path / "new";
    file_ = std::fopen(path_.c_str(), "wbx");
    if (!file_) fail(errno);
    if (replacing) ::fchmod(fileno(file_), status.st_mode & 07777);
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() {
    if (file_) std::fclose(file_);
  }

  /// A failure waits for `commit`: libtorch's zip writer ends the process if a write fails.
  void write(std::string_view bytes) noexcept {
    size_ += bytes.size();
    if (error_ != 0 || bytes.empty()) return;
    if (std::fwrite(bytes.data(), 1, bytes.size(), file_) != bytes.size()) error_ = errno;
  }

  uint64_t size() const { return size_; }

  void commit() {
    if (error_ != 0) fail(error_);
    if (std::fflush(file_) != 0 || ::fsync(fileno(file_)) != 0) fail(errno);
    if (std::fclose(std::exchange(file_, nullptr)) != 0) fail(errno);
    if (std::rename(path_.c_str(), target_.c_str()) != 0) fail(errno);
  }

 private:
  static constexpr auto fail = DraftFolder::fail;

  std::filesystem::path target_, path_;
  std::optional<DraftFolder> folder_;
  uint64_t size_ = 0;
  std::FILE* file_ = nullptr;
  int error_ = 0;
};

}  // namespace torchbook::checkpoint
