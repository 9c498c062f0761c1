#pragma once

#include <vector>

#include "tests/sandbox/authority.hpp"
#include "tests/sandbox/real/image.hpp"

namespace plumb::sandbox {

/// The kernel and the programs that `scripts/setup node` has collected.
Path installed_guest_root();

/// `busybox:1`, made of the guest's own.
Image busybox_image();

/// Every file of the guest's disk: those installed, those in `guest/`, the kubelet with its
/// certificates, and the images. The folder is removed when this object ends.
class GuestRoot {
 public:
  /// The load program's image is there besides `images`.
  GuestRoot(const Authority& cluster, std::vector<Image> images);

  Path folder() const { return scratch_ / "root"; }

 private:
  void add_credentials(const Authority& cluster) const;

  Scratch scratch_;
};

}  // namespace plumb::sandbox
