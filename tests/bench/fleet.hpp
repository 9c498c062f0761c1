#pragma once

#include <string>
#include <vector>

#include "tests/sandbox/control_plane.hpp"

namespace plumb::bench {

using sandbox::Document;
namespace kinds = kube::kinds;

struct Shape {
  std::int64_t vpas = 1000;
  std::int64_t vpas_per_namespace = 100;
  std::int64_t pods_per_vpa = 3;
  std::int64_t unmanaged_pods = 0;
  bool has_hpas = false;
  /// The cluster starts with one SizingPolicy, and Plumb writes the VPAs.
  bool has_policy = false;

  /// The first `vpas` of them have a VPA.
  std::int64_t workloads() const {
    return vpas + (unmanaged_pods + pods_per_vpa - 1) / pods_per_vpa;
  }
  std::int64_t pods() const { return vpas * pods_per_vpa + unmanaged_pods; }
  std::int64_t nodes() const { return std::max<std::int64_t>(pods() / 30, 1); }
};

enum class Encoding : std::uint8_t { served, stored };

/// Copies of one workload that the real controllers have made. The objects of each kind are
/// numbered from 0, and exist only while they are asked for.
class Fleet {
 public:
  static constexpr std::array kinds{&kinds::node, &kinds::deployment, &kinds::replica_set,
                                    &kinds::pod,  &kinds::hpa,        &kinds::checkpoint,
                                    &kinds::vpa};

  /// Leaves the cluster without that workload, and without its controller manager.
  Fleet(const Shape& shape, sandbox::ControlPlane& control_plane);

  const Shape& shape() const { return shape_; }
  std::int64_t count(const kube::Kind& kind) const;
  kube::ObjectKey key(const kube::Kind& kind, std::int64_t index) const;
  std::string object(const kube::Kind& kind, std::int64_t index, Encoding encoding) const;

  /// The reverse of `key`.
  std::optional<std::int64_t> index_of(const kube::Kind& kind, std::string_view name) const;

  /// Pod `index` in the review that its creation would cause.
  std::string review(std::int64_t index) const;

 private:
  /// Text with placeholders. Each value is as long as its placeholder, so protobuf stays valid.
  class Stencil {
   public:
    Stencil(std::string text, const std::vector<std::string>& placeholders);
    std::string fill(const std::vector<std::string>& values) const;

   private:
    struct Slot {
      std::size_t offset;
      std::size_t placeholder;
    };

    std::string text_;
    std::vector<Slot> slots_;
  };

  struct Mould {
    const kube::Kind* kind;
    Stencil name;
    Stencil served;
    Stencil stored;
  };

  struct Copy {
    const Mould& mould;
    std::int64_t workload = 0;
    std::int64_t pod = 0;
  };

  std::int64_t per_workload(const kube::Kind& kind) const;
  Copy copy_of(const kube::Kind& kind, std::int64_t index) const;
  std::string namespace_of(const Copy& copy) const;
  Name vpa_name_for(std::string_view workload) const;
  std::vector<std::string> values_for(const Copy& copy) const;

  Shape shape_;
  std::string pod_name_stem_;
  std::vector<Mould> moulds_;
};

}  // namespace plumb::bench
