#include "kube/client/read_file.hpp"

#include <array>
#include <cerrno>

#include <fcntl.h>

#include "kube/base/unicode.hpp"
#include "kube/client/descriptor.hpp"

namespace plumb::kube {

Result<std::string> read_file(const std::string& path, std::size_t limit) {
  const auto unreadable = [&] { return fail("cannot read {}: {}", path, describe_errno(errno)); };
  const Descriptor file{::open(path.c_str(), O_RDONLY | O_CLOEXEC)};
  if (!file) return unreadable();

  std::string text;
  std::array<char, 8192> block{};
  while (const auto count = ::read(file.get(), block.data(), block.size())) {
    if (count < 0) return unreadable();
    text.append(block.data(), static_cast<std::size_t>(count));
    if (text.size() > limit) return fail("{} is larger than {} KiB", path, limit / 1024);
  }
  return TextDecoder{}.decode(text);
}

}  // namespace plumb::kube
