#pragma once

#include <functional>
#include <memory>

#include "storage/store/store_location.hpp"

namespace jobwarden {

/// Answers questions about stored and running jobs. It creates no store, and adds no job to one.
class StoredJobs {
 public:
  using Remark = std::function<void(const std::string&)>;

  /// `unsaved` appear among the stored ones.
  StoredJobs(const StoreLocation& location, std::span<const JobReport> unsaved, Remark remark);

  /// `stored` may be null. No worker is asked about a running job.
  StoredJobs(std::unique_ptr<Store> stored, std::span<const JobReport> unsaved, Remark remark);

  /// For lists and totals. An empty one if there is none yet.
  Store& all() const { return *store_; }

  /// Among those in `scope`: the records of the job with that id, the newest first; or one run; or
  /// the newest with that name; or for "last" the newest of all. Throws Failure, as not_found, if
  /// there is none.
  std::vector<JobReport> records_of(const std::string& name, const JobFilter& scope) const;

 private:
  std::vector<JobReport> records_called(const std::string& name, JobFilter scope) const;
  bool refresh(const Job& job) const;

  std::optional<DatabaseAddress> database_;
  std::unique_ptr<Store> store_;
  Remark remark_;
};

}  // namespace jobwarden
