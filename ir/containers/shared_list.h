// A list whose copies share their items until one of them is changed. It takes eight bytes.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/SmallVector.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace seamline {

// Copies may be used from different threads.
template <typename T>
class SharedList {
 public:
  using value_type = T;

  SharedList() = default;
  SharedList(const SharedList& other) : node_(other.node_) {
    if (node_ != nullptr) node_->owners.fetch_add(1, std::memory_order_relaxed);
  }
  SharedList(SharedList&& other) noexcept : node_(std::exchange(other.node_, nullptr)) {}
  SharedList& operator=(SharedList other) noexcept {
    std::swap(node_, other.node_);
    return *this;
  }
  ~SharedList() {
    if (node_ != nullptr) Release(node_);
  }

  size_t size() const { return node_ != nullptr ? node_->items.size() : 0; }
  bool empty() const { return size() == 0; }
  // The same for lists that share their items.
  const T* begin() const { return node_ != nullptr ? node_->items.data() : nullptr; }
  const T* end() const { return begin() + size(); }
  const T& operator[](size_t i) const { return begin()[i]; }
  const T& front() const { return *begin(); }
  const T& back() const { return end()[-1]; }
  operator llvm::ArrayRef<T>() const { return {begin(), size()}; }

  // The items, as this list's own. Do not keep the reference while the list is copied.
  llvm::SmallVectorImpl<T>& Edit() {
    if (node_ == nullptr || node_->owners.load(std::memory_order_acquire) > 1) {
      SharedList own;
      own.node_ = new Node{.items = {begin(), end()}};
      *this = std::move(own);
    }
    return node_->items;
  }
  void push_back(T item) { Edit().push_back(std::move(item)); }
  void clear() { *this = {}; }

 private:
  struct Node {
    std::atomic<uint32_t> owners = 1;
    llvm::SmallVector<T, 1> items;
  };

  [[gnu::noinline]] static void Release(Node* node) {
    if (node->owners.fetch_sub(1, std::memory_order_acq_rel) == 1) delete node;
  }

  Node* node_ = nullptr;
};

}  // namespace seamline
