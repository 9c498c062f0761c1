#include "tests/sandbox/real/guest_root.hpp"

#include "tests/load/paths.hpp"
#include "tests/sandbox/control_plane.hpp"
#include "tests/sandbox/load.hpp"
#include "tests/sandbox/real/real_node.hpp"
#include "tests/sandbox/wait.hpp"

namespace plumb::sandbox {
namespace {

namespace fs = std::filesystem;

void make_load_root(const Path& root) {
  fs::create_directories(root / "tmp");
  fs::permissions(root / "tmp", fs::perms::all | fs::perms::sticky_bit);
  fs::copy_file(PLUMB_LOAD_PROGRAM, root / Path{load::program}.relative_path());
}

void make_busybox_root(const Path& root) {
  fs::create_directories(root / "bin");
  for (const auto& entry : fs::directory_iterator{installed_guest_root() / "bin"}) {
    if (fs::canonical(entry).filename() != "busybox") continue;
    fs::copy(entry, root / "bin" / entry.path().filename(), fs::copy_options::copy_symlinks);
  }
}

}  // namespace

Image busybox_image() {
  return {.name = "busybox:1",
          .make_root = make_busybox_root,
          .config = {{"Cmd", Document::array({"sh"})}, {"Env", Document::array({"PATH=/bin"})}}};
}

Path installed_guest_root() {
  auto root = source_path(".tools/guest");
  if (!fs::exists(root)) throw Failure("{} is missing: run scripts/setup node", root.string());
  return root;
}

GuestRoot::GuestRoot(const Authority& cluster, std::vector<Image> images) {
  for (const auto& part : {installed_guest_root(), source_path("tests/sandbox/real/guest")}) {
    fs::copy(part, folder(), fs::copy_options::recursive | fs::copy_options::copy_symlinks);
  }
  fs::copy_file(find_program("kubelet"), folder() / "bin/kubelet");
  add_credentials(cluster);

  images.insert(images.begin(), {.name = std::string{load_image},
                                 .make_root = make_load_root,
                                 .config = {{"Entrypoint", Document::array({load::program})}}});
  fs::create_directory(folder() / "images");
  for (int index = 0; const auto& image : images) {
    save_image(image, folder() / fmt::format("images/{}.tar", index++));
  }
}

void GuestRoot::add_credentials(const Authority& cluster) const {
  const auto write = [&](std::string_view name, std::string_view content) {
    scratch_.write(folder() / "etc/kubernetes" / name, content);
  };
  const auto serving = cluster.issue_server(std::string{real_node_name});
  const auto client =
      cluster.issue_client(fmt::format("system:node:{}", real_node_name), "system:nodes");
  write("ca.crt", cluster.certificate());
  write("kubelet.crt", serving.certificate);
  write("kubelet.key", serving.key);
  write("kubeconfig", kubeconfig_text(api_address_in_guest, cluster, certificate_user(client)));
}

}  // namespace plumb::sandbox
