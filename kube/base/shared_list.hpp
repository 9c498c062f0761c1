#pragma once

#include <algorithm>
#include <memory>
#include <vector>

namespace plumb::kube {

/// A copy-on-write list. The pods of a workload differ in little but their names, so they can share
/// one set of containers and labels.
template <class T>
class SharedList {
 public:
  using value_type = T;

  SharedList() = default;
  SharedList(std::vector<T> items)
      : items_(items.empty() ? nullptr : std::make_shared<std::vector<T>>(std::move(items))) {}
  SharedList(std::initializer_list<T> items) : SharedList(std::vector<T>{items}) {}

  const T* begin() const { return items_ ? items_->data() : nullptr; }
  const T* end() const { return begin() + size(); }
  const T* data() const { return begin(); }
  std::size_t size() const { return items_ ? items_->size() : 0; }
  bool empty() const { return size() == 0; }
  const T& operator[](std::size_t index) const { return begin()[index]; }
  const T& at(std::size_t index) const { return items_->at(index); }
  const T& front() const { return *begin(); }
  const T& back() const { return end()[-1]; }

  /// Changes this list alone. The reference is valid until the list is next copied.
  std::vector<T>& edit() {
    if (items_.use_count() != 1) items_ = std::make_shared<std::vector<T>>(begin(), end());
    return *items_;
  }

  /// Shares the other list's memory if the two are equal.
  void share_if_equal(const SharedList& other) {
    if (*this == other) items_ = other.items_;
  }

  bool operator==(const SharedList& other) const {
    return items_ == other.items_ || std::ranges::equal(*this, other);
  }

 private:
  std::shared_ptr<std::vector<T>> items_;
};

}  // namespace plumb::kube
