#pragma once

#include <functional>
#include <string>

#include "tests/sandbox/client.hpp"
#include "tests/sandbox/files.hpp"

namespace plumb::sandbox {

/// A container image of one layer. The guest can reach no registry, so it gets them on its disk.
struct Image {
  /// With its tag.
  std::string name;
  /// Makes the folder `root`, with the image's files in it.
  std::function<void(const Path& root)> make_root;
  /// `Entrypoint`, `Cmd`, `User` and the like, as in the OCI image specification.
  Document config = Document::object();
};

/// Writes it as `docker save` would.
void save_image(const Image& image, const Path& archive);

}  // namespace plumb::sandbox
