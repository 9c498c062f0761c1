#pragma once

#include <filesystem>

#include "kube/base/result.hpp"

// An error does not name the file.
namespace plumb::cli::exporting {

/// Every byte. A file above 8 MiB is refused.
Result<std::string> read_bytes(const std::filesystem::path& file);

/// Replaces the file in one step, or not at all. It keeps its mode, and a link to it stays a link.
/// Fails if its content is no longer `before`.
Result<> replace_file(const std::filesystem::path& file, std::string_view before,
                      std::string_view after);

/// A private folder, which is removed with all that it holds.
class TemporaryFolder {
 public:
  /// Both throw `std::system_error`.
  TemporaryFolder();
  std::filesystem::path write(const std::filesystem::path& name, std::string_view content) const;

  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace plumb::cli::exporting
