#include "app/query/layered_store.hpp"

#include <algorithm>

#include "base/core/text.hpp"
#include "storage/sql/sqlite_connection.hpp"
#include "storage/store/sql_store.hpp"
#include "storage/store/sqlite_migrations.hpp"

namespace jobwarden {
namespace {

std::unique_ptr<Store> store_in_memory() {
  auto connection = connect_to_sqlite(":memory:", false);
  migrate_sqlite(*connection, ":memory:");
  return make_sql_store(std::move(connection));
}

bool comes_before(const FoundJob& one, const FoundJob& other, bool ascending) {
  const auto lacks_figure = [](const FoundJob& job) { return job.sorted_by.index() == 0; };
  if (lacks_figure(one) != lacks_figure(other)) return lacks_figure(other);
  const auto rank = [](const FoundJob& job) { return std::tie(job.sorted_by, job.start); };
  return ascending ? rank(one) < rank(other) : rank(other) < rank(one);
}

/// The upper layer is a database too, so that a filter means the same for both. Its keys are given
/// out as negative ones.
class LayeredStore final : public Store {
 public:
  LayeredStore(std::unique_ptr<Store> stored, std::span<const JobReport> unsaved)
      : stored_(std::move(stored)) {
    for (const JobReport& report : unsaved) unsaved_->save(report, Saving::measured);
  }

  Saved save(const JobReport& report, Saving how) override { return stored_->save(report, how); }

  std::optional<ImportTarget> target_of_import(const Job& job, Saving how) override {
    if (!job.run && unsaved_->target_of_import(job, how))
      throw Failure(ErrorKind::refused, "job {} is still running; import once it has ended",
                    excerpt(job.id));
    return stored_->target_of_import(job, how);
  }

  std::vector<FoundJob> search(const JobFilter& filter) override {
    std::vector<FoundJob> all = stored_->search(filter);
    // Not std::merge: a server's order of texts need not be ours.
    std::ptrdiff_t place = 0;
    for (FoundJob job : unsaved_->search(filter)) {
      job.key = -job.key;
      while (place < std::ssize(all) && !comes_before(job, all[place], filter.ascending)) ++place;
      all.insert(all.begin() + place++, job);
    }
    if (filter.limit && std::ssize(all) > *filter.limit) all.resize(*filter.limit);
    return all;
  }

  std::map<std::int64_t, JobReport> reports(JobKeys keys, Detail detail) override {
    return joined(stored_->reports(keys, detail), unsaved_->reports(negated(keys), detail));
  }

  std::map<std::int64_t, JobRow> rows(JobKeys keys, std::span<const JobFigure> figures) override {
    return joined(stored_->rows(keys, figures), unsaved_->rows(negated(keys), figures));
  }

  bool holds_secrets(JobKeys keys) override {
    return stored_->holds_secrets(keys) || unsaved_->holds_secrets(negated(keys));
  }

  Usage usage(const JobFilter& filter, const UsageKeys& by, const TimeZone& zone) override {
    return stored_->usage(filter, by, zone);
  }

  NodeRanking nodes(const JobFilter& filter) override { return stored_->nodes(filter); }

 private:
  static std::vector<std::int64_t> negated(JobKeys keys) {
    std::vector<std::int64_t> own;
    for (const auto key : keys) {
      if (key < 0) own.push_back(-key);
    }
    return own;
  }

  template <class ByKey>
  static ByKey joined(ByKey stored, ByKey unsaved) {
    for (auto& [key, entry] : unsaved) stored.emplace(-key, std::move(entry));
    return stored;
  }

  std::unique_ptr<Store> stored_;
  std::unique_ptr<Store> unsaved_ = store_in_memory();
};

}  // namespace

std::unique_ptr<Store> with_unsaved_jobs(std::unique_ptr<Store> stored,
                                         std::span<const JobReport> unsaved) {
  if (!stored) stored = store_in_memory();
  if (unsaved.empty()) return stored;
  return std::make_unique<LayeredStore>(std::move(stored), unsaved);
}

}  // namespace jobwarden
