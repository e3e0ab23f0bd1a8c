// A file that replaces another in one step, as support/files.py writes one.
#pragma once

#include <cstdio>
#include <ctime>

#include "io.h"

namespace torchbook::checkpoint {

/// A file in a private folder beside `target`. It takes the target's place on `commit`.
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
    remove_stale_drafts(target_.parent_path() / ".");
    folder_ = target_.parent_path() / ".torchbook-draft-XXXXXX";
    if (!::mkdtemp(folder_.data())) fail(errno);
    file_ = std::fopen((folder_ + "/new").c_str(), "wbx");
    if (!file_) error_ = errno;
    if (file_ && replacing) ::fchmod(fileno(file_), status.st_mode & 07777);
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() {
    if (file_) std::fclose(file_);
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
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
    if (std::rename((folder_ + "/new").c_str(), target_.c_str()) != 0) fail(errno);
  }

 private:
  [[noreturn]] static void fail(int error) {
    if (error == ENOENT) throw Unusable("its folder does not exist. Create it.");
    throw Unusable(std::generic_category().message(error) + ". Nothing was changed.");
  }

  /// A draft that is a day old was left by a writer that was killed.
  static void remove_stale_drafts(const std::filesystem::path& parent) {
    std::error_code error, ignored;
    for (std::filesystem::directory_iterator entry(parent, error), end; entry != end;
         entry.increment(error)) {
      struct stat status{};
      if (entry->path().filename().string().starts_with(".torchbook-draft-") &&
          ::lstat(entry->path().c_str(), &status) == 0 &&
          std::time(nullptr) - status.st_mtime > 24 * 3600) {
        std::filesystem::remove_all(entry->path(), ignored);
      }
    }
  }

  std::filesystem::path target_;
  std::string folder_;
  uint64_t size_ = 0;
  std::FILE* file_ = nullptr;
  int error_ = 0;
};

}  // namespace torchbook::checkpoint
