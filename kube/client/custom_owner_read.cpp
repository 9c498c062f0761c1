#include "kube/client/custom_owner_read.hpp"

#include "kube/base/json.hpp"
#include "kube/client/failure.hpp"

namespace plumb::kube {

CustomOwnerRead::CustomOwnerRead(Name ns, ObjectRef ref, bool with_controller, CustomOwner known,
                                 ServedKinds& served)
    : ns_(std::move(ns)),
      ref_(std::move(ref)),
      with_controller_(with_controller),
      owner_(std::move(known)),
      served_(&served) {
  if (const auto kind = served.find({ref_.group, ref_.kind}); kind != served.end())
    begin_reading(kind->second);
}

std::optional<Request> CustomOwnerRead::next_request() const {
  if (step_ == Step::done) return std::nullopt;
  Request request{.timeout = 10s};
  if (step_ == Step::group) {
    request.path = group_path(ref_.group);
  } else if (step_ == Step::version) {
    request.path = group_version_path(ref_.group, versions_.back());
  } else {
    request.path = custom_object_path(ns_, ref_, kind_, step_ == Step::scale ? "scale" : "");
  }
  return request;
}

void CustomOwnerRead::finish(const Response& response) {
  constexpr std::array steps{&CustomOwnerRead::finish_group, &CustomOwnerRead::finish_version,
                             &CustomOwnerRead::finish_scale, &CustomOwnerRead::finish_object};
  std::invoke(steps.at(static_cast<std::size_t>(step_)), this, response);
}

void CustomOwnerRead::begin_reading(const ServedKind& kind) {
  kind_ = kind;
  step_ = kind.has_scale ? Step::scale : Step::object;
  if (kind.has_scale) return;
  owner_.scale.reset();
  owner_.without_scale = Name{"it has no scale subresource"};
}

void CustomOwnerRead::give_up(const std::string& cause) {
  step_ = Step::done;
  if (failures_.empty()) owner_ = {};
  if (!owner_.scale) owner_.without_scale = Name{"its scale cannot be read: " + cause};
  if (!owner_.is_read) owner_.unread_because = Name{cause};
}

Name CustomOwnerRead::fail_on(std::string_view subresource, const Response& response) {
  const auto resource = fmt::format("{}.{}{}", kind_.plural, ref_.group, subresource);
  failures_.push_back({resource, response});
  return Name{lacks_permission(response) ? fmt::format("RBAC does not allow get on {}", resource)
                                         : describe(response)};
}

void CustomOwnerRead::finish_group(const Response& response) {
  if (response.is_not_found()) {
    give_up(fmt::format("the API group {} is not served", ref_.group));
    return;
  }
  if (!response.ok()) {
    failures_.push_back({"", response});
    give_up(describe(response));
    return;
  }
  versions_ = parse_group_versions(response.body).value_or(std::vector<std::string>{});
  std::ranges::reverse(versions_);
  step_ = Step::version;
  if (versions_.empty()) give_up(fmt::format("the API server knows no kind {}", ref_.kind));
}

void CustomOwnerRead::finish_version(const Response& response) {
  if (!response.ok()) failures_.push_back({"", response});
  const auto kind = parse_served_kind(response.body, versions_.back(), ref_.kind);
  versions_.pop_back();
  if (kind && *kind) {
    failures_.clear();
    begin_reading((*served_)[{ref_.group, ref_.kind}] = **kind);
  } else if (versions_.empty()) {
    give_up(failures_.empty() ? fmt::format("the API server knows no kind {}", ref_.kind)
                              : describe(failures_.back().response));
  }
}

void CustomOwnerRead::finish_scale(const Response& response) {
  if (response.ok()) {
    const auto scale = parse_scale(response.body);
    owner_.scale = scale ? std::optional{*scale} : std::nullopt;
    owner_.without_scale =
        scale ? Name{} : Name{"its scale cannot be read: " + scale.error().message};
    owner_.is_missing = false;
  } else if (response.is_not_found()) {
    finish_object(response);
    return;
  } else if (const auto cause = fail_on("/scale", response); !owner_.scale) {
    owner_.without_scale = Name{fmt::format("its scale cannot be read: {}", cause)};
  }
  step_ = with_controller_ ? Step::object : Step::done;
}

void CustomOwnerRead::finish_object(const Response& response) {
  step_ = Step::done;
  if (response.is_not_found()) {
    // The kind may have moved to another version, or lost its scale.
    served_->erase({ref_.group, ref_.kind});
    if (status_of(response).name.empty()) {
      fail_on("", response);
    } else {
      owner_ = {.is_missing = true};
    }
    return;
  }
  if (!response.ok()) {
    if (auto cause = fail_on("", response); !owner_.is_read)
      owner_.unread_because = std::move(cause);
    return;
  }
  const auto read = read_json(
      response.body,
      [this](const Json& object) {
        owner_.controller = decode_controller(object["metadata"]);
        owner_.uid = object["metadata"]["uid"].name();
      },
      TooDeep::read_as_null);
  owner_.is_missing = false;
  owner_.is_read = read.has_value();
  if (!read) owner_.controller.reset();
  owner_.unread_because = read ? Name{} : Name{read.error().message};
}

}  // namespace plumb::kube
