#pragma once

#include <map>

#include "kube/api/custom_owner.hpp"
#include "kube/client/discovery.hpp"
#include "kube/client/request.hpp"

namespace plumb::kube {

/// The requests that read one custom owner, without I/O: its user sends `next_request` and hands
/// the response to `finish`, for as long as there is one.
class CustomOwnerRead {
 public:
  /// By group and kind. Reads share it, so that a kind is discovered once.
  using ServedKinds = std::map<std::pair<Name, Name>, ServedKind>;

  struct Failure {
    /// As RBAC names it. Empty if discovery failed.
    std::string resource;
    Response response;
  };

  /// What `known` has is kept if it cannot be read just now. The object itself is read only if it
  /// has no scale, or `with_controller`.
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
  /// Notes the failure, and gives the cause with its remedy.
  Name fail_on(std::string_view subresource, const Response& response);

  Name ns_;
  ObjectRef ref_;
  bool with_controller_;
  CustomOwner owner_;
  ServedKinds* served_;
  Step step_ = Step::group;
  /// Those that have not been tried, the next one last.
  std::vector<std::string> versions_;
  ServedKind kind_;
  std::vector<Failure> failures_;
};

}  // namespace plumb::kube
