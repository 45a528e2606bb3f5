#pragma once

#include <sys/eventfd.h>

#include <list>
#include <mutex>
#include <utility>

#include "base/os/descriptor.hpp"

namespace jobwarden {

/// Hands items to a thread that waits on descriptors. Posting never blocks: if the reader is
/// stuck and the box is full, the oldest item goes.
template <class Item>
class Mailbox {
 public:
  explicit Mailbox(std::size_t capacity) : capacity_(capacity) {
    if (!bell_) throw Failure("cannot create an event descriptor: {}", error_text());
  }

  /// Readable while there are items.
  int descriptor() const { return bell_.get(); }

  void post(Item item) {
    const std::scoped_lock lock(mutex_);
    if (items_.size() == capacity_) items_.pop_front();
    items_.push_back(std::move(item));
    ::eventfd_write(bell_.get(), 1);
  }

  std::list<Item> take_all() {
    const std::scoped_lock lock(mutex_);
    if (items_.empty()) return {};
    eventfd_t rings = 0;
    ::eventfd_read(bell_.get(), &rings);
    return std::exchange(items_, {});
  }

 private:
  std::size_t capacity_;
  Descriptor bell_{::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
  std::mutex mutex_;
  std::list<Item> items_;  // An empty deque allocates.
};

}  // namespace jobwarden
