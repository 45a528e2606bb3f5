#include "storage/cluster_store/sample_rows.hpp"

#include "base/core/stable_hash.hpp"

namespace jobwarden {
namespace {

template <class Visit>
void for_each_value(const Round& round, Visit visit) {
  for (const auto& column : round.counters) {
    for (const auto& [id, value] : column.values) visit(column, id, value);
  }
  for (const auto& column : round.gauges) {
    for (const auto& [id, value] : column.values) visit(column, id, value);
  }
}

std::int64_t layout_key_of(const NodeRound& taken) {
  StableHash hash;
  const auto add_columns = [&](const auto& columns) {
    hash.add(columns.size());
    for (const auto& column : columns) {
      hash.add(column.name);
      hash.add(static_cast<std::uint64_t>(column.range));
      hash.add(column.values.size());
      for (const auto& [id, value] : column.values) hash.add(id);
    }
  };
  add_columns(taken.round.counters);
  add_columns(taken.round.gauges);
  hash.add(taken.node_cpus);
  hash.add(taken.round.missing.size());
  for (const auto& [name, reason] : taken.round.missing) {
    hash.add(name);
    hash.add(reason);
  }
  for (const auto& note : taken.round.notes) hash.add(note);
  for (const auto& gpu : taken.gpu_places) hash.add("gpu " + gpu);
  return static_cast<std::int64_t>(hash.value());
}

void insert_layout(PostgresConnection& store, std::int64_t key, const NodeRound& taken) {
  SampleLayout layout;
  for_each_value(taken.round, [&](const auto& column, const std::string& id, auto value) {
    layout.names.push_back(column.name);
    layout.ids.push_back(id);
    if constexpr (std::is_integral_v<decltype(value)>) layout.ranges.push_back(column.range);
  });
  for (const auto& [name, reason] : taken.round.missing) {
    layout.missing.push_back(name);
    layout.reasons.push_back(reason);
  }
  store.query(
      "INSERT INTO sample_layout VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) ON CONFLICT DO "
      "NOTHING",
      key, layout.names, layout.ids, layout.ranges, layout.missing, layout.reasons,
      taken.round.notes, taken.node_cpus, taken.gpu_places);
}

SqlRow sample_row(const NodeRound& taken, std::int64_t layout_key) {
  const Round& round = taken.round;
  std::vector<std::int64_t> counts;
  std::vector<double> levels;
  for_each_value(round, [&](const auto& /*column*/, const std::string& /*id*/, auto value) {
    if constexpr (std::is_integral_v<decltype(value)>) {
      counts.push_back(static_cast<std::int64_t>(value));
    } else {
      levels.push_back(value);
    }
  });
  StableHash boot;
  boot.add(round.boot_id);
  return sql_row(Timestamp{round.wall}, round.monotonic, boot.value(), taken.opening, round.step,
                 layout_key, taken.cluster, taken.node, taken.scheduler_id, taken.job_cpus, counts,
                 levels);
}

}  // namespace

void insert_samples(PostgresConnection& store, const std::vector<const NodeRound*>& rounds) {
  if (rounds.empty()) return;
  // In key order, so that two agents cannot wait for each other.
  std::map<std::int64_t, const NodeRound*> layouts;
  std::vector<std::int64_t> keys;
  std::vector<SqlRow> rows;
  for (const NodeRound* taken : rounds) {
    const std::int64_t key = layout_key_of(*taken);
    if (layouts.emplace(key, taken).second) keys.push_back(key);
    rows.push_back(sample_row(*taken, key));
  }
  auto stored =
      store.query("SELECT layout_key FROM sample_layout WHERE layout_key = ANY ($1)", keys);
  for (const auto key : stored.column<std::int64_t>()) layouts.erase(key);
  for (const auto& [key, taken] : layouts) insert_layout(store, key, *taken);
  store.copy("sample", rows);
}

std::vector<SampleRow> SampleReader::read(const std::string& node) {
  constexpr std::size_t kLayoutsKept = 256;
  if (layouts_.size() > kLayoutsKept) layouts_.clear();
  auto found = store_.query(
      "SELECT time, monotonic_ns, boot, opening, step_ns, layout_key, job_cpus, counts, levels,"
      " (cluster IS NOT NULL)::int FROM sample WHERE node = $1 AND time BETWEEN $2 AND $3 AND "
      "coalesce(cluster = $4, true)"
      " AND coalesce(scheduler_id = ANY ($5), true) ORDER BY time",
      node, Timestamp{span_.start}, Timestamp{span_.end}, cluster_, cgroups_);
  std::vector<SampleRow> rows(found.count());
  for (SampleRow& row : rows) {
    std::int64_t key = 0;
    found.next(row.time, row.monotonic, row.boot, row.opening, row.step, key, row.job_cpus,
               row.counts, row.levels, row.names_cluster);
    row.layout = &layout(key);
    if (row.counts.size() != row.layout->ranges.size() ||
        row.counts.size() + row.levels.size() != row.layout->names.size()) {
      throw Failure("a sample of {} at {} does not match its layout", node, format_utc(row.time));
    }
  }
  return rows;
}

const SampleLayout& SampleReader::layout(std::int64_t key) {
  const auto [entry, is_new] = layouts_.try_emplace(key);
  auto& [names, ids, ranges, missing, reasons, notes, node_cpus, gpu_places] = entry->second;
  if (is_new) {
    store_
        .query(
            "SELECT names, ids, ranges, missing, reasons, notes, node_cpus, gpu_places"
            " FROM sample_layout WHERE layout_key = $1",
            key)
        .next(names, ids, ranges, missing, reasons, notes, node_cpus, gpu_places);
    ids.resize(names.size());
    reasons.resize(missing.size());
  }
  return entry->second;
}

Time samples_gone_before(PostgresConnection& store) {
  Time time;
  store.query("SELECT gone_before FROM sample_expiry").next(time);
  return time;
}

}  // namespace jobwarden
