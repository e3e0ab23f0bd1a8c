// Memory for tensors, and a file to read.
#pragma once

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <memory>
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
    if (path.extension() == ".distcp" || path.filename() == ".metadata") {
      ::close(descriptor_);
      throw Unusable(
          "it was written by torch.distributed.checkpoint. Make one file of its folder with "
          "`python -m torch.distributed.checkpoint.format_utils dcp_to_torch FOLDER FILE`.");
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

}  // namespace torchbook::checkpoint
