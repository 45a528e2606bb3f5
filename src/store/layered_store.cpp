#include "store/layered_store.hpp"

#include <algorithm>

#include "store/sql_store.hpp"
#include "store/sqlite_connection.hpp"
#include "store/sqlite_migrations.hpp"

namespace jobwarden {
namespace {

std::unique_ptr<Store> store_in_memory() {
  auto connection = connect_to_sqlite(":memory:", false);
  migrate_sqlite(*connection, ":memory:");
  return make_sql_store(std::move(connection));
}

template <class Entry>
std::vector<Entry> in_one_list(std::vector<Entry> all, std::vector<Entry> stored,
                               const JobFilter& filter) {
  std::ranges::move(stored, std::back_inserter(all));
  if (filter.order.field == JobField::start) {
    std::ranges::stable_sort(all, {}, [&](const Entry& entry) {
      return entry.job.span.start.time_since_epoch() * (filter.ascending ? 1 : -1);
    });
  }
  if (filter.limit && std::ssize(all) > *filter.limit) all.resize(*filter.limit);
  return all;
}

/// The upper layer is a database too, so that a filter means the same for both.
class LayeredStore final : public Store {
 public:
  LayeredStore(std::unique_ptr<Store> stored, std::span<const JobReport> unsaved)
      : stored_(stored ? std::move(stored) : store_in_memory()) {
    for (const JobReport& report : unsaved) unsaved_->save(report);
  }

  Saved save(const JobReport& report) override { return stored_->save(report); }

  std::vector<JobReport> find(const JobFilter& filter, Detail detail) override {
    return in_one_list(unsaved_->find(filter, detail), stored_->find(filter, detail), filter);
  }

  std::vector<JobRow> list(const JobFilter& filter, std::span<const JobFigure> figures) override {
    return in_one_list(unsaved_->list(filter, figures), stored_->list(filter, figures), filter);
  }

  Usage usage(const JobFilter& filter, UsageKey by) override { return stored_->usage(filter, by); }

 private:
  std::unique_ptr<Store> stored_;
  std::unique_ptr<Store> unsaved_ = store_in_memory();
};

}  // namespace

std::unique_ptr<Store> with_unsaved_jobs(std::unique_ptr<Store> stored,
                                         std::span<const JobReport> unsaved) {
  if (unsaved.empty()) return stored;
  return std::make_unique<LayeredStore>(std::move(stored), unsaved);
}

}  // namespace jobwarden
