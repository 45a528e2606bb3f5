#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>

#include "app/query/stored_jobs.hpp"
#include "storage/sql/sql.hpp"

/// Many people's questions to one store, at the same time.
namespace jobwarden {

struct Visitor {
  /// Nothing for the person whose store or login it is.
  std::optional<std::string> name;
  bool sees_all = true;
};

/// One visitor's use of the store.
class Visit {
 public:
  /// `database` is null if there is no store yet.
  Visit(SqlConnection* database, bool is_postgres, Visitor visitor,
        std::span<const JobReport> unsaved);

  const Visitor& visitor() const { return visitor_; }
  const StoredJobs& jobs() const { return jobs_; }

  /// Every filter has to go through this. On PostgreSQL the server holds the visitor to it too.
  JobFilter confined(JobFilter filter) const;

  /// Calls `ask` within a transaction, with the visitor's rights, if the store is a cluster's.
  void in_cluster_store(const std::function<void(SqlConnection&)>& ask) const;

 private:
  std::unique_ptr<SqlConnection> as_visitor() const;
  std::optional<Viewer> find_viewer() const;
  std::unique_ptr<Store> open_store() const;

  SqlConnection* database_;
  bool is_postgres_;
  Visitor visitor_;
  std::optional<Viewer> viewer_;
  StoredJobs jobs_;
};

/// Keeps a few connections, and makes a new one when one has failed.
class Visits {
 public:
  static constexpr int kAtOnce = 8;
  static constexpr Duration kPatience = std::chrono::seconds(20);

  using Unsaved = std::function<std::vector<JobReport>()>;

  Visits(StoreLocation location, Unsaved unsaved)
      : location_(std::move(location)), unsaved_(std::move(unsaved)) {}

  /// Waits for a turn. Throws Failure.
  void visit(const Visitor& visitor, const std::function<void(const Visit&)>& look);

 private:
  /// A kept connection, if there is one.
  std::unique_ptr<SqlConnection> begin_turn();
  void end_turn(std::unique_ptr<SqlConnection> connection);

  StoreLocation location_;
  Unsaved unsaved_;
  std::mutex mutex_;
  std::condition_variable turn_ended_;
  int at_work_ = 0;
  std::vector<std::unique_ptr<SqlConnection>> kept_;
};

}  // namespace jobwarden
