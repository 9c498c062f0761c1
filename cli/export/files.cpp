#include "cli/export/files.hpp"

#include <fstream>

#include <fcntl.h>
#include <sys/stat.h>

#include "kube/client/descriptor.hpp"

namespace plumb::cli::exporting {
namespace {

bool write_fully(const kube::Descriptor& file, std::string_view content) {
  while (!content.empty()) {
    const auto count = ::write(file.get(), content.data(), content.size());
    if (count < 0) return false;
    content.remove_prefix(static_cast<std::size_t>(count));
  }
  return true;
}

}  // namespace

Result<std::string> read_bytes(const std::filesystem::path& file) {
  constexpr std::size_t most_mebibytes = 8;
  std::error_code error;
  const auto size = std::filesystem::file_size(file, error);
  if (error) return fail("it cannot be read: {}", error.message());
  if (size > most_mebibytes << 20U) return fail("it is larger than {} MiB", most_mebibytes);
  std::string bytes(size, '\0');
  if (!std::ifstream{file, std::ios::binary}.read(bytes.data(), std::ssize(bytes)))
    return fail("it cannot be read: {}", kube::describe_errno(errno));
  return bytes;
}

Result<> replace_file(const std::filesystem::path& file, std::string_view before,
                      std::string_view after) {
  const auto unwritable = [] {
    return fail("it cannot be written: {}", kube::describe_errno(errno));
  };
  std::error_code error;
  const auto target = std::filesystem::canonical(file, error);
  if (error || read_bytes(target) != before) return fail("it has changed since it was read");
  struct stat old{};
  if (::stat(target.c_str(), &old) != 0 || ::access(target.c_str(), W_OK) != 0) return unwritable();
  auto name = (target.parent_path() / ".plumb-XXXXXX").string();
  const kube::Descriptor fresh{::mkostemp(name.data(), O_CLOEXEC)};
  if (!fresh) return unwritable();
  // Only root may give a file away, and anyone else's editor would not keep the owner either.
  std::ignore = ::fchown(fresh.get(), old.st_uid, old.st_gid);
  if (write_fully(fresh, after) && ::fchmod(fresh.get(), old.st_mode & ALLPERMS) == 0 &&
      ::fsync(fresh.get()) == 0 && ::rename(name.c_str(), target.c_str()) == 0) {
    return {};
  }
  auto failure = unwritable();
  ::unlink(name.c_str());
  return failure;
}

TemporaryFolder::TemporaryFolder() {
  auto name = (std::filesystem::temp_directory_path() / "plumb-XXXXXX").string();
  if (!::mkdtemp(name.data()))
    throw std::system_error{errno, std::generic_category(), "cannot create " + name};
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::filesystem::path TemporaryFolder::write(const std::filesystem::path& name,
                                             std::string_view content) const {
  auto file = path_ / name;
  std::filesystem::create_directories(file.parent_path());
  if (!(std::ofstream{file, std::ios::binary} << content << std::flush))
    throw std::system_error{errno, std::generic_category(), "cannot write " + file.string()};
  return file;
}

}  // namespace plumb::cli::exporting
