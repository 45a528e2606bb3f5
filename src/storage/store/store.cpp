#include "storage/store/store.hpp"

#include <algorithm>

namespace jobwarden {
namespace {

// A report can name thousands of nodes.
constexpr std::size_t kReportsInAPage = 100;
constexpr std::size_t kRowsInAPage = 1000;

void for_each_page(std::span<const FoundJob> jobs, std::size_t size, const auto& visit) {
  while (!jobs.empty()) {
    std::vector<std::int64_t> keys(std::min(size, jobs.size()));
    std::ranges::transform(jobs.first(keys.size()), keys.begin(), &FoundJob::key);
    jobs = jobs.subspan(keys.size());
    visit(keys);
  }
}

template <class Entry>
std::vector<Entry> in_order_of(JobKeys keys, std::map<std::int64_t, Entry> by_key) {
  std::vector<Entry> page;
  for (const auto key : keys) {
    if (auto entry = by_key.extract(key)) page.push_back(std::move(entry.mapped()));
  }
  return page;
}

template <class Entry>
TakePage<Entry> appending_to(std::vector<Entry>& all) {
  return [&all](std::vector<Entry> page) { std::ranges::move(page, std::back_inserter(all)); };
}

}  // namespace

void Store::report_pages(std::span<const FoundJob> jobs, Detail detail,
                         const TakePage<JobReport>& take) {
  for_each_page(jobs, kReportsInAPage,
                [&](JobKeys keys) { take(in_order_of(keys, reports(keys, detail))); });
}

void Store::row_pages(std::span<const FoundJob> jobs, std::span<const JobFigure> figures,
                      const TakePage<JobRow>& take) {
  for_each_page(jobs, kRowsInAPage,
                [&](JobKeys keys) { take(in_order_of(keys, rows(keys, figures))); });
}

bool Store::hold_secrets(std::span<const FoundJob> jobs) {
  bool found = false;
  for_each_page(jobs, kRowsInAPage, [&](JobKeys keys) { found = found || holds_secrets(keys); });
  return found;
}

std::vector<JobReport> Store::find(const JobFilter& filter, Detail detail) {
  std::vector<JobReport> all;
  report_pages(search(filter), detail, appending_to(all));
  return all;
}

std::vector<JobRow> Store::list(const JobFilter& filter, std::span<const JobFigure> figures) {
  std::vector<JobRow> all;
  row_pages(search(filter), figures, appending_to(all));
  return all;
}

}  // namespace jobwarden
