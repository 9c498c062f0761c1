#pragma once

#include <map>

#include "kube/api/custom_owner.hpp"
#include "kube/client/discovery.hpp"
#include "kube/client/request.hpp"

namespace plumb::kube {

/// The sequence of requests that reads one custom owner. It does no I/O: the caller sends each
/// `next_request` and passes the response to `finish`.
class CustomOwnerRead {
 public:
  /// By group and kind. Reads share it, so that a kind is discovered once.
  using ServedKinds = std::map<std::pair<Name, Name>, ServedKind>;

  struct Failure {
    /// As RBAC names it. Empty if discovery failed.
    std::string resource;
    Response response;
  };

  /// Fields that cannot be read keep their values from `known`. The object itself is read only if
  /// it has no scale subresource, or if `with_controller` is set.
  CustomOwnerRead(Name ns, ObjectRef ref, bool with_controller, CustomOwner known,
                  ServedKinds& served);

  std::optional<Request> next_request() const;
  void finish(const Response& response);

  const CustomOwner& owner() const { return owner_; }
  /// The requests that were refused, or got no answer.
  const std::vector<Failure>& failures() const { return failures_; }

 private:
  enum class Step : std::uint8_t { group, version, scale, object, done };

  void begin_reading(const ServedKind& kind);
  void finish_group(const Response& response);
  void finish_version(const Response& response);
  void finish_scale(const Response& response);
  void finish_object(const Response& response);
  void give_up(const std::string& cause);
  /// Records the failure and returns its cause.
  Name fail_on(std::string_view subresource, const Response& response);

  Name ns_;
  ObjectRef ref_;
  bool with_controller_;
  CustomOwner owner_;
  ServedKinds* served_;
  Step step_ = Step::group;
  /// The API versions left to try, the next one last.
  std::vector<std::string> versions_;
  ServedKind kind_;
  std::vector<Failure> failures_;
};

}  // namespace plumb::kube
