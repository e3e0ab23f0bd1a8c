// Memory for tensors, a file to read, and a file that replaces another in one step.
#pragma once

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <random>
#include <system_error>
#include <utility>

#include "common.h"

namespace torchbook::checkpoint {

/// Uninitialized memory, aligned as torch aligns its own.
class Block {
 public:
  explicit Block(uint64_t size) : size_(size) {
    // Most of the time of a read into new memory goes on page faults, and huge pages save them.
    constexpr uint64_t huge_page = 2 << 20;
    if (posix_memalign(&data_, size >= huge_page ? huge_page : 64, size) != 0) {
      throw Unusable("there is not enough memory for " + std::to_string(size) + " bytes.");
    }
#ifdef MADV_HUGEPAGE
    if (size >= huge_page) madvise(data_, size - size % huge_page, MADV_HUGEPAGE);
#endif
  }
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;
  ~Block() { std::free(data_); }

  char* data() const { return static_cast<char*>(data_); }
  uint64_t size() const { return size_; }

 private:
  void* data_ = nullptr;
  uint64_t size_;
};

class InputFile {
 public:
  explicit InputFile(const std::filesystem::path& path)
      : descriptor_(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
    if (descriptor_ < 0) {
      throw Unusable(errno == ENOENT ? "there is no such file. Check the path."
                                     : std::generic_category().message(errno) + ".");
    }
    struct stat status{};
    if (::fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) {
      ::close(descriptor_);
      throw Unusable(S_ISDIR(status.st_mode)
                         ? "it is a folder. Name the checkpoint file inside it."
                         : "it is a pipe or a device. Copy what it gives into a file first.");
    }
    size_ = status.st_size;
  }
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile() { ::close(descriptor_); }

  uint64_t size() const { return size_; }

  /// Returns how many bytes it read: fewer than `count` at the end of the file or after an error.
  uint64_t read(uint64_t offset, char* into, uint64_t count) const {
    uint64_t done = 0;
    while (done < count && offset < size_) {
      const uint64_t step = std::min<uint64_t>(count - done, 1 << 30);
      const auto got = ::pread(descriptor_, into + done, step, static_cast<off_t>(offset + done));
      if (got < 0 && errno == EINTR) continue;
      if (got <= 0) break;
      done += got;
    }
    return done;
  }

  std::string read(uint64_t offset, uint64_t count) const {
    std::string bytes(count, '\0');
    bytes.resize(read(offset, bytes.data(), count));
    return bytes;
  }

  /// Fills `block` from `offset` on, and shows `inspect` each piece while it is in the CPU's cache.
  bool fill(Block& block, uint64_t offset, const auto& inspect) const {
    constexpr uint64_t piece_bytes = 256 << 10;
    for (uint64_t done = 0; done < block.size(); done += piece_bytes) {
      char* const piece = block.data() + done;
      const uint64_t count = std::min(piece_bytes, block.size() - done);
      prefault(piece, count);
      if (read(offset + done, piece, count) != count) return false;
      inspect(piece, count);
    }
    return true;
  }

 private:
  /// One call maps many pages for less than a fault on each. Where it fails, nothing is lost.
  static void prefault([[maybe_unused]] char* start, [[maybe_unused]] uint64_t count) {
#ifdef MADV_POPULATE_WRITE
    static const auto page = static_cast<uint64_t>(::sysconf(_SC_PAGESIZE));
    const uint64_t into_page = reinterpret_cast<uintptr_t>(start) % page;
    if (count >= 2 * page) madvise(start - into_page, into_page + count, MADV_POPULATE_WRITE);
#endif
  }

  int descriptor_;
  uint64_t size_ = 0;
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
    std::random_device random;
    path_ = target_.parent_path() /
            (".torchbook-" + std::to_string(random()) + std::to_string(random()) + ".tmp");
    file_ = std::fopen(path_.c_str(), "wbx");
    if (!file_ && errno == ENOENT) throw Unusable("its folder does not exist. Create it.");
    if (!file_) fail(errno);
    if (replacing) ::fchmod(fileno(file_), status.st_mode & 07777);
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() {
    if (file_) std::fclose(file_);
    ::unlink(path_.c_str());
  }

  /// A failure waits for `commit`: libtorch's zip writer ends the process if a write fails.
  void write(std::string_view bytes) noexcept {
    if (error_ != 0 || bytes.empty()) return;
    if (std::fwrite(bytes.data(), 1, bytes.size(), file_) != bytes.size()) error_ = errno;
  }

  void commit() {
    if (error_ != 0) fail(error_);
    if (std::fflush(file_) != 0 || ::fsync(fileno(file_)) != 0) fail(errno);
    if (std::fclose(std::exchange(file_, nullptr)) != 0) fail(errno);
    if (std::rename(path_.c_str(), target_.c_str()) != 0) fail(errno);
  }

 private:
  [[noreturn]] static void fail(int error) {
    throw Unusable(std::generic_category().message(error) + ". Nothing was changed.");
  }

  std::filesystem::path target_, path_;
  std::FILE* file_ = nullptr;
  int error_ = 0;
};

}  // namespace torchbook::checkpoint
