#include "storage/shipping/shipper.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <map>

#include "base/core/text.hpp"
#include "model/spool/spool_expiry.hpp"
#include "storage/cluster_store/forgotten_users.hpp"
#include "storage/cluster_store/sample_rows.hpp"
#include "storage/shipping/segment_writer.hpp"
#include "storage/store/postgres_migrations.hpp"

namespace jobwarden {
namespace {

constexpr std::size_t kFilesAtOnce = 256;
constexpr std::uint64_t kBatchBytes = 1 << 20;

struct SpoolFile {
  Path path;
  Descriptor held;
  std::size_t size = 0;
  std::vector<SpoolRecord> records;
};

/// Nothing if it is gone, or has to be left for somebody to look at.
std::optional<SpoolFile> take_file(const Path& path, const Log& log) {
  SpoolFile file{path,
                 Descriptor(::open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC))};
  if (!file.held && errno == ENOENT) return std::nullopt;
  try {
    if (!file.held) throw Failure("{}", error_text());
    hold_spool(file.held.get());
    const std::string bytes = or_throw(read_all(file.held.get()));
    file.size = bytes.size();
    const std::size_t damaged =
        decode_spool(bytes, [&](SpoolRecord record) { file.records.push_back(std::move(record)); });
    if (damaged > 0)
      log(fmt::format("{}: skipped {}", path.string(), counted(damaged, "damaged byte")));
    return file;
  } catch (const Failure& failure) {
    log(fmt::format("{} is set aside: {}", path.string(), failure.what()));
    ::rename(path.c_str(), (path.native() + ".refused").c_str());
    return std::nullopt;
  }
}

template <class Ship>
void in_batches(const std::vector<Path>& paths, std::uint64_t batch_bytes, const Log& log,
                Ship ship) {
  for (auto path = paths.begin(); path != paths.end();) {
    std::vector<SpoolFile> batch;
    for (std::size_t size = 0;
         path != paths.end() && batch.size() < kFilesAtOnce && size <= batch_bytes;) {
      auto file = take_file(*path++, log);
      if (!file) continue;
      size += file->size;
      batch.push_back(*std::move(file));
    }
    ship(batch);
    for (const SpoolFile& file : batch) ::unlink(file.path.c_str());
  }
}

template <class Kind>
void collect(const SpoolFile& file, std::vector<Kind>& found) {
  for (const SpoolRecord& record : file.records) {
    if (const auto* wanted = std::get_if<Kind>(&record)) found.push_back(*wanted);
  }
}

/// The times of the jobs that these samples can matter to: a job also uses the sample on either
/// side.
std::vector<SqlRow> arrivals_of(const std::vector<const NodeRound*>& rounds) {
  std::map<std::string, Span> by_node;
  for (const NodeRound* taken : rounds) {
    const Duration reach = taken->round.step + taken->round.step / 10;
    Span& span = by_node.try_emplace(taken->node, Span{Time::max(), Time::min()}).first->second;
    span = {std::min(span.start, taken->round.wall - reach),
            std::max(span.end, taken->round.wall + reach)};
  }
  std::vector<SqlRow> rows;
  rows.reserve(by_node.size());
  for (const auto& [node, span] : by_node) rows.push_back(sql_row(node, span.start, span.end));
  return rows;
}

void insert_segments(PostgresConnection& store, const std::vector<SpoolFile>& segments) {
  SqlTransaction transaction(store, Access::write);
  // A node that dies here must not keep others waiting for its locks.
  store.execute_script("SET LOCAL idle_in_transaction_session_timeout = '30s'");
  std::vector<const NodeRound*> rounds;
  std::vector<SampleLoss> losses;
  std::vector<JobNotice> notices;
  for (const SpoolFile& segment : segments) {
    const auto receipt =
        store.query("INSERT INTO sample_receipt VALUES ($1) ON CONFLICT DO NOTHING",
                    segment.path.stem().string());
    if (receipt.count() == 0) continue;
    collect(segment, losses);
    collect(segment, notices);
    for (const SpoolRecord& record : segment.records) {
      if (const auto* taken = std::get_if<NodeRound>(&record)) rounds.push_back(taken);
    }
  }
  insert_samples(store, rounds);
  store.insert("sample_arrival", arrivals_of(rounds));
  for (const auto& [node, span, samples] : losses)
    store.insert("sample_loss",
                 {sql_row(node, Timestamp{span.start}, Timestamp{span.end}, samples)});
  insert_notices(store, notices);
  transaction.commit();
}

}  // namespace

std::unique_ptr<PostgresConnection> connect_to_cluster_store(const DatabaseAddress& address) {
  if (!address.is_postgres()) throw Failure("a cluster needs --store postgresql://...");
  auto store = std::make_unique<PostgresConnection>(address);
  if (!has_schema(*store))
    throw Failure("{} is not a store yet; run `jobwarden db migrate`", store->name());
  return store;
}

std::size_t insert_notices(PostgresConnection& store, std::span<const JobNotice> notices) {
  std::size_t added = 0;
  NoticeSieve sieve(store);
  for (const JobNotice& notice : notices) {
    if (!check_notice(notice)) continue;
    added += store
                 .query(
                     "INSERT INTO job_notice (digest, cluster, scheduler_id, record)"
                     " VALUES (sha256($3), $1, $2, $3) ON CONFLICT DO NOTHING",
                     notice.cluster, notice.scheduler_id, Blob{encode(sieve.passed(notice))})
                 .count();
  }
  return added;
}

void ship_notices(PostgresConnection& store, const HostSpool& spool, const Log& log) {
  in_batches(spool.waiting_notices(), kBatchBytes, log, [&](const std::vector<SpoolFile>& files) {
    std::vector<JobNotice> notices;
    for (const SpoolFile& file : files) collect(file, notices);
    SqlTransaction transaction(store, Access::write);
    insert_notices(store, notices);
    transaction.commit();
  });
}

void ship_spool(const DatabaseAddress& address, const HostSpool& spool, std::uint64_t spool_cap,
                const Log& log) {
  const auto store = connect_to_cluster_store(address);
  ship_notices(*store, spool, log);
  // The cap cannot drop segments that are on their way.
  in_batches(files_ending(spool.samples(), kSealedSegment), std::min(kBatchBytes, spool_cap / 8),
             log,
             [&](const std::vector<SpoolFile>& segments) { insert_segments(*store, segments); });
}

}  // namespace jobwarden
