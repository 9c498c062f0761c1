#include "tests/sandbox/files.hpp"

#include <cstdlib>
#include <fstream>

#include "kube/client/descriptor.hpp"
#include "tests/sandbox/wait.hpp"

namespace plumb::sandbox {
namespace {

// etcd waits for its disk on every write.
Path fastest_temporary_folder() {
  constexpr std::uintmax_t room_needed = std::uintmax_t{1} << 30;
  std::error_code error;
  const auto memory = std::filesystem::space("/dev/shm", error);
  return !error && memory.available > room_needed ? "/dev/shm"
                                                  : std::filesystem::temp_directory_path();
}

// Reads a folder's name, and removes it at the end of its input, which even SIGKILL brings about.
// In a session of its own it is out of the reach of Ctrl-C.
constexpr auto janitor_command =
    R"(exec setsid sh -c 'IFS= read -r folder && { read -r _; rm -rf -- "$folder"; }')";

}  // namespace

Path source_path(const Path& relative) { return PLUMB_SOURCE_DIR / relative; }

Scratch::Scratch() {
  std::string name = fastest_temporary_folder() / "plumb-sandbox-XXXXXX";
  if (!::mkdtemp(name.data())) {
    throw Failure("cannot make {}: {}", name, kube::describe_errno(errno));
  }
  folder_ = name;
  // NOLINTNEXTLINE(bugprone-command-processor): the command is fixed text.
  janitor_ = ::popen(janitor_command, "we");
  if (!janitor_) throw Failure("cannot start a shell: {}", kube::describe_errno(errno));
  fmt::print(janitor_, "{}\n", name);
  std::fflush(janitor_);
}

Scratch::~Scratch() { ::pclose(janitor_); }

Path Scratch::write(const Path& name, std::string_view content) const {
  auto file = folder_ / name;
  const Path draft = file.string() + ".new";
  if (!(std::ofstream{draft} << content << std::flush)) {
    throw Failure("cannot write {}", draft.string());
  }
  std::filesystem::rename(draft, file);
  return file;
}

std::vector<std::string> LineReader::read_on() {
  std::ifstream stream{file_};
  stream.seekg(offset_);
  std::vector<std::string> lines;
  for (std::string line; std::getline(stream, line) && !stream.eof();) {
    offset_ += std::ssize(line) + 1;
    lines.push_back(line);
  }
  return lines;
}

}  // namespace plumb::sandbox
