#pragma once

#include <memory>
#include <span>

#include "storage/store/store.hpp"

namespace jobwarden {

/// Finds and lists `unsaved` as if they were in `stored`, which may be null. Totals leave them out.
std::unique_ptr<Store> with_unsaved_jobs(std::unique_ptr<Store> stored,
                                         std::span<const JobReport> unsaved);

}  // namespace jobwarden
