#pragma once

#include <cstdio>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace plumb::sandbox {

using Path = std::filesystem::path;

/// A file or folder of this project's checkout.
Path source_path(const Path& relative);

/// A private folder, in memory if there is room. It is removed however this process ends.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  Path operator/(const Path& name) const { return folder_ / name; }

  /// Replaces the file in one step, so that no reader sees half of it.
  Path write(const Path& name, std::string_view content) const;

 private:
  Path folder_;
  std::FILE* janitor_ = nullptr;
};

/// Follows a file that another process appends to.
class LineReader {
 public:
  explicit LineReader(Path file) : file_(std::move(file)) {}

  /// The whole lines written since the last call.
  std::vector<std::string> read_on();

 private:
  Path file_;
  std::streamoff offset_ = 0;
};

}  // namespace plumb::sandbox
