#include "tests/sandbox/real/image.hpp"

#include "tests/sandbox/process.hpp"

namespace plumb::sandbox {
namespace {

void pack(const Scratch& scratch, const Path& folder, const Path& archive) {
  run({.program = find_program("tar"),
       .arguments = {"--create", "--owner=0", "--group=0", "--mode=go+rX", "--file", archive,
                     "--directory", folder, "."},
       .output = scratch / "tar.log"});
}

std::string digest_of(const Path& file) {
  const auto line = first_line_of(find_program("sha256sum"), {file});
  return "sha256:" + line.substr(0, line.find(' '));
}

}  // namespace

void save_image(const Image& image, const Path& archive) {
  const Scratch scratch;
  const auto layer = scratch / "image/layer.tar";
  std::filesystem::create_directory(layer.parent_path());
  image.make_root(scratch / "root");
  pack(scratch, scratch / "root", layer);

  const Document config{
      {"architecture", "amd64"},
      {"os", "linux"},
      {"config", image.config},
      {"rootfs", {{"type", "layers"}, {"diff_ids", Document::array({digest_of(layer)})}}}};
  const Document entry{{"Config", "config.json"},
                       {"RepoTags", Document::array({image.name})},
                       {"Layers", Document::array({"layer.tar"})}};
  scratch.write("image/config.json", config.dump());
  scratch.write("image/manifest.json", Document::array({entry}).dump());
  pack(scratch, layer.parent_path(), archive);
}

}  // namespace plumb::sandbox
