#include "analysis/fetch/node_tenancy.hpp"

#include <algorithm>

#include "base/core/text.hpp"

namespace jobwarden {

std::set<std::size_t> NodeTenancy::places_of(const std::vector<std::string>& ids) const {
  for (const std::string& id : ids) {
    if (places_of_job.contains(id)) return places_of_job.at(id);
  }
  return {};
}

int NodeTenancy::cpus_of(const std::vector<std::string>& ids) const {
  for (const std::string& id : ids) {
    if (cpus_of_job.contains(id)) return cpus_of_job.at(id);
  }
  return 0;
}

std::string TenancyReader::gpu_label_of(const PrometheusSeries& series) const {
  if (series.name() == kJobOfGpu) return "minor_number";
  const auto mapping = catalogue_.mapping_for("prometheus", series.name());
  return mapping && mapping->scope == Scope::gpu && mapping->id_tags.size() == 1
             ? mapping->id_tags.front()
             : "";
}

void TenancyReader::read(std::vector<PrometheusSeries>& page) {
  // dcgm-exporter, whose label is "gpu", has the most to say.
  const bool is_settled = !gpu_label_.empty();
  for (const PrometheusSeries& series : page) {
    const std::string label = gpu_label_of(series);
    if (!is_settled && (gpu_label_.empty() || label == "gpu")) gpu_label_ = label;
  }
  std::erase_if(page, [&](const PrometheusSeries& series) {
    if (series.name() == kCpusOfCgroup) read_cgroup(series);
    const std::string label = gpu_label_of(series);
    if (!label.empty()) read_gpu(series, label);
    return !label.empty() && label != gpu_label_;
  });
}

void TenancyReader::read_gpu(const PrometheusSeries& series, const std::string& label) {
  // The `ordinal` of Jobstats' exporter is the `gpu` of dcgm-exporter.
  const std::string_view ordinal = series.label("ordinal");
  Place place(label == gpu_label_ ? series.label(label) : ordinal, series.label("GPU_I_ID"));
  if (place.second.empty() && series.label("uuid").starts_with("MIG-"))
    place.second = series.label("uuid");
  if (place.first.empty()) return;
  const std::string_view minor = series.label("minor_number");
  if (!ordinal.empty() && !minor.empty() && ordinal != minor)
    tenancy_.gpus_out_of_order.insert(place.first);
  if (label == gpu_label_) places_.insert(place);
  const std::string_view labelled =
      series.label(series.labels.contains("hpc_job") ? "hpc_job" : "jobid");
  std::set<std::string_view> jobs;
  for (const auto& [time, value] : series.points) {
    if (job_.contains(time)) jobs.insert(series.name() == kJobOfGpu ? value : labelled);
  }
  if (!jobs.empty() && label == gpu_label_) places_in_job_.insert(place);
  for (const std::string_view job : jobs) {
    if (!job.empty() && job != "0") entry(places_of_job_, job).insert(place);
  }
}

void TenancyReader::read_cgroup(const PrometheusSeries& series) {
  for (const auto& [time, value] : series.points) {
    if (!job_.contains(time)) continue;
    int& cpus = entry(tenancy_.cpus_of_job, series.label("jobid"));
    cpus = std::max(cpus, parse_number<int>(value).value_or(0));
  }
}

NodeTenancy TenancyReader::finish() const {
  // MIG instances change between jobs.
  const std::set<Place>& all = places_in_job_.empty() ? places_ : places_in_job_;
  std::vector<Place> places(all.begin(), all.end());
  // A card that is split is no place itself.
  std::erase_if(places, [&](const Place& place) {
    const auto next = all.upper_bound(place);
    return place.second.empty() && next != all.end() && next->first == place.first;
  });
  std::ranges::stable_sort(places, {}, [](const Place& place) { return place.first.size(); });
  NodeTenancy tenancy = tenancy_;
  for (std::size_t at = 0; at < places.size(); ++at) {
    tenancy.gpu_places.push_back(places[at].first);
    for (const auto& [job, its_places] : places_of_job_) {
      if (its_places.contains(places[at])) tenancy.places_of_job[job].insert(at);
    }
  }
  return tenancy;
}

}  // namespace jobwarden
