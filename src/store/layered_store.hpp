#pragma once

#include <memory>
#include <span>

#include "store/store.hpp"

namespace jobwarden {

/// Finds and lists `unsaved` as if they were in `stored`, which may be null. By start they take
/// their places; in any other order they come first. Totals leave them out.
std::unique_ptr<Store> with_unsaved_jobs(std::unique_ptr<Store> stored,
                                         std::span<const JobReport> unsaved);

}  // namespace jobwarden
