#include "model/job/requeued_job.hpp"

#include <set>

#include "model/job/pauses.hpp"

namespace jobwarden {

std::optional<RecordsTotal> total_of_attempts(std::span<const JobReport* const> records) {
  std::set<int> attempts;
  std::vector<Span> spans;
  RecordsTotal total{.node_hours = 0, .gpu_hours = 0, .measured_j = 0};
  const auto add = [](std::optional<double>& sum, std::optional<double> part) {
    sum = sum && part ? std::optional(*sum + *part) : std::nullopt;
  };
  for (const JobReport* record : records) {
    attempts.insert(record->job.fate.requeues.value_or(0));
    spans.push_back(record->job.span);
    add(total.node_hours, record->node_hours());
    add(total.gpu_hours, record->gpu_hours());
    add(total.measured_j, record->energy.measured_j());
  }
  if (attempts.size() < 2) return std::nullopt;
  Duration apart{};
  for (const Span& span : spans) apart += span.length();
  for (const Span& span : join_spans(spans)) total.time += span.length();
  // Runs side by side may have measured the same node and cards.
  if (apart > total.time) total = {.time = total.time};
  total.attempts = attempts.size();
  return total;
}

}  // namespace jobwarden
